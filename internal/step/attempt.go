package step

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"tabproof/verify"
)

const (
	// leastObservation is how long an action is watched even if waiting for its target used up the timeout.
	leastObservation = 300 * time.Millisecond
	// maxMisses bounds how often input that never reached the page is aimed again.
	maxMisses = 4
)

// attempt is one armed step and its trial.
type attempt struct {
	watch Watch
	news  chan struct{} // holds a token when the trial has new evidence
	waits *Waits        // those of the call that awaits the verdict

	mu    sync.Mutex // guards plan and trial
	plan  *verify.Plan
	trial *verify.Trial
}

func (a *attempt) observe(o verify.Observation) {
	a.with(func(t *verify.Trial) { t.Observe(o, time.Now()) })
	select {
	case a.news <- struct{}{}:
	default:
	}
}

func (a *attempt) with(use func(*verify.Trial)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	use(a.trial)
}

// close stops watching. a may be nil.
func (a *attempt) close() {
	if a != nil {
		a.watch.Close()
	}
}

// await returns the verdict as soon as the evidence allows, or at the deadline.
func (a *attempt) await(ctx context.Context, deadline time.Time) (result verify.Result, err error) {
	timer := time.NewTimer(time.Until(deadline))
	defer timer.Stop()
	for {
		var wait time.Duration
		a.with(func(t *verify.Trial) {
			now := time.Now()
			wanted, what := t.WaitFor(now)
			if wait = min(wanted, deadline.Sub(now)); wait <= 0 {
				result, what = t.Judge(now), ""
			}
			a.waits.turn(what, now)
		})
		if wait <= 0 {
			return result, nil
		}
		timer.Reset(wait)
		select {
		case <-a.news:
		case <-timer.C:
		case <-ctx.Done():
			return result, ctx.Err()
		}
	}
}

// run is the loop: arm, act, observe, judge. amend, if not nil, may change the
// result before it is recorded.
func (r *Runner) run(ctx context.Context, tab Tab, j *job, amend func(*verify.Result)) (verify.Result, error) {
	r.unpark(tab.ID()).close()
	record := Record{At: time.Now(), URL: tab.URL()}
	deadline := record.At.Add(r.timeout(j))
	var result verify.Result
	a, err := r.act(ctx, tab, j, &record, &deadline)
	if err == nil {
		result, err = r.conclude(ctx, tab, a, deadline)
		result.Fallback, result.Anchor = append(slices.Clone(record.Subject.Fallback), result.Fallback...), record.Subject.Anchor
	}
	if err != nil {
		if result, err = r.refusal(err); err != nil {
			return result, err
		}
	}
	if result.Acted {
		result.Input = record.Subject.Input
	}
	if amend != nil {
		amend(&result)
	}
	return r.finish(tab, j, record, result), nil
}

// act arms the step and sends its action. It arms again only while it is
// certain that the action has not taken effect.
func (r *Runner) act(ctx context.Context, tab Tab, j *job, record *Record, deadline *time.Time) (_ *attempt, err error) {
	if err := r.checkDestination(tab, j); err != nil {
		return nil, err
	}
	record.Waits.turn("the stored checks before", time.Now())
	if err := r.readBefore(ctx, tab, j, deadline); err != nil {
		return nil, err
	}
	partlySent := false
	defer func() {
		if refusal, refused := errors.AsType[*verify.Refusal](err); refused && partlySent {
			err = &verify.Refusal{Reason: refusal.Reason, Hint: refusal.Hint, Candidates: refusal.Candidates, Acted: true}
		}
	}()
	var approved approval
	for misses := 0; ; {
		record.Waits.turn("the target", time.Now())
		a, err := r.armUnlessAbsent(ctx, tab, j, *deadline)
		if err != nil {
			return nil, err
		}
		record.Subject, a.waits = a.watch.Subject(), &record.Waits
		if err := r.checkSubject(j, record.Subject); err != nil {
			a.watch.Close()
			return nil, err
		}
		send := !j.plan.OnlyWaits()
		a.with(func(t *verify.Trial) { send = send && !t.AlreadyDone() })
		if send && !approved.covers(record.Subject, time.Now()) && r.config.Guard.NeedsApproval(&j.plan, record.Subject) {
			// A person may take a minute to decide, by when the target and the first readings are stale.
			a.watch.Close()
			record.Waits.turn("approval", time.Now())
			if err := r.approve(ctx, tab, j, record.Subject, &approved); err != nil {
				return nil, err
			}
			*deadline = time.Now().Add(r.timeout(j))
			continue
		}
		record.Waits.turn("the input", time.Now())
		if err = a.send(ctx, send, r.timeout(j), j.options.Until, deadline); err == nil {
			return a, nil
		}
		a.watch.Close()
		if !errors.Is(err, ErrMissed) {
			return nil, err
		}
		partlySent = partlySent || errors.Is(err, ErrPartlySent)
		if misses++; misses == maxMisses || j.plan.Strict {
			return nil, keptMissing(&j.plan)
		}
	}
}

func keptMissing(plan *verify.Plan) *verify.Refusal {
	if plan.Traits().Keys {
		return &verify.Refusal{Reason: verify.NotEditable,
			Hint: "The page moves the focus elsewhere before the keys arrive, so they were stopped. Click the field, and name the one that then has the focus."}
	}
	return &verify.Refusal{Reason: verify.Covered, Hint: "The target moves away, or something covers it, as the pointer arrives, so it was not clicked."}
}

func (r *Runner) arm(ctx context.Context, tab Tab, j *job, deadline time.Time) (a *attempt, err error) {
	rules := verify.Rules{Ignore: r.config.IgnoreRequests, FullURLs: r.config.FullURLs, PageURL: tab.URL(), Mask: r.config.Guard.Mask,
		WritesRefused: j.options.WritesRefused}
	a = &attempt{news: make(chan struct{}, 1), plan: new(j.plan)}
	a.trial = verify.NewTrial(a.plan, rules)
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	a.watch, err = tab.Arm(ctx, &j.plan, a.observe)
	return a, err
}

// send fails only with the errors by which Act says that the step is over, or may
// be sent again. After any other the input may have arrived, so it joins the evidence.
func (a *attempt) send(ctx context.Context, send bool, timeout time.Duration, until time.Time, deadline *time.Time) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	now := time.Now()
	a.with(func(t *verify.Trial) { t.Begin(now, send) })
	if !send {
		// A box that is already checked gets no input, so the tab will never report its end.
		if !a.plan.OnlyWaits() {
			a.observe(verify.Observation{Work: &verify.Work{Delivered: true}})
		}
		return nil
	}
	if least := now.Add(leastObservation); deadline.Before(least) {
		*deadline = least
	}
	types, limit := a.plan.Action == verify.ActionType, *deadline
	if types {
		// Keys may take the call's whole budget, or the step's timeout if that is longer.
		if until.IsZero() {
			until = deadline.Add(CallBudget - timeout)
		}
		if until.After(limit) {
			limit = until
		}
	}
	ctx, cancel := context.WithDeadline(ctx, limit)
	defer cancel()
	err := a.watch.Act(ctx)
	cut, cutShort := errors.AsType[CutShort](err)
	_, refused := errors.AsType[*verify.Refusal](err)
	_, invalid := errors.AsType[*verify.Error](err)
	switch {
	case refused || invalid || errors.Is(err, ErrMissed):
		return err
	case errors.Is(err, ErrLost):
		a.observe(verify.Observation{Lost: true})
	case cutShort:
		a.observe(verify.Observation{CutShort: cut.Error()})
		*deadline = time.Now().Add(leastObservation)
		return nil
	case err != nil && ctx.Err() == nil:
		a.observe(verify.Observation{InputError: afterInput(err)})
	}
	if types {
		// The timeout, and the budget for the action's work, run from the last key.
		now = time.Now()
		*deadline = now.Add(timeout)
		a.with(func(t *verify.Trial) { t.Begin(now, true) })
	}
	return nil
}

// conclude waits for the verdict. A step whose outcome is still open, because
// of the timeout or a cancelled call, stays watched.
func (r *Runner) conclude(ctx context.Context, tab Tab, a *attempt, deadline time.Time) (verify.Result, error) {
	result, err := r.awaitWithCopies(ctx, tab, a, deadline)
	if result.Reason == verify.StillPending || err != nil && !a.plan.OnlyWaits() {
		r.park(tab.ID(), a)
		return result, err
	}
	defer a.close()
	// A pasted tab's navigations cannot be stopped, so it is only now that one is found to have gone too far.
	if address := tab.URL(); err == nil && result.Acted && !r.origins.AllowsPage(address) {
		a.observe(verify.Observation{Forbidden: address})
		return a.await(ctx, deadline)
	}
	return result, err
}

// resume goes on with a parked step, whose plan has gained j's checks.
func (r *Runner) resume(ctx context.Context, tab Tab, j *job, a *attempt) (verify.Result, error) {
	record := Record{At: time.Now(), URL: tab.URL(), Subject: a.watch.Subject()}
	deadline := record.At.Add(r.timeout(j))
	a.waits = &record.Waits
	var earlier verify.Plan
	a.with(func(*verify.Trial) { earlier, *a.plan = *a.plan, j.plan })
	probing, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	if err, invalid := errors.AsType[*verify.Error](a.watch.Reprobe(probing, &j.plan)); invalid {
		a.with(func(*verify.Trial) { *a.plan = earlier })
		r.park(tab.ID(), a)
		return verify.Result{}, r.maskError(err)
	}
	result, err := r.conclude(ctx, tab, a, deadline)
	if err != nil {
		return result, err
	}
	return r.finish(tab, j, record, result), nil
}
