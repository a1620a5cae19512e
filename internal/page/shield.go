package page

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"tabproof/internal/page/wire"
	"tabproof/verify"
)

// shield has every other frame stop trusted keys, which the browser sends to whichever has the
// focus. lower ends that, and reports whether a key was stopped.
func (s *sender) shield(ctx context.Context) (lower func() (struck bool)) {
	t := s.tab
	var frames []string
	t.mu.Lock()
	for frame, doc := range t.tree.documents {
		// A card form may have a frame for each field, and moves the focus on as each is full.
		sibling := s.plan.Action == verify.ActionType && doc.origin != "null" && doc.origin == t.tree.documents[s.aim.frame].origin
		if frame != s.aim.frame && !sibling && !s.watch.synthetic() {
			frames = append(frames, frame)
		}
	}
	t.mu.Unlock()
	tell := func(lasts time.Duration) bool {
		// A cancelled step must still lower them, or the person could not type there.
		brief, cancel := context.WithTimeout(context.WithoutCancel(ctx), foreignPatience)
		defer cancel()
		var struck atomic.Bool
		var calls sync.WaitGroup
		for _, frame := range frames {
			calls.Go(func() {
				if hit, _ := wire.Shield.Call(brief, t.agent(frame), wire.ShieldParams{MS: lasts.Milliseconds()}); hit { // A frozen frame takes no keys.
					struck.Store(true)
				}
			})
		}
		calls.Wait()
		return struck.Load()
	}
	deadline, _ := ctx.Deadline()
	tell(time.Until(deadline) + foreignPatience)
	return sync.OnceValue(func() bool { return tell(0) })
}
