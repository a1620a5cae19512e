package page

import (
	"context"
	"errors"
	"reflect"
	"strings"
	"time"

	"tabproof/internal/page/wire"
	"tabproof/internal/step"
	"tabproof/snippet"
	"tabproof/verify"
)

// answerGrace lets a page answer a question that was asked just before the deadline.
const answerGrace = 500 * time.Millisecond

// Arm implements step.Tab.
func (t *Tab) Arm(ctx context.Context, plan *verify.Plan, observe func(verify.Observation)) (step.Watch, error) {
	if err := t.checkLifted(); err != nil {
		return nil, err
	}
	w := t.newWatch(ctx, plan, observe)
	err := w.arm(ctx)
	if err == nil {
		return w, nil
	}
	w.Close()
	if _, refused := errors.AsType[*verify.Refusal](err); refused {
		return nil, err
	}
	if errors.Is(err, snippet.ErrClosed) {
		return nil, step.ErrLost
	}
	return nil, explain(err)
}

func (w *watch) arm(ctx context.Context) error {
	patient, cancel := withGrace(ctx)
	defer cancel()
	if err := w.route(w.plan.Probes); err != nil {
		return err
	}
	var found aim
	var err error
	if w.plan.OnlyWaits() || w.plan.Navigates() {
		found, err = w.armPage(patient)
	} else {
		found, err = (&finder{watch: w}).find(ctx, patient)
	}
	if err != nil {
		return err
	}
	if found.subject.Input = "trusted"; w.synthetic() {
		found.subject.Input = "synthetic"
	}
	w.tab.update(func() { w.aim, w.phase = found, max(w.phase, arming) })
	if err := w.prime(patient); err != nil {
		return err
	}
	w.tab.update(func() {
		o := w.tab.memory.TakeLate()
		o.Subject = &verify.Subject{Name: found.subject.Name, Href: found.subject.Href, Submits: found.subject.Submits,
			Discloses: found.Subject.Discloses}
		w.emitLocked(o)
		if w.plan.OnlyWaits() || found.Done { // Act will not be called.
			w.runLocked()
		}
		if w.plan.OnlyWaits() && len(w.plan.Events()) > 0 {
			w.emitLocked(w.tab.memory.Recent())
		}
	})
	return nil
}

// withGrace outlasts ctx's deadline a little, but not its cancellation.
func withGrace(ctx context.Context) (context.Context, context.CancelFunc) {
	deadline, ok := ctx.Deadline()
	if !ok {
		return context.WithTimeout(ctx, callTimeout)
	}
	patient, cancel := context.WithDeadline(context.WithoutCancel(ctx), deadline.Add(answerGrace))
	stop := context.AfterFunc(ctx, func() {
		if errors.Is(ctx.Err(), context.Canceled) {
			cancel()
		}
	})
	return patient, func() { stop(); cancel() }
}

// armPage arms a step that has no target. A page that is about to be replaced
// is not asked, so that a frozen one cannot hold up the next.
func (w *watch) armPage(ctx context.Context) (found aim, err error) {
	t, plan := w.tab, w.plan
	mayStay := plan.Action != verify.ActionReload
	if plan.Action == verify.ActionOpen {
		address, _, _ := strings.Cut(t.URL(), "#")
		found.subject.Href, mayStay = plan.Value, strings.HasPrefix(plan.Value, address+"#")
	}
	t.mu.Lock()
	params, top := w.paramsLocked("", w.prober.assign()), t.tree.documents[""]
	t.mu.Unlock()
	found.subject.Origin = top.origin
	if t.can.Navigation && plan.Navigates() && (!mayStay || top.id == "") {
		return found, nil
	}
	_, doc, err := ask(ctx, t, "", wire.Watch, params)
	if err == nil {
		t.update(func() { w.prober.installed("", doc, params.Probes) })
	}
	return found, err
}

func (w *watch) paramsLocked(frame string, probes assignment) wire.WatchParams {
	return wire.WatchParams{StepID: w.stepID(), Action: w.plan.Action, Probes: probes.of(frame),
		TimeoutMS: time.Until(w.deadline).Milliseconds(), Accept: w.plan.Accept, DialogText: w.prober.told(frame, w.plan.DialogText)}
}

// route finds the frame in which each probe starts.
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
	w.tab.update(func() { w.prober.routes, w.prober.paused = routes, true })
	return nil
}

// prime gives every frame its probes, and observes the first sample of them.
func (w *watch) prime(ctx context.Context) error {
	t, p := w.tab, w.prober
	t.update(w.reconcileLocked)
	err := t.await(ctx, func() bool { return w.calls == 0 })
	t.update(func() {
		switch {
		case err != nil:
		case p.problem != nil:
			err, p.problem = p.problem, nil
		case !t.can.Frames && p.namesForeignFrame():
			err = unsupported("read another site's frame")
		}
		p.paused = false
		w.emitLocked(verify.Observation{Samples: p.sample(verify.Unknown, 0)})
	})
	return err
}

// reconcileLocked has each frame that matters watch what it should. It is called
// after every event, since any can bring a document, or a reading that leads into one.
func (w *watch) reconcileLocked() {
	if w.phase == finding || w.phase == closed {
		return
	}
	t, p := w.tab, w.prober
	probes := p.assign()
	for _, holder := range probes.unknown {
		if t.can.Frames && !p.entered[holder] && len(p.entered) < maxDocuments {
			p.entered[holder] = true
			w.callLocked(foreignPatience, func(ctx context.Context) { _, _ = t.enter(ctx, holder, "") }, nil)
		}
	}
	// Until the calls are answered, a probe may yet prove to lead into any frame.
	routed := w.calls == 0
	for frame := range t.tree.documents {
		// The frames around the target are watched even with no probe, since its action may show there.
		major := frame == p.home || t.tree.surrounds(frame, p.home)
		switch a := p.agents[frame]; {
		case a != nil && (a.busy || reflect.DeepEqual(a.probes, probes.of(frame))):
		case a == nil && probes.frames[frame] == nil && !major && (!routed || !w.mayInstruct(frame)):
		case a == nil && w.plan.Navigates() && !p.isNew(frame) && p.agents[""] == nil: // See armPage.
		default:
			w.installLocked(frame, major, probes)
		}
	}
}

// mayInstruct reports whether the action could have a frame do its work, as a Pay button does with the
// frame of a card form. postMessage to another origin cannot be traced, so each such frame is watched.
func (w *watch) mayInstruct(frame string) bool {
	starts := w.plan.Traits().Activates || w.plan.Action == verify.ActionPress
	return starts && w.phase == arming && len(w.prober.agents) < maxWatched && w.tab.options.Origins.AllowsFrame(w.tab.tree.documents[frame].origin)
}

// installLocked tells a frame's agent what to watch.
func (w *watch) installLocked(frame string, major bool, probes assignment) {
	p := w.prober
	a, params := p.agentOf(frame), w.paramsLocked(frame, probes)
	a.probes, a.busy, a.bystander = params.Probes, true, !major && probes.frames[frame] == nil
	a.inherits = p.isNew(frame) && !w.plan.OnlyWaits() && w.evidence.Brought(major || p.wasRevealed(frame))
	params.Inherit = a.inherits
	params.StopPresses = major && frame != p.home && w.phase == arming && w.aim.At != nil
	limit := foreignPatience
	if major {
		limit = wholeStep
	}
	var err error
	w.callLocked(limit, func(ctx context.Context) { _, err = wire.Watch.Call(ctx, w.tab.agent(frame), params) }, func() {
		a.busy = false
		if misuse, ok := errors.AsType[*verify.Error](err); ok && p.problem == nil {
			p.problem = misuse
		}
	})
}

// Reprobe implements step.Watch.
func (w *watch) Reprobe(ctx context.Context, plan *verify.Plan) error {
	var earlier []route
	w.tab.update(func() {
		w.deadline, _ = ctx.Deadline()
		earlier, w.prober.secretOrigin = w.prober.routes, plan.SecretOrigin
		// Every agent must hear of the new deadline, even if its probes are the same:
		// it stopped running js: and fetch: probes at the old one.
		for _, a := range w.prober.agents {
			a.probes = nil
		}
		w.prober.paused = true
	})
	w.answerDialogs(ctx)
	err := w.route(plan.Probes)
	if err == nil {
		err = w.prime(ctx)
	}
	switch {
	case err == nil || errors.Is(err, snippet.ErrClosed): // The pulse reports a tab that has gone.
		return nil
	case errors.Is(err, context.DeadlineExceeded):
		w.tab.update(func() {
			w.outdated = true
			w.emitLocked(verify.Observation{})
		})
		return nil
	}
	w.tab.update(func() { w.prober.routes, w.prober.paused = earlier, true })
	_ = w.prime(ctx) // These probes have been accepted before.
	return explain(err)
}
