package verify

import (
	"cmp"
	"slices"
)

// This file holds the rules for input and effects that a tab could not see whole.

// blindSpots words each value of Work.Unseen, to go before ", so it may have had an effect".
var blindSpots = map[string]string{
	"frame":       "The action reached another site's frame",
	"canvas":      "The action may have reached a canvas",
	"closed_root": "The action may have reached a closed shadow root",
	"style":       "The action may have changed an icon, a colour or text that CSS draws",
	"browser":     "The action used the clipboard, media or another part of the browser",
}

const lookFirst = "Look before you repeat it."

// sight is what limits a tab's view of a step.
type sight struct {
	// cutShort says how much of the input was sent, if not all.
	cutShort string
	crashed  bool
}

func (s *sight) observe(o Observation) {
	s.cutShort, s.crashed = cmp.Or(s.cutShort, o.CutShort), s.crashed || o.Crashed
}

// withinSight corrects an outcome that claims more than the tab could see.
func (t *Trial) withinSight(o outcome) outcome {
	ambiguous := func(reason, hint string) outcome { return outcome{verdict: Ambiguous, reason: reason, hint: hint} }
	switch {
	case t.plan.OnlyWaits() || o.reason == OriginBlocked:
		return o
	case o.reason == TabLost && t.sight.crashed:
		return ambiguous(TabLost, "The frame that the action went to crashed before a verdict. The action may have happened. "+lookFirst)
	case o.reason == TabLost:
		return o
	case t.sight.cutShort != "":
		return ambiguous(Incomplete, t.text(t.sight.cutShort, maxMessage)+
			" The rest will not follow. Do not repeat the action: read what arrived, and go on from there.")
	case o.verdict == Pass && t.inputError != "":
		return ambiguous(Incomplete, t.text("The input did not go as planned: "+t.inputError, maxMessage)+". A part of it may be missing. "+lookFirst)
	case t.work.Held && awaitsFrame(o) && !t.proven():
		return ambiguous(StillPending, "The tab is hidden, so the browser holds back work that the action left for the next frame. "+
			"It will run when the tab is shown: ask the person to show it. "+keepWaiting)
	case o.reason == Blocked && t.blocked == "" && t.anyRequest(func(r request) bool { return r.Cause == ByAction && r.IsWrite() }):
		return ambiguous(Blocked, `A dialog was dismissed, but the action also sent a write, which dialog:"accept" would send again. `+lookFirst)
	}
	spot := t.blindSpot()
	if spot == "" || o.reason != NoEffect && o.reason != ValueRejected {
		return o
	}
	hint := spot + ", so it may have had an effect that cannot be read. Take a screenshot before you repeat it."
	switch {
	case o.reason == ValueRejected:
		return ambiguous(ValueChanged, hint)
	case o.verdict == Ambiguous:
		// With no checks, no_effect is ambiguous anyway, and would let the fallback send the action again.
		return ambiguous(NoVisibleEffect, hint)
	}
	return ambiguous(NoEffect, hint)
}

// awaitsFrame reports whether work that is held back could overturn the outcome. An error stands whatever follows.
func awaitsFrame(o outcome) bool {
	return o.verdict == Pass || slices.Contains([]string{StillPending, NoEffect, NoVisibleEffect, UnexpectedChange,
		AlreadyTrue, Unattributed, ValueRejected, ValueChanged}, o.reason)
}

// blindSpot says where the action may have had an effect that the tab cannot read, or is "".
func (t *Trial) blindSpot() string {
	if t.sight.crashed {
		return "A frame of the page crashed during the action"
	}
	return blindSpots[t.work.Unseen]
}
