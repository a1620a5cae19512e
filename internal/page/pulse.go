package page

import (
	"context"
	"errors"
	"time"

	"tabproof/verify"
)

const (
	pulseEvery   = 300 * time.Millisecond
	stalledAfter = time.Second
)

// reconnecting is a Conn that outlives a dropped socket for a while.
type reconnecting interface {
	Connected() bool
}

// keepPulse tells a silent page from a quiet one. The last report of a page
// that has frozen, or whose socket is down, says nothing of its state now.
func (w *watch) keepPulse() {
	t := w.tab
	for {
		select {
		case <-w.life.Done():
			return
		case <-t.conn.Done():
			t.update(func() { w.emitLocked(verify.Observation{Lost: true}) })
			return
		case <-time.After(pulseEvery):
		}
		t.mu.Lock()
		frame, deadline := w.home, w.deadline
		t.mu.Unlock()
		link, reconnects := t.conn.(reconnecting)
		down := reconnects && !link.Connected()
		stalled := down || w.ignoresPing(frame)
		// A socket that is still down as the step's time ends has cost it its verdict.
		lost := down && time.Until(deadline).Abs() <= pulseEvery
		t.update(func() {
			if w.begun && (stalled != w.stalled || lost) {
				w.stalled = stalled
				w.emitLocked(verify.Observation{Lost: lost})
			}
		})
	}
}

func (w *watch) ignoresPing(frame string) bool {
	ctx, cancel := context.WithTimeout(w.life, stalledAfter)
	defer cancel()
	return errors.Is(w.tab.conn.Call(ctx, frame, "ping", nil, nil), context.DeadlineExceeded)
}
