package step

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// maxWaits bounds the entries of one step. A page that loads a thousand addresses would otherwise list each.
const maxWaits = 30

// Waits says where a step's time went: each thing that it waited for, in the order
// of their first turns, and for how long in all. The zero value is empty.
type Waits struct {
	spans []span
	// current is the index of what has been waited for since then, unless that is zero.
	current int
	since   time.Time
}

type span struct {
	what string
	took time.Duration
}

// turn ends the current wait, and starts one for what, unless that is empty.
func (w *Waits) turn(what string, now time.Time) {
	if !w.since.IsZero() {
		w.spans[w.current].took += now.Sub(w.since)
	}
	if w.since = now; what == "" {
		w.since = time.Time{}
		return
	}
	find := func() int { return slices.IndexFunc(w.spans, func(s span) bool { return s.what == what }) }
	if len(w.spans) >= maxWaits && find() < 0 {
		what = "others"
	}
	if w.current = find(); w.current < 0 {
		w.current, w.spans = len(w.spans), append(w.spans, span{what: what})
	}
}

// String reads "the target 2 ms, POST /save 130 ms". It leaves out what took under a millisecond.
func (w Waits) String() string {
	var parts []string
	for _, s := range w.spans {
		if s.took >= time.Millisecond {
			parts = append(parts, fmt.Sprintf("%s %d ms", s.what, s.took.Milliseconds()))
		}
	}
	return strings.Join(parts, ", ")
}
