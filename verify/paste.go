package verify

import (
	"slices"
	"strings"
)

// This file holds the rule of a paste that has no checks. Any change would pass
// it, even in a field that cut the text short or an editor that indented it anew.

// pasteCourse holds the first and the last value of the element that is pasted into.
type pasteCourse struct{ first, last *Reading }

// addPasteProbe has a paste's subject read. No check goes with that, since a grid or a drop zone has no value.
func (p *Plan) addPasteProbe() {
	if p.Action == ActionPaste && len(p.asked) == 0 {
		p.Probes = append(p.Probes, Probe{Subject: true, Read: "value"})
	}
}

func (t *Trial) samplePaste(s Sample) {
	if t.plan.Action != ActionPaste || len(t.plan.asked) > 0 {
		return
	}
	if t.paste.last = &s.Readings[0]; t.paste.first == nil {
		t.paste.first = t.paste.last
	}
}

// doubtPaste withholds the pass of a paste into a field that has not gained the text.
func (t *Trial) doubtPaste() (outcome, bool) {
	first, last := t.paste.first, t.paste.last
	if last == nil {
		return outcome{}, false
	}
	want := fieldText(t.plan.Value)
	times := func(r *Reading) int { return strings.Count(fieldText(r.Value), want) }
	isJust := func(r *Reading) bool { return fieldText(r.Value) == want || slices.Contains(r.Values, want) }
	switch {
	case last.Partial:
		return outcome{verdict: Ambiguous, reason: ValueChanged, hint: notCompared}, true
	case last.Problem != "", last.Missing && last.Value == "" && first.Value == "":
		return outcome{}, false
	case times(last) > times(first), isJust(last) && !isJust(first):
		return outcome{}, false
	case times(first) > 0 && last.Value == first.Value:
		return outcome{verdict: Ambiguous, reason: ValueChanged,
			hint: "The field held that text before, and reads as it did. The {page} may have refused the paste."}, true
	}
	return outcome{verdict: Ambiguous, reason: ValueChanged,
		hint: "The field does not hold the text as it was pasted. The {page} may have cut, reformatted or taken it: read the value before you repeat it."}, true
}
