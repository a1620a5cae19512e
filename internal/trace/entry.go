// Package trace keeps what the agent did: the recent steps in memory, for the
// dashboard, and every step on disk, with a screenshot of those that did not pass.
//
// A run is a folder that holds steps.jsonl, outcomes.jsonl and the screenshots. The first
// line of steps.jsonl is a Header and each further line is an Entry. Each line of the other is an Outcome.
package trace

import (
	"time"

	"tabproof/internal/step"
	"tabproof/verify"
)

// Format is the version of the files that this package writes and reads.
const Format = 1

// Header is the first line of a run.
type Header struct {
	Format  int       `json:"format"`
	Started time.Time `json:"started"`
	// Command is the tabproof command that made the run, such as "mcp".
	Command string `json:"command,omitempty"`
	// Continues names the run before this one, if that one had reached its limit.
	Continues string `json:"continues,omitempty"`
}

// Entry is one finished step, or a failure that no step recorded.
type Entry struct {
	// N counts the steps of one process from 1. A gap is steps that came faster
	// than they could be written.
	N   int       `json:"n"`
	At  time.Time `json:"at"`
	Tab string    `json:"tab,omitempty"`
	// URL is where the tab was before the step.
	URL    string `json:"url,omitempty"`
	Source string `json:"source,omitempty"`
	Client string `json:"client,omitempty"`
	// Flow is the number of the Outcome of the flow that the step is part of, and FlowStep its number in that flow.
	Flow     int `json:"flow,omitempty"`
	FlowStep int `json:"flow_step,omitempty"`
	// Title says what failed, in place of Step, if that was no step: "start the flow", or a tool's name.
	Title string `json:"title,omitempty"`
	// Errored says that Result stands for an error, so that it is not known whether input was sent.
	Errored bool `json:"errored,omitempty"`
	// Role and Name describe the element that the step acted on.
	Role   string        `json:"role,omitempty"`
	Name   string        `json:"name,omitempty"`
	Step   verify.Step   `json:"step"`
	Result verify.Result `json:"result"`
	// NoScreenshot says why none was attempted for a step that did not pass.
	NoScreenshot string `json:"no_screenshot,omitempty"`

	// Run and Screenshot are not stored in the line: the folder tells them.
	Run        string `json:"run,omitempty"`
	Screenshot string `json:"screenshot,omitempty"`
}

func (r *Recorder) newEntry(record step.Record) Entry {
	redact := r.redactor()
	entry := Entry{
		At: record.At, Tab: record.Result.Tab, URL: redact.URL(record.URL),
		Source: record.Options.Source, Client: record.Options.Client,
		Flow: record.Options.Flow, FlowStep: record.Options.FlowStep,
		Role: record.Subject.Role, Name: record.Subject.Name,
		Step: record.Step, Result: record.Result,
	}
	if entry.Tab == "" && record.Tab != nil {
		entry.Tab = record.Tab.ID()
	}
	if entry.FlowStep > 1 {
		// This is the verdict that the flow goes by, and that its report shows.
		entry.Result = entry.Result.AfterOthers()
	}
	// The result lists the checks too, and there their operands are masked and cut.
	entry.Step.Expect = nil
	if value := record.Step.Value; value != nil {
		entry.Step.Value = new(keptValue(record.Step.Action, *value, redact))
	}
	return entry
}

// Troubled reports whether the step did not pass, or brings an error of an earlier one.
func (e Entry) Troubled() bool { return e.Result.Verdict != verify.Pass || len(e.Result.Late) > 0 }

// keptValue is what a trace may hold of a step's value.
func keptValue(action, value string, redact verify.Redactor) string {
	const maxValue = 500 // characters
	if action == verify.ActionOpen {
		value = redact.URL(value)
	}
	return verify.Clip(value, maxValue)
}
