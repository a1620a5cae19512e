package page

import (
	"context"
	"errors"
	"time"

	"tabproof/internal/page/wire"
	"tabproof/verify"
)

// This file holds all the goroutines of a watch. Each ends with the watch's life.

const (
	pulseEvery   = 300 * time.Millisecond
	stalledAfter = time.Second
	// foreignPatience bounds the wait for a frame that the action is not aimed
	// at, so that a frozen advertisement cannot hold up a step.
	foreignPatience = 500 * time.Millisecond
	// wholeStep bounds a call that the step's own timeout may cut short.
	wholeStep = verify.MaxTimeoutMS * time.Millisecond
)

// callLocked runs call in the background, and then done, if not nil, under the
// lock. Meanwhile the page counts as rendering, so the step is not judged early.
func (w *watch) callLocked(limit time.Duration, call func(context.Context), done func()) {
	w.calls++
	go func() {
		ctx, cancel := context.WithTimeout(w.life, limit)
		defer cancel()
		call(ctx)
		w.tab.update(func() {
			w.calls--
			if done != nil {
				done()
			}
			w.reconcileLocked()
			w.emitLocked(verify.Observation{})
		})
	}()
}

// restLocked counts as work the time that a frame needs to run what has just reached it.
func (w *watch) restLocked(frame string, ms int, limit time.Duration) {
	w.callLocked(limit, func(ctx context.Context) {
		// A document that has gone, or is frozen, has nothing to add.
		_, _ = wire.Rest.Call(ctx, w.tab.agent(frame), wire.RestParams{StepID: w.stepID(), MS: ms})
	}, nil)
}

// afterLocked runs change under the lock after a while, and passes on its samples.
func (w *watch) afterLocked(d time.Duration, change func() []verify.Sample) {
	go func() {
		if pause(w.life, d); w.life.Err() == nil {
			w.tab.update(func() { w.emitLocked(verify.Observation{Samples: change()}) })
		}
	}()
}

// reconnecting is a Conn that outlives a dropped socket for a while.
type reconnecting interface {
	Connected() bool
}

// keepPulse tells a silent page from a quiet one. A page that reports "idle" and
// then enters while(true){} would otherwise be judged on that last report.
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
		frame, deadline := w.prober.home, w.deadline
		t.mu.Unlock()
		link, reconnects := t.conn.(reconnecting)
		down := reconnects && !link.Connected()
		stalled := down || w.ignoresPing(frame)
		// A socket may come back in time. One that is still down as the timeout ends gives tab_lost.
		lost := down && time.Until(deadline).Abs() <= pulseEvery
		t.update(func() {
			if w.phase == running && (w.evidence.Stall(stalled) || lost) {
				w.emitLocked(verify.Observation{Lost: lost})
			}
		})
	}
}

func (w *watch) ignoresPing(frame string) bool {
	ctx, cancel := context.WithTimeout(w.life, stalledAfter)
	defer cancel()
	_, err := wire.Ping.Call(ctx, w.tab.agent(frame), wire.Nothing{})
	return errors.Is(err, context.DeadlineExceeded)
}
