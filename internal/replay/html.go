package replay

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"tabproof/internal/htmlreport"
	"tabproof/verify"
)

// HTML gives the report with a group for each flow. subject says what was run.
func (r Report) HTML(subject string) htmlreport.Report {
	page := htmlreport.Report{Title: "tabproof run", Subject: subject, Began: r.began, Took: time.Duration(r.ElapsedMS) * time.Millisecond, Notes: slices.Concat(r.Notes, r.Updated)}
	counts, interrupted := map[string]int{}, 0
	for _, f := range r.Flows {
		group := f.group()
		page.Groups = append(page.Groups, group)
		if counts[group.Label]++; f.Reason == cancelled {
			interrupted++
		}
	}
	// Each flow is counted once, so here a flaky or a healed one is not also among the passed.
	for _, c := range []htmlreport.Count{
		{Label: "failed", Tone: htmlreport.Bad}, {Label: "flaky", Tone: htmlreport.Doubtful}, {Label: "healed", Tone: htmlreport.Doubtful},
		{Label: "passed", Tone: htmlreport.Good}, {Label: "skipped"},
	} {
		if c.N = counts[c.Label]; c.N > 0 || c.Label == "failed" || c.Label == "passed" {
			page.Counts = append(page.Counts, c)
		}
	}
	if interrupted > 0 {
		page.Notes = append(page.Notes, fmt.Sprintf("the run was interrupted, so %d of the failed did not finish", interrupted))
	}
	return page
}

func (f FlowReport) group() htmlreport.Group {
	g := htmlreport.Group{Title: f.Title(), Subtitle: f.File, Took: f.Took(), Notes: f.Notes(), Items: f.items()}
	switch {
	case f.Failed():
		g.Label, g.Tone = "failed", htmlreport.Bad
	case f.Flaky:
		g.Label, g.Tone = "flaky", htmlreport.Doubtful
	case f.Ending == Skipped:
		g.Label, g.Notes = "skipped", append(g.Notes, f.Hint)
	case len(f.Healed) > 0:
		g.Label, g.Tone = "healed", htmlreport.Doubtful
	default:
		g.Label, g.Tone = "passed", htmlreport.Good
	}
	if first := f.FirstFailure; first != nil && (f.Flaky || first.Headline() != f.Headline()) {
		g.Items = slices.Insert(g.Items, 0, first.failureItem("try 1", first.Headline()))
	}
	if f.rowLine != "" && !f.Failed() {
		g.Notes = append(g.Notes, f.rowLine)
	}
	return g
}

// label is the word beside a step in the HTML report.
func (done played) label() string {
	switch {
	case done.err != nil:
		return string(Errored)
	case done.Verdict != verify.Pass:
		return string(done.Verdict)
	case done.Reason == verify.Skipped:
		return string(Skipped)
	case strings.Contains(done.note, ", healed"):
		return "healed"
	}
	return string(verify.Pass)
}

// items has the flow's steps and then those of its finally, with the evidence at the first that did not pass.
func (f FlowReport) items() (items []htmlreport.Item) {
	tones := map[string]htmlreport.Tone{string(verify.Pass): htmlreport.Good, "healed": htmlreport.Doubtful, string(Skipped): htmlreport.Plain}
	for i, label := range f.labels {
		tone, passed := tones[label]
		if !passed {
			tone = htmlreport.Bad
		}
		items = append(items, htmlreport.Item{Title: f.Steps[i], Label: label, Tone: tone})
	}
	if !f.Failed() {
		return items
	}
	// An error has no line among the steps, and neither has a first page that did not open.
	at := min(max(f.Step-1, 0), len(items))
	if f.Ending == Errored || f.Step == 0 || at == len(items) {
		items = slices.Insert(items, at, htmlreport.Item{Title: f.Headline()})
	}
	items[at] = f.failureItem(string(f.Ending), items[at].Title)
	for _, title := range slices.Backward(f.written[min(f.Step, len(f.written)):]) {
		items = slices.Insert(items, at+1, htmlreport.Item{Title: title, Label: "not run"})
	}
	return items
}

func (f FlowReport) failureItem(label, title string) htmlreport.Item {
	return htmlreport.Item{Title: title, Label: label, Tone: htmlreport.Bad, Facts: f.facts(), PictureFile: f.Screenshot}
}
