package step

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"sync"
	"time"

	"tabproof/verify"
)

const (
	defaultTimeout = 5 * time.Second
	// navigationTimeout is the least default for an open step.
	navigationTimeout = 30 * time.Second
	// storedTimeout is the least default for a step with stored checks.
	storedTimeout = 15 * time.Second
)

// Runner runs steps. It is safe for concurrent use: steps on one tab run in
// the order of their calls, and different tabs run in parallel.
type Runner struct {
	config  Config
	redact  verify.Redactor
	origins verify.Origins

	mu    sync.Mutex // guards lanes, and the parked step of each
	lanes map[string]*lane
}

// NewRunner returns a Runner.
func NewRunner(config Config) *Runner {
	if config.Guard == nil {
		config.Guard = openGuard{}
	}
	return &Runner{config: config, redact: verify.Redactor{Mask: config.Guard.Mask, FullURLs: config.FullURLs},
		origins: config.Guard.Allows, lanes: map[string]*lane{}}
}

// job is a step that has been compiled, and is ready to run on a tab.
type job struct {
	plan    verify.Plan
	step    verify.Step // as written, before secrets were put in
	options Options
}

// Validate returns the *verify.Error that Do would give for a malformed step.
func (r *Runner) Validate(s verify.Step) error {
	_, err := r.compile(s, Options{})
	return err
}

// ValidateChecks returns the *verify.Error that Expect would give for malformed checks.
func (r *Runner) ValidateChecks(checks []verify.Check, timeoutMS int) error {
	_, err := r.compileChecks(verify.Plan{}, checks, timeoutMS, Options{})
	return err
}

// compileChecks adds checks to the plan of a step that is resumed, or to an empty one.
func (r *Runner) compileChecks(plan verify.Plan, checks []verify.Check, timeoutMS int, options Options) (*job, error) {
	if err := verify.CheckTimeout(timeoutMS); err != nil {
		return nil, err
	}
	j := &job{plan: plan, step: verify.Step{Expect: checks, TimeoutMS: timeoutMS}, options: options}
	expanded, origin, err := r.config.Guard.Expand(j.step)
	if err != nil {
		return nil, err
	}
	if plan.OnlyWaits() && len(checks) == 0 {
		return nil, verify.Errorf(verify.BadArgument, `expect needs a check, such as [{"text":"Saved"}]`)
	}
	if j.plan.SecretOrigin = cmp.Or(plan.SecretOrigin, origin); origin != "" && origin != j.plan.SecretOrigin {
		return nil, verify.Errorf(verify.BadArgument, "the step that this resumes has a secret of another origin; check this one after its verdict")
	}
	if err := j.plan.AddChecks(expanded.Expect); err != nil {
		return nil, r.maskError(err)
	}
	return j, cmp.Or(CheckEval(r.config.AllowEval, j.plan.Probes...), r.checkSources(&j.plan))
}

func (r *Runner) compile(s verify.Step, options Options) (*job, error) {
	expanded, origin, err := r.config.Guard.Expand(s)
	if err != nil {
		return nil, err
	}
	j := &job{step: s, options: options}
	if j.plan, err = verify.Compile(expanded); err != nil {
		return nil, r.maskError(err)
	}
	j.plan.SecretOrigin = origin
	for _, source := range options.Anchors {
		target, err := verify.ParseTarget(source)
		if err != nil {
			return nil, r.maskError(err)
		}
		j.plan.Anchors = append(j.plan.Anchors, verify.Anchor{Source: source, Target: target})
	}
	return j, cmp.Or(CheckEval(r.config.AllowEval, j.plan.Probes...), r.checkSources(&j.plan))
}

// Do runs one step. A fail verdict is not an error: errors are a *verify.Error,
// or that of ctx. The result is masked, and its Tab differs from tab's ID
// after a fallback to managed Chrome. The step's Tab and Snapshot are the
// caller's to honour.
func (r *Runner) Do(ctx context.Context, tab Tab, s verify.Step, options Options) (verify.Result, error) {
	j, err := r.compile(s, options)
	if err != nil {
		return verify.Result{}, err
	}
	ctx, release, err := r.Hold(ctx, tab)
	if err != nil {
		return verify.Result{}, err
	}
	defer release()
	if err := resolveAddress(&j.plan, tab.URL()); err != nil {
		return verify.Result{}, err
	}
	err = tab.Supports(&j.plan)
	needsTrusted := errors.Is(err, ErrNeedsTrusted)
	if err == nil || needsTrusted {
		err = r.placeStored(ctx, tab, &j.plan)
	}
	if err == nil {
		err = r.ApproveScripts(ctx, tab, options, j.plan.Probes...)
	}
	switch {
	case err != nil:
		return r.refused(tab, j, Record{At: time.Now(), URL: tab.URL()}, err)
	case needsTrusted:
		return r.runTrusted(ctx, tab, j)
	}
	result, err := r.run(ctx, tab, j, nil)
	// Even a beacon shows that the page heard the action, which must then not be sent twice.
	if err == nil && unheard(result) && len(result.Requests) == 0 && j.plan.Input == "auto" && r.config.AutoFallback && !j.plan.Strict {
		return r.retryTrusted(ctx, tab, j, result)
	}
	return result, err
}

// resolveAddress makes the address of an open step absolute.
func resolveAddress(plan *verify.Plan, current string) error {
	if plan.Action != verify.ActionOpen {
		return nil
	}
	base, err := url.Parse(current)
	if err != nil {
		base = &url.URL{}
	}
	address, err := base.Parse(plan.Value)
	if err != nil || address.Host == "" && address.Scheme != "file" {
		return verify.Errorf(verify.BadArgument, "the tab is on no site that a path could belong to; give a whole http or https URL")
	}
	plan.Value = address.String()
	return nil
}

// Expect waits for checks and acts on nothing. After a still_pending verdict
// on the tab, it resumes that step.
func (r *Runner) Expect(ctx context.Context, tab Tab, checks []verify.Check, timeoutMS int, options Options) (verify.Result, error) {
	ctx, release, err := r.Hold(ctx, tab)
	if err != nil {
		return verify.Result{}, err
	}
	defer release()
	var plan verify.Plan
	parked := r.unpark(tab.ID())
	if parked != nil {
		plan = *parked.plan
	}
	j, err := r.compileChecks(plan, checks, timeoutMS, options)
	if err == nil {
		err = cmp.Or(tab.Supports(&j.plan), r.placeStored(ctx, tab, &j.plan))
	}
	if err == nil {
		err = r.ApproveScripts(ctx, tab, options, j.plan.Probes[len(plan.Probes):]...)
	}
	if refusal, ok := errors.AsType[*verify.Refusal](err); ok && refusal.Reason == verify.NotConfirmed && parked != nil {
		// Return a tool error, not a verdict. "fail, acted: false" would tell the model that the pending step's
		// action was never sent, and it would send it again.
		err = verify.Errorf(verify.NotConfirmed, "a person has to approve the check's script (--confirm), and did not; resume the step with other checks")
	}
	switch {
	case err != nil:
		r.park(tab.ID(), parked)
		return r.refused(tab, j, Record{At: time.Now(), URL: tab.URL()}, err)
	case parked != nil:
		return r.resume(ctx, tab, j, parked)
	}
	return r.run(ctx, tab, j, nil)
}

func (r *Runner) timeout(j *job) time.Duration {
	if j.step.TimeoutMS > 0 {
		return time.Duration(j.step.TimeoutMS) * time.Millisecond
	}
	return r.usualTimeout(j.step.Action, len(j.plan.Stored) > 0)
}

func (r *Runner) usualTimeout(action string, stored bool) time.Duration {
	timeout := defaultTimeout
	if r.config.Timeout != nil {
		timeout = r.config.Timeout()
	}
	if action == verify.ActionOpen {
		return max(timeout, navigationTimeout)
	}
	if stored {
		return max(timeout, storedTimeout)
	}
	return timeout
}
