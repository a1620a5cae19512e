package setup

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/net/http/httpguts"

	"tabproof/internal/origin"
	"tabproof/verify"
)

const maxHeaderBytes = 32 << 10

// browsersOwn matches the headers that Chrome drops, or fails a request for, if they are set from outside.
var browsersOwn = regexp.MustCompile(`(?i)^(host|content-length|connection|keep-alive|te|trailer|transfer-encoding|upgrade|(set-)?cookie2?|proxy-.*)$`)

// addressed are headers that go to one origin.
type addressed struct {
	headers map[string]string
	// origin is nil until a blank tab opens its first page.
	origin atomic.Pointer[string]
	// secrets are the texts to mask.
	secrets []string
}

func (a *addressed) to() string {
	if site := a.origin.Load(); site != nil {
		return *site
	}
	return ""
}

// expand returns text with its secrets, and ties a to the origin that those belong to.
func (a *addressed) expand(text string, tab Tab) (string, error) {
	text, belongs, err := tab.Expand(text)
	site := cmp.Or(a.to(), origin.Of(tab.URL), belongs)
	switch {
	case err != nil:
		return "", err
	case belongs != "" && belongs != site:
		return "", verify.Errorf(verify.OriginBlocked, "that secret may be sent only to %s, and these conditions are for %s; "+
			"open that site first, or use a blank tab", belongs, site)
	case site != "":
		a.origin.Store(&site)
	}
	return text, nil
}

func parseCredentials(given Credentials, tab Tab) (*addressed, error) {
	a := &addressed{}
	pair, err := a.expand(string(given), tab)
	if err != nil {
		return nil, err
	}
	user, password, found := strings.Cut(pair, ":")
	if !found || len(pair) > maxHeaderBytes {
		return nil, errors.New(`give credentials as "USERNAME:PASSWORD"`)
	}
	encoded := base64.StdEncoding.EncodeToString([]byte(pair))
	// An API key goes in the place of the name, with no password.
	a.headers, a.secrets = map[string]string{"Authorization": "Basic " + encoded}, []string{cmp.Or(password, user), encoded}
	return a, nil
}

// withHeaders adds to the earlier headers if those are for the same origin, and else replaces them.
func withHeaders(earlier *addressed, given map[string]string, tab Tab) (*addressed, error) {
	a, size := &addressed{headers: map[string]string{}}, 0
	for _, name := range slices.Sorted(maps.Keys(given)) {
		value, err := a.expand(strings.TrimSpace(given[name]), tab)
		switch {
		case err != nil:
			return nil, err
		case name+value == "":
			continue
		case !httpguts.ValidHeaderFieldName(name):
			// It is not quoted, since a whole line such as "X-Key: abc" may have been given for the name.
			return nil, errors.New("a header's name may hold only letters, digits and marks such as -; give its value apart")
		case browsersOwn.MatchString(name):
			return nil, fmt.Errorf("the header %s is the browser's own to set; leave it out", name)
		case !httpguts.ValidHeaderFieldValue(value):
			return nil, fmt.Errorf("the value of the header %s has a line break or a control character", name)
		}
		a.headers[http.CanonicalHeaderKey(name)] = value
		// Masking the 1 of "X-Debug: 1", or every "true", would garble each reply.
		if len(value) >= 4 && value != "true" && value != "false" {
			a.secrets = append(a.secrets, strings.TrimPrefix(value, "Bearer "))
		}
	}
	if len(a.headers) == 0 {
		return earlier, nil
	}
	if earlier != nil && (earlier.to() == a.to() || origin.Of(tab.URL) == "" && (earlier.to() == "" || a.to() == "")) {
		a.origin.CompareAndSwap(nil, earlier.origin.Load())
		added := a.headers
		a.headers = maps.Clone(earlier.headers)
		maps.Copy(a.headers, added)
	}
	for name, value := range a.headers {
		size += len(name) + len(value)
	}
	if size > maxHeaderBytes {
		return nil, fmt.Errorf(`the headers are over %d KiB; give fewer, or reset "headers"`, maxHeaderBytes>>10)
	}
	return a, nil
}

// amend implements cdp.Conditions.Amend.
func (c Conditions) amend(url, page string, headers http.Header) (amended bool) {
	site := origin.Of(url)
	for _, a := range []*addressed{c.headers, c.credentials} {
		if a == nil || site == "" {
			continue
		}
		if page == "" {
			a.origin.CompareAndSwap(nil, &site)
		}
		// Once the tab is at another site, that site's scripts must not get to act with these.
		if site != a.to() || page != "" && page != site {
			continue
		}
		for name, value := range a.headers {
			// A page that sends its own bearer token keeps it, as it would behind the browser's password prompt.
			if a == c.headers || headers.Get(name) == "" {
				headers.Set(name, value)
				amended = true
			}
		}
	}
	return amended
}
