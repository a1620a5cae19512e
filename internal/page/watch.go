package page

import (
	"context"
	"maps"
	"slices"
	"time"

	"tabproof/internal/step"
	"tabproof/verify"
)

const (
	// closeDelay spares a step that follows at once the round trip of closing the last.
	closeDelay   = 10 * time.Millisecond
	closeTimeout = 2 * time.Second
	maxChanges   = 50
	maxInFlight  = 400
)

// watch is one step in a tab: it keeps an agent watching in each frame that
// matters, and merges their reports into observations. Its fields are guarded
// by the tab's lock, except those that only Arm and Act touch.
type watch struct {
	tab     *Tab
	id      int
	plan    *verify.Plan
	observe func(verify.Observation)
	// life ends at Close, and with it every goroutine of the watch.
	life context.Context
	end  context.CancelFunc

	subject step.Subject
	way     answer

	deadline time.Time
	// secretOrigin is the plan's, or that of the checks which resumed it.
	secretOrigin string
	home         string // the subject's frame
	routes       []route
	parts        map[string]*part // by frame
	// entering holds the iframes whose frame has been asked for; calls counts
	// those questions and the installations that are under way.
	entering map[handle]bool
	calls    int
	// revealed says, of each iframe seen, whether it was the action that put it on show.
	revealed map[handle]bool
	// workerWrites holds the ids of the workers' writes that are awaited.
	workerWrites map[string]bool
	// problem is an agent's objection to the probes that it was given.
	problem *verify.Error
	// armed lets the watch spread to other frames, and primed lets samples through.
	armed, primed bool
	// begun is set once what the tab reports belongs to this step.
	begun             bool
	begunAt           time.Time
	delivered, missed bool
	messaged          bool
	// stalled is set while the page leaves a ping unanswered.
	stalled     bool
	stopDialogs func()
	journey     journey
	// last holds the latest readings, which outlive a subject's document.
	last []verify.Reading
}

// part is the share of a watch that one document's agent has.
type part struct {
	doc document
	// probes is what the agent was last asked to read; busy is set until it has answered.
	probes   []*verify.Probe
	busy     bool
	inherits bool
	reported bool
	readings []reading
	work     verify.Work
	changes  []verify.Change
	omitted  int
	// open holds the requests that have no outcome yet.
	open map[string]request
}

func (t *Tab) newWatch(ctx context.Context, plan *verify.Plan, observe func(verify.Observation)) *watch {
	w := &watch{tab: t, plan: plan, observe: observe, secretOrigin: plan.SecretOrigin,
		parts: map[string]*part{}, entering: map[handle]bool{}, revealed: map[handle]bool{}, workerWrites: map[string]bool{}}
	w.deadline, _ = ctx.Deadline()
	w.life, w.end = context.WithCancel(context.WithoutCancel(ctx))
	t.update(func() {
		t.watches++
		w.id, t.watch = t.watches, w
	})
	go w.keepPulse()
	return w
}

// Subject implements step.Watch.
func (w *watch) Subject() step.Subject { return w.subject }

func (w *watch) input() string {
	if w.tab.browser == nil || w.plan.Input == "synthetic" {
		return "synthetic"
	}
	return "trusted"
}

// Close implements step.Watch.
func (w *watch) Close() {
	t := w.tab
	frames := map[string]bool{}
	var stopDialogs func()
	t.update(func() {
		if t.watch == w {
			t.watch = nil
		}
		frames[w.home] = true
		for frame := range w.parts {
			frames[frame] = true
		}
		stopDialogs, w.stopDialogs = w.stopDialogs, nil
	})
	w.end()
	if stopDialogs != nil {
		stopDialogs()
	}
	time.AfterFunc(closeDelay, func() {
		ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
		defer cancel()
		for frame := range frames {
			t.mu.Lock()
			replaced := t.watches != w.id && len(frames) == 1 && frame == ""
			t.mu.Unlock()
			if !replaced {
				// An agent that does not hear this stops at the next step.
				_ = t.conn.Call(ctx, frame, "close", object{"watch": w.id}, nil)
			}
		}
	})
}

func (w *watch) termsLocked(frame string) terms {
	return terms{Watch: w.id, Action: w.plan.Action, Probes: w.probesLocked()[frame].orNone(len(w.routes)),
		TimeoutMS: time.Until(w.deadline).Milliseconds(), Accept: w.plan.Accept, DialogText: w.toldLocked(frame, w.plan.DialogText)}
}

// partLocked returns the frame's part, which an agent's first report may be the first to need.
func (w *watch) partLocked(frame string) *part {
	p := w.parts[frame]
	if p == nil {
		p = &part{doc: w.tab.documents[frame], open: map[string]request{}}
		w.parts[frame] = p
	}
	return p
}

func (w *watch) installedLocked(frame string, doc document, probes []*verify.Probe) {
	if w.tab.documents[frame] == doc {
		w.partLocked(frame).probes = probes
	}
}

func (w *watch) reportLocked(frame string, r push) {
	p := w.partLocked(frame)
	o := verify.Observation{Logs: r.Logs, LogsOmitted: r.LogsOmitted, Dialogs: r.Dialogs, Blocked: r.Blocked}
	for _, request := range r.Requests {
		request.ID = p.doc.id + " " + request.ID
		o.Requests = append(o.Requests, request.Request)
		if request.Answered && !request.Open {
			delete(p.open, request.ID)
		} else if len(p.open) < maxInFlight {
			p.open[request.ID] = request
		}
	}
	if r.Changes != nil {
		p.changes, p.omitted = nil, r.ChangesOmitted
		for _, c := range r.Changes[:min(len(r.Changes), maxChanges)] {
			p.changes = append(p.changes, verify.Change{Line: c.Sign + " " + w.tab.number(frame, p.doc, c.Line).String(), Visible: c.Visible})
		}
		o.Changes, o.ChangesOmitted = w.changesLocked()
	}
	w.journey.hear(w, frame, r, &o)
	p.work, p.reported = r.Work, true
	w.stalled = w.stalled && frame != w.home
	w.messaged = w.messaged || r.Work.Messaged
	if frame == w.home && r.Work.Delivered {
		if !w.delivered && !r.Missed {
			w.consultLocked()
		}
		w.delivered, w.missed = !r.Missed, r.Missed
	}
	for _, s := range r.Samples {
		if p.inherits || p.readings == nil && w.revealed[w.tab.frames[frame].holder] {
			s.Cause = verify.ByAction
		}
		if frame == "" && p.inherits && p.readings == nil {
			s.TimerMS = w.journey.timerMS
		}
		w.noteRevealedLocked(frame, p, s)
		p.readings = s.Readings
		w.reconcileLocked()
		w.sampleLocked(s.Cause, s.TimerMS)
	}
	w.emitLocked(o)
}

// consultLocked hears once from each other frame, which the action may have
// sent a message that has yet to show.
func (w *watch) consultLocked() {
	for frame := range w.parts {
		if frame != w.home {
			w.callLocked(foreignPatience, func(ctx context.Context) {
				_ = w.tab.conn.Call(ctx, frame, "rest", object{"watch": w.id, "ms": 5}, nil) // A frozen frame has nothing to add.
			}, nil)
		}
	}
}

// noteRevealedLocked records the frames that a sample is the first to lead into.
func (w *watch) noteRevealedLocked(frame string, p *part, s sample) {
	for _, r := range s.Readings {
		for _, d := range r.Into {
			holder := handle{frame, p.doc.id, d.Handle}
			if _, seen := w.revealed[holder]; !seen && len(w.revealed) < maxDocuments {
				w.revealed[holder] = w.begun && s.Cause == verify.ByAction && !p.inherits
			}
		}
	}
}

func (w *watch) changesLocked() (changes []verify.Change, omitted int) {
	changes = []verify.Change{}
	for _, frame := range slices.Sorted(maps.Keys(w.parts)) {
		changes, omitted = append(changes, w.parts[frame].changes...), omitted+w.parts[frame].omitted
	}
	return changes, omitted
}

// goneLocked ends the part of a document that is no more. It may be called on a nil watch.
func (w *watch) goneLocked(frame string) {
	if w == nil {
		return
	}
	var o verify.Observation
	if p := w.parts[frame]; p != nil {
		for _, id := range slices.Sorted(maps.Keys(p.open)) {
			o.Requests = append(o.Requests, cutOff(p.open[id]))
		}
		delete(w.parts, frame)
		o.Changes, o.ChangesOmitted = w.changesLocked()
	}
	if w.begun {
		// Input that removes its own document has certainly arrived.
		w.delivered = w.delivered || frame == w.home
		w.journey.gone(w, frame)
		if frame != "" {
			w.sampleLocked(verify.Unknown, 0)
		}
		w.emitLocked(o)
	}
}

// cutOff is what becomes of a request whose page has left. Nobody will learn
// whether a write was accepted, and that doubt must not pass.
func cutOff(r request) verify.Request {
	switch {
	case r.Keepalive && !r.Answered:
		r.Kind = "beacon"
	case r.IsWrite() && r.Status == 0:
		r.Cause, r.Failure = verify.Unknown, "the page left before the answer"
	default:
		r.Aborted = r.Status == 0
	}
	r.Answered, r.Open = true, false
	return r.Request
}

// emitLocked passes o on, with the state of the work.
func (w *watch) emitLocked(o verify.Observation) {
	if w.tab.watch != w {
		return
	}
	work := verify.Work{Delivered: w.delivered, Messaged: w.messaged, Rendering: w.calls > 0, Loading: w.stalled}
	for frame, p := range w.parts {
		work.Rendering = work.Rendering || p.work.Rendering
		work.Live = work.Live || p.work.Live
		work.Busy = work.Busy || p.work.Busy || p.work.Loading
		work.Loading = work.Loading || p.work.Loading && (frame == "" || frame == w.home)
	}
	w.journey.describe(w, &work)
	o.Work = &work
	w.observe(o)
}
