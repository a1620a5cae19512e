package verify

import "time"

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
// when the step can be judged now. The caller applies the timeout. The first row
// that fits decides, and docs/verdicts.md has the same table under "When the answer comes".
func (t *Trial) Wait(now time.Time) time.Duration { return t.waitStored(t.waitInTab(now), now) }

func (t *Trial) waitInTab(now time.Time) time.Duration {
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
		return 0

	case seen && t.checksAbsence() && (t.work.Busy || t.work.Rendering):
		return until(t.settleBy)
	case seen:
		return 0
	case t.plan.OnlyWaits() || t.pending():
		return untilObserved

	case t.passesAtLoad() && t.work.Loaded && !t.downloading():
		return 0
	case t.passesAtLoad():
		return until(t.settleBy.Add(loadBudget - workBudget))

	case t.downloading() && t.holds():
		return untilObserved
	case busy && now.Before(t.settleBy):
		return until(t.settleBy)
	case now.Before(t.followUntil()) && now.Before(t.settleBy):
		return min(until(t.followUntil()), until(t.settleBy))

	case now.Before(t.debounceUntil()):
		return until(t.debounceUntil())
	case t.retryMayFollow() && t.timerIsNear():
		return untilObserved

	case o.reason == StillPending && t.work.Held:
		return untilObserved
	case o.reason == ValueChanged && t.consumed():
		return quietFor(quietLive)

	case o.verdict == Pass && t.checksAbsence() && t.work.Later:
		return min(quietFor(quietDrawn), until(t.settleBy))
	case o.verdict == Pass || o.reason == Blocked || o.reason == Incomplete || t.signedOut():
		return quietFor(0)
	case t.wasRefused() && t.work.Live:
		return quietFor(quietRefused)
	case t.wasRefused() && (unchecked || t.holds()):
		return quietFor(0)
	case unchecked && t.work.Live:
		return quietFor(quietLive)
	case unchecked || o.reason == MetWithErrors:
		return quietFor(quietIdle)
	case !busy && t.nothingCanArrive():
		return quietFor(quietIdle)
	}
	return untilObserved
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
