package replay

import (
	"cmp"

	"tabproof/internal/flow"
	"tabproof/internal/step"
	"tabproof/internal/trace"
	"tabproof/verify"
)

// telling is a flow whose start the trace has been told of.
type telling struct {
	*trace.Pending
	flow flow.Flow
	// options are those of its steps.
	options step.Options
}

// tellStart starts a flow's part of the trace. name may tell it from others of the same name.
func (r *Runner) tellStart(f flow.Flow, name, file, client string) telling {
	pending := r.Traces.BeginFlow(name, file)
	return telling{pending, f, step.Options{Source: "flow " + f.Name, Client: client, Flow: pending.Flow()}}
}

// tellEnd gives the trace a flow's ending. A flow can fail where no step has a verdict, as when its target is
// bad CSS, its new tab never opens or no browser starts, so the failure is passed on too. Call it while the tab is open.
func (r *Runner) tellEnd(t telling, out outcome, err error) {
	report := FlowReport{totalSteps: len(t.flow.Steps)}
	if report.finish(out, err, 0, r.Guard.Mask); !report.Failed() {
		t.End(string(report.Ending), "")
		return
	}
	failure := trace.Failure{Record: step.Record{Tab: out.last, Options: t.options, Result: report.Result}, Errored: err != nil}
	if err != nil {
		failure.Result = trace.ErrorResult(report.Reason, report.Hint)
	}
	failure.Options.FlowStep, failure.Result.Steps = out.step, nil
	if out.last != nil {
		failure.URL, failure.Result.Tab = r.Guard.Mask(out.last.URL()), out.last.ID()
	}
	if out.step == 0 {
		failure.Title = "start the flow"
	} else {
		// Its value is left out, since nothing has said whether it is a password.
		s := t.flow.AllSteps()[out.step-1]
		failure.Step = verify.Step{Action: s.Action, Target: r.Guard.Mask(cmp.Or(s.Use, s.Target))}
	}
	r.Traces.RecordFailure(failure)
	t.End(string(report.Ending), report.Headline())
}
