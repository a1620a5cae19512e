package verify

import (
	"slices"
	"strings"
)

// This file tells a new occurrence of a text from an old one.

// occurrences returns those of the text that c looks for. It may list fewer than count.
func (c check) occurrences(r Reading) (listed []Occurrence, count int) {
	if c.counts {
		return r.Found, r.Count
	}
	if c.words == "" {
		return nil, 0
	}
	for _, value := range append([]string{r.Value}, r.Values...) {
		// A line break or a tab parts two blocks, and a negation stays in its own.
		for passage := range strings.FieldsFuncSeq(value, func(r rune) bool { return r == '\n' || r == '\t' }) {
			passage = Normalize(passage)
			for at := range indexes(passage, c.words) {
				if count++; count <= MaxListed {
					listed = append(listed, OccurrenceAt(passage, at, at+len(c.words)))
				}
			}
		}
	}
	return listed, count
}

// tally counts a reading's occurrences by whether a negation governs them.
type tally struct {
	plain, negated int
	// negation is the word that governs the last negated one.
	negation string
	// whole is set when every occurrence was listed. One that was not counts as plain.
	whole bool
}

func (c check) tally(r Reading) tally {
	listed, count := c.occurrences(r)
	t := tally{whole: len(listed) == count}
	for _, o := range listed {
		if word := negationOf(c.words, o); word != "" {
			t.negated, t.negation = t.negated+1, word
		}
	}
	t.plain = count - t.negated
	return t
}

// gained reports whether there are more plain occurrences than before, as when "Not saved" turns into "saved".
func (t tally) gained(before tally) bool {
	// With many matches, only the first and last are read for negations. A negated one may just have moved into the
	// unread middle, so unless all were read, the total must grow too.
	grew := t.plain+t.negated > before.plain+before.negated
	return t.plain > before.plain && (grew || t.whole && before.whole)
}

// moved reports whether the text stands in a kind of place where it did not before, as a name does
// that has gone from a dialog to a list. One that has gone into "Could not invite Noor" does not count.
func (c check) moved(before, now Reading) bool {
	if !c.counts || len(before.Found) < before.Count {
		return false
	}
	return slices.ContainsFunc(now.Found, func(o Occurrence) bool {
		return !slices.ContainsFunc(before.Found, func(old Occurrence) bool { return old.Place == o.Place }) &&
			!holdsNegation(o.Before+" "+o.After)
	})
}

// withEditors returns r with the text in its editors counted as the page's.
func (r Reading) withEditors() Reading {
	r.Count, r.Found, r.Editable = r.Count+len(r.Editable), slices.Concat(r.Found, r.Editable), nil
	return r
}

// opensEditors reports whether an editor's text is the page's own, and cannot be what someone typed. first is
// the reading before the action: a refused form comes back with the text that its editor held then.
func (t *Trial) opensEditors(first Reading) bool {
	types := t.plan.Traits().Sets != "" || t.plan.Traits().Edits
	return t.work.Navigated && !t.plan.OnlyWaits() && (t.plan.Navigates() || !types && !t.reloaded() && len(first.Editable) == 0)
}

// reloaded reports whether the action led to the very page that it began on.
func (t *Trial) reloaded() bool {
	return t.work.Navigated && (t.url == "" || t.url == t.rules.PageURL)
}
