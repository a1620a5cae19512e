package verify

import "slices"

// This file holds the rules that join the results of several steps.

// AfterOthers returns the result of a step that followed others in one flow. An
// error of theirs that came late takes away its pass, since the flow as a whole did not work.
func (r Result) AfterOthers() Result {
	if r.Verdict == Pass && len(r.Late) > 0 {
		r.Verdict, r.Reason = Ambiguous, MetWithErrors
		r.Hint = "an earlier step of the flow caused an error after its verdict: see late"
	}
	return r
}

// Unfinished returns the result of a list or a flow that stopped for lack of time, after a step
// that passed. That pass would be read as the whole list's. goOn says how to go on.
func (r Result) Unfinished(goOn string) Result {
	r.Verdict, r.Reason, r.Acted = Ambiguous, Incomplete, true
	r.Hint = "This call's time is used up, and what has run is not undone. " + goOn
	return r
}

// Idle reports whether the action was sent, and nothing that shows came of it.
func (r Result) Idle() bool { return r.Reason == NoEffect || r.Reason == NoVisibleEffect }

// NotYet reports whether a wait ended without what it waited for. "Not ready" is a page that is not "ready" yet.
func (r Result) NotYet() bool { return r.Reason == Unmet || r.Reason == Negated }

// RanOut reports whether a repeated action has nothing left to act on, as when
// the Next button of the last page is gone or disabled.
func (r Result) RanOut() bool { return !r.Acted && (r.Reason == NotFound || r.Reason == Disabled) }

// CheckedBy returns the result of one round of a repeated step, which sends its
// action without the checks, and then waits for them alone. The verdict is that
// of the checks, and the evidence is the action's.
func (r Result) CheckedBy(checked Result) Result {
	r.Checks, r.Late = checked.Checks, slices.Concat(r.Late, checked.Late)
	if r.RanOut() && checked.Verdict != Pass {
		r.Hint = "the checks never held, and the action cannot be repeated: " + r.Hint
		return r
	}
	r.Verdict, r.Reason, r.Hint, r.Candidates = checked.Verdict, checked.Reason, checked.Hint, nil
	if checked.Reason == Unmet {
		r.Hint = "the checks did not hold after any round; raise repeat if there is further to go"
	}
	return r
}
