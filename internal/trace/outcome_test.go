package trace

import (
	"fmt"
	"slices"
	"testing"

	"tabproof/internal/step"
	"tabproof/verify"
)

func inFlow(flow *Pending, number int, verdict verify.Verdict) step.Record {
	record := click(plainTab{}, verdict)
	record.Options.Flow, record.Options.FlowStep = flow.Flow(), number
	return record
}

// closeAndRead returns the runs, the oldest first.
func closeAndRead(t *testing.T, r *Recorder) (runs []Run) {
	t.Helper()
	if err := r.Close(); err != nil {
		t.Fatal(err)
	}
	for _, summary := range list(t, r.Store()) {
		run, err := r.Store().Read(summary.ID)
		if err != nil {
			t.Fatal(err)
		}
		runs = append(runs, run)
	}
	slices.SortFunc(runs, func(a, b Run) int { return a.Started.Compare(b.Started) })
	return runs
}

func wantGroups(t *testing.T, run Run, want ...string) {
	t.Helper()
	var got []string
	for _, g := range run.Groups {
		got = append(got, fmt.Sprintf("%s:%s%v", g.Name, g.Ending, g.Entries))
	}
	if !slices.Equal(got, want) {
		t.Errorf("groups = %q, want %q", got, want)
	}
}

func TestASuitesFlowsAreGroupedWithFailuresFirst(t *testing.T) {
	r := start(t, Options{Command: "run"})
	command := r.BeginCommand()
	fine, told, untold := r.BeginFlow("fine", ""), r.BeginFlow("told", ""), r.BeginFlow("untold", "")
	r.BeginFlow("cut", "")
	r.Record(inFlow(fine, 1, verify.Pass))
	r.Record(inFlow(told, 1, verify.Fail))
	r.Record(inFlow(untold, 1, verify.Pass))
	r.Record(inFlow(fine, 2, verify.Pass))
	r.RecordFailure(Failure{Record: inFlow(told, 1, verify.Fail)})
	r.RecordFailure(Failure{Record: inFlow(untold, 2, verify.Fail)})
	fine.End("pass", "")
	told.End("fail", "")
	untold.End(Errored, "")
	command.End("fail", "")
	run := closeAndRead(t, r)[0]
	wantGroups(t, run, "cut:unfinished[]", "told:fail[1]", "untold:error[2 4]", "fine:pass[0 3]")
	if got := run.Ending(); got != "fail, 3 of 4 flows failed" {
		t.Errorf("the ending is %q", got)
	}
}

func TestAnAgentsStepsAndFlowsKeepTheirOrder(t *testing.T) {
	r := start(t, Options{Command: "mcp"})
	r.Record(click(plainTab{}, verify.Pass))
	flow := r.BeginFlow("buy", "")
	r.Record(inFlow(flow, 1, verify.Fail))
	flow.End("fail", "")
	r.Record(click(plainTab{}, verify.Pass))
	r.Record(click(plainTab{}, verify.Pass))
	wantGroups(t, closeAndRead(t, r)[0], ":[0]", "buy:fail[1]", ":[2 3]")
}

func TestAnOutcomeFollowsItsRunIntoTheNextTrace(t *testing.T) {
	r := start(t, Options{Command: "run", MaxBytes: 80_000})
	command, flow := r.BeginCommand(), r.BeginFlow("long", "")
	for n := range 50 {
		r.Record(inFlow(flow, n+1, verify.Pass))
	}
	flow.End("fail", "")
	command.End("fail", "")
	runs := closeAndRead(t, r)
	if len(runs) != 2 || runs[0].Ending() != Continued || runs[1].Ending() != "fail, 1 of 1 flows failed" {
		t.Fatalf("runs = %+v", runs)
	}
}

func TestFormat1WithoutOutcomesClaimsNone(t *testing.T) {
	run, err := NewStore(sampleDir).Read(sampleID)
	if err != nil || run.Ending() != "" {
		t.Errorf("the ending is %q, %v", run.Ending(), err)
	}
	wantGroups(t, run, "checkout:[0 1 2]")
}
