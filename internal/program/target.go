package program

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"tabproof/internal/outline"
	"tabproof/verify"
)

const maxCandidates = 8

// checkTargets rejects the kinds of target that only a page has.
func checkTargets(targets ...verify.Target) error {
	for _, part := range slices.Concat(targets...) {
		switch part.Kind {
		case "css", "xpath", "testid":
			return verify.Errorf(verify.BadArgument, "%q is not a target for a desktop program, which has no CSS, XPath or test ids; "+
				"use a ref, text=, label=, placeholder= or role=", part.Value)
		case "at":
			return verify.Errorf(verify.BadArgument, "at=X,Y stands alone, as the target of a click")
		}
	}
	return nil
}

func parsePoint(source string) (x, y int, err error) {
	left, right, _ := strings.Cut(source, ",")
	x, errX := strconv.Atoi(strings.TrimSpace(left))
	y, errY := strconv.Atoi(strings.TrimSpace(right))
	if errX != nil || errY != nil {
		return 0, 0, verify.Errorf(verify.BadArgument, "at=%s is not a position; give pixels of the screen, as in at=120,80", source)
	}
	return x, y, nil
}

// find returns all that match a target. A ref still matches an object that has been renamed, so
// that a check can read a Play button that the click turned into Pause.
func (p *Program) find(v *view, target verify.Target) []*element {
	scope, matches := v.elements, []*element(nil)
	for _, part := range target {
		switch part.Kind {
		case "ref":
			if key, err := p.refs.Key(part.N, time.Now()); err == nil && v.byID[key.id] != nil {
				matches = []*element{v.byID[key.id]}
			}
		case "in":
			matches = closest(matches, part.Value, part, func(e *element) string { return e.row })
		case "nth":
			n := part.N
			if n < 0 {
				n += len(matches)
			}
			if n < 0 || n >= len(matches) {
				return nil
			}
			matches = matches[n : n+1]
		default:
			matches = match(scope, part)
		}
		scope = nil
		for _, e := range matches {
			scope = append(scope, e.inside...)
		}
		scope = distinct(scope)
	}
	return matches
}

func distinct(elements []*element) []*element {
	seen := map[*element]bool{}
	return filter(elements, func(e *element) bool {
		first := !seen[e]
		seen[e] = true
		return first
	})
}

func match(scope []*element, part verify.Part) []*element {
	switch part.Kind {
	case "text":
		matches := closest(scope, part.Value, part, func(e *element) string { return e.text })
		for i, e := range matches {
			if e.control != nil && !e.listed() {
				matches[i] = e.control
			}
		}
		// A dialog's title often repeats its button.
		return prefer(distinct(matches), func(e *element) bool { return e.parent != nil })
	case "label":
		controls := filter(scope, func(e *element) bool { return e.has(isControl) && e.listed() })
		matches := closest(controls, strings.TrimRight(part.Value, ":："), part, func(e *element) string { return strings.TrimRight(e.name, ":： ") })
		// The entry of a combo box shares its label.
		matches = filter(matches, func(e *element) bool { return !slices.Contains(matches, e.control) })
		return prefer(matches, func(e *element) bool { return e.has(isField | isToggle) })
	case "placeholder":
		return closest(scope, part.Value, part, func(e *element) string { return e.Placeholder })
	}
	matches := filter(scope, func(e *element) bool {
		return e.Role == part.Value || part.Value == "dialog" && e.Role == "alertdialog"
	})
	if part.Name == nil {
		return matches
	}
	return closest(matches, *part.Name, part, func(e *element) string { return e.name })
}

// closest returns the elements whose words are want; else those that differ
// only in case; else, unless the part is exact, those in which it begins a word; else those that its pattern matches.
func closest(scope []*element, want string, part verify.Part, words func(*element) string) []*element {
	want = verify.Normalize(want)
	tests := []func(string, string) bool{func(a, b string) bool { return a == b }, strings.EqualFold, beginsWordIn}
	if part.Exact || want == "" {
		tests = tests[:1]
	}
	if pattern, err := part.Regexp(); part.Pattern != "" && err == nil {
		tests = append(tests, func(text, _ string) bool { return pattern.MatchString(text) })
	}
	for _, test := range tests {
		if matches := filter(scope, func(e *element) bool { return test(verify.Normalize(words(e)), want) }); len(matches) > 0 {
			return matches
		}
	}
	return nil
}

// beginsWordIn finds part in any case, but not "Subscribe" in "Unsubscribe", nor "Order 1" in "Order 17".
func beginsWordIn(text, part string) bool {
	text, part = strings.ToLower(text), strings.ToLower(part)
	number := strings.TrimRight(part, "0123456789") != part
	for at := range text {
		if !strings.HasPrefix(text[at:], part) {
			continue
		}
		if begins, ends := verify.WordEdges(text, at, at+len(part)); begins && (ends || !number) {
			return true
		}
	}
	return false
}

// checkRef refuses a target whose ref no longer means what it did.
func (p *Program) checkRef(v *view, target verify.Target) error {
	if len(target) == 0 || target[0].Kind != "ref" {
		return nil
	}
	n := target[0].N
	key, err := p.refs.Key(n, time.Now())
	var why string
	switch e := v.byID[key.id]; {
	case err != nil:
		return err
	case e == nil:
		why = "is gone or hidden"
	case e.key() != key:
		why = "is now " + e.bareLine().String()
	default:
		return outline.Misnamed(target[0], new(e.bareLine()))
	}
	likes := filter(v.elements, func(e *element) bool {
		return e.listed() && (e.ID == key.id || e.Role == key.role && e.name == key.name)
	})
	refusal := outline.Stale(n, why)
	if refusal.Candidates = p.candidates(prefer(likes, func(e *element) bool { return e.row == key.row })); len(likes) > 0 {
		refusal.Hint = outline.OfferCandidates(refusal.Hint)
	}
	return refusal
}

// findOne returns the one element that a target names, or a *verify.Refusal.
func (p *Program) findOne(v *view, target verify.Target, action string) (*element, error) {
	if err := p.checkRef(v, target); err != nil {
		return nil, err
	}
	matches := p.find(v, target)
	if action == verify.ActionActivate && len(target) == 1 && target[0].Kind == "text" {
		if titled := match(v.windows(), target[0]); len(titled) > 0 {
			matches = titled
		}
	}
	switch matches = prefer(matches, func(e *element) bool { return v.coveredBy(e) == nil }); len(matches) {
	case 1:
		return matches[0], nil
	case 0:
		controls := filter(v.elements, func(e *element) bool { return e.has(isControl) && e.listed() })
		controls = prefer(controls, func(e *element) bool { return v.coveredBy(e) == nil })
		controls = prefer(controls, func(e *element) bool { return e.Role == target[len(target)-1].Value })
		return nil, &verify.Refusal{Reason: verify.NotFound, Candidates: p.candidates(controls),
			Hint: "Nothing that the program shows matches the target; open the menu or tab that holds it, or take a snapshot."}
	}
	return nil, &verify.Refusal{Reason: verify.MultipleMatches, Candidates: p.candidates(matches),
		Hint: fmt.Sprintf("The target matches %d elements; use a ref, or add >> nth=0.", len(matches))}
}

func (p *Program) candidates(elements []*element) []string {
	var lines []string
	for _, e := range elements[:min(len(elements), maxCandidates)] {
		lines = append(lines, p.line(e).String())
	}
	return lines
}

// durable lists the targets that find e, and only e, without a ref.
func (p *Program) durable(v *view, e *element) []string {
	quote := func(s string) string { return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(s) + `"` }
	byRole := "role=" + e.Role
	var sources []string
	if e.name != "" {
		byRole += "[name=" + quote(e.name) + "]"
	}
	if e.name != "" && e.has(isField|isToggle) {
		sources = append(sources, "label="+quote(e.name))
	}
	sources = append(sources, byRole)
	if e.Placeholder != "" {
		sources = append(sources, "placeholder="+quote(e.Placeholder))
	}
	if e.text != "" && !e.has(isField) {
		sources = append(sources, "text="+quote(e.text))
	}
	found := func(source string) []*element {
		target, _ := verify.ParseTarget(source) // one that does not parse finds nothing
		return p.find(v, target)
	}
	unique := filter(sources, func(source string) bool { return slices.Equal(found(source), []*element{e}) })
	if n := slices.Index(found(byRole), e); len(unique) == 0 && n >= 0 {
		return []string{fmt.Sprintf("%s >> nth=%d", byRole, n)}
	}
	return unique
}
