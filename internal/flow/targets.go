package flow

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"tabproof/verify"
)

// This file chooses the target and the anchors of a recorded step.

const recordedAnchors = 3

var (
	// byLook matches the CSS that knows an element only by its tag within a scope, or by its classes.
	byLook = lazily(`(^|>> )(#?[\w-]+ [\w-]+(\[type=\w+\])?|[\w-]+(\.[\w-]+)+)$`)
	// pathScope matches the start of a target by position, up to its id: #result_list > tbody > ….
	pathScope  = lazily(`^(.*>> )?(#[\w-]+ )?[^#]*:nth-of-type`)
	positional = lazily(`nth[=-]|:(first|last)-|\.(first|last|nth)\b`)
	// counted matches a control whose name ends in a count, as "Issues 3" and "Cart (3)" do.
	counted = lazily(`^role=(link|tab|button)\[name="(?:([\pL ]+[^\Ws]s) \d+|([\pL ]+?) ?\(\d+\))"s?\]$`)
)

// durable keeps the targets that are fit to store, with a ${NAME} for each typed or made value.
func (r *recorder) durable(candidates []string) (kept []string) {
	for _, target := range candidates {
		if target == "" || hasRef(target) || r.secret(target) {
			continue
		}
		if target = r.generalize(target, place{use: inTarget}); !slices.Contains(kept, target) {
			kept = append(kept, target)
		}
	}
	return kept
}

// targets lists the ways to find the event's element, best first.
func (r *recorder) targets(e *event) []string {
	targets := r.durable(append([]string{e.step.Target}, e.subject.Durable...))
	// If the element is of a record that the task made, only that record's name or id may find it. An
	// id, a position or a word of its own, such as text=Ship, would find the recorded one, or any other.
	if own := slices.DeleteFunc(slices.Clone(targets), func(t string) bool { return !r.holdsRecord(t) }); len(own) > 0 {
		return own
	}
	if target := cmp.Or(r.byName(e), r.byRow(e)); target != "" {
		return []string{target}
	}
	for i, target := range targets {
		// The task itself may raise the count.
		if m := counted().FindStringSubmatch(target); m != nil && (i > 0 || hasRef(e.step.Target)) {
			targets[i] = fmt.Sprintf(`role=%s[name=/^%s[\s(]*\d+\)?$/]`, m[1], m[2]+m[3])
		}
	}
	return targets
}

// holdsRecord reports whether text uses the name or the id of a record that the task made.
func (r *recorder) holdsRecord(text string) bool {
	return slices.ContainsFunc(names(text), func(name string) bool {
		return slices.ContainsFunc(r.typed, func(t typedValue) bool { return t.unique && t.name == name }) ||
			slices.ContainsFunc(r.made, func(v *madeValue) bool { return v.save.Name == name })
	})
}

// recordIn returns the name or the id of the task's record as a page's text has it, or "".
func (r *recorder) recordIn(text string) string {
	for _, t := range r.typed {
		if t.unique && r.write >= t.event && holdsInAnyCase(text, t.value) {
			return strings.TrimSpace(t.value)
		}
	}
	for at := range len(text) {
		if v := r.madeAt(text, at, place{use: inTarget}); v != nil {
			return wordsBefore().FindString(nearEnd(text[:at])) + v.value
		}
	}
	return ""
}

func quoted(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `"`
}

// byName finds an element that is named after the task's record, but shares that name with another,
// as the link in a list does with the one in "Eastgate was added".
func (r *recorder) byName(e *event) string {
	if r.recordIn(e.subject.Name) == "" || len(e.subject.Durable) == 0 || r.secret(e.subject.Name) {
		return ""
	}
	target := fmt.Sprintf("role=%s[name=%s]", e.subject.Role, quoted(e.subject.Name))
	if e.subject.Role == "text" || strings.HasSuffix(e.subject.Name, "…") {
		target = "text=" + r.recordIn(e.subject.Name)
	}
	if m := pathScope().FindStringSubmatch(e.subject.Durable[0]); m != nil && m[2] != "" {
		target = m[1] + m[2] + ">> " + target
	} else if m != nil {
		target = m[1] + target
	}
	if e.subject.Role == "link" || e.subject.Role == "text" {
		target += " >> nth=0"
	}
	return r.generalize(target, place{use: inTarget})
}

// byRow finds an element by the task's record in its row.
func (r *recorder) byRow(e *event) string {
	in := e.subject.InRow
	for cell := range strings.SplitSeq(e.subject.Row, " · ") {
		record := r.recordIn(cell)
		if record == "" || in.Target == "" || r.secret(in.Target) {
			continue
		}
		row := in.CSS + ":has-text(" + quoted(record) + ")"
		// A whole cell is matched exactly, so that "Order 1" is not "Order 17". One with more in it, such as a time, may not last.
		if in.Role != "" && !strings.ContainsFunc(strings.Replace(cell, record, "", 1), func(r rune) bool { return unicode.In(r, unicode.L, unicode.N) }) {
			row = fmt.Sprintf("role=%s[name=%s]", in.Role, quoted(cell))
		}
		if target := r.generalize(row+" >> "+in.Target, place{use: inTarget}); r.holdsRecord(target) {
			return target
		}
	}
	return ""
}

// choose picks a step's target and its anchors, leaving out any that could lead
// a replay to another element.
func choose(targets []string, original verify.Step) (target string, anchors []string) {
	// If a target holds a parameter, as text="${PRODUCT}" does, drop those that hold none. An id
	// or a position would find the recorded product whatever the parameter says.
	fixed := func(target string) bool { return len(names(target)) == 0 }
	if i := slices.IndexFunc(targets, func(t string) bool { return !fixed(t) }); i == 0 || i > 0 && hasRef(original.Target) {
		targets = slices.DeleteFunc(targets, fixed)
	}
	// An anchor that goes by position or by classes may find another element after a redesign, so
	// keep it only if a check would notice. In a list even a check may not: deleting the wrong row
	// shows "Deleted" too.
	trustsPosition := len(original.Expect) > 0 && !strings.Contains(original.Target, ">>")
	for _, anchor := range targets[1:] {
		unsure := !trustsPosition && strings.Contains(anchor, ":nth-") || len(original.Expect) == 0 && byLook().MatchString(anchor)
		if len(anchors) < recordedAnchors && !unsure {
			anchors = append(anchors, anchor)
		}
	}
	return targets[0], anchors
}
