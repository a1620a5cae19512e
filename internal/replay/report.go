package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"tabproof/internal/junit"
	"tabproof/verify"
)

// reportFormat is the version of a Report's JSON.
const reportFormat = 1

// Report is how a suite fared. Its JSON is what "tabproof run --json" prints.
type Report struct {
	Format    int          `json:"format"`
	Passed    int          `json:"passed"`
	Failed    int          `json:"failed"`
	Skipped   int          `json:"skipped"`
	ElapsedMS int64        `json:"elapsed_ms"`
	Flows     []FlowReport `json:"flows"`
}

func newReport(flows []FlowReport, took time.Duration) Report {
	r := Report{Format: reportFormat, ElapsedMS: took.Milliseconds(), Flows: flows}
	for _, f := range flows {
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
	// Ending takes the place of the Result's verdict in JSON.
	Ending Ending `json:"verdict"`
	verify.Result
	// Step is the number of the step that did not pass.
	Step       int      `json:"step,omitempty"`
	Healed     []string `json:"healed,omitempty"`
	Warning    string   `json:"warning,omitempty"`
	Screenshot string   `json:"screenshot,omitempty"`

	key        string
	totalSteps int
}

func newFlowReport(m *member) FlowReport {
	return FlowReport{Name: m.entry.Name, File: m.file, Warning: m.entry.Warning(), key: m.key, totalSteps: len(m.entry.Steps)}
}

func (f *FlowReport) finish(out outcome, err error, took time.Duration, mask func(string) string) {
	f.Ending, f.Result, f.Healed = Ending(out.Verdict), out.Unattended(), out.healed
	if err != nil {
		f.Ending, f.Result = Errored, verify.Result{Reason: internalError, Hint: mask(err.Error()), Steps: out.Steps}
		if cause, ok := errors.AsType[*verify.Error](err); ok {
			f.Reason = cause.Reason
		} else if errors.Is(err, context.Canceled) {
			f.Reason, f.Hint = cancelled, "the run was interrupted"
		}
	}
	if f.Cost.ElapsedMS = took.Milliseconds(); f.Failed() {
		f.Step = out.step
	}
}

// Failed reports whether the flow was run, or meant to be, and did not pass.
func (f FlowReport) Failed() bool { return f.Verdict != verify.Pass && f.Ending != Skipped }

// Headline says which step of a failed flow did not pass, and how.
func (f FlowReport) Headline() string {
	switch {
	case f.Ending == Errored:
		return f.Hint
	case f.Step == 0:
		return fmt.Sprintf("opening the first page: %s %s", f.Verdict, f.Reason)
	}
	return fmt.Sprintf("step %d of %d: %s", f.Step, f.totalSteps, strings.TrimPrefix(f.Steps[f.Step-1], fmt.Sprint(f.Step, ". ")))
}

// Evidence has a labelled line for each thing that a failure's reader needs.
func (f FlowReport) Evidence() (lines []string) {
	add := func(label string, texts ...string) {
		for _, text := range texts {
			if text != "" {
				// On one line, since CI systems obey some lines: a page's text could
				// otherwise begin one with GitHub's ::error:: or GitLab's [[ATTACHMENT|.
				lines = append(lines, fmt.Sprintf("%-11s %s", label+":", strings.Join(strings.Fields(text), " ")))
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
	add("screenshot", f.Screenshot)
	return lines
}

// Notes are worth reading whatever the verdict.
func (f FlowReport) Notes() []string {
	if f.Warning == "" {
		return f.Healed
	}
	return append([]string{"warning: " + f.Warning}, f.Healed...)
}

// Cases gives the flows as JUnit test cases.
func (r Report) Cases() (cases []junit.Case) {
	for _, f := range r.Flows {
		c := junit.Case{Name: f.key, File: f.File, Time: time.Duration(f.Cost.ElapsedMS) * time.Millisecond, Type: f.Reason}
		output := append(f.Notes(), f.Steps...)
		switch {
		case f.Ending == Skipped:
			c.Skipped = f.Hint
		case f.Ending == Errored:
			c.Error, c.Detail = f.Headline(), strings.Join(f.Evidence(), "\n")
		case f.Failed():
			c.Failure, c.Detail = f.Headline(), strings.Join(f.Evidence(), "\n")
		}
		if f.Screenshot != "" {
			// GitLab and Jenkins show the picture that such a line names.
			output = append(output, "[[ATTACHMENT|"+f.Screenshot+"]]")
		}
		c.Output = strings.Join(output, "\n")
		cases = append(cases, c)
	}
	return cases
}
