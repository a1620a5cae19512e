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
	// A program that leaves a ping unanswered for stallTime counts as busy. Both
	// must stay well under the quiet that a pass waits for.
	pingInterval, stallTime = 30 * time.Millisecond, 90 * time.Millisecond
	// A step can stay watched for minutes in case it is resumed, so polls come
	// no oftener than this part of its age.
	pollsPerAge = 50
)

// watch is an armed step. It reads the tree again after each event, and
// reports what differs.
type watch struct {
	program *Program
	plan    *verify.Plan
	observe func(verify.Observation)

	subject step.Subject
	move    move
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
	p.restless.end()
}

func (w *watch) Act(ctx context.Context) error {
	p := w.program
	select {
	case p.hands <- struct{}{}:
		defer func() { <-p.hands }()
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
	err = w.move.send(ctx, v, v.byID[w.target])
	w.follow()
	if errors.Is(err, desktop.ErrGone) {
		return nil // the watch finds that out too, and whose doing it was
	}
	return err
}

// prepare makes sure that the target is still fit, and gives it the keyboard if
// the action needs that. What this changes is no effect of the action.
func (w *watch) prepare(ctx context.Context) (err error) {
	p, v := w.program, w.current
	armed := v.byID[w.target]
	w.begin()
	if p.wasStirred() {
		if v, err = p.read(ctx); err != nil {
			return err
		}
	}
	if e := v.byID[w.target]; e == nil || e.key() != armed.key() && e.parent != nil || w.fit(v, e) != nil {
		return step.ErrMissed
	}
	if w.move.prepare != nil {
		if v, err = w.move.prepare(ctx, v, v.byID[w.target]); err != nil {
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
	w.background = p.restless.begin(time.Now(), w.own)
}

// follow starts the goroutine that watches until Close.
func (w *watch) follow() {
	p := w.program
	p.mu.Lock()
	p.restless.sent(time.Now())
	p.mu.Unlock()
	p.watches.Go(func() {
		for start, stirred := time.Now(), true; w.look(stirred); {
			stirred = w.idle(max(pollInterval, 2*w.readTime, time.Since(start)/pollsPerAge))
		}
	})
}

// idle waits for an event or for the next poll, and reports which came.
// Meanwhile it makes sure that the program's silence is not that of a hang.
func (w *watch) idle(most time.Duration) (stirred bool) {
	p := w.program
	for poll := time.Now().Add(most); time.Now().Before(poll); {
		select {
		case <-p.stirred:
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

// expectAnswer holds the verdict back if answered is not called in time, until
// the next report. A program that is busy may be about to undo what it showed.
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
func (w *watch) look(stirred bool) bool {
	p, patience := w.program, stallTime
	if !stirred {
		patience += 2 * w.readTime // a large tree is always slow, which matters only after an event
	}
	answered := w.expectAnswer(patience)
	p.wasStirred()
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

// mayEnd reports whether the action is one that ends programs. After any other,
// an exit is a loss even where a crash cannot be told from it.
func (w *watch) mayEnd() bool {
	return w.plan.OnlyWaits() || w.plan.Action == verify.ActionClick || w.plan.Action == verify.ActionPress || w.subject.Submits
}

// reportLocked passes on what is new in v. A sample or a list of changes
// restarts the wait for quiet, so each is sent only when it differs.
func (w *watch) reportLocked(v *view) {
	before, o := w.current, verify.Observation{Work: new(w.work)}
	w.current = v
	// A sample has one cause, so the background's readings go in one of their own.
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
		// A field that is still being written to has the same line, but is not quiet.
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
