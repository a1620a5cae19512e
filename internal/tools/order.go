package tools

import (
	"context"
	"slices"
	"sync"
)

// Each call runs in a goroutine of its own, and goroutines start in any order.
// Two queues restore the order of arrival: a call chooses its tab only when the
// calls that came before it have chosen theirs, and it then asks the runner for
// that tab's turn only when they have been given it.

// line is a first-come queue whose members may leave from anywhere.
type line struct {
	mu      sync.Mutex // guards waiting
	waiting []*place
}

// place is a member of a line. It waits only for those with the same key.
type place struct {
	line  *line
	key   string
	first chan struct{} // closed once nobody is ahead
}

func (l *line) join(key string) *place {
	l.mu.Lock()
	defer l.mu.Unlock()
	p := &place{line: l, key: key, first: make(chan struct{})}
	if l.headLocked(key) == nil {
		close(p.first)
	}
	l.waiting = append(l.waiting, p)
	return p
}

func (l *line) headLocked(key string) *place {
	if i := slices.IndexFunc(l.waiting, func(p *place) bool { return p.key == key }); i >= 0 {
		return l.waiting[i]
	}
	return nil
}

// wait returns when nobody is ahead. A nil place has nobody ahead.
func (p *place) wait(ctx context.Context) error {
	if p == nil {
		return nil
	}
	select {
	case <-p.first:
		return ctx.Err()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// leave may be called more than once, and on nil.
func (p *place) leave() {
	if p == nil {
		return
	}
	l := p.line
	l.mu.Lock()
	defer l.mu.Unlock()
	wasFirst := l.headLocked(p.key) == p
	l.waiting = slices.DeleteFunc(l.waiting, func(other *place) bool { return other == p })
	if next := l.headLocked(p.key); wasFirst && next != nil {
		close(next.first)
	}
}

type arrivalKey struct{}

// arrivalOf returns the call's place among those of its connection. Over HTTP
// it is nil: each request is a connection of its own.
func arrivalOf(ctx context.Context) *place {
	arrival, _ := ctx.Value(arrivalKey{}).(*place)
	return arrival
}
