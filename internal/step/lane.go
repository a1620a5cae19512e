package step

import (
	"context"
	"time"
)

// parkedLife bounds how long a still_pending step is watched in case it is resumed.
const parkedLife = 10 * time.Minute

// lane keeps one tab's steps in order.
type lane struct {
	turn   chan struct{} // holds a token while the tab is in use; waiters queue in order
	parked *attempt
	expiry *time.Timer
}

type heldKey struct{ tab string }

// Hold waits for the tab's turn and keeps it until release is called, for a
// read or a list of steps. Calls that are given the returned context do not
// wait for that tab again.
func (r *Runner) Hold(ctx context.Context, tab Tab) (held context.Context, release func(), err error) {
	key := heldKey{tab.ID()}
	if ctx.Value(key) != nil {
		return ctx, func() {}, nil
	}
	r.mu.Lock()
	l := r.lanes[key.tab]
	if l == nil {
		l = &lane{turn: make(chan struct{}, 1)}
		r.lanes[key.tab] = l
	}
	r.mu.Unlock()
	select {
	case l.turn <- struct{}{}:
		return context.WithValue(ctx, key, true), func() { <-l.turn }, nil
	case <-ctx.Done():
		return nil, nil, ctx.Err()
	}
}

// Forget drops what the runner keeps for a tab that has gone.
func (r *Runner) Forget(tabID string) {
	r.mu.Lock()
	a := r.lanes[tabID].unpark()
	delete(r.lanes, tabID)
	r.mu.Unlock()
	a.close()
}

// park keeps a, unless it is nil, as the step that the tab's next Expect resumes.
// The caller holds the tab's turn, and has taken any step that was parked before.
func (r *Runner) park(tabID string, a *attempt) {
	r.mu.Lock()
	defer r.mu.Unlock()
	l := r.lanes[tabID]
	if l == nil || a == nil {
		a.close()
		return
	}
	var expiry *time.Timer
	expiry = time.AfterFunc(parkedLife, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		// Stop does not recall a timer that has fired, and the step may have been resumed since.
		if l.expiry == expiry {
			l.unpark().close()
		}
	})
	l.parked, l.expiry = a, expiry
}

// unpark hands over the tab's parked step, or nil. From then on it does not expire.
func (r *Runner) unpark(tabID string) *attempt {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.lanes[tabID].unpark()
}

func (l *lane) unpark() *attempt {
	if l == nil || l.parked == nil {
		return nil
	}
	a := l.parked
	l.expiry.Stop()
	l.parked, l.expiry = nil, nil
	return a
}
