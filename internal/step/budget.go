package step

import (
	"slices"
	"time"

	"tabproof/verify"
)

// CallBudget is how long a client's call may go on starting work. With a step's default timeout after
// that, it ends within 50 s. Many clients give up at 60 s, and the agent then repeats what it takes for failed.
const CallBudget = 45 * time.Second

// keyTime is allowed for each key of a type, to tell whether all of them can be sent.
const keyTime = 20 * time.Millisecond

// Fits reports whether a step that starts now would end in time for a call whose budget ends at until. Only
// whole steps are left out, since one with a shortened timeout could fail for no fault of the page.
func (r *Runner) Fits(s verify.Step, until time.Time) bool {
	var extra time.Duration
	// Reserve extra time only for the longer default timeouts. A caller that gives timeout_ms has asked for a long
	// call.
	if s.TimeoutMS == 0 {
		stored := slices.ContainsFunc(s.Expect, func(c verify.Check) bool { return c.Stored != "" })
		extra = min(r.usualTimeout(s.Action, stored), navigationTimeout) - defaultTimeout
	}
	if s.Action == verify.ActionType && s.Value != nil {
		extra += keyTime * time.Duration(len(*s.Value))
	}
	return until.IsZero() || time.Until(until) > max(0, extra)
}
