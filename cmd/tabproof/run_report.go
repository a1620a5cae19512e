package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"tabproof/internal/app"
	"tabproof/internal/flow"
	"tabproof/internal/junit"
	"tabproof/internal/replay"
	"tabproof/verify"
)

// What stands for the verdict of a flow that got none.
const (
	skipped verify.Verdict = "skipped"
	errored verify.Verdict = "error"
)

// flowJob is one flow of a run and, in the end, its entry in the report.
type flowJob struct {
	Name string `json:"name"`
	File string `json:"file,omitempty"`
	verify.Result
	// Step is the number of the step that did not pass.
	Step       int      `json:"step,omitempty"`
	Healed     []string `json:"healed,omitempty"`
	Warning    string   `json:"warning,omitempty"`
	Screenshot string   `json:"screenshot,omitempty"`

	entry flow.Entry
	run   *app.FlowRun
	// key is the name, made unique within the run.
	key string
}

func (j *flowJob) finish(outcome replay.Outcome, err error, took time.Duration, mask func(string) string) {
	j.Result, j.Healed = outcome.Result, outcome.Healed
	if err != nil {
		j.Result = verify.Result{Verdict: errored, Reason: "internal_error", Hint: mask(err.Error()), Steps: outcome.Steps}
		if cause, ok := errors.AsType[*verify.Error](err); ok {
			j.Reason = cause.Reason
		} else if errors.Is(err, context.Canceled) {
			j.Reason, j.Hint = "cancelled", "the run was interrupted"
		}
	}
	if j.Reason == verify.StillPending {
		// The usual hint is for an agent, which can go on waiting.
		j.Hint = "The step's work had not finished in time. If the site is just slow, raise its timeout_ms, or --timeout."
	}
	if j.Cost.ElapsedMS = took.Milliseconds(); j.failed() {
		j.Step = outcome.Step
	}
}

func (j *flowJob) failed() bool { return j.Verdict != verify.Pass && j.Verdict != skipped }

// headline says which step did not pass, and how.
func (j *flowJob) headline() string {
	switch {
	case j.Verdict == errored:
		return j.Hint
	case j.Step == 0:
		return fmt.Sprintf("opening the first page: %s %s", j.Verdict, j.Reason)
	}
	return fmt.Sprintf("step %d of %d: %s", j.Step, len(j.entry.Steps), strings.TrimPrefix(j.Steps[j.Step-1], fmt.Sprint(j.Step, ". ")))
}

// evidence has a labelled line for each thing that a failure's reader needs.
func (j *flowJob) evidence() (lines []string) {
	add := func(label string, texts ...string) {
		for _, text := range texts {
			if text != "" {
				// A page's line break must not start a line that a CI system would obey.
				lines = append(lines, fmt.Sprintf("%-11s %s", label+":", strings.Join(strings.Fields(text), " ")))
			}
		}
	}
	for _, check := range j.Checks {
		if !check.OK {
			add("expected", check.Check)
			add("actual", cmp.Or(check.Actual, "(not there)"))
		}
	}
	add("candidate", j.Candidates...)
	add("change", j.Changes...)
	for _, r := range j.Requests {
		answer := "no answer"
		if r.Status != 0 {
			answer = fmt.Sprint(r.Status)
		}
		add("request", fmt.Sprintf("%s %s: %s %s", r.Method, r.URL, answer, r.Error))
	}
	for _, entry := range j.Console {
		add("console", entry.Level+": "+entry.Message+" "+entry.Source)
	}
	for _, dialog := range j.Dialogs {
		add("dialog", dialog.Type+": "+dialog.Message)
	}
	add("late", j.Late...)
	add("url", j.URL)
	if j.Verdict != errored {
		add("hint", j.Hint)
	}
	add("screenshot", j.Screenshot)
	return lines
}

// notes are worth reading whatever the verdict.
func (j *flowJob) notes() []string {
	if j.Warning == "" {
		return j.Healed
	}
	return append([]string{"warning: " + j.Warning}, j.Healed...)
}

type runReport struct {
	Format    int        `json:"format"`
	Passed    int        `json:"passed"`
	Failed    int        `json:"failed"`
	Skipped   int        `json:"skipped"`
	ElapsedMS int64      `json:"elapsed_ms"`
	Flows     []*flowJob `json:"flows"`
}

func newRunReport(jobs []*flowJob, took time.Duration) runReport {
	r := runReport{Format: 1, ElapsedMS: took.Milliseconds(), Flows: append([]*flowJob{}, jobs...)}
	for _, job := range jobs {
		switch {
		case job.failed():
			r.Failed++
		case job.Verdict == skipped:
			r.Skipped++
		default:
			r.Passed++
		}
	}
	return r
}

func milliseconds(ms int64) time.Duration { return time.Duration(ms) * time.Millisecond }

func (r runReport) print(w io.Writer) {
	for _, job := range r.Flows {
		lines := job.notes()
		switch {
		case job.failed():
			sayf(w, "%s", strings.TrimSpace(fmt.Sprintf("FAIL %s (%v) %s", job.Name, milliseconds(job.Cost.ElapsedMS), job.File)))
			lines = append(append([]string{job.headline()}, job.evidence()...), lines...)
		case job.Verdict == skipped:
			sayf(w, "SKIP %s: %s", job.Name, job.Hint)
		default:
			sayf(w, "PASS %s (%v)", job.Name, milliseconds(job.Cost.ElapsedMS))
		}
		for _, line := range lines {
			sayf(w, "     %s", line)
		}
	}
	summary := fmt.Sprintf("%d passed, %d failed", r.Passed, r.Failed)
	if r.Skipped > 0 {
		summary += fmt.Sprintf(", %d skipped", r.Skipped)
	}
	sayf(w, "%s in %v", summary, milliseconds(r.ElapsedMS))
}

func (r runReport) writeJUnit(path string) error {
	var cases []junit.Case
	for _, job := range r.Flows {
		c := junit.Case{Name: job.key, File: job.File, Time: milliseconds(job.Cost.ElapsedMS), Type: job.Reason}
		output := append(job.notes(), job.Steps...)
		switch {
		case job.Verdict == skipped:
			c.Skipped = job.Hint
		case job.Verdict == errored:
			c.Error, c.Detail = job.headline(), strings.Join(job.evidence(), "\n")
		case job.failed():
			c.Failure, c.Detail = job.headline(), strings.Join(job.evidence(), "\n")
		}
		if job.Screenshot != "" {
			// GitLab and Jenkins show the picture that such a line names.
			output = append(output, "[[ATTACHMENT|"+job.Screenshot+"]]")
		}
		c.Output = strings.Join(output, "\n")
		cases = append(cases, c)
	}
	return junit.Write(path, "tabproof flows", cases)
}
