package page

import (
	"context"
	"maps"
	"slices"
	"time"

	"tabproof/internal/outline"
	"tabproof/internal/page/merge"
	"tabproof/internal/page/wire"
	"tabproof/internal/step"
	"tabproof/verify"
)

const (
	// closeDelay spares a step that follows at once the round trip of closing the last.
	closeDelay   = 10 * time.Millisecond
	closeTimeout = 2 * time.Second
	// downloadLag is how long after a navigation ends in nothing it may still prove a download.
	downloadLag = 500 * time.Millisecond
	// agentLag is how long after a commit a document may take to have an agent.
	agentLag   = 1500 * time.Millisecond
	maxChanges = 50
)

// phase is how far a watch has come. It only moves forward.
type phase int

const (
	// finding: the target is looked for, and only its document's agent watches.
	finding phase = iota
	// arming: the other frames that matter are told to watch, and the first sample is taken.
	arming
	// running: the action is being sent or has been, so what happens belongs to the step.
	running
	closed
)

// watch is one step in a tab. It holds the parts that do the step's jobs, and passes
// events between them:
//
//	finder    finds the target (find.go)
//	prober    knows which frame reads which probe, and joins their readings (probes.go)
//	sender    sends the input (act.go, choose.go)
//	evidence  merges the rest of the reports with the browser's events (package merge)
//
// The fields above phase do not change once Arm has returned. The tab's lock guards the others.
type watch struct {
	tab     *Tab
	id      int
	plan    *verify.Plan
	observe func(verify.Observation)
	// life ends at Close, and with it every goroutine of the watch.
	life context.Context
	end  context.CancelFunc
	aim  aim
	// timeout is how long the step had when it was armed.
	timeout time.Duration

	phase    phase
	deadline time.Time
	prober   *prober
	evidence *merge.Step
	// calls counts the calls to agents that are under way in the background.
	calls int
	// outdated says that a resumed step ran out of time before its agents had read afresh.
	outdated    bool
	stopDialogs func()
}

func (t *Tab) newWatch(ctx context.Context, plan *verify.Plan, observe func(verify.Observation)) *watch {
	w := &watch{tab: t, plan: plan, observe: observe, prober: newProber(&t.tree, plan, t.options),
		evidence: merge.NewStep(plan.Navigates()), stopDialogs: func() {}}
	w.deadline, _ = ctx.Deadline()
	w.timeout = time.Until(w.deadline)
	w.life, w.end = context.WithCancel(context.WithoutCancel(ctx))
	t.update(func() {
		if t.watch != nil {
			t.watch.phase = closed
		}
		t.watches++
		w.id, t.watch = t.watches, w
	})
	go w.keepPulse()
	return w
}

func (w *watch) stepID() wire.StepID { return wire.StepID{Watch: w.id} }

// Subject implements step.Watch.
func (w *watch) Subject() step.Subject { return w.aim.subject }

// synthetic reports whether the agent makes the input, and not the browser.
func (w *watch) synthetic() bool { return !w.tab.can.TrustedInput || w.plan.Input == "synthetic" }

// runLocked starts the running phase.
func (w *watch) runLocked() {
	if w.phase < running {
		w.phase = running
		w.prober.actionSent()
	}
}

// Close implements step.Watch.
func (w *watch) Close() {
	t := w.tab
	frames := map[string]bool{}
	var stopDialogs func()
	t.update(func() {
		if w.phase = closed; t.watch == w {
			t.watch = nil
		}
		frames[w.prober.home] = true
		for frame := range w.prober.agents {
			frames[frame] = true
		}
		stopDialogs, w.stopDialogs = w.stopDialogs, func() {}
	})
	w.end()
	stopDialogs()
	time.AfterFunc(closeDelay, func() {
		t.mu.Lock()
		// Arming a newer step already closes this one in the top frame. If no other frame took part, there is nothing
		// left to close.
		replaced := t.watches != w.id && len(frames) == 1 && frames[""]
		t.mu.Unlock()
		if replaced {
			return
		}
		ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
		defer cancel()
		for _, frame := range slices.Sorted(maps.Keys(frames)) {
			_, _ = wire.Close.Call(ctx, t.agent(frame), w.stepID()) // An agent that does not hear this stops at the next step.
		}
	})
}

func (w *watch) reportLocked(frame string, r *wire.Report) {
	t, a := w.tab, w.prober.agentOf(frame)
	if a.bystander {
		r.Changes, r.Logs, r.LogsOmitted = nil, nil, 0
	}
	var changes []verify.Change
	lines := make([]outline.Line, min(len(r.Changes), maxChanges))
	for i := range lines {
		lines[i] = t.number(frame, a.doc, r.Changes[i].Line)
	}
	t.maskNames(lines)
	for i, c := range r.Changes[:len(lines)] {
		changes = append(changes, verify.Change{Line: c.Sign + " " + lines[i].String(), Visible: c.Visible,
			Sign: c.Sign, Role: c.Line.Role, Text: c.Line.Name, Busy: c.Busy, Disabled: slices.Contains(c.Line.States, "disabled")})
	}
	news := w.evidence.Report(merge.Source{Frame: frame, Document: a.doc.id, URL: t.url}, r, changes)
	for _, s := range r.Samples {
		s = w.prober.record(frame, s, w.evidence.LeftTimerMS())
		w.reconcileLocked()
		news.Samples = append(news.Samples, w.prober.sample(s.Cause, s.TimerMS)...)
	}
	w.applyLocked(frame, news)
}

// goneLocked takes the end of a frame's document.
func (w *watch) goneLocked(frame string) {
	news := w.evidence.Gone(frame)
	delete(w.prober.agents, frame)
	if w.phase != running {
		return
	}
	switch {
	case frame == "" && !w.tab.can.Navigation:
		w.evidence.Replaced(frame) // No other sign of the navigation will come.
	case frame == w.prober.home:
		w.evidence.Deliver() // Input that removes its own document has certainly arrived.
	}
	if frame != "" {
		news.Samples = w.prober.sample(verify.Unknown, 0)
	}
	w.applyLocked(frame, news)
}

// applyLocked starts what the news of a frame asks for, and passes its observation on.
func (w *watch) applyLocked(frame string, news merge.News) {
	for other := range w.prober.agents {
		switch home := other == w.prober.home; {
		case home && news.Rest:
			w.restLocked(other, 0, callTimeout)
		case !home && news.Consult:
			w.restLocked(other, 5, foreignPatience)
		}
	}
	if news.AwaitDownload {
		w.afterLocked(downloadLag, func() []verify.Sample {
			w.evidence.NoDownload()
			return nil
		})
	}
	if news.AwaitAgent {
		w.afterLocked(agentLag, func() []verify.Sample {
			if w.tab.tree.has(frame) || !w.evidence.NoAgent(frame) {
				return nil
			}
			return w.prober.sample(verify.Unknown, 0)
		})
	}
	w.emitLocked(news.Observation)
}

// emitLocked passes o on, with the state of the work.
func (w *watch) emitLocked(o verify.Observation) {
	if w.phase == closed {
		return
	}
	for i, r := range o.Requests {
		o.Requests[i] = w.tab.numberLocked(r, w.id)
	}
	for i, opened := range o.NewTabs {
		o.NewTabs[i].ForMock = w.tab.conditions.Answers("POST", opened.URL)
	}
	o.HasMocks = w.tab.conditions.StandsIn()
	top := w.prober.agents[""]
	o.Work = new(w.evidence.Work(w.calls > 0, top != nil && top.inherits))
	// After a parked step is resumed, its readings are stale until the calls for new ones return. Report the page as
	// loading meanwhile, since verify gives no verdict on a loading page.
	w.outdated = w.outdated && w.calls > 0
	o.Work.Loading = o.Work.Loading || w.outdated
	w.observe(o)
}
