package replay

import (
	"context"
	"errors"
	"time"

	"tabproof/internal/flow"
	"tabproof/verify"
)

const (
	// cleanUpLimit bounds the steps of a finally, all together.
	cleanUpLimit = 2 * time.Minute
	// interruptedLimit is what they get after Ctrl+C, or once the client has given up the call.
	interruptedLimit = 15 * time.Second
)

// cleanUp is advance for a step of finally, which also runs after ctx has ended. Only a person's stop prevents it.
func (p *player) cleanUp(ctx context.Context, f *part) {
	limit := cleanUpLimit
	if ctx.Err() != nil {
		limit = interruptedLimit
	}
	isFirst := !f.cleansUp && f.next == len(f.Flow.Steps) && ctx.Err() == nil
	if by := time.Now().Add(limit); isFirst || p.cleanUpBy.IsZero() || by.Before(p.cleanUpBy) {
		p.cleanUpBy = by
	}
	s := f.steps[f.next]
	if f.astray && s.Action != verify.ActionOpen && s.Action != flow.Use && s.Action != flow.Setup {
		// The Delete that follows an open of /orders/${ID} would be that of whatever the tab still shows.
		p.record(ctx, f, played{Result: verify.Unneeded(verify.Skipped), note: " (its page was not opened)"})
		return
	}
	bounded, cancel := context.WithDeadline(context.WithoutCancel(ctx), p.cleanUpBy)
	defer cancel()
	began := false
	err := bounded.Err()
	if err == nil {
		err = p.runner.UnlessStopped(bounded, func(ctx context.Context) error {
			began = true
			p.advance(ctx, f)
			return nil
		})
	}
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(f.err, context.DeadlineExceeded) {
		err = verify.Errorf(verify.Incomplete, "finally has used up its %v, and the rest of it was not run", limit)
	}
	if err == nil {
		return
	}
	if errors.Is(f.err, context.DeadlineExceeded) {
		f.err = err
	} else if !began {
		p.record(ctx, f, played{err: err})
	}
	f.next = len(f.steps)
}
