package program

import (
	"testing"
	"time"

	"go.uber.org/goleak"

	"tabproof/desktop"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// history plays changes to one object, and steps, on a clock in milliseconds.
type history struct {
	changeLog
	event desktop.Event
}

func at(ms int) time.Time { return time.Unix(1000, 0).Add(time.Duration(ms) * time.Millisecond) }

func (h *history) changes(times ...int) {
	for _, ms := range times {
		h.note(h.event, at(ms))
	}
}

// step acts at ms, sees the changes, and reports whether they were background.
func (h *history) step(ms int, changes ...int) bool {
	background := h.begin(at(ms), desktop.ID{})[h.event]
	h.sent(at(ms))
	h.changes(changes...)
	h.end()
	return background
}

func TestWhatCountsAsBackground(t *testing.T) {
	for name, test := range map[string]struct {
		play func(h *history) bool
		want bool
	}{
		"a still label":            {func(h *history) bool { return h.step(0, 5) }, false},
		"one tick of a clock":      {func(h *history) bool { h.changes(0); return h.step(900) }, true},
		"one change, long ago":     {func(h *history) bool { h.changes(0); return h.step(3000) }, false},
		"a bar that has stopped":   {func(h *history) bool { h.changes(0, 100, 200); return h.step(3000) }, false},
		"a clock of minutes":       {func(h *history) bool { h.changes(0, 60_000, 120_000); return h.step(179_900) }, true},
		"the last step's answer":   {func(h *history) bool { h.step(0, 5, 6); return h.step(400) }, false},
		"a bar that a step starts": {func(h *history) bool { h.step(0, 100, 200, 300); return h.step(350) }, true},
		"a clock through a run of steps": {func(h *history) bool {
			h.changes(0)
			for ms := 1000; ms < 10_000; ms += 1000 {
				h.step(ms-200, ms)
			}
			return h.step(9900)
		}, true},
		"a label that changed once, then answers each step": {func(h *history) bool {
			h.changes(0)
			for ms := 400; ms < 4000; ms += 400 {
				h.step(ms, ms+5)
			}
			return h.step(4000)
		}, false},
	} {
		if got := test.play(&history{}); got != test.want {
			t.Errorf("%s: background is %v, want %v", name, got, test.want)
		}
	}
}
