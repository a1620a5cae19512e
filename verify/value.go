package verify

import (
	"fmt"
	"slices"
	"strings"
)

// This file holds the rules of the actions that check themselves, such as fill.

// addOwnCheck adds an action's built-in check, unless the caller checks the
// target's value in its place: a field that turns 5551234 into 555-1234 needs that.
func (p *Plan) addOwnCheck() {
	read := p.Traits().Sets
	if read == "" || slices.ContainsFunc(p.checks, func(c check) bool { return c.ofValue && p.Probes[c.probe].Read == "value" }) {
		return
	}
	c := check{own: true, ofValue: true, redacted: "value eq (hidden)"}
	var holds func(Reading) bool
	switch p.Action {
	case ActionFill, ActionClear:
		want := fieldText(p.Value)
		c.label = fmt.Sprintf("value eq %q", Clip(p.Value, maxActual))
		holds = func(r Reading) bool { return fieldText(r.Value) == want }
	case ActionSelect:
		want := Normalize(p.Value)
		c.label = fmt.Sprintf("selected %q", p.Value)
		holds = func(r Reading) bool {
			return slices.ContainsFunc(r.Values, func(v string) bool { return strings.EqualFold(Normalize(v), want) })
		}
	case ActionUpload:
		names := baseNames(p.Files)
		c.label = "files " + strings.Join(names, ", ")
		// Pages empty the input whether they take a file or refuse it, so then only the caller's checks can tell.
		checked := len(p.checks) > 0
		holds = func(r Reading) bool { return slices.Equal(r.Values, names) && (r.Value != "" || checked) }
	default:
		want := fmt.Sprint(p.Action != ActionUncheck)
		c.label = read + " eq " + want
		holds = func(r Reading) bool { return r.Value == want }
	}
	// A field may take the value and then leave the page, as a ticked task does.
	c.holds = func(r Reading) bool { return r.Problem == "" && holds(r) }
	p.add(c, Probe{Subject: true, Read: read})
}

// fieldText undoes what a browser does to typed text by itself.
var fieldText = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ").Replace

func baseNames(paths []string) []string {
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = path[strings.LastIndexAny(path, `/\`)+1:]
	}
	return names
}

func (t *Trial) ownCourse() *course {
	if i := slices.IndexFunc(t.plan.checks, func(c check) bool { return c.own }); i >= 0 && i < len(t.courses) {
		return &t.courses[i]
	}
	return nil
}

// decideValue judges an action whose own check does not hold.
func (t *Trial) decideValue() (outcome, bool) {
	own := t.ownCourse()
	if own == nil || own.ok {
		return outcome{}, false
	}
	kept := !own.last.Missing && own.last.Value == own.first.Value
	asked, met := 0, 0
	for i, h := range t.courses {
		if !t.plan.checks[i].own {
			asked++
			if h.toast || h.ok {
				met++
			}
		}
	}
	callerMet := asked > 0 && met == asked && !t.alreadyTrue()
	// Pages often take a file and then empty the input, ready for the next.
	effect, _ := t.effects()
	failed, _ := t.errors()
	taken := t.plan.Action == ActionUpload && effect && !failed
	if kept && !callerMet && !taken {
		return outcome{verdict: Fail, reason: ValueRejected}, true
	}
	return outcome{verdict: Ambiguous, reason: ValueChanged}, true
}
