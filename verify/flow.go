package verify

import (
	"slices"
	"strings"
)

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

// The reasons of a flow's steps that send no action.
const (
	// Skipped is a pass that proves nothing, of a step that the flow can do without.
	Skipped = "skipped"
	// Reused is the pass of a flow that runs once in a suite, and has run.
	Reused = "reused"
	// Applied is the pass of a setup step.
	Applied = "applied"
)

// Unneeded is the result of a step that was right to do nothing. reason is one of the three above.
func Unneeded(reason string) Result { return Result{Verdict: Pass, Reason: reason} }

// LacksValue is the result of a step that needs a name whose save was skipped. It cannot pass,
// since text=Order ${ID} with no ID would fit any order.
func LacksValue(name string) Result {
	return Result{Verdict: Fail, Reason: NothingToSave,
		Hint: "the step needs ${" + name + "}, but the step that saves it was skipped; make this one optional too, or that one not"}
}

// Then returns the result of a flow so far, after one more step. A step that did nothing leaves the
// evidence of the last one that did, and a step of finally leaves it unless it is the first to fail.
func (r Result) Then(next Result, finally bool) Result {
	switch idle := next.Verdict == Pass && (finally || next.Reason == Skipped || next.Reason == Applied); {
	case r.Verdict == "" || r.Verdict == Pass && !idle:
		return next
	case r.Verdict != Pass && next.Verdict != Pass:
		r.Hint = strings.TrimSpace(r.Hint + " A step of finally did not pass either: see steps.")
	}
	// The caller adds those of the earlier steps to these lists.
	r.Late, r.NewTabs, r.Downloads = next.Late, next.NewTabs, next.Downloads
	return r
}
