package flow

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// This file writes the save by which a replay reads its own value from a page.

var (
	wordsBefore = lazily(`(?:\pL+[^\pL\pN\t\n]*){1,2}$|#$`)
	spaces      = lazily(`[\s\pZ]+`)
	wordsAfter  = lazily(`^(?:[^\pL\pN\t\n]+\pL+){1,2}`)
)

// readFromPage returns the save that reads m by the words around it in text, or nil if it has none.
func (r *recorder) readFromPage(text string, m mention) *madeValue {
	start := strings.LastIndex(text[:m.at], "\n") + 1
	before := text[start:m.at]
	after, _, _ := strings.Cut(text[m.at+len(m.value):], "\n")
	v := &madeValue{mention: m, line: before + m.value + after, pattern: m.shape(false)}
	// What was typed may be given another value, so it is no part of the words around.
	var nameBefore, nameAfter string
	left, right, row := before, after, "tr"
	for _, t := range r.typed {
		value := strings.TrimSpace(t.value)
		if holds(left, value) {
			left = left[strings.LastIndex(left, value)+len(value):]
		}
		if holds(right, value) {
			right, _, _ = strings.Cut(right, value)
		}
		// A save reads the page as one line. \D keeps the name from being paired with another row's number.
		if _, between, _ := strings.Cut(before, value); t.unique && holds(before, value) && !strings.ContainsFunc(between, unicode.IsDigit) {
			nameBefore = "${" + t.name + `}\D*?`
		} else if between, _, _ := strings.Cut(after, value); t.unique && holds(after, value) && !strings.ContainsFunc(between, unicode.IsDigit) {
			nameAfter = `\D*${` + t.name + "}"
		}
		if t.unique && holds(v.line, value) {
			row = `tr:has-text("${` + t.name + `}")`
		}
	}
	left, right = spaces().ReplaceAllString(wordsBefore().FindString(nearEnd(left)), " "), spaces().ReplaceAllString(wordsAfter().FindString(right), " ")
	if !madeWords().MatchString(right) && left != "" {
		right = "" // "Order 17 just now" will read "Order 17 a moment ago".
	}
	group := "(" + v.pattern + ")"
	switch {
	case left != "" || right != "":
		if left == "" {
			group = `\b` + group
		}
		v.save.Matches = nameBefore + regexp.QuoteMeta(left) + group + cmp.Or(regexp.QuoteMeta(right), `\b`) + nameAfter
	case strings.Contains(v.line, "\t") && (before == "" || strings.HasSuffix(before, "\t")):
		// The page's text leaves out a cell with no words, such as a checkbox's, so the cell is known by its content.
		v.inCell = true
		v.save = Saved{Of: row + " > *", Read: "texts", Matches: "^" + v.digits(group) + "$"}
		return v
	case !isNumber(m.value) && strings.HasSuffix(v.pattern, `-\w+`):
		v.save.Matches = nameBefore + `\b` + group + nameAfter
	default:
		// <dt>Order number</dt><dd>17</dd>
		label := wordsBefore().FindString(nearEnd(text[:max(0, start-1)]))
		if before != "" || label == "" || r.wasTyped(label) {
			return nil
		}
		v.save.Matches = regexp.QuoteMeta(strings.TrimSpace(label)) + " " + group + `\b`
	}
	v.save.Of = "body"
	return v
}

// digits narrows the group of a number that stands alone in its cell to its length or more, so that
// a quantity in the next cell is no match.
func (v *madeValue) digits(group string) string {
	if isNumber(v.value) && len(v.value) > 1 {
		return fmt.Sprintf(`(\d{%d,})`, len(v.value))
	}
	return group
}

// guessLink handles an address that the agent opens with an id which no page showed: it has read
// that from a link. If the page there has the new record's name, so had the link.
func (r *recorder) guessLink(i int) {
	e := r.events[i]
	if r.write < 0 || i == 0 {
		return
	}
	address, last := *e.step.Value, r.events[i-1]
	named := slices.IndexFunc(r.typed, func(t typedValue) bool {
		return t.unique && holds(e.page, t.value) && holds(last.page+"\n"+strings.Join(last.added, "\n"), t.value)
	})
	for _, m := range mentionsInAddress(address, r.typed) {
		if named >= 0 && r.isNew(m) && !r.wasTyped(m.value) && m.noun != "" {
			link := fmt.Sprintf(`a[href*="%s" i]:has-text("${%s}") >> nth=0`, strings.TrimSuffix(m.noun, "y"), r.typed[named].name)
			save := Saved{Of: link, Read: "attr:href", Matches: r.addressPattern(address, m)}
			r.made = append(r.made, &madeValue{mention: m, event: i - 1, step: len(r.steps) - 1, save: save, pattern: m.shape(true)})
		}
	}
}
