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
	r.park(tabID, nil)
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.lanes, tabID)
}

func (r *Runner) parkedOn(tab Tab) *attempt {
	r.mu.Lock()
	defer r.mu.Unlock()
	if l := r.lanes[tab.ID()]; l != nil {
		return l.parked
	}
	return nil
}

// park keeps a, which may be nil, as the tab's step to resume, and ends the
// watch of the one that it replaces.
func (r *Runner) park(tabID string, a *attempt) {
	r.mu.Lock()
	replaced := a
	if l := r.lanes[tabID]; l != nil {
		if l.expiry != nil {
			l.expiry.Stop()
		}
		replaced, l.parked, l.expiry = l.parked, a, nil
		if replaced == a {
			replaced = nil
		}
		if a != nil {
			l.expiry = time.AfterFunc(parkedLife, func() { r.park(tabID, nil) })
		}
	}
	r.mu.Unlock()
	if replaced != nil {
		replaced.watch.Close()
	}
}
