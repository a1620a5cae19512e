package flow

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"tabproof/verify"
)

// This file makes the checks of an event fit to store.

// checks returns the event's checks that can be stored. was is the step's target as the agent
// wrote it, and is the same target as the flow stores it.
func (r *recorder) checks(e *event, was, is string) (kept []verify.Check) {
	for _, c := range e.step.Expect {
		of, stored := c.Of, c.Stored
		c.Of, c.Stored = "", ""
		// A check holds only strings, numbers and booleans.
		encoded, _ := json.Marshal(c)
		if r.secret(string(encoded)) {
			r.note("a check is left out, since it holds a secret")
			continue
		}
		c = r.operands(c)
		if stored != "" {
			c.Stored = r.address(stored)
		}
		if targets := r.durable([]string{of, e.durable[of]}); of != "" && of == was && (len(targets) == 0 || r.holdsRecord(is)) {
			c.Of = is
		} else if len(targets) > 0 {
			c.Of = targets[0]
		} else if of != "" {
			r.note("the check of " + of + " is left out, since that element has no target that would last")
			continue
		}
		kept = append(kept, c)
	}
	return kept
}

// operands writes a ${NAME} for each typed or made value that a check compares with.
func (r *recorder) operands(c verify.Check) verify.Check {
	ofAddress := c.Read == "url" || c.Read == "attr:href" || c.Request != nil
	c = c.Rewrite(func(kind verify.FieldKind, text string) string {
		return r.generalize(text, place{use: useOf(kind), address: ofAddress || kind == verify.FieldAddress, check: true, ofField: c.Read == "value"})
	})
	if c.URL != nil {
		c.URL = new(r.cutAtEncoded(*c.URL))
	}
	return c
}

// loosen deals with the checks on a value that their own step makes, which is saved only once they
// hold. It returns those that the step keeps, with any such value for the one that was recorded, and
// those that must wait for the save.
func (r *recorder) loosen(checks []verify.Check, event int) (kept, later []verify.Check) {
	for _, c := range checks {
		// Any operand may hold the value, and each condition of {"text":…,"url":…} has its own way.
		var own []*madeValue
		c.Rewrite(func(_ verify.FieldKind, text string) string {
			own = append(own, r.ownIn(text, event)...)
			return text
		})
		if len(own) == 0 {
			kept = append(kept, c)
			continue
		}
		if c.Stored != "" || len(r.ownIn(c.Of, event)) > 0 {
			later = append(later, c)
			continue
		}
		rest, waits := c, verify.Check{Of: c.Of, Read: c.Read}
		if c.Text != nil && len(r.ownIn(*c.Text, event)) > 0 {
			for _, piece := range r.fixedPieces(*c.Text, event) {
				kept = append(kept, verify.Check{Text: new(strings.TrimFunc(piece, isGap)), Of: c.Of})
			}
			// A save that reads the very line has checked the rest.
			if rest.Text = nil; !r.readsLine(*c.Text, event) {
				later = append(later, verify.Check{Text: c.Text, Of: c.Of})
			}
		}
		if c.URL != nil && len(r.ownIn(*c.URL, event)) > 0 {
			if rest.URL = nil; own[0].save.Pick == "" || own[0].save.Read != "url" {
				kept = append(kept, verify.Check{Read: "url", Matches: new(r.anyOwn(*c.URL, event))})
			} else {
				later = append(later, verify.Check{URL: c.URL})
			}
		}
		for _, happened := range []**string{&rest.Request, &rest.NewTab, &rest.Download, &rest.Dialog} {
			if *happened != nil && len(r.ownIn(**happened, event)) > 0 {
				*happened = first(r.fixedPieces(**happened, event))
			}
		}
		// What is left of a comparison, and of no_text, is made once the value is known.
		if c.NoText != nil && len(r.ownIn(*c.NoText, event)) > 0 {
			later, rest.NoText = append(later, verify.Check{NoText: c.NoText, Of: c.Of}), nil
		}
		for from, to := range map[**string]**string{&rest.Eq: &waits.Eq, &rest.Neq: &waits.Neq, &rest.Contains: &waits.Contains,
			&rest.NotContains: &waits.NotContains, &rest.Matches: &waits.Matches, &rest.Gt: &waits.Gt, &rest.Gte: &waits.Gte, &rest.Lt: &waits.Lt, &rest.Lte: &waits.Lte} {
			if *from != nil && len(r.ownIn(**from, event)) > 0 {
				*to, *from = *from, nil
			}
		}
		if waits != (verify.Check{Of: c.Of, Read: c.Read}) {
			later = append(later, waits)
		}
		if rest != (verify.Check{Of: c.Of, Read: c.Read}) {
			kept = append(kept, rest)
		}
	}
	return kept, later
}

func first(texts []string) *string {
	if len(texts) == 0 {
		return nil
	}
	return &texts[0]
}

func isGap(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`#:,.()"“”`, r) }

// ownIn lists the values in text that the event made.
func (r *recorder) ownIn(text string, event int) []*madeValue {
	return slices.DeleteFunc(slices.Clone(r.made), func(v *madeValue) bool {
		return v.event != event || v.save.Name == "" || !slices.Contains(names(text), v.save.Name)
	})
}

// fixedPieces returns the words of text around the values that the event made.
func (r *recorder) fixedPieces(text string, event int) []string {
	for _, v := range r.ownIn(text, event) {
		text = strings.ReplaceAll(text, "${"+v.save.Name+"}", "\x00")
	}
	return slices.DeleteFunc(strings.Split(text, "\x00"), func(piece string) bool { return !strings.ContainsFunc(piece, unicode.IsLetter) })
}

// readsLine reports whether each value in text that the event made is saved from a line that has all of text.
func (r *recorder) readsLine(text string, event int) bool {
	return !slices.ContainsFunc(r.ownIn(text, event), func(v *madeValue) bool {
		return v.line == "" || slices.ContainsFunc(r.fixedPieces(text, event), func(piece string) bool {
			return !strings.Contains(v.save.Matches, regexp.QuoteMeta(strings.TrimSpace(piece)))
		})
	})
}

// anyOwn turns text into a pattern that takes any value for those that the event made.
func (r *recorder) anyOwn(text string, event int) string {
	pattern := regexp.QuoteMeta(text)
	for _, name := range names(text) {
		with := "${" + name + "}"
		if own := r.ownIn(with, event); len(own) > 0 {
			with = own[0].pattern
		}
		pattern = strings.ReplaceAll(pattern, regexp.QuoteMeta("${"+name+"}"), with)
	}
	return pattern
}
