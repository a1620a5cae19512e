package tools

import (
	"context"
	"slices"
	"sync"
)

// Each call runs in a goroutine of its own, and goroutines start in any order, so a fill and a
// click that a client sends together could swap. Two queues restore the order of arrival. In the
// first, a call waits to choose its tab until the calls before it have chosen theirs, since one of
// them may change the current tab. In the second, it waits behind the earlier calls on that tab.
// Calls on different tabs then run side by side.

// queue is a first-come queue whose members may leave from anywhere.
type queue struct {
	mu      sync.Mutex // guards waiting
	waiting []*place
}

// place is a member of a queue. It waits only for those with the same key.
type place struct {
	queue *queue
	key   string
	first chan struct{} // closed once nobody is ahead
}

func (q *queue) join(key string) *place {
	q.mu.Lock()
	defer q.mu.Unlock()
	p := &place{queue: q, key: key, first: make(chan struct{})}
	if q.headLocked(key) == nil {
		close(p.first)
	}
	q.waiting = append(q.waiting, p)
	return p
}

func (q *queue) headLocked(key string) *place {
	if i := slices.IndexFunc(q.waiting, func(p *place) bool { return p.key == key }); i >= 0 {
		return q.waiting[i]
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
	q := p.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	wasFirst := q.headLocked(p.key) == p
	q.waiting = slices.DeleteFunc(q.waiting, func(other *place) bool { return other == p })
	if next := q.headLocked(p.key); wasFirst && next != nil {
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
