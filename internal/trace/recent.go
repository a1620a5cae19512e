package trace

import "sync"

// maxRecent bounds the steps that are kept in memory.
const maxRecent = 200

// recent is a ring of the latest steps, each stamped with when it last changed.
type recent struct {
	mu      sync.Mutex // guards all
	ring    [maxRecent]stamped
	added   int
	clock   int
	changed chan struct{} // nil while nobody waits
}

type stamped struct {
	Entry
	stamp int
}

func (r *recent) add(entry Entry) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.ring[r.added%maxRecent] = stamped{entry, r.tickLocked()}
	r.added++
}

func (r *recent) setScreenshot(n int, file string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i := range r.ring {
		if slot := &r.ring[i]; slot.N == n {
			slot.Screenshot, slot.stamp = file, r.tickLocked()
		}
	}
}

func (r *recent) tickLocked() int {
	if r.changed != nil {
		close(r.changed)
		r.changed = nil
	}
	r.clock++
	return r.clock
}

func (r *recent) since(cursor int) (entries []Entry, next int, changed <-chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i := max(0, r.added-maxRecent); i < r.added; i++ {
		if slot := &r.ring[i%maxRecent]; slot.stamp > cursor {
			entries = append(entries, slot.Entry)
		}
	}
	if r.changed == nil {
		r.changed = make(chan struct{})
	}
	return entries, r.clock, r.changed
}
