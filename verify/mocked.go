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

// stagedWrite is staged for a request that was meant to change something.
func (t *Trial) stagedWrite() bool {
	return t.anyRequest(func(r request) bool { return r.Mocked && r.failed && r.changes() && !r.Loading && !t.retried(r) })
}

// successShown returns a new message that tells of success, though a write was made to fail.
func (t *Trial) successShown() (message, bool) {
	i := slices.IndexFunc(t.messages(), func(m message) bool {
		return m.saysSuccess && !m.Standing && m.Place != "control" && m.Place != "label" && (m.prominent || m.Among <= FewLines)
	})
	if i < 0 || !t.stagedWrite() {
		return message{}, false
	}
	return t.messages()[i], true
}

// heedMocks keeps a step from passing over a failure that was staged, or over a mock that was missed.
func (t *Trial) heedMocks(o outcome) outcome { return t.heedMissedMocks(t.heedStaged(o)) }

// heedStaged passes only a page that tells of a failed write, and says what was found. A check for the
// request's status is not enough: the mock meets that, whatever the page does.
func (t *Trial) heedStaged(o outcome) outcome {
	if !t.staged() || o.verdict != Pass && o.reason != MetWithErrors && o.reason != PageError {
		return o
	}
	// A failed request makes any alert beside it score as an error, even "Nice work". Here one always failed, so look
	// for a message that would be an error without it.
	alone := t.circumstances()
	alone.requestFailed = false
	errors := t.errorMessages()
	plain := slices.IndexFunc(errors, func(m message) bool { return m.isError(alone) })
	boast, boasts := t.successShown()
	found := "shows nothing that reads as an error."
	switch {
	case boasts:
		o.quote, found = t.quoted(boast), "claims success all the same."
	case (o.verdict == Pass || t.ownsUp()) && (plain >= 0 || t.namesError(errors)):
		return o
	case plain >= 0:
		o.quote, found = t.quoted(errors[plain]), "shows an error. If that is what you wanted, check for its whole text."
	case len(errors) > 0:
		o.quote, found = t.quoted(errors[0]), "shows this, which may or may not tell of that. If it does, check for its whole text."
	}
	if o.verdict == Pass && t.stagedWrite() {
		o.verdict, o.reason = Ambiguous, MetWithErrors
	}
	o.hint = "A mock or offline made the request fail, and the {page} " + found
	return o
}

// missedItsMock reports whether a write that a mock should have answered went its own way, as a service worker's does.
func (t *Trial) missedItsMock(r request) bool {
	return r.ForMock && !r.Mocked && r.Answered && !r.Aborted && r.changes() && !t.passedOn(r)
}

// heedMissedMocks warns that a write which was meant for a mock may have reached the server. The verdict is then
// never fail, since the caller would send the write again.
func (t *Trial) heedMissedMocks(o outcome) outcome {
	const reached = ", so it may have reached the server. " + lookFirst
	const unseen = "No mock was used. The action gave work to a worker or a socket, whose writes may go round mocks and reach the server. "
	submitted := t.words.subject.Submits && slices.ContainsFunc(t.newTabs, func(n NewTab) bool { return n.ForMock })
	switch {
	case submitted || t.anyRequest(t.missedItsMock):
		if o.verdict != Ambiguous || o.reason == NoEffect {
			o.verdict, o.reason = Ambiguous, UnexpectedChange
		}
		o.hint = "A write matches a mock, but was sent where mocks do not hold, as by a worker or in a new tab" + reached
	case !t.hasMocks || t.anyRequest(func(r request) bool { return r.Mocked }):
	case o.reason == NoEffect && t.words.subject.Submits: // A pasted tab does not see a form go to a new tab.
		return outcome{verdict: Ambiguous, reason: NoVisibleEffect, hint: "No mock was used. The form may have been sent where mocks do not hold" + reached}
	case t.work.Messaged && o.verdict == Pass:
		o.hint = strings.TrimSpace(unseen + o.hint)
	case t.work.Messaged:
		o.quote += unseen
	}
	return o
}

func (t *Trial) quoted(m message) string {
	return "The page says " + strconv.Quote(t.text(strings.TrimSuffix(m.Text, "."), maxActual)) + ". "
}
