package verify

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// This file words requests for a reply.

// shownDetail is how many characters of a failed request's body a reply shows.
const shownDetail = 200

// RequestResult is one request that the action caused, or may have.
type RequestResult struct {
	Method string `json:"method"`
	URL    string `json:"url"`
	Status int    `json:"status,omitempty"`
	Error  string `json:"error,omitempty"`
	// Detail is the start of the body that came with a failing status.
	Detail  string `json:"detail,omitempty"`
	Pending bool   `json:"pending,omitempty"`
	Cause   Cause  `json:"cause,omitempty"`
	// Mocked says that no server gave this outcome.
	Mocked bool `json:"mocked,omitempty"`
	// ID is given of a request that failed, whose details are read as request:ID.
	ID int `json:"id,omitempty"`
}

// requestResults lists errors first, then writes. A pass needs no reads as
// evidence, and nothing needs those of a document that is loading.
func (t *Trial) requestResults(o outcome) []RequestResult {
	rank := func(r request) int {
		switch {
		case r.Cause == Background && (!r.Mocked || !t.meetsACheck(r)) || t.passedOn(r):
			return -1
		case t.blame(r) != "":
			return 0
		case r.Mocked && !r.noise: // Even a read is listed, since a pass then vouches for no server.
			return 1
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
	var listed []request
	for want := range 4 {
		for _, r := range t.requests {
			if rank(r) == want {
				listed = append(listed, r)
			}
		}
	}
	results := t.unansweredResults()
	for _, r := range t.keptFirst(listed, shownRequests-len(results)) {
		result := RequestResult{Method: Clip(r.Method, 12), URL: t.path(r.URL), Status: r.Status,
			Error: t.text(r.problem, maxActual), Pending: !r.noise && r.open(), Mocked: r.Mocked}
		if (r.failed || r.Status >= 400) && !r.Mocked {
			result.ID = r.Number
		}
		// The same error page, six times over, would tell nothing more.
		if detail := t.text(r.detail, shownDetail); !r.Mocked && (rank(r) == 0 || o.verdict != Pass && !r.noise && !r.Loading) {
			if !slices.ContainsFunc(results, func(earlier RequestResult) bool { return earlier.Detail == detail }) {
				result.Detail = detail
			}
		}
		if r.Cause == Unknown {
			result.Cause = Unknown
		}
		results = append(results, result)
	}
	return results
}

// keptFirst reorders a list that will be cut after room entries. One mocked request leads, since nothing
// else says that no server answered. Then come errors, what meets a check, and the other mocked ones.
func (t *Trial) keptFirst(listed []request, room int) []request {
	if len(listed) <= room {
		return listed
	}
	const last = 4
	ranks, mocked := map[string]int{}, false
	for _, r := range listed {
		switch {
		case r.Mocked && !mocked:
			ranks[r.ID], mocked = 0, true
		case t.blame(r) != "" || t.missedItsMock(r):
			ranks[r.ID] = 1
		case t.meetsACheck(r):
			ranks[r.ID] = 2
		case r.Mocked:
			ranks[r.ID] = 3
		default:
			ranks[r.ID] = last
		}
	}
	slices.SortStableFunc(listed, func(a, b request) int { return ranks[a.ID] - ranks[b.ID] })
	return listed
}

func (t *Trial) meetsACheck(r request) bool {
	return slices.ContainsFunc(t.plan.checks, func(c check) bool { return c.metBy(r.Request) })
}

// detailsHint says how to see all of the first request that failed, unless the step passed.
func detailsHint(r Result) string {
	i := slices.IndexFunc(r.Requests, func(request RequestResult) bool { return request.ID != 0 })
	if i < 0 || r.Verdict == Pass {
		return ""
	}
	return fmt.Sprintf(" For its headers and bodies, give browser_read the read request:%d.", r.Requests[i].ID)
}

// addLateRequest lists an earlier action's failed request with its read, unless one like it is listed.
func (t *Trial) addLateRequest(r request) {
	line := t.requestLine(r)
	if r.Number == 0 || r.Mocked {
		t.addLate(line)
		return
	}
	line = t.text(line, shownDetail) + " [request:"
	if !slices.ContainsFunc(t.late, func(listed string) bool { return strings.HasPrefix(listed, line) }) {
		t.addLate(fmt.Sprintf("%s%d]", line, r.Number))
	}
}

func (t *Trial) requestLine(r request) string {
	line := r.Method + " " + t.path(r.URL)
	if r.Status != 0 {
		line += fmt.Sprintf(" %d", r.Status)
	}
	if r.Mocked {
		line += " mocked:true"
	}
	return strings.TrimSpace(line + " " + cmp.Or(r.problem, r.detail))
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
