package verify

import (
	"cmp"
	"slices"
	"time"
)

const (
	// workBudget is how long a pass waits for work other than writes.
	workBudget = 2 * time.Second
	// loadBudget is how long a parsed document may hold back its load event.
	loadBudget = 5 * time.Second
	// quietUntracked stands in for the end of work that a tab cannot follow.
	quietUntracked = 300 * time.Millisecond
	// quietIdle must pass before "nothing happened" is said of an idle page,
	// and quietLive before a step with no checks says it of a live one.
	quietIdle = 250 * time.Millisecond
	quietLive = 450 * time.Millisecond
	// quietRefused ends the wait after an error, whatever sockets and timers the page has.
	quietRefused = 500 * time.Millisecond
	// quietDrawn must pass before something is said to be absent from a new document that has sockets or timers.
	quietDrawn = time.Second

	// untilObserved is longer than any timeout.
	untilObserved = time.Hour
)

// Wait returns how long to wait for more evidence if none arrives, or zero
// when the step can be judged now. The caller applies the timeout.
func (t *Trial) Wait(now time.Time) time.Duration {
	wait, _ := t.WaitFor(now)
	return wait
}

// WaitFor is Wait, and also names what is waited for, as in "POST /save". That has no query, and secrets in it are masked.
func (t *Trial) WaitFor(now time.Time) (wait time.Duration, what string) {
	inTab, what := t.waitInTab(now)
	if wait = t.waitStored(inTab, now); wait > inTab {
		what = "the stored checks"
	}
	return wait, what
}

// waitInTab is a table, in which the first row that fits decides. docs/verdicts.md sums it up under "When the answer comes".
func (t *Trial) waitInTab(now time.Time) (time.Duration, string) {
	var (
		o         = t.withinSight(t.decideInTab(now))
		unchecked = len(t.plan.checks) == 0
		busy      = working(t.work) || t.requestOpen()
		// seen says that a step which only waits has what it waits for.
		seen = t.plan.OnlyWaits() && t.holds() && !t.negated() && !t.work.Loading
	)
	until := func(when time.Time) time.Duration { return max(0, when.Sub(now)) }
	quietFor := func(quiet time.Duration) time.Duration {
		switch {
		case t.work.Untracked:
			quiet = max(quiet, quietUntracked)
		case busy: // Its work has outlasted the budget, so it may never be quiet.
			return 0
		}
		return until(t.lastActivity.Add(quiet))
	}
	switch {
	case t.lost || t.forbidden != "":
		return 0, ""

	case seen && t.checksAbsence() && (t.work.Busy || t.work.Rendering):
		return until(t.settleBy), t.workUnderWay()
	case seen:
		return 0, ""
	case t.plan.OnlyWaits():
		return untilObserved, "the checks"
	case t.pending() && !t.spinsInVain():
		return untilObserved, t.workUnderWay()

	case t.passesAtLoad() && t.work.Loaded && !t.downloading():
		return 0, ""
	case t.passesAtLoad():
		return until(t.settleBy.Add(loadBudget - workBudget)), t.workUnderWay()

	case t.downloading() && t.holds():
		return untilObserved, t.workUnderWay()
	case busy && now.Before(t.settleBy):
		return until(t.settleBy), t.workUnderWay()
	case now.Before(t.followUntil()) && now.Before(t.settleBy):
		return min(until(t.followUntil()), until(t.settleBy)), "a socket or stream"

	case now.Before(t.debounceUntil()):
		return until(t.debounceUntil()), "a timer that may save"
	case t.awaitsRefusal(now):
		return quietIdle, "a timer that may write, or tell of a failure"
	case t.ownedUpToRefusal():
		return 0, ""
	case t.retryMayFollow() && t.timerIsNear() && !t.rules.WritesRefused:
		return untilObserved, "a timer that may retry"

	case o.reason == StillPending && t.work.Held:
		return untilObserved, "the tab to be shown"
	case o.reason == ValueChanged && t.consumed():
		return quietFor(quietLive), "quiet"

	case o.verdict == Pass && t.checksAbsence() && t.work.Later:
		return min(quietFor(quietDrawn), until(t.settleBy)), "quiet in the new document"
	case o.verdict == Pass || o.reason == Blocked || o.reason == Incomplete || t.signedOut():
		return quietFor(0), "quiet"
	case t.wasRefused() && t.work.Live:
		return quietFor(quietRefused), "quiet after an error"
	case t.wasRefused() && (unchecked || t.holds()):
		return quietFor(0), "quiet"
	case unchecked && t.work.Live:
		return quietFor(quietLive), "quiet"
	case unchecked || o.reason == MetWithErrors:
		return quietFor(quietIdle), "quiet"
	case !busy && t.nothingCanArrive():
		return quietFor(quietIdle), "quiet"
	}
	return untilObserved, "the checks"
}

// workUnderWay names the part of the action's work that is unfinished. Of several, it is the one that usually ends last.
func (t *Trial) workUnderWay() string {
	open := slices.IndexFunc(t.requests, func(r request) bool { return r.counts() && r.open() && !r.standing() })
	switch {
	case open >= 0:
		return t.requests[open].Method + " " + t.path(ShortURL(t.redact.Secrets(t.requests[open].URL), false))
	case !t.work.Delivered:
		return "the input"
	case t.work.Loading:
		return "the document"
	case t.downloading():
		return "a download"
	case t.unanswered():
		return "a socket or stream"
	case t.work.Busy:
		return t.text(cmp.Or(t.work.BusyWith, "a frame"), maxActual)
	case t.work.Rendering:
		return "rendering"
	}
	return "a sign of waiting to go"
}

// wasRefused reports whether there is an error or an error message, after which the outcome is not still on its way.
func (t *Trial) wasRefused() bool {
	if _, shown := t.errorShown(); shown {
		return true
	}
	failed, _ := t.errors()
	// A script may throw beside a write that worked, and whose result a socket or a poll will bring.
	accepted := t.work.Messaged || t.anyRequest(func(r request) bool { return r.Cause == ByAction && r.IsWrite() && !r.failed })
	denied := t.anyRequest(func(r request) bool { return r.IsWrite() && t.blame(r) != "" })
	return denied || failed && (t.holds() || !accepted && !t.timerIsNear())
}

// nothingCanArrive reports whether unmet checks are sure to stay so: the page has no timer
// or socket, and the action asked nobody for anything, was told no, or has brought a new document.
func (t *Trial) nothingCanArrive() bool {
	failed, _ := t.errors()
	reachedOut := t.work.Messaged || t.anyRequest(func(request) bool { return true })
	return !t.work.Live && (!reachedOut || failed || t.wasRefused() || t.document != nil)
}
