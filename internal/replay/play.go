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

	// first is where "tab":"first" leads, and tab is where the next step runs.
	first, tab step.Tab
	// visited holds the ids of the tabs that the flow has been in, and earlier
	// those of the tabs that were open before it began.
	visited, earlier []string
	// next is the index of the step that is to run.
	next int
}

// outcome is how a flow ended.
type outcome struct {
	// Result is the last step's, with a line for each step and all their recoveries.
	verify.Result
	// step is the number of that step. It is 0 if the flow's first page did not open.
	step int
	// healed has a line for each step whose target was found only by an anchor.
	healed []string
	// last is the tab of the last step.
	last step.Tab
	// paused says that the call's time ran out before the steps did.
	paused bool
}

// play opens the flow's first page if need be, and runs its steps until one
// does not pass. An error is a *verify.Error that names the step, or that of
// ctx; the outcome then has the steps before it.
func (p *player) play(ctx context.Context) (out outcome, err error) {
	tab, firstPage := p.tab, ""
	if p.first == nil {
		firstPage = p.begin(ctx, tab)
	}
	began := time.Now()
	ctx, release, err := p.runner.Steps.Hold(ctx, tab)
	if err != nil {
		return outcome{last: tab}, err
	}
	defer release()
	defer func() { out.last, out.Cost.ElapsedMS = p.tab, time.Since(began).Milliseconds() }()

	if firstPage != "" {
		open := flow.Step{Step: verify.Step{Action: verify.ActionOpen, Value: &firstPage}}
		if out.Result, err = p.do(ctx, open); err != nil || out.Verdict != verify.Pass {
			out.Hint = strings.TrimSpace("the flow's first page did not open. " + out.Hint)
			return out, err
		}
	}
	for from := p.next; p.next < len(p.flow.steps); p.next++ {
		s := p.flow.steps[p.next]
		if (p.next > from || firstPage != "") && !p.runner.Steps.Fits(s.Step, p.options.Until) {
			return p.pause(out), nil
		}
		out.step, p.options.FlowStep = p.next+1, p.next+1
		result, note, err := p.playStep(ctx, s)
		if errors.Is(err, errOutOfTime) {
			out.add(s, result.Unfinished(""), note)
			return p.pause(out), nil
		}
		if cause, ok := errors.AsType[*verify.Error](err); ok {
			return out, verify.Errorf(cause.Reason, "step %d: %s", out.step, cause.Hint)
		} else if err != nil {
			return out, err
		}
		// The step's line shows its target, which may hold a sensitive parameter.
		s.Target = p.runner.Guard.Mask(s.Target)
		out.add(s, result, note)
		if p.progress != nil {
			p.progress(out.step, len(p.flow.steps), out.Steps[len(out.Steps)-1])
		}
		if out.Verdict != verify.Pass {
			break
		}
	}
	return out, nil
}

// begin puts the player in tab, and returns the page to open first, if any.
func (p *player) begin(ctx context.Context, tab step.Tab) (firstPage string) {
	p.first, p.tab, p.visited = tab, tab, []string{tab.ID()}
	personal := false
	for _, open := range p.runner.Tabs.List() {
		p.earlier = append(p.earlier, open.Tab.ID())
		personal = personal || open.Personal && open.Tab.ID() == tab.ID()
	}
	if learner, ok := tab.(BackgroundLearner); ok {
		var steps []verify.Step
		for _, s := range p.flow.steps {
			steps = append(steps, s.Step)
		}
		learner.LearnBackground(ctx, steps...)
	}
	return p.flow.firstPage(tab.URL(), personal)
}

func (out *outcome) add(s flow.Step, result verify.Result, note string) {
	// A late error that the first step reports was caused before the flow began.
	if out.step > 1 {
		result = result.AfterOthers()
	}
	line := step.Summary(out.step, s.Step, result) + note
	if result.Anchor != "" {
		line += ", healed"
		out.healed = append(out.healed, fmt.Sprintf("step %d was healed by anchor %s; update its target", out.step, result.Anchor))
	}
	result.Fallback = slices.Compact(slices.Concat(out.Fallback, result.Fallback))
	out.Result = step.Accumulate(out.Result, result, line)
}

// playStep runs one step in its tab. The note ends the step's line.
func (p *player) playStep(ctx context.Context, s flow.Step) (result verify.Result, note string, err error) {
	switch s.Tab {
	case flow.FirstTab:
		p.tab = p.first
	case flow.NewTab:
		tab := p.awaitNewTab(ctx, p.timeout(s))
		if tab == nil {
			refusal := verify.Refusal{Reason: verify.NotFound, Hint: "the step is for a new tab, but no step before it opened one"}
			return refusal.Result(), "", ctx.Err()
		}
		p.enter(tab)
	}
	if s.Repeat > 0 {
		result, rounds, err := p.repeat(ctx, s)
		if errors.Is(err, errOutOfTime) { // What is left of the step runs in this same tab.
			p.flow.steps[p.next].Repeat, p.flow.steps[p.next].Tab = s.Repeat-rounds, ""
		}
		return result, fmt.Sprintf(" (done %d of at most %d times)", rounds, s.Repeat), err
	}
	result, err = p.do(ctx, s)
	return result, "", err
}

func (p *player) enter(tab step.Tab) { p.tab, p.visited = tab, append(p.visited, tab.ID()) }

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

// do sends a step once. If the step fell back from a pasted tab to a copy in
// managed Chrome, the flow goes on in the copy, where the action took effect.
func (p *player) do(ctx context.Context, s flow.Step) (verify.Result, error) {
	if s.Action == flow.Expect {
		return p.runner.Steps.Expect(ctx, p.tab, s.Expect, s.TimeoutMS, p.options)
	}
	if s.Action == verify.ActionOpen {
		s.Value = new(p.flow.resolve(*s.Value))
	}
	options := p.options
	options.Anchors, s.Tab = s.Anchors, ""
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
	p.enter(copied.Tab)
	return result, nil
}
