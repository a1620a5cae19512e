package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"tabproof/internal/flow"
	"tabproof/internal/step"
	"tabproof/verify"
)

// player plays one flow, once.
type player struct {
	runner   *Runner
	flow     *prepared
	options  step.Options
	progress func(done, total int, line string) // may be nil
	// onFailure, if set, is called once, at the first failure and before any step of finally.
	onFailure func(step.Tab)
	// shared is what the flows of a suite have run once, and is nil outside a suite. With retry,
	// one of those that has failed is run again.
	shared *sharedRuns
	retry  bool
	// trial says that an agent is trying its own draft.
	trial bool

	// first is where "tab":"first" leads, and tab is where the next step runs.
	first, tab step.Tab
	// personal says that first is a person's own tab.
	personal bool
	// visited holds the ids of the tabs that the flow has been in, and earlier
	// those of the tabs that were open before it began.
	visited, earlier []string
	// parts holds the flow, then the one that it is using, and so on. It is a stack and no
	// recursion, so that a run can pause inside a used flow.
	parts []*part
	// sent counts the steps that have reached a page.
	sent int
	// landing is where a flow that ran once, in another context, ended. The tab has yet to go there.
	landing string
	// reload says that the page was loaded before conditions such as a locale were set.
	reload bool
	// cleanUpBy is when the steps of finally must have ended. It is zero until the first begins.
	cleanUpBy time.Time
	heals     []heal
}

// part is one flow of a run: the flow itself, or one that it uses.
type part struct {
	place
	scope *flow.Scope
	// steps are the flow's, and then those of its finally. next is the index of the one that is to run.
	steps []flow.Step
	next  int
	// cleansUp marks a flow that a step of finally uses.
	cleansUp bool

	// placed says that the flow has been to its first page. began is the address where its first step, or
	// that of a flow that it uses, was sent.
	placed bool
	began  string
	// astray says that a step of finally did not reach its page.
	astray bool
	// mayBeDone marks a flow with once, outside a suite, that has yet to find its first target.
	// redirected says that its first page led to another.
	mayBeDone, redirected bool
	// publish, if set, tells the suite's other flows how this one ended.
	publish func(sharedRun)
	undo    []conditionsBefore
	// saved has a note for each value that it has saved.
	saved []string
	// earlier has, for each save with a pick, what it matched before the step that is under way.
	earlier map[string][]verify.SavedValue

	outcome
	err error
}

// outcome is how a flow ended.
type outcome struct {
	// Result is that of the first step that did not pass, or else of the last before finally. It has
	// a line for each step, and all their recoveries.
	verify.Result
	// step is the number of that step, counting on through finally. It is 0 if the flow's first page did not open.
	step int
	// failed is that step's line, if it did not pass and has one.
	failed string
	// labels has a word for each line of Steps: see played.label.
	labels []string
	// healed has a line for each step whose target was found only by an anchor. heals has each step that could have been.
	healed []string
	heals  []heal
	// last is the tab of the last step.
	last step.Tab
	// paused says that the call's time ran out before the steps did.
	paused bool
}

func (f *part) hasFailed() bool { return f.err != nil || f.Verdict != "" && f.Verdict != verify.Pass }
func (f *part) inFinally() bool { return f.next >= len(f.Flow.Steps) }

func (p *player) top() *part { return p.parts[len(p.parts)-1] }

// play runs the flow's steps until one does not pass, and then those of finally. An error is a
// *verify.Error that names the step, or that of ctx; the outcome then has the steps before it.
func (p *player) play(ctx context.Context) (outcome, error) {
	resumed := p.first != nil
	if !resumed {
		if err := p.begin(ctx); err != nil {
			return outcome{last: p.tab}, err
		}
	}
	began, root := time.Now(), p.parts[0]
	ctx, release, err := p.runner.Steps.Hold(ctx, p.tab)
	if err != nil {
		p.abandon(ctx)
		return outcome{last: p.tab}, err
	}
	defer release()
	if root.outcome, p.heals, p.cleanUpBy = (outcome{}), nil, (time.Time{}); !resumed {
		p.setUpFlow(ctx, root)
	}
	for from := p.sent; len(p.parts) > 0 && !root.paused; {
		switch f := p.top(); {
		case f.next == len(f.steps):
			p.leave(ctx)
		case p.sent > from && p.mayPause() && !p.runner.Steps.Fits(f.steps[f.next].Step, p.options.Until):
			p.pause()
		case f.inFinally() || f.cleansUp:
			p.cleanUp(ctx, f)
		default:
			p.advance(ctx, f)
		}
	}
	root.last, root.heals, root.Cost.ElapsedMS = p.tab, p.heals, time.Since(began).Milliseconds()
	return root.outcome, root.err
}

// begin gives the run its values, which are fresh each time that a prepared flow is played.
func (p *player) begin(ctx context.Context) error {
	scope, err := flow.NewScope(p.flow.Flow, p.flow.params, p.runner.Guard, time.Now())
	if err != nil {
		return err
	}
	p.first, p.visited = p.tab, []string{p.tab.ID()}
	p.parts = []*part{{place: p.flow.place, scope: scope, steps: p.flow.AllSteps()}}
	for _, open := range p.runner.Tabs.List() {
		p.earlier = append(p.earlier, open.Tab.ID())
		p.personal = p.personal || open.Personal && open.Tab.ID() == p.tab.ID()
	}
	if learner, ok := p.tab.(BackgroundLearner); ok {
		learner.LearnBackground(ctx, p.flow.checked...)
	}
	return nil
}

// advance runs the next step of f, or does what must come before it.
func (p *player) advance(ctx context.Context, f *part) {
	s := f.steps[f.next]
	p.options.FlowStep = p.parts[0].next + 1
	if name := f.scope.Unsaved(s.WithoutSave()); name != "" {
		p.lacks(ctx, f, name)
		return
	}
	if s.Action == flow.Use {
		p.use(ctx, f, s)
		return
	}
	bound, err := p.flow.bind(f, s.WithoutSave())
	switch {
	case err != nil:
		p.record(ctx, f, played{err: err})
	case s.Action == flow.Setup:
		p.record(ctx, f, p.setUp(ctx, f, bound))
	case !p.openFirstPage(ctx, f, bound):
		switch done := p.playStep(ctx, f, bound); {
		case errors.Is(done.err, errOutOfTime):
			f.add(f.line(played{Result: done.Unfinished(""), shown: done.shown, note: done.note}), done.Result)
			p.pause()
		case !p.foundDone(f, bound, done):
			p.record(ctx, f, done)
		}
	}
}

// played is a step that has ended.
type played struct {
	verify.Result
	err error
	// shown is the step as its line has it, and note ends that line.
	shown verify.Step
	note  string
	// inner, if set, is the line of the step that did not pass in a used flow.
	inner string
}

// playStep runs one step in its tab, and reads what it saves.
func (p *player) playStep(ctx context.Context, f *part, s flow.Step) (done played) {
	// The step's line shows its target, which may hold a sensitive parameter.
	defer func() { done.shown = verify.Step{Action: s.Action, Target: p.runner.Guard.Mask(s.Target)} }()
	switch s.Tab {
	case flow.FirstTab:
		done.err = p.enter(ctx, p.first)
	case flow.NewTab:
		tab := p.awaitNewTab(ctx, p.timeout(s))
		if tab == nil {
			refusal := verify.Refusal{Reason: verify.NotFound, Hint: "the step is for a new tab, but no step before it opened one"}
			return played{Result: refusal.Result(), err: ctx.Err()}
		}
		done.err = p.enter(ctx, tab)
	}
	if s.Action != verify.ActionOpen {
		p.noteBeginning()
	}
	if done.err != nil || !p.readEarlier(ctx, f, s, &done) {
		return done
	}
	late := done.Late
	switch {
	case s.Action == flow.Expect && len(s.Expect) == 0:
		done.Result = verify.Unneeded(verify.Expected)
	case s.Repeat > 0:
		var rounds int
		if done.Result, rounds, done.err = p.repeat(ctx, s); errors.Is(done.err, errOutOfTime) {
			// What is left of the step runs in this same tab.
			left := &f.steps[f.next]
			left.Repeat, left.Tab, left.Optional = s.Repeat-rounds, "", false
		}
		done.note = fmt.Sprintf(" (done %d of at most %d times)", rounds, s.Repeat)
	default:
		done.Result, done.err = p.do(ctx, s)
	}
	p.noteBeginning()
	done.Late = slices.Concat(late, done.Late)
	// A late error that the first step reports was caused before the flow began.
	if p.sent++; p.options.FlowStep > 1 || f.next > 0 {
		done.Result = done.AfterOthers()
	}
	p.noteHeal(f, s, &done)
	switch {
	case done.Reason == verify.Skipped:
		done.note = " (it is optional, and its target is absent)"
	case done.err == nil && done.Verdict == verify.Pass:
		p.save(ctx, f, s, &done)
	}
	return done
}

// line is the one that stands for the flow's next step, such as "2. click #pay: pass expected".
func (f *part) line(done played) string {
	s, number, prefix := f.steps[f.next], f.next+1, ""
	if f.inFinally() {
		number, prefix = number-len(f.Flow.Steps), "finally "
	}
	if done.shown.Action == "" {
		done.shown = verify.Step{Action: s.Action, Target: cmp.Or(s.Use, s.Target)}
	}
	switch {
	case done.inner != "":
		return fmt.Sprintf("%s%d. use %s: %s", prefix, number, s.Use, done.inner)
	case done.err != nil:
		done.Result, done.note = verify.Result{Verdict: "error"}, done.err.Error()
	}
	return prefix + step.Summary(number, done.shown, done.Result) + done.note
}

func (f *part) add(line string, result verify.Result) {
	joined := f.Then(result, f.inFinally())
	joined.Fallback = slices.Compact(slices.Concat(f.Fallback, result.Fallback))
	f.Result = step.Accumulate(f.Result, joined, line)
}

// record ends the next step of f, and chooses the one after it.
func (p *player) record(ctx context.Context, f *part, done played) {
	s, first := f.steps[f.next], !f.hasFailed()
	passed := done.err == nil && done.Verdict == verify.Pass
	line := p.runner.Guard.Mask(f.line(done))
	if first && (!passed || !f.inFinally()) {
		f.step = f.next + 1
	}
	switch cause, explained := errors.AsType[*verify.Error](done.err); {
	case done.err == nil:
		f.add(line, done.Result)
	case !first:
		f.Steps = append(f.Steps, line)
	case explained:
		f.err = verify.Errorf(cause.Reason, "%s: %s", f.StepName(f.next), cause.Hint)
	default:
		f.err = done.err
	}
	if len(f.labels) < len(f.Steps) {
		f.labels = append(f.labels, done.label())
	}
	if p.progress != nil && f == p.parts[0] && done.err == nil {
		p.progress(f.next+1, len(f.steps), line)
	}
	if first && !passed && done.err == nil {
		f.failed = line
	}
	if done.Reason == verify.Skipped {
		f.scope.Forget(s)
	}
	if f.inFinally() && (s.Action == verify.ActionOpen || s.Action == flow.Use) {
		f.astray = !passed || done.Reason == verify.Skipped
	}
	if f.next++; !passed {
		p.fail(ctx, f)
	}
}

// fail takes f, whose step did not pass, to its finally.
func (p *player) fail(ctx context.Context, f *part) {
	f.next, f.placed = max(f.next, len(f.Flow.Steps)), true
	if p.onFailure != nil {
		p.onFailure(p.tab)
		p.onFailure = nil
	}
	// The trace pictures a failure in the background, and would show the page that finally leads to.
	if slices.ContainsFunc(p.parts, func(f *part) bool { return len(f.Finally) > 0 }) {
		ctx, cancel := context.WithTimeout(ctx, cleanUpWait)
		defer cancel()
		p.runner.Traces.AwaitScreenshots(ctx, p.tab.ID())
	}
}

// enter goes on in tab, under the conditions that the flow has set.
func (p *player) enter(ctx context.Context, tab step.Tab) error {
	from := p.tab
	p.tab, p.visited = tab, append(p.visited, tab.ID())
	return p.carryConditions(ctx, from)
}

// awaitNewTab returns the youngest tab that one of the flow's pages opened, or
// nil. It polls, because a page may open its tab after the step that asked for
// it has ended, as with setTimeout(() => window.open(url), 2000).
func (p *player) awaitNewTab(ctx context.Context, timeout time.Duration) step.Tab {
	const pollEvery = 20 * time.Millisecond
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	poll := time.NewTicker(pollEvery)
	defer poll.Stop()
	for {
		for _, open := range slices.Backward(p.runner.Tabs.List()) {
			if slices.Contains(p.visited, open.Opener) && !slices.Contains(p.earlier, open.Tab.ID()) {
				return open.Tab
			}
		}
		select {
		case <-ctx.Done():
			return nil
		case <-poll.C:
		}
	}
}

func (p *player) timeout(s flow.Step) time.Duration {
	return cmp.Or(time.Duration(s.TimeoutMS)*time.Millisecond, p.runner.Timeout())
}

// optionalWait is how long an optional step's target may take to appear, unless it has a timeout_ms.
const optionalWait = time.Second

// do sends a step once. If the step fell back from a pasted tab to a copy in
// managed Chrome, the flow goes on in the copy, where the action took effect.
func (p *player) do(ctx context.Context, s flow.Step) (verify.Result, error) {
	if s.Action == flow.Expect {
		return p.runner.Steps.Expect(ctx, p.tab, s.Expect, s.TimeoutMS, p.options)
	}
	options := p.options
	options.Anchors, s.Tab = s.Anchors, ""
	switch {
	case p.top().mayBeDone && s.Target != "" && !s.Optional:
		options.Optional = p.patienceForSignIn(s)
	case s.Optional:
		options.Optional = cmp.Or(time.Duration(s.TimeoutMS)*time.Millisecond, optionalWait)
	}
	result, err := p.runner.Steps.Do(ctx, p.tab, s.Step, options)
	if err != nil || result.Tab == "" || result.Tab == p.tab.ID() {
		return result, err
	}
	copied, err := p.runner.Tabs.Get(result.Tab)
	if err != nil {
		return result, err
	}
	if p.first == p.tab {
		p.first = copied.Tab
	}
	return result, p.enter(ctx, copied.Tab)
}

// headline says which step of a flow of total steps did not pass, and how.
func (out outcome) headline(total int) string {
	number, rest, _ := strings.Cut(out.failed, ". ")
	if number, inFinally := strings.CutPrefix(number, "finally "); inFinally {
		return fmt.Sprintf("finally step %s: %s", number, rest)
	}
	if out.step == 0 {
		return fmt.Sprintf("opening the first page: %s %s", out.Verdict, out.Reason)
	}
	return fmt.Sprintf("step %d of %d: %s", out.step, total, rest)
}
