package sweep

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"tabproof/internal/htmlreport"
)

var tones = map[Status]htmlreport.Tone{OK: htmlreport.Good, Broken: htmlreport.Bad, Unsure: htmlreport.Doubtful}

// HTML is the report by page, with the broken pages and buttons first.
func (r Report) HTML() htmlreport.Report {
	took := time.Duration(r.Cost.ElapsedMS) * time.Millisecond
	out := htmlreport.Report{Title: "Sweep", Subject: r.URL, Began: time.Now().Add(-took), Took: took, Notes: append(r.refusedLines(), r.leftOutLines()...),
		Counts: []htmlreport.Count{{N: r.Broken, Label: "broken", Tone: htmlreport.Bad}, {N: r.Unsure, Label: "unsure", Tone: htmlreport.Doubtful},
			{N: r.OK, Label: "ok", Tone: htmlreport.Good}}}
	if r.Site != nil {
		out.Counts = append(out.Counts, htmlreport.Count{N: len(r.Pages), Label: "pages", Tone: htmlreport.Plain})
		if r.FailedPages > 0 {
			out.Counts = append(out.Counts, htmlreport.Count{N: r.FailedPages, Label: "did not load", Tone: htmlreport.Bad})
		}
	}
	for _, line := range r.Late {
		out.Notes = append(out.Notes, "Late error: "+line)
	}
	if r.terminalHint != "" {
		out.Notes = append(out.Notes, r.terminalHint)
	}
	for _, p := range r.byPage {
		out.Groups = append(out.Groups, p.group())
	}
	return out
}

func (p Page) group() htmlreport.Group {
	g := htmlreport.Group{Title: p.URL, Subtitle: fmt.Sprintf("%d ok, %d broken, %d unsure", p.OK, p.Broken, p.Unsure), Took: p.took}
	worst := OK
	for _, b := range p.buttons {
		item := htmlreport.Item{Title: b.Label(), Label: string(b.Status), Tone: tones[b.Status], Detail: cmp.Or(b.Detail, b.Reason), Picture: b.picture}
		if b.Status == Broken {
			item.Facts = []htmlreport.Fact{{Label: "reason", Text: b.Reason}, {Label: "target", Text: b.Target}}
		}
		if g.Items, g.Took = append(g.Items, item), g.Took+b.took; item.Tone < tones[worst] {
			worst = b.Status
		}
	}
	slices.SortStableFunc(g.Items, func(a, b htmlreport.Item) int { return cmp.Compare(a.Tone, b.Tone) })
	switch g.Label, g.Tone = string(worst), tones[worst]; {
	case p.Error != "":
		g.Label, g.Tone, g.Subtitle, g.Notes = string(Broken), htmlreport.Bad, "did not load", []string{p.problem()}
	case len(p.buttons) == 0:
		g.Label, g.Tone, g.Subtitle = "loaded", htmlreport.Plain, "no button to test"
	}
	return g
}
