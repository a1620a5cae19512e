package page

import (
	"net/http"
	"slices"
	"strings"

	"tabproof/snippet"
)

// maxPosted is as many entries as Chrome keeps in a tab's history.
const maxPosted = 50

// resendHint stands for the question that a browser asks a person, and skips for a script or a debugger.
const resendHint = `A reload would repeat the form's POST that brought this page. ` +
	`To load it with a GET, use open with its address; to send the form again, repeat with dialog:"accept".`

// postedPages knows which of a tab's pages are the answers to a POST.
type postedPages struct {
	// method is that of the top frame's navigation. It is empty if no request is known, as for a page out of the back-forward cache.
	method    string
	addresses []string
}

// follow records a stage of the top frame's navigation. After a redirect, the last hop's method counts.
func (p *postedPages) follow(n snippet.Navigation) {
	switch n.Stage {
	case snippet.Sent:
		p.method = n.Method
	case snippet.Abandoned:
		p.method = ""
	case snippet.Committed:
		p.arrive(n.URL)
	}
}

func (p *postedPages) arrive(address string) {
	address, _, _ = strings.Cut(address, "#")
	if p.method != "" {
		p.addresses = slices.DeleteFunc(p.addresses, func(other string) bool { return other == address })
	}
	if p.method == http.MethodPost {
		p.addresses = append(p.addresses[max(0, len(p.addresses)+1-maxPosted):], address)
	}
	p.method = ""
}

// whyNoReload returns the hint for a step that must not reload the page, or else "".
func (s *sender) whyNoReload() string {
	t := s.tab
	t.mu.Lock()
	defer t.mu.Unlock()
	if address, _, _ := strings.Cut(t.url, "#"); !s.plan.Accept && slices.Contains(t.posted.addresses, address) {
		return resendHint
	}
	return ""
}
