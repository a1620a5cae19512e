package replay

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"tabproof/cdp"
	"tabproof/internal/origin"
	"tabproof/verify"
)

// sharedRuns holds the flows that run once in a suite. The first flow to need one runs it in its own
// context, and the others wait and take what it left. The zero value is ready to use.
type sharedRuns struct {
	mu    sync.Mutex // guards byKey
	byKey map[string]*awaitedRun
}

type awaitedRun struct {
	ended chan struct{}
	// sharedRun may be read once ended is closed.
	sharedRun
}

// sharedRun is how a flow with once ended, and what it left.
type sharedRun struct {
	played
	// by names the flow that ran it.
	by           string
	storage      *cdp.Storage
	session      []cdp.Item
	saved        map[string]verify.SavedValue
	began, ended string
}

func (r sharedRun) failed() bool { return r.err != nil || r.Verdict != verify.Pass }

// claim returns the run of that key once it has ended. The first to ask gets publish instead, and must call it.
// With again, one that had failed before this call is run anew.
func (s *sharedRuns) claim(ctx context.Context, key string, again bool) (run sharedRun, publish func(sharedRun), err error) {
	s.mu.Lock()
	awaited := s.byKey[key]
	if awaited == nil || again && awaited.hasFailed() {
		defer s.mu.Unlock()
		if awaited = (&awaitedRun{ended: make(chan struct{})}); s.byKey == nil {
			s.byKey = map[string]*awaitedRun{}
		}
		s.byKey[key] = awaited
		return sharedRun{}, func(run sharedRun) { awaited.sharedRun = run; close(awaited.ended) }, nil
	}
	s.mu.Unlock()
	// Each step of that run has its deadline.
	select {
	case <-awaited.ended:
		return awaited.sharedRun, nil, nil
	case <-ctx.Done():
		return sharedRun{}, nil, ctx.Err()
	}
}

func (a *awaitedRun) hasFailed() bool {
	select {
	case <-a.ended:
		return a.failed()
	default:
		return false
	}
}

// share publishes how f ended, with the cookies and storage that it left.
func (p *player) share(ctx context.Context, f *part, done played) played {
	run := sharedRun{played: done, by: p.flow.Name, saved: f.scope.SavedHere(), began: f.began, ended: cmp.Or(p.landing, p.first.URL())}
	if !run.failed() {
		err := p.withContext(ctx, func(ctx context.Context, c Context) (err error) {
			// A page with no agent, such as a PDF, has no session storage to pass on.
			run.session, _ = c.Session(ctx)
			run.storage, err = c.Storage(ctx)
			return err
		})
		if err != nil {
			run.err = fmt.Errorf("read the cookies and storage that %s left: %w", f.Label(), err)
		}
	}
	f.publish(run)
	return run.played
}

// reuse takes what another flow's run of used has left, in place of running it.
func (p *player) reuse(ctx context.Context, used *part, run sharedRun, err error) played {
	switch {
	case err != nil:
		return played{err: err}
	case run.failed():
		run.Hint = strings.TrimSpace(fmt.Sprintf("%s runs once, and did not pass when %s ran it. %s", used.Label(), run.by, run.Hint))
		return run.played
	}
	site := origin.Of(run.ended)
	err = p.withContext(ctx, func(ctx context.Context, c Context) error {
		if err := c.Restore(ctx, run.storage); err != nil || site == "" {
			return err
		}
		return c.SeedSession(ctx, site, run.session)
	})
	if err != nil {
		return played{err: fmt.Errorf("take over the cookies and storage that %s left: %w", used.Label(), err)}
	}
	done := played{Result: verify.Unneeded(verify.Reused), note: " (" + run.by + " ran it)"}
	var notes []string
	for _, name := range slices.Sorted(maps.Keys(run.saved)) {
		notes = append(notes, p.keep(used, name, run.saved[name]))
	}
	if len(notes) > 0 {
		done.note += "; saved " + strings.Join(notes, ", ")
	}
	if p.beganAt(run.began); site != "" {
		p.landing = run.ended
	}
	return done
}

func (p *player) withContext(ctx context.Context, use func(context.Context, Context) error) error {
	// The last tab may be a popup that has closed itself.
	open, err := p.runner.Tabs.Get(p.first.ID())
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, cleanUpLimit)
	defer cancel()
	return use(ctx, open.Context)
}
