package verify

import (
	"slices"
	"strconv"
	"strings"
)

// This file judges a step whose request was made to fail on purpose. The question is then not
// whether the save worked, but whether the page says that it did not.

// MatchesRequest reports whether a request is one that a check's pattern, such as "POST /api/save", names.
func MatchesRequest(pattern, method, address string) bool {
	c := check{event: "request"}
	c.method, c.pattern = splitRequest(pattern)
	return c.matchesRequest(Request{Method: method, URL: address})
}

func splitRequest(pattern string) (method, address string) {
	pattern = strings.TrimSpace(pattern)
	method = methodPattern.FindString(pattern)
	return strings.ToUpper(strings.TrimSpace(method)), pattern[len(method):]
}

// staged reports whether a mock made a request of the step's fail, and no later try made up for it.
func (t *Trial) staged() bool {
	return t.anyRequest(func(r request) bool { return r.Mocked && r.failed && !t.retried(r) })
}

// ownsUp reports whether the page has met a staged failure with the error message that the checks ask for.
// The failure is then no error of the step's, and nor is what the page logs of it, as in catch(e){console.error(e)}.
func (t *Trial) ownsUp() bool {
	if !t.staged() {
		return false
	}
	errors := t.errorMessages()
	_, boasts := t.successShown()
	return len(errors) > 0 && t.asksForError(errors) && !boasts
}

// successShown returns a new message that tells of success, though a write was made to fail.
func (t *Trial) successShown() (message, bool) {
	i := slices.IndexFunc(t.messages(), func(m message) bool {
		return m.saysSuccess && !m.Standing && m.Place != "control" && m.Place != "label" && (m.prominent || m.Among <= FewLines)
	})
	if i < 0 || !t.anyRequest(func(r request) bool { return r.Mocked && r.failed && r.changes() && !r.Loading && !t.retried(r) }) {
		return message{}, false
	}
	return t.messages()[i], true
}

// heedMocks keeps a page that claims success over a staged failure from passing, and says what was found.
func (t *Trial) heedMocks(o outcome) outcome {
	if !t.staged() || o.verdict != Pass && o.reason != MetWithErrors && o.reason != PageError {
		return o
	}
	const staged = "A mock or offline made the request fail, and the {page} "
	m, boasts := t.successShown()
	switch errors := t.errorMessages(); {
	case boasts:
		if o.verdict == Pass {
			o = outcome{verdict: Ambiguous, reason: MetWithErrors}
		}
		o.quote, o.hint = t.quoted(m), staged+"claims success all the same."
	case o.verdict == Pass || t.ownsUp():
	case len(errors) > 0:
		o.quote, o.hint = t.quoted(errors[0]), staged+"shows an error. If that is what you wanted, check for its text."
	default:
		o.hint = staged + "shows nothing that reads as an error."
	}
	return o
}

func (t *Trial) quoted(m message) string {
	return "The page says " + strconv.Quote(t.text(strings.TrimSuffix(m.Text, "."), maxActual)) + ". "
}
