package flow

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"tabproof/verify"
)

// This file warns of a recorded step that a replay might do to the recorded record, and pass.

// doubt notes why the step s of event e may be such a one.
func (r *recorder) doubt(e *event, s Step) {
	if r.write < 0 || r.doubtIDs(s) || s.Target == "" || r.holdsRecord(s.Target) || positional().MatchString(s.Target) {
		return
	}
	title, _, _ := strings.Cut(e.subject.Row, " · ")
	title = strings.TrimRight(title, "….")
	if title != "" && r.isNewRow(e, title) || title == "" && r.isFirstCard(e) {
		r.note("its element came with the task's write, but its target has no name or id of the new record, so a replay may act on this same one; " +
			"save steps with a target of your own, such as one within :has-text(\"${NAME}\")")
	}
}

// isNewRow reports whether the row of e's element, which begins with title, seems to be the task's record.
func (r *recorder) isNewRow(e *event, title string) bool {
	write := r.events[r.write]
	brought := strings.Join(write.added, "\n")
	// A list that was seen before the write shows what is new in it. Of any other, only the write's own changes do.
	list := verify.ShortURL(e.url, false)
	if slices.ContainsFunc(r.events[:r.write], func(before *event) bool { return before.page != "" && verify.ShortURL(before.after, false) == list }) {
		brought += "\n" + write.page
	}
	isCutName := slices.ContainsFunc(r.typed, func(t typedValue) bool { return strings.HasPrefix(t.value, title) })
	return !holds(r.seen[:r.seenAtWrite], title) && (holds(brought, title) || isCutName)
}

// isFirstCard reports whether e presses a button that came with the record's name, or after the write's
// verdict. A list's first card has no neighbour, and so is not known for a row.
func (r *recorder) isFirstCard(e *event) bool {
	write, later := r.events[r.write], r.events[r.write+1:]
	next := slices.IndexFunc(later, func(other *event) bool { return other.step.Action != verify.ActionWait })
	if next < 0 || later[next] != e || e.subject.Role != "button" || e.url != write.url || holds(r.seen[:r.seenAtWrite], e.subject.Name) {
		return false
	}
	namesRecord := slices.ContainsFunc(r.typed, func(t typedValue) bool { return t.unique })
	return namesRecord && (r.recordIn(strings.Join(write.added, "\n")) != "" || !holds(write.page, e.subject.Name))
}

// doubtIDs notes an id in a step's target or address that was not there before the task's first
// write, and stays as it is. If the task made it, a replay would act on the recorded record.
func (r *recorder) doubtIDs(s Step) (noted bool) {
	found := mentionsIn(positions().ReplaceAllString(s.Target+"\n"+s.To, ""))
	if s.Action == verify.ActionOpen {
		found = mentionsInAddress(*s.Value, r.typed)
	}
	if s.Action == verify.ActionSelect && s.Value != nil && isNumber(*s.Value) && !holds(r.seen, *s.Value) {
		found = append(found, mention{value: *s.Value, likely: true}) // <option value=3>, which no page shows
	}
	for _, m := range found {
		if (m.likely || m.distinct()) && !slices.ContainsFunc(r.old[m.value], m.is) && !slices.Contains(names(s.Target+*cmp.Or(s.Value, new(""))), m.value) && !strings.Contains(m.value, "${") {
			r.note(fmt.Sprintf("%.40s stays fixed, since recording cannot tell whether the task made it; if it did, a replay would act on this same record, so save steps with a save of your own", m.value))
			return true
		}
	}
	return false
}

// positions matches the parts of a target that count elements, and the names of a form's fields, such as #id_form-0-price.
var positions = lazily(`nth=-?\d+|:nth-[a-z-]+\([^)]*\)|[\w-]+-\d+-[\w-]+`)
