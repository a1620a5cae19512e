package program

import (
	"slices"
	"strings"

	"tabproof/desktop"
	"tabproof/verify"
)

const maxChanges = 40

// differs reports whether an element of one view looks different in another,
// where it may be missing.
func (e *element) differs(other *element) bool {
	return other == nil || e.Role != other.Role || e.name != other.name || e.text != other.text || e.Text != other.Text ||
		e.Value != other.Value || e.Is(desktop.Focused) != other.Is(desktop.Focused) || !slices.Equal(e.states(), other.states())
}

// inBackground reports whether the way e differs in the other view is due to something that was
// self-changing before the action.
func (w *watch) inBackground(e *element, other *view) bool {
	if other.byID[e.ID] != nil {
		return w.selfChanging(e) || e.has(wraps) && slices.ContainsFunc(e.inside, w.selfChanging)
	}
	if other.byID[e.window.ID] == nil {
		return e.window.Role == "tooltip"
	}
	// e is in only one of the views. Find the top of the subtree that came or went with it: its
	// parent is the object that announced the change, as a log view does for a new row.
	for other.byID[e.parent.ID] == nil && e.parent.parent != nil {
		e = e.parent
	}
	return w.selfChanging(e.parent) || w.background[desktop.Event{Source: e.ID, Kind: desktop.Toggled}]
}

func (w *watch) selfChanging(e *element) bool {
	return w.background[desktop.Event{Source: e.ID, Kind: desktop.Edited}]
}

// cause says who made a probe's finding change between two views.
func (w *watch) cause(was, is finding, before, after *view) verify.Cause {
	cause := verify.ByAction
	for _, side := range []struct {
		sources []*element
		other   *view
	}{{was.sources, after}, {is.sources, before}} {
		for _, e := range side.sources {
			if !e.differs(side.other.byID[e.ID]) {
				continue
			}
			if !w.inBackground(e, side.other) {
				return verify.ByAction
			}
			cause = verify.Background
		}
	}
	return cause
}

// change is a line of the net effect.
type change struct {
	mark, note string
	element    *element
}

// changes returns the action's net effect so far, and how many lines were left out.
func (w *watch) changes(now *view) (lines []verify.Change, omitted int) {
	all := append(w.moves(w.baseline, now), w.diff(w.baseline, now)...)
	lines = []verify.Change{} // not nil, which would mean "no news"
	for _, c := range all[:min(len(all), maxChanges)] {
		line := c.element.bareLine()
		if c.mark != "-" {
			line = w.program.line(c.element)
		}
		lines = append(lines, verify.Change{Line: c.mark + " " + line.String() + c.note, Visible: true})
	}
	return lines, len(all) - len(lines)
}

func (w *watch) diff(before, after *view) []change {
	var added, removed, edited []change
	for _, e := range after.elements {
		old := before.byID[e.ID]
		switch {
		case old != nil && !e.differs(old), !e.listed() && (old == nil || !old.listed()), w.inBackground(e, before):
		case old == nil || !old.listed():
			added = append(added, change{"+", "", e})
		case !e.listed():
			removed = append(removed, change{"-", "", old})
		case e.bareLine().Name != old.bareLine().Name:
			added, removed = append(added, change{"+", "", e}), append(removed, change{"-", "", old})
		case e.holdsText() && e.Text != old.Text:
			edited = append(edited, change{"~", " (its value changed)", e})
		case e.text != old.text || !slices.Equal(e.states(), old.states()):
			edited = append(edited, change{"~", lostStates(old, e), e})
		}
	}
	for _, e := range before.elements {
		// A closed window gets one line, and not one for each control that was in it.
		ownLine := e.parent == nil || after.byID[e.window.ID] != nil || !e.window.listed()
		if after.byID[e.ID] == nil && e.listed() && ownLine && !w.inBackground(e, after) {
			removed = append(removed, change{"-", "", e})
		}
	}
	added, removed = dropRebuilt(added, removed)
	return slices.Concat(edited, added, removed)
}

// lostStates names a state that went, which the new line alone would not show.
func lostStates(old, now *element) string {
	for _, state := range []string{"checked", "pressed", "selected", "expanded", "disabled", "invalid"} {
		if slices.Contains(old.states(), state) && !slices.Contains(now.states(), state) {
			return " (no longer " + state + ")"
		}
	}
	return ""
}

// dropRebuilt drops each pair of a removed and an added element that read the same. A list that is
// emptied and filled with the same rows has not changed.
func dropRebuilt(added, removed []change) (stillAdded, stillRemoved []change) {
	surplus := map[string]int{}
	words := func(c change) string { return c.element.bareLine().String() + c.element.text }
	for _, c := range added {
		surplus[words(c)]++
	}
	for _, c := range removed {
		surplus[words(c)]--
	}
	take := func(sign int) func(change) bool {
		return func(c change) bool {
			keep := surplus[words(c)]*sign > 0
			if keep {
				surplus[words(c)] -= sign
			}
			return keep
		}
	}
	return filter(added, take(1)), filter(removed, take(-1))
}

// moves reports focus, caret, scrolling and activation, but only after an action that is meant to
// cause them. Nearly every click moves the focus, so a dead button would otherwise pass.
func (w *watch) moves(before, after *view) []change {
	var moves []change
	action, target := w.plan.Action, after.byID[w.target]
	if action == verify.ActionActivate && target != nil && target.Is(desktop.Active) {
		moves = append(moves, change{"~", " (it is the active window)", target})
	}
	if focus := w.focusMove(before, after); focus.element != nil {
		moves = append(moves, focus)
	}
	for _, e := range after.elements {
		old := before.byID[e.ID]
		if (action == verify.ActionPress || action == verify.ActionScroll) && e.Role == "scrollbar" && old != nil && old.Value != e.Value && !w.selfChanging(e) {
			moves = append(moves, change{"~", "", e})
		}
	}
	return moves
}

func (w *watch) focusMove(before, after *view) change {
	plan, was, is := w.plan, before.focused(), after.focused()
	tabs := plan.Action == verify.ActionPress && plan.Chord.Key == "Tab" || plan.Action == verify.ActionType && strings.Contains(plan.Value, "\t")
	entersField := plan.Action == verify.ActionClick && is != nil && is.holdsText()
	aimed := is != nil && is.ID == w.target && (plan.Action == verify.ActionFocus || entersField)
	// A key or a click at a position may move the focus anywhere. That counts only if something
	// had it before: a window that was just raised may report its focus late, which is no move.
	unaimed := was != nil && (plan.Action == verify.ActionPress || entersField && plan.Target[0].Kind == "at")
	switch {
	case !tabs && !aimed && !unaimed:
	case is != nil && (was == nil || was.ID != is.ID):
		return change{"~", " (it has the focus)", is}
	case is != nil && was.Caret != is.Caret && was.Text == is.Text:
		return change{"~", " (its caret or selection moved)", is}
	case is == nil && was != nil && after.byID[was.ID] != nil && after.byID[was.ID].window.Is(desktop.Active):
		return change{"~", " (the focus has left it)", was}
	}
	return change{}
}
