package verify

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// This file holds the rules for a value that a flow saves.

// NothingToSave is the reason of a step that passed, but whose save found no value.
const NothingToSave = "nothing_to_save"

// SavedValue is text that a flow has read from a page. It is not masked.
type SavedValue struct {
	Text string
	// Secret marks the value of a password field, or text that holds one.
	Secret bool
	// InAddress marks text out of the page's address or a link's, which is escaped as addresses are.
	InAddress bool
	// Link is the whole address, in a form that can be opened from any page of the site.
	Link string
}

// CheckToSave returns the check that holds once a value is there. With no of, a pattern is looked
// for in the page's text, and any other read is of the step's target.
func CheckToSave(target, of, read, matches string) Check {
	c := Check{Of: of, Read: cmp.Or(read, "text"), Matches: new(cmp.Or(matches, `\S`))}
	if probe, err := ParseRead("", read); of == "" && err == nil && probe.NeedsElement() {
		if c.Of = target; probe.Read == "text" && (matches != "" || target == "" && read != "") {
			c.Of = "body"
		}
	}
	if matches == "" && slices.Contains(booleanReads, read) {
		// It waits for the element, which may be hidden: its value is "false" as well as "true".
		c.Matches, c.Exists = nil, new(true)
	}
	return c
}

// CheckSave validates a check from CheckToSave.
func CheckSave(c Check) error {
	if probe, err := ParseRead(c.Of, c.Read); err == nil && c.Of == "" && probe.NeedsElement() {
		return Errorf(BadArgument, `it needs of, the element to read; or read "url" or "title"; or matches, to search the page's text`)
	}
	return new(Plan).addCheck(c)
}

func (t *Trial) reportRead(r *Result) {
	if r.loading = t.requestOpen(); t.plan.OnlyWaits() && len(t.courses) == 1 {
		r.read = new(t.courses[0].last)
	}
}

// StillLoading reports whether the step passed while an answer was on its way. What the page shows
// may then be about to be replaced, as the last order's number is by the new one's.
func (r Result) StillLoading() bool { return r.loading }

// Changed returns the check that holds as soon as the reading of c differs from that in r.
func (r Result) Changed(c Check) (changed Check, ok bool) {
	if r.read == nil || c.Matches == nil || c.Read == "texts" || c.Read == "count" {
		return Check{}, false
	}
	return Check{Of: c.Of, Read: c.Read, Neq: &r.read.Value}, true
}

// Values returns each value that the pattern of c finds in what was read, in the page's order. r is
// the result of waiting for c alone, at the address page. With whole, the pattern only said when to read.
func (r Result) Values(c Check, whole bool, page string) (values []SavedValue) {
	probe, err := ParseRead(c.Of, c.Read)
	if r.read == nil || err != nil || r.read.Problem != "" || r.read.Missing {
		return nil
	}
	texts := []string{r.read.Value}
	switch {
	case probe.Read == "count":
		texts[0] = strconv.Itoa(r.read.Count)
	case probe.Read == "texts" && whole:
		texts[0] = strings.Join(r.read.Values, ", ")
	case probe.Read == "texts":
		texts = r.read.Values
	}
	inAddress := probe.Read == "url" || probe.Read == "attr" && slices.Contains([]string{"href", "src", "action"}, probe.Arg)
	for _, text := range texts {
		if probe.readsWords() {
			text = squeeze(text)
		}
		found := []string{text}
		if !whole {
			if found = firstGroups(*c.Matches, text); found == nil && probe.readsWords() {
				found = firstGroups(*c.Matches, Normalize(text))
			}
		}
		for _, part := range found {
			v := SavedValue{Text: part, Secret: r.read.Secret, InAddress: inAddress}
			if inAddress && part == text {
				v.Link = openable(text, page)
			}
			values = append(values, v)
		}
	}
	return values
}

// firstGroups returns the first group of each match, or the whole match if the pattern has no group.
func firstGroups(pattern, text string) (found []string) {
	const maxMatches = 2000
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		return nil
	}
	for _, m := range compiled.FindAllStringSubmatch(text, maxMatches) {
		// Of (a)|(b), it is the group that took part. An empty one would make text=Order ${ID} fit any order.
		if part := cmp.Or(m[min(1, len(m)-1):]...); strings.TrimSpace(part) != "" {
			found = append(found, part)
		}
	}
	return found
}

// openable makes a link such as "12/edit" absolute, since the flow may have left its page when it opens it.
func openable(link, page string) string {
	if base, err := url.Parse(page); err == nil {
		if address, err := base.Parse(strings.TrimSpace(link)); err == nil {
			return address.String()
		}
	}
	return link
}

// WithoutValue returns the result of a step that passed, after the save of name found nothing. read is
// the result of waiting for it. With hide, what the page showed instead is left out.
func (r Result) WithoutValue(name string, read Result, hide bool) Result {
	cause := "the pattern's group is empty"
	if len(read.Checks) > 0 && !read.Checks[0].OK {
		check := &read.Checks[0]
		switch cause = "it found " + strconv.Quote(check.Actual); {
		case read.read != nil && read.read.Problem != "":
			cause = check.Actual
		case read.read != nil && read.read.Missing:
			cause = "nothing on the page matches its of, or that lacks the attribute"
		case hide || check.Actual == "":
			cause, check.Actual = "the text there does not match", Masked
		}
	}
	r.Checks, r.Late = slices.Concat(r.Checks, read.Checks), slices.Concat(r.Late, read.Late)
	if read.Verdict != Pass && read.Reason != Unmet {
		r.Verdict, r.Reason, r.Hint = read.Verdict, read.Reason, fmt.Sprintf("%s could not be saved. %s", name, read.Hint)
		return r
	}
	r.Verdict, r.Reason = Fail, NothingToSave
	r.Hint = fmt.Sprintf("there was nothing to save as %s: %s. The step itself passed; look at the save's of, read and matches", name, cause)
	return r
}
