package verify

import (
	"slices"
	"strings"
)

// This file holds the stricter table by which a sweep judges a button.

// ConsoleError is the reason of a sweep's click that logged an error and threw none.
const ConsoleError = "console_error"

// SweepResult is what a click says about its button. It rests on all that the
// trial saw, whereas a Result's lists are cut short.
type SweepResult struct {
	// Verdict is Pass for a button that works, Fail for a broken one, and else Ambiguous.
	Verdict Verdict
	Reason  string
	// Errors has a redacted line for the first few failed requests and logged errors.
	Errors []string
	// Refused, for a click whose write was refused, names that write and what the page showed.
	Refused string
}

// sweep judges a click that has no checks. With no check to show that the click
// worked, console.error("save failed") counts too, though a verdict ignores it.
func (t *Trial) sweep(o outcome) SweepResult {
	if t.plan.Action != ActionClick || len(t.plan.checks) > 0 {
		return SweepResult{}
	}
	if writes := t.refusedWrites(); len(writes) > 0 && o.reason != TabLost && o.reason != OriginBlocked {
		return t.sweepRefused(writes)
	}
	own := t.loggedErrors(func(cause Cause) bool { return cause != Unknown })
	uncertain := t.loggedErrors(func(cause Cause) bool { return cause == Unknown })
	result := func(verdict Verdict, reason string, logged []string) SweepResult {
		return SweepResult{Verdict: verdict, Reason: reason, Errors: slices.Concat(t.failedRequests(), logged)}
	}
	switch {
	case o.reason == PageError:
		return result(Fail, PageError, own)
	case len(own) > 0:
		return result(Fail, ConsoleError, own)
	case o.verdict == Pass && len(uncertain) > 0:
		return result(Ambiguous, MetWithErrors, uncertain)
	case o.verdict == Pass:
		return SweepResult{Verdict: Pass, Reason: o.reason}
	}
	return result(Ambiguous, o.reason, uncertain)
}

// AfterShowing returns the result of a sweep's click on a page where earlier clicks have made the changes in shown. A
// toast or a menu closes at a click anywhere, so taking away only what those brought is no sign of a button that works.
func (r Result) AfterShowing(shown []string) Result {
	isOwn := func(change string) bool {
		gone, isGone := strings.CutPrefix(change, "- ")
		return !isGone || !slices.ContainsFunc(shown, func(line string) bool { return strings.HasPrefix(line, "+ "+gone) })
	}
	elsewhere := r.URL != "" || len(r.Requests)+len(r.Dialogs)+len(r.Downloads)+len(r.NewTabs) > 0
	if r.Sweep.Verdict == Pass && len(r.Changes) > 0 && !elsewhere && !slices.ContainsFunc(r.Changes, isOwn) {
		r.Sweep = SweepResult{Verdict: Ambiguous, Reason: NoEffect, Errors: []string{"it only closed what an earlier click had shown"}}
	}
	return r
}

// loggedErrors words the console's errors that have a wanted cause, thrown ones first.
func (t *Trial) loggedErrors(wanted func(Cause) bool) (lines []string) {
	const maxLogged = 200 // characters, which leaves a report's detail room for a second error
	for _, log := range slices.SortedStableFunc(slices.Values(t.logs), func(a, b Log) int { return a.rank() - b.rank() }) {
		if log.Level != "error" || !wanted(log.Cause) || len(lines) == shownLogs {
			continue
		}
		line := t.text(log.Message, maxLogged)
		if log.Source != "" {
			line += " (" + t.path(log.Source) + ")"
		}
		lines = append(lines, line)
	}
	return lines
}

// failedRequests words the requests that failed, those that are the step's errors first.
func (t *Trial) failedRequests() (lines []string) {
	for _, blamed := range []bool{true, false} {
		for _, r := range t.requests {
			if r.counts() && r.failed && len(lines) < shownRequests && (t.blame(r) != "") == blamed {
				lines = append(lines, t.text(t.requestLine(r), 2*maxActual))
			}
		}
	}
	return lines
}
