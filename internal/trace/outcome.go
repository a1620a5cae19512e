package trace

import (
	"time"

	"tabproof/internal/step"
	"tabproof/verify"
)

// The endings that an Outcome can have besides a verdict.
const (
	Errored = "error"
	Skipped = "skipped"
	// Running is written at the start. It reads as Unfinished if the process died before it wrote another.
	Running    = "running"
	Unfinished = "unfinished"
	// Continued says that the run reached its limit first, so that the ending is in the next one.
	Continued = "continued"
)

// maxDetail bounds, in characters, what is kept of an error.
const maxDetail = 2000

// Outcome is how a flow ended, or a whole command. A later line for the same Flow replaces an earlier one.
type Outcome struct {
	// Flow numbers the flows of one process from 1. It is 0 for the command.
	Flow   int    `json:"flow,omitempty"`
	Name   string `json:"name,omitempty"`
	File   string `json:"file,omitempty"`
	Ending string `json:"ending,omitempty"`
	// Detail says in a line what went wrong.
	Detail    string `json:"detail,omitempty"`
	ElapsedMS int64  `json:"elapsed_ms,omitempty"`
}

// Failed reports whether it is over, was meant to pass, and did not.
func (o Outcome) Failed() bool {
	switch o.Ending {
	case "", string(verify.Pass), Skipped, Running, Continued:
		return false
	}
	return true
}

// Failure is what ended a flow, a command or a call. Its texts must be masked.
type Failure struct {
	// Record has the step, if it was one, and the tab to picture, if there is one.
	step.Record
	// Title and Errored are those of its Entry.
	Title   string
	Errored bool
}

// ErrorResult is the Result of a Failure that is an error.
func ErrorResult(reason, hint string) verify.Result {
	return verify.Result{Verdict: verify.Fail, Reason: reason, Hint: hint}
}

// RecordFailure keeps a failure as an entry, unless it is a flow's and its step has recorded it already.
func (r *Recorder) RecordFailure(f Failure) {
	f.At, f.Result.Hint = time.Now(), r.redactor().Clip(f.Result.Hint, maxDetail)
	entry := r.newEntry(f.Record)
	entry.Title, entry.Errored = f.Title, f.Errored
	r.mu.Lock()
	told := entry.Flow != 0 && r.lastTrouble[entry.Flow] == troubleOf(entry)
	r.mu.Unlock()
	if !told {
		r.keep(entry, f.Record)
	}
}

// trouble is enough of an entry to tell whether another one says the same.
type trouble struct {
	flowStep int
	verdict  verify.Verdict
	reason   string
}

func troubleOf(entry Entry) trouble {
	return trouble{entry.FlowStep, entry.Result.Verdict, entry.Result.Reason}
}

// Pending is a flow or a command whose outcome is still to come.
type Pending struct {
	recorder *Recorder
	outcome  Outcome
	began    time.Time
	written  bool
}

// BeginCommand starts the run of a command that ends with a verdict. From then on it has a trace,
// even if it never runs a step: `tabproof trace export` would otherwise take an older one.
func (r *Recorder) BeginCommand() *Pending { return r.begin(Outcome{}) }

// BeginFlow notes the start of a flow. file may be "".
func (r *Recorder) BeginFlow(name, file string) *Pending {
	return r.begin(Outcome{Flow: int(r.flows.Add(1)), Name: name, File: file})
}

func (r *Recorder) begin(outcome Outcome) *Pending {
	outcome.Ending = Running
	p := &Pending{recorder: r, outcome: outcome, began: time.Now(), written: r.Enabled()}
	if p.written {
		r.keepOutcome(outcome)
	}
	return p
}

// Flow is the number to give the flow's steps, as step.Options.Flow.
func (p *Pending) Flow() int { return p.outcome.Flow }

// End notes the ending: a verdict, Errored or Skipped. detail must be masked.
func (p *Pending) End(ending, detail string) {
	r, outcome := p.recorder, p.outcome
	outcome.Ending, outcome.Detail = ending, r.redactor().Clip(detail, maxDetail)
	outcome.ElapsedMS = time.Since(p.began).Milliseconds()
	// If traces were turned off meanwhile, the start would otherwise read as unfinished for good.
	if p.written || r.Enabled() {
		r.keepOutcome(outcome)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.lastTrouble, outcome.Flow)
}

func (r *Recorder) keepOutcome(outcome Outcome) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.closed {
		r.enqueueLocked(&job{outcome: &outcome})
	}
}
