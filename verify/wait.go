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

	// untilObserved is longer than any timeout.
	untilObserved = time.Hour
)

// Wait returns how long to wait for more evidence if none arrives, or zero
// when the step can be judged now. The caller applies the timeout.
func (t *Trial) Wait(now time.Time) time.Duration {
	until := func(when time.Time) time.Duration { return max(0, when.Sub(now)) }
	switch {
	case t.lost || t.forbidden != "":
		return 0
	case t.plan.Action == "" && t.holds() && !t.work.Loading:
		if t.checksAbsence() && (t.work.Busy || t.work.Rendering) {
			return until(t.settleBy)
		}
		return 0
	case t.plan.Action == "" || t.pending():
		return untilObserved
	case t.passesAtLoad() && t.work.Loaded && !t.downloading():
		return 0
	case t.passesAtLoad():
		return until(t.settleBy.Add(loadBudget - workBudget))
	case t.downloading() && t.holds():
		return untilObserved
	}
	busy := working(t.work) || t.requestOpen()
	if wait := until(t.settleBy); busy && wait > 0 {
		return wait
	}
	var quiet time.Duration
	if t.work.Untracked {
		quiet = quietUntracked
	}
	o := t.decide(now)
	switch {
	case o.verdict == Pass || o.reason == "met_with_errors" && !t.retryMayFollow():
	case len(t.plan.checks) == 0 && (o.verdict == Fail && !t.retryMayFollow() || o.reason == "blocked"):
	case len(t.plan.checks) == 0 && t.work.Live:
		quiet = quietLive
	case len(t.plan.checks) == 0 || o.reason == "met_with_errors" || !busy && t.nothingCanArrive():
		quiet = max(quiet, quietIdle)
	default:
		return untilObserved
	}
	if t.work.Untracked || !busy {
		return until(t.lastActivity.Add(quiet))
	}
	return 0
}

// retryMayFollow reports whether a failed request could still be repeated by
// something that the tab cannot trace to the action.
func (t *Trial) retryMayFollow() bool {
	return t.work.Live && t.anyRequest(func(r request) bool { return t.blame(r) != "" })
}

func (t *Trial) nothingCanArrive() bool {
	failed, _ := t.errors()
	reachedOut := t.work.Messaged || t.anyRequest(func(request) bool { return true })
	return !t.work.Live && (!reachedOut || failed)
}
