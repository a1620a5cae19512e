package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"tabproof/internal/htmlreport"
	"tabproof/internal/junit"
	"tabproof/verify"
)

// reportFormat is the version of a Report's JSON.
const reportFormat = 1

// Report is how a suite fared. Its JSON is what "tabproof run --json" prints.
type Report struct {
	Format  int `json:"format"`
	Passed  int `json:"passed"`
	Failed  int `json:"failed"`
	Skipped int `json:"skipped"`
	// Flaky counts those of the passed that needed a retry.
	Flaky     int          `json:"flaky"`
	ElapsedMS int64        `json:"elapsed_ms"`
	Flows     []FlowReport `json:"flows"`
	// Updated has a line for each step that Update has rewritten.
	Updated []string `json:"updated,omitempty"`
	// Notes say what was found and not run, or healed and not rewritten.
	Notes []string `json:"notes,omitempty"`

	began time.Time
}

func newReport(flows []FlowReport, notes []string, began time.Time) Report {
	r := Report{Format: reportFormat, ElapsedMS: time.Since(began).Milliseconds(), Flows: flows, Notes: notes, began: began}
	for _, f := range flows {
		if f.Flaky {
			r.Flaky++
		}
		switch {
		case f.Failed():
			r.Failed++
		case f.Ending == Skipped:
			r.Skipped++
		default:
			r.Passed++
		}
	}
	return r
}

// Ending is a flow's verdict, or says why it has none.
type Ending string

// The endings of a flow that has no verdict.
const (
	Skipped Ending = "skipped"
	Errored Ending = "error"
)

// The reasons of an Errored flow whose error has none of its own.
const (
	internalError = "internal_error"
	cancelled     = "cancelled"
)

// FlowReport is how one flow fared.
type FlowReport struct {
	Name string `json:"name"`
	File string `json:"file,omitempty"`
	// Row counts the data file's rows from 1. Data has the values that the flow took from it, masked.
	Row  int               `json:"row,omitempty"`
	Data map[string]string `json:"data,omitempty"`
	// Ending takes the place of the Result's verdict in JSON.
	Ending Ending `json:"verdict"`
	verify.Result
	// Step is the number of the step that did not pass.
	Step       int      `json:"step,omitempty"`
	Healed     []string `json:"healed,omitempty"`
	Warning    string   `json:"warning,omitempty"`
	Screenshot string   `json:"screenshot,omitempty"`
	// The rest is set only after a retry, and the fields above are then the last try's.
	Flaky        bool        `json:"flaky,omitempty"`
	Tries        int         `json:"tries,omitempty"`
	FirstFailure *FlowReport `json:"first_failure,omitempty"`

	key string
	// rowTitle follows the name, as in " [row 2: Ann]", and rowLine gives the row's place and values.
	rowTitle, rowLine string
	totalSteps        int
	headline          string
	// written has the flow's steps as its file spells them, and labels a word for each line of Steps.
	written, labels []string
	heals           []heal
}

func (r *Runner) newFlowReport(m *member) FlowReport {
	f := FlowReport{Name: m.entry.Name, File: m.file, Warning: m.entry.Warning(), key: m.key, totalSteps: len(m.entry.Steps)}
	for i, s := range m.entry.Steps {
		f.written = append(f.written, r.Guard.Mask(fmt.Sprintf("%d. %s %s", i+1, s.Action, cmp.Or(s.Use, s.Target))))
	}
	if m.row != nil {
		f.Row = m.row.number
		f.Data, f.rowTitle, f.rowLine = m.row.show(r.Guard.Mask)
	}
	return f
}

// Title is the flow's name, with its row if it has one.
func (f FlowReport) Title() string { return f.Name + f.rowTitle }

// uniqueTitle also tells apart two flows of one name.
func (f FlowReport) uniqueTitle() string { return f.key + f.rowTitle }

// forbidden reports whether the person's own rules stopped the flow, as they would again.
func (f FlowReport) forbidden() bool {
	return f.Reason == verify.NotConfirmed || f.Reason == verify.OriginBlocked
}

func (f *FlowReport) finish(out outcome, err error, took time.Duration, mask func(string) string) {
	f.Ending, f.Result, f.Healed = Ending(out.Verdict), out.Unattended(), out.healed
	f.labels, f.heals = out.labels, out.heals
	if err != nil {
		f.Ending, f.Result = Errored, verify.Result{Reason: internalError, Hint: mask(err.Error()), Steps: out.Steps}
		if cause, ok := errors.AsType[*verify.Error](err); ok {
			f.Reason = cause.Reason
		} else if errors.Is(err, context.Canceled) {
			f.Reason, f.Hint = cancelled, "the run was interrupted"
		}
	}
	if f.Cost.ElapsedMS = took.Milliseconds(); f.Failed() {
		f.Step, f.headline = out.step, out.headline(f.totalSteps)
	}
}

// Failed reports whether the flow was run, or meant to be, and did not pass.
func (f FlowReport) Failed() bool { return f.Verdict != verify.Pass && f.Ending != Skipped }

// Headline says which step of a failed flow did not pass, and how.
func (f FlowReport) Headline() string {
	if f.Ending == Errored {
		return f.Hint
	}
	return f.headline
}

// Evidence has a labelled line for each thing that a failure's reader needs.
func (f FlowReport) Evidence() (lines []string) {
	for _, fact := range f.facts() {
		lines = append(lines, fmt.Sprintf("%-11s %s", fact.Label+":", fact.Text))
	}
	return lines
}

func (f FlowReport) facts() (facts []htmlreport.Fact) {
	add := func(label string, texts ...string) {
		for _, text := range texts {
			if text != "" {
				facts = append(facts, htmlreport.Fact{Label: label, Text: oneLine(text)})
			}
		}
	}
	for _, check := range f.Checks {
		if !check.OK {
			add("expected", check.Check)
			add("actual", cmp.Or(check.Actual, "(not there)"))
		}
	}
	add("candidate", f.Candidates...)
	add("change", f.Changes...)
	for _, r := range f.Requests {
		answer := "no answer"
		if r.Status != 0 {
			answer = fmt.Sprint(r.Status)
		}
		if r.Mocked {
			answer += " (mocked)"
		}
		add("request", fmt.Sprintf("%s %s: %s %s", r.Method, r.URL, answer, r.Error))
	}
	for _, entry := range f.Console {
		add("console", entry.Level+": "+entry.Message+" "+entry.Source)
	}
	for _, dialog := range f.Dialogs {
		add("dialog", dialog.Type+": "+dialog.Message)
	}
	add("late", f.Late...)
	add("url", f.URL)
	if f.Ending != Errored {
		add("hint", f.Hint)
	}
	add("data", f.rowLine)
	add("screenshot", f.Screenshot)
	return facts
}

// oneLine is for a page's text, since CI systems obey some lines: it could otherwise
// begin one with GitHub's ::error:: or GitLab's [[ATTACHMENT|.
func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// Failure is the Headline and then the Evidence.
func (f FlowReport) Failure() []string {
	return append([]string{oneLine(f.Headline())}, f.Evidence()...)
}

// Notes are worth reading whatever the verdict.
func (f FlowReport) Notes() (notes []string) {
	switch first := f.FirstFailure; {
	case f.Flaky:
		notes = append(notes, fmt.Sprintf("flaky: it passed on try %d", f.Tries))
	case first != nil && first.Headline() == f.Headline():
		notes = append(notes, fmt.Sprintf("none of %d tries passed", f.Tries))
	case first != nil:
		// What the first try left on the server is often why the next fails earlier.
		notes = append(notes, fmt.Sprintf("none of %d tries passed; the first ended with %s", f.Tries, oneLine(first.Headline())))
	}
	if f.Warning != "" {
		notes = append(notes, "warning: "+f.Warning)
	}
	return append(notes, f.Healed...)
}

// Cases gives the flows as JUnit test cases.
func (r Report) Cases() (cases []junit.Case) {
	for _, f := range r.Flows {
		c := junit.Case{Name: f.uniqueTitle(), File: f.File, Time: f.Took(), Type: f.Reason, Output: strings.Join(append(f.Notes(), f.Steps...), "\n")}
		// GitLab and others show only the body, so it begins with the message.
		failed := f
		switch {
		case f.Ending == Skipped:
			c.Skipped = f.Hint
		case f.Ending == Errored:
			c.Error = f.Headline()
		case f.Failed():
			c.Failure = f.Headline()
		case f.Flaky:
			failed = *f.FirstFailure
			c.Flaky, c.Type = failed.Headline(), failed.Reason
		}
		if failed.Failed() {
			c.Detail, c.Attachment = strings.Join(failed.Failure(), "\n"), failed.Screenshot
		}
		cases = append(cases, c)
	}
	return cases
}

// Took is the time of all the flow's tries.
func (f FlowReport) Took() time.Duration { return time.Duration(f.Cost.ElapsedMS) * time.Millisecond }
