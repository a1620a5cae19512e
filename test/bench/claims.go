package main

import (
	"fmt"
	"regexp"
	"slices"
	"sync"

	"tabproof/test/harness"
)

// plainCase is a case that every tool can be asked: one click, then one text.
type plainCase struct {
	harness.Case
	selector, label, text string
}

// claim is what a tool made of the cases.
type claim struct{ broken, warned, working int }

// warning finds a mention of errors in a reply that otherwise reports success.
var warning = regexp.MustCompile(`Console: [1-9]\d* error`)

// dialog finds the pages on which a peer would need a further call to go on.
var dialog = regexp.MustCompile(`\b(alert|confirm|prompt)\(`)

func (b *bench) claims(t harness.TB) {
	var cases []plainCase
	harness.Within("read the cases", func(t harness.TB) { cases = plainCases(t) })
	if len(cases) > b.samples {
		cases = cases[:b.samples]
	}
	if len(cases) == 0 {
		t.Fatalf("no case is a click and a text")
	}
	broken := len(slices.DeleteFunc(slices.Clone(cases), func(c plainCase) bool { return c.Worked }))

	// Nothing is timed here and the tools mostly wait, so they run at once.
	wrong, right := make([]figure, len(b.tools)), make([]figure, len(b.tools))
	var running sync.WaitGroup
	for i, tl := range b.tools {
		running.Go(func() {
			harness.Within(tl.name, func(t harness.TB) {
				got := tl.start(t, harness.CaseTimeout).claimsOn(cases)
				wrong[i] = figure{float64(got.broken), fmt.Sprint(got.broken)}
				if got.warned > 0 {
					wrong[i].text += fmt.Sprintf(" (%d with a count of console errors)", got.warned)
				}
				right[i] = figure{text: fmt.Sprint(got.working)}
			})
		})
	}
	running.Wait()
	b.judge(fmt.Sprintf("success claimed on %d broken pages", broken), wrong, "0", wrong[0].value == 0)
	b.print(fmt.Sprintf("success confirmed on %d working pages", len(cases)-broken), right, "", "")
}

func (s *session) claimsOn(cases []plainCase) (got claim) {
	for _, c := range cases {
		s.do(s.open(c.Show(harness.NewSite(s.t, nil))))
		c.Warm()
		said, claimed := s.try(s.click(s.target(c.selector, c.label), c.text, s.patience)...)
		switch {
		case claimed && c.Worked:
			got.working++
		case claimed:
			got.broken++
			if warning.MatchString(said) {
				got.warned++
			}
		}
	}
	return got
}

func plainCases(t harness.TB) (cases []plainCase) {
	site := harness.NewSite(t, nil)
	page := harness.StartBrowser(t).Open(t, site.URL+"/blank")
	for _, c := range harness.Cases(t) {
		selector, _ := c.Act["target"].(string)
		checks, _ := c.Act["expect"].([]any)
		oneClick := c.Act["action"] == "click" && selector == "#b" && len(c.Act) == 3 && c.Before == nil
		if !c.Core || !oneClick || len(checks) != 1 || dialog.MatchString(c.HTML) {
			continue
		}
		check, _ := checks[0].(args)
		if text, ok := check["text"].(string); ok && len(check) == 1 {
			page.Navigate(t, c.Show(site))
			label, _ := page.Eval(t, "b.textContent").(string)
			cases = append(cases, plainCase{c, selector, label, text})
		}
	}
	return cases
}
