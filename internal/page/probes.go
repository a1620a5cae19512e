package page

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"
	"time"

	"tabproof/snippet"
	"tabproof/verify"
)

const (
	// foreignPatience bounds the wait for a frame that the action is not aimed
	// at, so that a frozen advertisement cannot hold up a step.
	foreignPatience = 500 * time.Millisecond
	maxWatched      = 24
)

// route is a probe and the frame in which its target starts.
type route struct {
	probe verify.Probe
	frame string
}

// probeSet is what one frame reads: nil where a probe is not its business.
type probeSet []*verify.Probe

func (s probeSet) orNone(n int) []*verify.Probe {
	if s == nil {
		return make(probeSet, n)
	}
	return s
}

func (w *watch) route(probes []verify.Probe) error {
	routes := make([]route, len(probes))
	for i, probe := range probes {
		at, err := w.tab.locate(probe.Of)
		if err != nil {
			return err
		}
		probe.Of = at.target
		routes[i] = route{probe, at.frame}
	}
	w.tab.update(func() { w.routes = routes })
	return nil
}

// startLocked returns where a probe is read first, or nil if it no longer can be.
func (w *watch) startLocked(r route) (string, *verify.Probe) {
	probe := r.probe
	if !probe.Subject {
		if _, there := w.tab.documents[r.frame]; !there {
			return "", &probe // The top agent finds nothing for another document's handle.
		}
		return r.frame, &probe
	}
	if !w.begun || w.tab.documents[w.home].born.Before(w.begunAt) {
		return w.home, &probe
	}
	// The subject has gone with its document. What the action set cannot be read
	// again, but whatever a pointer's target names in the next one can.
	if w.home != "" || w.plan.Target[0].Kind == "ref" || w.plan.Action != "click" && w.plan.Action != "press" {
		return w.home, nil
	}
	probe.Subject, probe.Of = false, w.plan.Target
	return "", &probe
}

// probesLocked says what each frame should read, following the readings that
// lead into other frames. It asks for the frames that it does not know yet.
func (w *watch) probesLocked() map[string]probeSet {
	sets := map[string]probeSet{}
	var assign func(frame string, i int, probe *verify.Probe, depth int)
	assign = func(frame string, i int, probe *verify.Probe, depth int) {
		if probe == nil || depth > maxFrameDepth || sets[frame] == nil && len(sets) == maxWatched || w.withholdsLocked(frame, probe.Arg) {
			return
		}
		sets[frame] = sets[frame].orNone(len(w.routes))
		sets[frame][i] = probe
		for _, d := range w.readingLocked(frame, i).Into {
			holder := handle{frame, w.parts[frame].doc.id, d.Handle}
			if child, known := w.tab.childLocked(holder); known {
				assign(child, i, &verify.Probe{Of: d.Of, Read: probe.Read, Arg: probe.Arg}, depth+1)
			} else if w.armed && w.tab.browser != nil && !w.entering[holder] && len(w.entering) < maxDocuments {
				w.entering[holder] = true
				w.callLocked(foreignPatience, func(ctx context.Context) { _, _ = w.tab.enter(ctx, holder, "") }, nil)
			}
		}
	}
	for i, r := range w.routes {
		frame, probe := w.startLocked(r)
		assign(frame, i, probe, 0)
	}
	return sets
}

// callLocked runs call on a goroutine of the watch, and then done under the lock.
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

// reconcileLocked has each frame that matters watch what it should. It may be
// called on a nil watch.
func (w *watch) reconcileLocked() {
	if w == nil || !w.armed || w.tab.watch != w {
		return
	}
	sets := w.probesLocked()
	// The frames around the subject are watched too: its action may show there.
	around := map[string]bool{"": true}
	for l, ok := w.tab.frames[w.home]; ok && !around[l.holder.frame]; l, ok = w.tab.frames[l.holder.frame] {
		around[l.holder.frame] = true
	}
	for frame, doc := range w.tab.documents {
		p := w.parts[frame]
		major := around[frame] || frame == w.home
		born := w.begun && !doc.born.Before(w.begunAt)
		if p == nil && (sets[frame] == nil && !major || w.plan.Navigates() && !born && w.parts[""] == nil) {
			continue
		}
		probes := sets[frame].orNone(len(w.routes))
		if p != nil && (p.busy || reflect.DeepEqual(p.probes, probes)) {
			continue
		}
		p = w.partLocked(frame)
		p.probes, p.busy = probes, true
		// Another frame's new document is the action's only if the action made it.
		made := major || w.journey.frameLeft || w.revealed[w.tab.frames[frame].holder]
		p.inherits = born && made && w.plan.Action != "" && !w.journey.stray
		params := w.termsLocked(frame)
		params.Inherit, params.Guard = p.inherits, around[frame] && frame != w.home && !w.begun && w.way.At != nil
		limit := foreignPatience
		if major {
			limit = verify.MaxTimeoutMS * time.Millisecond
		}
		var err error
		w.callLocked(limit, func(ctx context.Context) { err = w.tab.conn.Call(ctx, frame, "watch", params, nil) }, func() {
			p.busy = false
			if misuse, ok := errors.AsType[*verify.Error](err); ok && w.problem == nil {
				w.problem = misuse
			}
		})
	}
}

func (w *watch) readingLocked(frame string, i int) reading {
	if p := w.parts[frame]; p != nil && len(p.readings) == len(w.routes) {
		return p.readings[i]
	}
	return reading{Reading: verify.Reading{Problem: unread}}
}

const unread = "its page or frame has not loaded"

// mergeLocked joins a probe's readings from a frame and those that it leads into.
func (w *watch) mergeLocked(frame string, i, depth int) verify.Reading {
	own := w.readingLocked(frame, i)
	if own.Problem != unread && w.withholdsLocked(frame, w.routes[i].probe.Arg) {
		return verify.Reading{Problem: "it holds a secret of another origin, which this page is not told"}
	}
	merged := own.Reading
	for _, d := range own.Into {
		inner := verify.Reading{Problem: unread}
		if child, ok := w.tab.childLocked(handle{frame, w.parts[frame].doc.id, d.Handle}); ok && depth < maxFrameDepth {
			inner = w.mergeLocked(child, i, depth+1)
		}
		if len(d.Of) > 0 || w.routes[i].probe.Read != verify.ReadOccurrences {
			return inner
		}
		// A frame that cannot be read, such as a PDF, adds no text.
		merged.Count, merged.Value = merged.Count+inner.Count, cmp.Or(merged.Value, inner.Value)
	}
	return merged
}

func (w *watch) sampleLocked(cause verify.Cause, timerMS int) {
	if !w.primed || w.tab.watch != w {
		return
	}
	readings := make([]verify.Reading, len(w.routes))
	for i, r := range w.routes {
		frame, probe := w.startLocked(r)
		readings[i] = w.mergeLocked(frame, i, 0)
		if r.probe.Subject && i < len(w.last) && (probe == nil || readings[i].Problem == unread) {
			readings[i] = w.last[i]
			readings[i].Missing, readings[i].Count = true, 0
		}
	}
	w.last = readings
	w.observe(verify.Observation{Sample: &verify.Sample{Readings: readings, Cause: cause, TimerMS: timerMS}})
}

// prime spreads the watch to the other frames, and observes the first sample.
func (w *watch) prime(ctx context.Context) error {
	t := w.tab
	t.update(func() {
		w.armed = true
		w.reconcileLocked()
	})
	err := t.await(ctx, func() bool { return w.calls == 0 })
	t.update(func() {
		if err == nil {
			err = w.unobservableLocked()
		}
		w.primed = true
		w.sampleLocked(verify.Unknown, 0)
		if err == nil && !w.begun {
			w.emitLocked(t.memory.takeLate())
			w.beginWaitingLocked()
		}
	})
	return err
}

// unobservableLocked refuses checks that would be blind.
func (w *watch) unobservableLocked() error {
	if problem := w.problem; problem != nil {
		w.problem = nil
		return problem
	}
	for i, r := range w.routes {
		into := w.readingLocked("", i)
		named := slices.ContainsFunc(into.Into, func(d descent) bool { return len(d.Of) > 0 || d.Named })
		if w.tab.browser == nil && r.probe.Of != nil && named {
			return unsupported("read another site's frame")
		}
	}
	return nil
}

// beginWaitingLocked starts a step that sends nothing, which owns what has
// happened since the last action.
func (w *watch) beginWaitingLocked() {
	if w.plan.Action == "" || w.way.Done {
		w.begun, w.begunAt = true, time.Now()
	}
	if w.plan.Action == "" && len(w.plan.Events()) > 0 {
		w.emitLocked(w.tab.memory.recent)
	}
}

// Reprobe implements step.Watch.
func (w *watch) Reprobe(ctx context.Context, plan *verify.Plan) error {
	var earlier []route
	w.tab.update(func() {
		w.deadline, _ = ctx.Deadline()
		earlier, w.primed, w.secretOrigin = w.routes, false, plan.SecretOrigin
	})
	w.answerDialogs(ctx)
	err := w.route(plan.Probes)
	if err == nil {
		err = w.prime(ctx)
	}
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, snippet.ErrClosed) || err == nil {
		return nil // The step's verdict will say so.
	}
	w.tab.update(func() { w.routes, w.primed = earlier, false })
	_ = w.prime(ctx) // These probes have been accepted before.
	return explain(err)
}
