package program

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"tabproof/desktop"
	"tabproof/internal/step"
	"tabproof/verify"
)

const (
	// readGap lets a burst of events end before the tree is read again.
	readGap = 8 * time.Millisecond
	// A program that leaves a ping unanswered for stallTime counts as busy. Both must stay well
	// under the time of quiet that a pass waits for, or a program that hangs would pass as one
	// that has finished.
	pingInterval, stallTime = 30 * time.Millisecond, 90 * time.Millisecond
	// A step can stay watched for minutes in case it is resumed, so polls slow down: the time
	// between two is at least the step's age divided by this.
	pollsPerAge = 50
)

// watch is an armed step. It reads the tree again after each event, and
// reports what differs.
type watch struct {
	program *Program
	plan    *verify.Plan
	observe func(verify.Observation)

	subject step.Subject
	method  method
	// target is the element acted on, and own the one whose value the action sets.
	target, own desktop.ID
	// readTime is how long the read before the action took.
	readTime time.Duration
	// life ends at Close.
	life   context.Context
	cancel context.CancelFunc

	mu         sync.Mutex // guards the rest, and orders the calls of observe
	probes     []verify.Probe
	background map[desktop.Event]bool
	// baseline is the view just before the action.
	baseline, current *view
	findings          []finding
	reported          []verify.Change
	omitted           int
	work              verify.Work
	acted, closed     bool
}

// open reports the first sample.
func (w *watch) open(ctx context.Context, v *view) {
	w.life, w.cancel = context.WithCancel(context.WithoutCancel(ctx))
	w.baseline, w.current, w.work = v, v, verify.Work{Untracked: true, Live: true}
	p := w.program
	p.mu.Lock()
	p.watched++
	p.mu.Unlock()
	w.resample(w.probes)
	if w.plan.OnlyWaits() {
		w.begin()
		w.follow()
	}
}

func (w *watch) Subject() step.Subject { return w.subject }

func (w *watch) Reprobe(_ context.Context, plan *verify.Plan) error {
	w.resample(plan.Probes)
	return nil
}

func (w *watch) resample(probes []verify.Probe) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.probes, w.findings = probes, nil
	sample := &verify.Sample{Cause: verify.Background}
	for _, probe := range probes {
		f := w.probe(w.current, probe)
		w.findings, sample.Readings = append(w.findings, f), append(sample.Readings, f.Reading)
	}
	w.observe(verify.Observation{Sample: sample, Work: new(w.work)})
}

func (w *watch) Close() {
	w.cancel()
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return
	}
	w.closed = true
	p := w.program
	p.mu.Lock()
	defer p.mu.Unlock()
	p.watched--
	p.changeLog.end()
}

func (w *watch) Act(ctx context.Context) error {
	p := w.program
	select {
	case p.inputLock <- struct{}{}:
		defer func() { <-p.inputLock }()
	case <-ctx.Done():
		return verify.Errorf(reasonBusy, "a step on another program held the keyboard until the timeout, and nothing was sent; try again")
	}
	err := w.prepare(ctx)
	if errors.Is(err, desktop.ErrGone) {
		return step.ErrLost
	} else if err != nil {
		return p.explain(err)
	}
	w.mu.Lock()
	w.acted = true
	v := w.current
	w.mu.Unlock()
	err = w.method.send(ctx, v, v.byID[w.target])
	w.follow()
	if errors.Is(err, desktop.ErrGone) {
		// The next read finds the exit too, and tells a crash from a clean end.
		return nil
	}
	return err
}

// prepare makes sure that the target is still fit, and gives it the keyboard if
// the action needs that. What this changes is no effect of the action.
func (w *watch) prepare(ctx context.Context) (err error) {
	p, v := w.program, w.current
	armed := v.byID[w.target]
	w.begin()
	if p.takeWake() {
		if v, err = p.read(ctx); err != nil {
			return err
		}
	}
	if e := v.byID[w.target]; e == nil || e.key() != armed.key() && e.parent != nil || w.fit(v, e) != nil {
		return step.ErrMissed
	}
	if w.method.prepare != nil {
		if v, err = w.method.prepare(ctx, v, v.byID[w.target]); err != nil {
			return err
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.baseline = v
	w.reportLocked(v)
	return nil
}

// begin fixes what counts as background for this step.
func (w *watch) begin() {
	w.mu.Lock()
	defer w.mu.Unlock()
	p := w.program
	p.mu.Lock()
	defer p.mu.Unlock()
	w.background = p.changeLog.begin(time.Now(), w.own)
}

// follow starts the goroutine that watches until Close.
func (w *watch) follow() {
	p := w.program
	p.mu.Lock()
	p.changeLog.sent(time.Now())
	p.mu.Unlock()
	p.watches.Go(func() {
		for start, woken := time.Now(), true; w.look(woken); {
			woken = w.idle(max(pollInterval, 2*w.readTime, time.Since(start)/pollsPerAge))
		}
	})
}

// idle waits for an event or for the next poll, and reports which came.
// Meanwhile it makes sure that the program's silence is not that of a hang.
func (w *watch) idle(most time.Duration) (woken bool) {
	p := w.program
	for poll := time.Now().Add(most); time.Now().Before(poll); {
		select {
		case <-p.wake:
			return pause(w.life, readGap)
		case <-w.life.Done():
			return false
		case <-time.After(pingInterval):
		}
		answered := w.expectAnswer(stallTime)
		err := p.app.Ping(w.life)
		if stalled := answered(); stalled || err != nil {
			return true
		}
	}
	return false
}

// expectAnswer reports the program as busy unless answered is called within patience. That holds
// the verdict back until the next report: a handler may show "Saved", block on the disk, and then
// show an error.
func (w *watch) expectAnswer(patience time.Duration) (answered func() (stalled bool)) {
	done := false
	timer := time.AfterFunc(patience, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		if !done && !w.closed {
			w.work.Loading = true
			w.observe(verify.Observation{Work: new(w.work)})
		}
	})
	return func() bool {
		timer.Stop()
		w.mu.Lock()
		defer w.mu.Unlock()
		done = true
		return w.work.Loading
	}
}

// look reads the tree and reports it, and says whether to go on.
func (w *watch) look(woken bool) bool {
	p, patience := w.program, stallTime
	if !woken {
		// A poll of a large tree is slow without the program being busy.
		patience += 2 * w.readTime
	}
	answered := w.expectAnswer(patience)
	p.takeWake()
	v, err := p.read(w.life)
	exited := errors.Is(err, desktop.ErrGone) && w.mayEnd() && !p.app.Killed(w.life)
	answered()

	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case w.life.Err() != nil:
		return false
	case exited:
		v = &view{}
	case err != nil:
		w.observe(verify.Observation{Lost: true})
		return false
	}
	w.work.Delivered, w.work.Loading = true, false
	w.reportLocked(v)
	return !exited
}

// mayEnd reports whether the action may be meant to end the program, as a click on Quit is. After
// any other, such as a fill, an exit is tab_lost even if it does not look like a crash.
func (w *watch) mayEnd() bool {
	return w.plan.OnlyWaits() || w.plan.Action == verify.ActionClick || w.plan.Action == verify.ActionPress || w.subject.Submits
}

// reportLocked passes on what is new in v. A sample or a list of changes
// restarts the wait for quiet, so each is sent only when it differs.
func (w *watch) reportLocked(v *view) {
	before, o := w.current, verify.Observation{Work: new(w.work)}
	w.current = v
	// A sample has one cause. So readings that the background changed are sent first, in a sample
	// of their own, and the action gets no credit for them.
	var findings []finding
	var own, others bool
	for i, probe := range w.probes {
		f := w.probe(v, probe)
		findings = append(findings, f)
		switch {
		case sameReading(probe, f.Reading, w.findings[i].Reading):
		case !w.acted && !w.plan.OnlyWaits() || w.cause(w.findings[i], f, before, v) == verify.Background:
			w.findings[i], others = f, true
		default:
			own = true
		}
	}
	if others {
		w.observe(verify.Observation{Sample: sampleOf(w.findings, verify.Background)})
	}
	if w.findings = findings; own {
		o.Sample = sampleOf(findings, verify.ByAction)
	}
	if w.acted {
		changes, omitted := w.changes(v)
		// Send equal lines again if the view itself differs. A field that the program is still
		// writing to reads "its value changed" each time, and must not be taken for quiet.
		if !slices.Equal(changes, w.reported) || omitted != w.omitted || len(w.diff(before, v)) > 0 {
			o.Changes, o.ChangesOmitted, w.reported, w.omitted = changes, omitted, changes, omitted
		}
	}
	w.observe(o)
}

func sampleOf(findings []finding, cause verify.Cause) *verify.Sample {
	sample := &verify.Sample{Cause: cause}
	for _, f := range findings {
		sample.Readings = append(sample.Readings, f.Reading)
	}
	return sample
}
