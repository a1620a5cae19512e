package replay

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"tabproof/internal/htmlreport"
)

// HTML gives the report with a group for each flow. subject says what was run.
func (r Report) HTML(subject string) htmlreport.Report {
	page := htmlreport.Report{Title: "tabproof run", Subject: subject, Began: r.began, Took: time.Duration(r.ElapsedMS) * time.Millisecond, Notes: slices.Clone(r.Notes)}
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

// items has the steps that ran, and the failure in its place among them.
func (f FlowReport) items() (items []htmlreport.Item) {
	for i, line := range f.Steps {
		item := htmlreport.Item{Title: line, Label: "pass", Tone: htmlreport.Good}
		switch {
		case i == f.Step-1 && f.Ending != Errored:
			item = f.failureItem(string(f.Ending), line)
		case strings.HasSuffix(line, ", healed"):
			item.Label, item.Tone = "healed", htmlreport.Doubtful
		}
		items = append(items, item)
	}
	if f.Ending == Errored || f.Failed() && f.Step == 0 {
		items = append(items, f.failureItem(string(f.Ending), f.Headline()))
	}
	return items
}

func (f FlowReport) failureItem(label, title string) htmlreport.Item {
	return htmlreport.Item{Title: title, Label: label, Tone: htmlreport.Bad, Facts: f.facts(), PictureFile: f.Screenshot}
}
