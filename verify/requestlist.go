package verify

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"
)

// This file words requests for a reply.

// RequestResult is one request that the action caused, or may have.
type RequestResult struct {
	Method  string `json:"method"`
	URL     string `json:"url"`
	Status  int    `json:"status,omitempty"`
	Error   string `json:"error,omitempty"`
	Pending bool   `json:"pending,omitempty"`
	Cause   Cause  `json:"cause,omitempty"`
}

// requestResults lists errors first, then writes. A pass needs no reads as
// evidence, and nothing needs those of a document that is loading.
func (t *Trial) requestResults(o outcome) []RequestResult {
	rank := func(r request) int {
		switch {
		case r.Cause == Background:
			return -1
		case t.blame(r) != "":
			return 0
		case r.noise && o.verdict == Pass:
			return -1
		case r.noise:
			return 3
		case r.IsWrite() && (!r.Loading || !r.Answered):
			return 1
		case r.Status >= 400 || r.Failure != "" && !r.Aborted:
			return 2
		case o.verdict == Pass || r.Cause != ByAction || r.Loading && r.Answered:
			return -1
		}
		return 2
	}
	var results []RequestResult
	for want := range 4 {
		for _, r := range t.requests {
			if rank(r) != want {
				continue
			}
			result := RequestResult{Method: Clip(r.Method, 12), URL: t.path(r.URL), Status: r.Status,
				Error: t.text(r.problem, maxActual), Pending: !r.noise && r.open()}
			if r.Cause == Unknown {
				result.Cause = Unknown
			}
			results = append(results, result)
		}
	}
	return results
}

func (t *Trial) requestLine(r request) string {
	line := r.Method + " " + t.path(r.URL)
	if r.Status != 0 {
		line += fmt.Sprintf(" %d", r.Status)
	}
	return strings.TrimSpace(line + " " + r.problem)
}

// path writes a URL of the page's own origin as a path.
func (t *Trial) path(address string) string {
	address = t.redact.URL(address)
	if page, err := url.Parse(cmp.Or(t.rules.PageURL, t.url)); err == nil && page.Host != "" {
		if rest, ok := strings.CutPrefix(address, page.Scheme+"://"+page.Host+"/"); ok {
			address = "/" + rest
		}
	}
	return Clip(address, maxActual)
}
