package sweep

import (
	"context"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"tabproof/internal/page"
	"tabproof/verify"
)

// maxKept bounds the sweeps that can be continued; the least recently used is forgotten.
const maxKept = 32

// progress is what a sweep keeps from one call to the next. Only the holder of its tab's turn uses it.
type progress struct {
	// asked and includeRisky are the arguments of the call that began the sweep. target is asked, made to outlive a reload.
	asked, target string
	includeRisky  bool
	// home is the address that the sweep began at, and leftAt the tab's when a call last ended.
	home, leftAt string
	// buttons are those that the page had at the start, less the omitted ones.
	buttons []page.Button
	omitted int
	// onTop holds the targets of the buttons that were in an open dialog at the start.
	onTop map[string]bool
	// outcomes are those of the buttons whose turn has come, in the order of clicking. A button
	// that has one is never clicked again.
	outcomes []Button
	// clicked is set from the first click on, and touched from any click until the page is restored.
	clicked, touched bool
	late             []string
}

type sweepKey struct{ tab, client string }

// kept holds each client's latest sweep of each tab.
func (s *Sweeper) kept() *lru.Cache[sweepKey, *progress] {
	s.once.Do(func() { s.sweeps, _ = lru.New[sweepKey, *progress](maxKept) }) // It fails only on a size below one.
	return s.sweeps
}

// begin lists the page's buttons for a new sweep.
func (r *run) begin(ctx context.Context) error {
	r.progress = &progress{asked: r.options.Target, target: r.options.Target, includeRisky: r.options.IncludeRisky}
	total, err := r.listButtons(ctx)
	if err != nil {
		return err
	}
	r.home, r.omitted = r.tab.URL(), total-len(r.buttons)
	if !r.options.Deadline.IsZero() {
		r.kept().Add(sweepKey{r.tab.ID(), r.options.Client}, r.progress)
	}
	return r.markStart(ctx)
}

// resume takes up the sweep that the offset belongs to. It goes by that sweep's own list of buttons: in
// a new list, a row that has come or gone would shift the offset, and a button would be clicked twice.
func (r *run) resume(ctx context.Context) error {
	earlier, found := r.kept().Get(sweepKey{r.tab.ID(), r.options.Client})
	switch address := r.tab.URL(); {
	case !found:
		return verify.Errorf(verify.BadArgument, "there is no sweep of %s to continue; without offset a new one starts, and clicks every button", r.tab.ID())
	case r.options.Offset > len(earlier.outcomes):
		return verify.Errorf(verify.BadArgument, "offset is %d, but the sweep has come only to %d; pass the next_offset of its last reply",
			r.options.Offset, len(earlier.outcomes))
	case r.options.Offset == len(earlier.buttons):
		return verify.Errorf(verify.BadArgument, "the sweep is finished: it has no button after offset %d", r.options.Offset)
	case r.options.IncludeRisky && !earlier.includeRisky, r.options.Target != "" && r.options.Target != earlier.asked:
		return verify.Errorf(verify.BadArgument, "a sweep goes on with the target and include_risky that it began with; give only offset")
	case address != earlier.home && address != earlier.leftAt:
		return verify.Errorf(verify.BadArgument, "the tab has left %s, where the sweep began; go back there, and give the same offset", earlier.home)
	}
	r.progress = earlier
	r.touched = true // Anything may have been done to the page since.
	return r.markPage(ctx)
}

// outOfTime reports whether a button as slow as the slowest so far would end after the deadline.
func (r *run) outOfTime() bool {
	var slowest time.Duration
	for _, outcome := range r.outcomes {
		slowest = max(slowest, outcome.took)
	}
	return !r.options.Deadline.IsZero() && time.Until(r.options.Deadline) < slowest
}
