package step

import (
	"context"
	"errors"
	"time"

	"tabproof/verify"
)

// errAbsent ends an optional step whose target is not on the page.
var errAbsent = errors.New("the target is absent")

// armUnlessAbsent is arm, but for an optional step it first gives the target a short time to appear.
// One that is there but disabled or covered gets the whole timeout, and fails as any step does.
func (r *Runner) armUnlessAbsent(ctx context.Context, tab Tab, j *job, deadline time.Time) (*attempt, error) {
	patience := j.options.Optional
	if patience == 0 {
		return r.arm(ctx, tab, j, deadline)
	}
	// A target that has been seen once is not absent, if the input misses and it is looked for again.
	j.options.Optional = 0
	a, err := r.arm(ctx, tab, j, time.Now().Add(min(patience, time.Until(deadline))))
	if _, refused := errors.AsType[*verify.Refusal](err); !refused {
		return a, err
	}
	if notFound(err) && !r.showsTarget(ctx, tab, j) {
		return nil, errAbsent
	}
	return r.arm(ctx, tab, j, deadline)
}

// showsTarget looks for the target alone. A select is also not_found if it lacks the option, and a
// drag if it has nowhere to drop.
func (r *Runner) showsTarget(ctx context.Context, tab Tab, j *job) bool {
	if j.plan.Action != verify.ActionSelect && j.plan.Action != verify.ActionDrag {
		return false
	}
	look := &job{plan: verify.Plan{Action: verify.ActionHover, Target: j.plan.Target, Anchors: j.plan.Anchors, Input: j.plan.Input}}
	a, err := r.arm(ctx, tab, look, time.Now().Add(leastObservation))
	if err == nil {
		a.close()
	}
	return !notFound(err)
}

func notFound(err error) bool {
	refusal, refused := errors.AsType[*verify.Refusal](err)
	return refused && refusal.Reason == verify.NotFound && !refusal.Acted
}
