package step

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"sync"
	"time"

	"tabproof/verify"
)

const (
	defaultTimeout = 5 * time.Second
	// navigationTimeout is the least default for an open step.
	navigationTimeout = 30 * time.Second
)

// Runner runs steps. It is safe for concurrent use: steps on one tab run in
// the order of their calls, and different tabs run in parallel.
type Runner struct {
	config Config

	mu    sync.Mutex // guards lanes, and the parked step of each
	lanes map[string]*lane
}

// NewRunner returns a Runner.
func NewRunner(config Config) *Runner {
	if config.Guard == nil {
		config.Guard = openGuard{}
	}
	return &Runner{config: config, lanes: map[string]*lane{}}
}

// order is a step that is ready to be tried on a tab.
type order struct {
	plan    verify.Plan
	step    verify.Step // as written, before secrets were put in
	options Options
}

// Validate returns the *verify.Error that Do would give for a malformed step.
func (r *Runner) Validate(s verify.Step) error {
	_, err := r.compile(s, Options{})
	return err
}

func (r *Runner) compile(s verify.Step, options Options) (*order, error) {
	expanded, origin, err := r.config.Guard.Expand(s)
	if err != nil {
		return nil, err
	}
	o := &order{step: s, options: options}
	if o.plan, err = verify.Compile(expanded); err != nil {
		return nil, r.maskError(err)
	}
	o.plan.SecretOrigin = origin
	for _, source := range options.Anchors {
		target, err := verify.ParseTarget(source)
		if err != nil {
			return nil, r.maskError(err)
		}
		o.plan.Anchors = append(o.plan.Anchors, verify.Anchor{Source: source, Target: target})
	}
	return o, CheckEval(r.config.AllowEval, o.plan.Probes...)
}

// CheckEval refuses js: and fetch: reads unless they are allowed.
func CheckEval(allowed bool, probes ...verify.Probe) error {
	if !allowed && slices.ContainsFunc(probes, func(p verify.Probe) bool { return p.Read == "js" || p.Read == "fetch" }) {
		return verify.Errorf("eval_not_allowed", "js: and fetch: need tabproof to be started with --allow-eval")
	}
	return nil
}

// Do runs one step. A fail verdict is not an error: errors are a *verify.Error,
// or that of ctx. The result is masked, and its Tab differs from tab's ID
// after a fallback to managed Chrome. The step's Tab and Snapshot are the
// caller's to honour.
func (r *Runner) Do(ctx context.Context, tab Tab, s verify.Step, options Options) (verify.Result, error) {
	o, err := r.compile(s, options)
	if err != nil {
		return verify.Result{}, err
	}
	ctx, release, err := r.Hold(ctx, tab)
	if err != nil {
		return verify.Result{}, err
	}
	defer release()
	if err := resolveAddress(&o.plan, tab.URL()); err != nil {
		return verify.Result{}, err
	}
	switch err := tab.Supports(&o.plan); {
	case errors.Is(err, ErrNeedsTrusted):
		return r.runTrusted(ctx, tab, o)
	case err != nil:
		return verify.Result{}, r.maskError(err)
	}
	result, err := r.run(ctx, tab, o, nil)
	// Even a beacon shows that the page heard the action, which must then not be sent twice.
	if err == nil && unheard(result) && len(result.Requests) == 0 && o.plan.Input == "auto" && r.config.AutoFallback && !o.plan.Strict {
		return r.retryTrusted(ctx, tab, o, result)
	}
	return result, err
}

// retryTrusted follows a synthetic try that showed no effect. That try was
// sent, whatever becomes of the second.
func (r *Runner) retryTrusted(ctx context.Context, tab Tab, o *order, first verify.Result) (verify.Result, error) {
	const sent = "Synthetic input was sent first, and showed no effect. "
	result, err := r.runTrusted(ctx, tab, o)
	if problem, ok := errors.AsType[*verify.Error](err); ok {
		first.Hint = sent + "The fallback to managed Chrome failed: " + problem.Hint
		return first, nil
	}
	if result.Late = slices.Concat(first.Late, result.Late); !result.Acted {
		result.Acted, result.Input, result.Hint = true, first.Input, sent+result.Hint
	}
	return result, err
}

// unheard reports whether the page may have ignored input for being synthetic.
func unheard(result verify.Result) bool {
	return result.Reason == "no_effect" && result.Input == "synthetic"
}

// resolveAddress makes the address of an open step absolute.
func resolveAddress(plan *verify.Plan, current string) error {
	if plan.Action != "open" {
		return nil
	}
	base, err := url.Parse(current)
	if err != nil {
		base = &url.URL{}
	}
	address, err := base.Parse(plan.Value)
	if err != nil || address.Host == "" {
		return verify.Errorf(verify.BadArgument, "the tab is on no site that a path could belong to; give a whole http or https URL")
	}
	plan.Value = address.String()
	return nil
}

// runTrusted runs the step in a managed copy of a tab that has only synthetic input.
func (r *Runner) runTrusted(ctx context.Context, tab Tab, o *order) (verify.Result, error) {
	const wayOut = "Share the tab through the extension (tabproof extension DIR), which has trusted input where the person is signed in."
	record := Record{At: time.Now(), URL: tab.URL()}
	refuse := func(why string) (verify.Result, error) {
		return r.refused(tab, o, record, &verify.Refusal{Reason: "needs_trusted_input", Hint: why + " " + wayOut})
	}
	if r.config.Trusted == nil || o.plan.Strict {
		return refuse("This tab has only synthetic input.")
	}
	if !r.config.Guard.Allows(tab.URL()) {
		return r.refused(tab, o, record, r.blockedOrigin(tab.URL()))
	}
	if translator, ok := tab.(refTranslator); ok {
		if err := translator.WithoutRefs(ctx, &o.plan); err != nil {
			return r.refused(tab, o, record, err)
		}
	}
	managed, err := r.config.Trusted(ctx, tab)
	if _, refused := errors.AsType[*verify.Refusal](err); refused || errors.Is(err, ErrLost) || ctx.Err() != nil {
		return r.refused(tab, o, record, errors.Join(ctx.Err(), err))
	} else if err != nil {
		return refuse(fmt.Sprintf("The page could not be copied to managed Chrome: %v.", err))
	}
	ctx, release, err := r.Hold(ctx, managed)
	if err != nil {
		return verify.Result{}, err
	}
	defer release()
	o.plan.Input = "trusted"
	return r.run(ctx, managed, o, func(result *verify.Result) {
		result.Fallback = append(result.Fallback, "managed Chrome, for trusted input")
		if result.Reason == "not_found" {
			result.Reason, result.Candidates = "needs_trusted_input", nil
			result.Hint = "The copy in managed Chrome lacks the target, perhaps because the sign-in could not be carried over. " + wayOut
		}
	})
}

// refTranslator is a Tab whose refs can be turned into targets that hold in a copy of it.
type refTranslator interface {
	WithoutRefs(ctx context.Context, plan *verify.Plan) error
}

// Expect waits for checks and acts on nothing. After a still_pending verdict
// on the tab, it resumes that step.
func (r *Runner) Expect(ctx context.Context, tab Tab, checks []verify.Check, timeoutMS int, options Options) (verify.Result, error) {
	if err := verify.CheckTimeout(timeoutMS); err != nil {
		return verify.Result{}, err
	}
	o := &order{step: verify.Step{Expect: checks, TimeoutMS: timeoutMS}, options: options}
	expanded, origin, err := r.config.Guard.Expand(o.step)
	if err != nil {
		return verify.Result{}, err
	}
	ctx, release, err := r.Hold(ctx, tab)
	if err != nil {
		return verify.Result{}, err
	}
	defer release()
	parked := r.parkedOn(tab)
	if parked != nil {
		o.plan = *parked.plan
	} else if len(checks) == 0 {
		return verify.Result{}, verify.Errorf(verify.BadArgument, `expect needs a check, such as [{"text":"Saved"}]`)
	}
	if o.plan.SecretOrigin = cmp.Or(o.plan.SecretOrigin, origin); origin != "" && origin != o.plan.SecretOrigin {
		return verify.Result{}, verify.Errorf(verify.BadArgument, "the step that this resumes has a secret of another origin; check this one after its verdict")
	}
	if err := o.plan.AddChecks(expanded.Expect); err != nil {
		return verify.Result{}, r.maskError(err)
	}
	if err := CheckEval(r.config.AllowEval, o.plan.Probes...); err != nil {
		return verify.Result{}, err
	}
	if err := tab.Supports(&o.plan); err != nil {
		return verify.Result{}, r.maskError(err)
	}
	if parked != nil {
		return r.resume(ctx, tab, o, parked)
	}
	return r.run(ctx, tab, o, nil)
}

func (r *Runner) timeout(o *order) time.Duration {
	if o.step.TimeoutMS > 0 {
		return time.Duration(o.step.TimeoutMS) * time.Millisecond
	}
	timeout := defaultTimeout
	if r.config.Timeout != nil {
		timeout = r.config.Timeout()
	}
	if o.step.Action == "open" {
		return max(timeout, navigationTimeout)
	}
	return timeout
}
