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

// State is what a sweep keeps from one call to the next. Only the holder of its tab's turn uses it.
type State struct {
	// asked and includeRisky are the arguments of the call that began the sweep. target is asked, made to outlive a reload.
	asked, target string
	includeRisky  bool
	// writes is Options.Writes of that call.
	writes string
	// limit is the most pages to sweep. The last of pages is the one under way.
	limit    int
	pages    []*progress
	frontier frontier
	// tested has the sharedKey of each shared button that has had its turn.
	tested map[string]bool
	// leftAt is the tab's address when a call last ended.
	leftAt string
	// atSignIn says that the tab had been sent to a sign-in page before the sweep.
	atSignIn bool
	// clicked is set from the first click on.
	clicked bool
	late    []string
	// refused counts the writes of the calls that have ended.
	refused int
}

// progress is how far the sweep of one page has come.
type progress struct {
	// home is the page's address. url is the same, and from that of the page which links to it, fit for a report.
	home, url, from string
	// failure says why the page did not load, and took how long that or its load took.
	failure string
	took    time.Duration
	summary *verify.Summary
	// buttons are those that the page had at the start, less the omitted ones. leftOut says, by index, why one gets no turn.
	buttons []page.Button
	omitted int
	leftOut map[int]string
	// onTop holds the targets of the buttons that were in an open dialog at the start.
	onTop map[string]bool
	// outcomes are those of the buttons whose turn has come, in the order of clicking. A button
	// that has one is never clicked again.
	outcomes []Button
	// touched is set from any click until the page is restored, and edited from one that changed a field.
	touched, edited bool
	// shown has the changes that the clicks have made since the page was loaded.
	shown []string
	// spoilt says that the page must be loaded again before its next click.
	spoilt bool
}

func (s *State) isSite() bool { return s.limit > 1 }

func (p *progress) remaining() int { return len(p.buttons) - len(p.leftOut) - len(p.outcomes) }

func (p *progress) finished() bool { return p.remaining() <= 0 }

// offset counts what the sweep has to report so far: each outcome, and in a site each page.
func (s *State) offset() (n int) {
	for _, p := range s.pages {
		n += len(p.outcomes)
	}
	if s.isSite() {
		n += len(s.pages)
	}
	return n
}

type sweepKey struct{ tab, client string }

// kept holds each client's latest sweep of each tab.
func (s *Sweeper) kept() *lru.Cache[sweepKey, *State] {
	s.once.Do(func() { s.sweeps, _ = lru.New[sweepKey, *State](maxKept) }) // It fails only on a size below one.
	return s.sweeps
}

// resume takes up the sweep that the offset belongs to. It goes by that sweep's own list of buttons: in
// a new list, a row that has come or gone would shift the offset, and a button would be clicked twice.
func (r *run) resume(ctx context.Context) error {
	earlier, found := r.kept().Get(sweepKey{r.tab.ID(), r.options.Client})
	if !found {
		return verify.Errorf(verify.BadArgument, "there is no sweep of %s to continue; without offset a new one starts, and clicks every button", r.tab.ID())
	}
	switch address, first := r.tab.URL(), earlier.pages[0]; {
	case r.options.Offset > earlier.offset():
		return verify.Errorf(verify.BadArgument, "offset is %d, but the sweep has come only to %d; pass the next_offset of its last reply",
			r.options.Offset, earlier.offset())
	case r.options.Offset == earlier.offset() && !earlier.CanGoOn():
		return verify.Errorf(verify.BadArgument, "the sweep is finished: it has no button after offset %d", r.options.Offset)
	case earlier.differsFrom(r.options):
		return verify.Errorf(verify.BadArgument, "a sweep goes on with the target, include_risky and writes that it began with, and one of a page stays on it; give only offset")
	case !earlier.isSite() && address != first.home && address != earlier.leftAt:
		return verify.Errorf(verify.BadArgument, "the tab has left %s, where the sweep began; go back there, and give the same offset", first.home)
	}
	return r.takeUp(ctx, earlier)
}

// resumeSaved takes up the sweep in Options.State.
func (r *run) resumeSaved(ctx context.Context) error {
	// Days may have passed, so a person must ask for the risky buttons again.
	if r.options.State.differsFrom(r.options) || r.options.State.includeRisky && !r.options.IncludeRisky {
		return verify.Errorf(verify.BadArgument, "a sweep goes on with the --target, --include-risky and --writes that it began with, and one of a page stays on it; "+
			"give the same flags, or leave out --resume to start anew")
	}
	return r.takeUp(ctx, r.options.State)
}

func (s *State) differsFrom(o Options) bool {
	return o.IncludeRisky && !s.includeRisky || o.Writes != "" && o.Writes != s.writes || o.Target != "" && o.Target != s.asked || o.Pages > 1 && !s.isSite()
}

func (r *run) takeUp(ctx context.Context, earlier *State) error {
	r.State, r.progress = earlier, earlier.pages[len(earlier.pages)-1]
	r.limit = max(r.limit, r.options.Pages)
	switch {
	case r.finished():
		return nil
	case !r.pasted && (r.spoilt || r.tab.URL() != r.home):
		return r.restore(ctx)
	}
	r.touched = true // Anything may have been done to the page since.
	return r.markPage(ctx)
}

// outOfTime reports whether a button or a load as slow as the slowest so far would end after the deadline.
// A call that has done nothing yet is never out of time, or a short one would make no headway.
func (r *run) outOfTime() bool {
	slowest := r.slowestLoad
	for _, p := range r.pages {
		for _, outcome := range p.outcomes {
			slowest = max(slowest, outcome.took)
		}
	}
	return r.worked && !r.options.Deadline.IsZero() && time.Until(r.options.Deadline) < slowest
}
