// Package replay runs a flow's steps with no model, on any tab or program.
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

// Player runs one flow, once.
type Player struct {
	Runner *step.Runner
	// Options name the flow and the client. Their Anchors are set for each step.
	Options step.Options
	// Base is what a path opens under, and "" for wherever the tab is.
	Base string
	// Timeout is the default for a step.
	Timeout time.Duration
	// Mask hides a sensitive parameter that stands in a step's target.
	Mask func(string) string
	// Find returns the open tab of an id.
	Find func(id string) (step.Tab, error)
	// Newest returns the youngest open tab that one of openers opened, or nil.
	Newest func(openers []string) step.Tab
	// Progress, if set, is given each step's line as it ends.
	Progress func(done, total int, line string)

	first, tab step.Tab
	visited    []string
}

// Outcome is how a flow ended.
type Outcome struct {
	// Result is the last step's, with a line for each step and all their recoveries.
	verify.Result
	// Step is the number of that step. It is 0 if the flow's first page did not open.
	Step int
	// Healed has a line for each step whose target was found only by an anchor.
	Healed []string
	// Last is the tab of the last step.
	Last step.Tab
}

// Play opens start, unless it is empty, and runs steps until one does not pass.
// An error is a *verify.Error that names the step, or that of ctx; the outcome
// then has the steps before it.
func (p *Player) Play(ctx context.Context, tab step.Tab, start string, steps []flow.Step) (out Outcome, err error) {
	began := time.Now()
	p.first, p.tab, p.visited = tab, tab, []string{tab.ID()}
	ctx, release, err := p.Runner.Hold(ctx, tab)
	if err != nil {
		return Outcome{Last: tab}, err
	}
	defer release()
	defer func() { out.Last, out.Cost.ElapsedMS = p.tab, time.Since(began).Milliseconds() }()

	if start != "" {
		open := flow.Step{Step: verify.Step{Action: "open", Value: &start}}
		if out.Result, err = p.do(ctx, open); err != nil || out.Verdict != verify.Pass {
			out.Hint = strings.TrimSpace("the flow's first page did not open. " + out.Hint)
			return out, err
		}
	}
	for i, s := range steps {
		out.Step = i + 1
		result, note, err := p.play(ctx, s)
		if cause, ok := errors.AsType[*verify.Error](err); ok {
			return out, verify.Errorf(cause.Reason, "step %d: %s", out.Step, cause.Hint)
		} else if err != nil {
			return out, err
		}
		s.Target = p.Mask(s.Target)
		out.add(s, result, note)
		if p.Progress != nil {
			p.Progress(out.Step, len(steps), out.Steps[i])
		}
		if out.Verdict != verify.Pass {
			break
		}
	}
	return out, nil
}

func (out *Outcome) add(s flow.Step, result verify.Result, note string) {
	// What reaches the first step late comes from before the flow.
	if result.Verdict == verify.Pass && len(result.Late) > 0 && out.Step > 1 {
		result.Verdict, result.Reason = verify.Ambiguous, "met_with_errors"
		result.Hint = "an earlier step of the flow caused an error after its verdict: see late"
	}
	line := step.Summary(out.Step, s.Step, result) + note
	if i := slices.IndexFunc(result.Fallback, func(used string) bool { return strings.HasPrefix(used, "anchor") }); i >= 0 {
		line += ", healed"
		out.Healed = append(out.Healed, fmt.Sprintf("step %d was healed by %s; update its target", out.Step, result.Fallback[i]))
	}
	result.Fallback = slices.Compact(slices.Concat(out.Fallback, result.Fallback))
	out.Result = step.Accumulate(out.Result, result, line)
}

// play runs one step in its tab. The note ends the step's line.
func (p *Player) play(ctx context.Context, s flow.Step) (result verify.Result, note string, err error) {
	switch s.Tab {
	case flow.FirstTab:
		p.tab = p.first
	case flow.NewTab:
		tab := p.awaitNewTab(ctx, p.timeout(s))
		if tab == nil {
			refusal := verify.Refusal{Reason: "not_found", Hint: "the step is for a new tab, but no step before it opened one"}
			return refusal.Result(), "", ctx.Err()
		}
		p.tab, p.visited = tab, append(p.visited, tab.ID())
	}
	if s.Repeat > 0 {
		return p.repeat(ctx, s)
	}
	result, err = p.do(ctx, s)
	return result, "", err
}

// awaitNewTab polls, because a page may open its tab after the step that asked
// for it has ended.
func (p *Player) awaitNewTab(ctx context.Context, timeout time.Duration) step.Tab {
	const pollEvery = 20 * time.Millisecond
	if p.Newest == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	poll := time.NewTicker(pollEvery)
	defer poll.Stop()
	for {
		if tab := p.Newest(p.visited); tab != nil {
			return tab
		}
		select {
		case <-ctx.Done():
			return nil
		case <-poll.C:
		}
	}
}

func (p *Player) timeout(s flow.Step) time.Duration {
	return cmp.Or(time.Duration(s.TimeoutMS)*time.Millisecond, p.Timeout)
}

// do sends a step once, and follows it if it fell back to another tab.
func (p *Player) do(ctx context.Context, s flow.Step) (verify.Result, error) {
	if s.Action == flow.Expect {
		return p.Runner.Expect(ctx, p.tab, s.Expect, s.TimeoutMS, p.Options)
	}
	if s.Action == "open" {
		s.Value = new(p.resolve(*s.Value))
	}
	options := p.Options
	options.Anchors, s.Tab = s.Anchors, ""
	result, err := p.Runner.Do(ctx, p.tab, s.Step, options)
	if err != nil || result.Tab == "" || result.Tab == p.tab.ID() || p.Find == nil {
		return result, err
	}
	tab, err := p.Find(result.Tab)
	if err != nil {
		return result, err
	}
	if p.first == p.tab {
		p.first = tab
	}
	p.tab, p.visited = tab, append(p.visited, tab.ID())
	return result, nil
}

// resolve puts a path under the base, which may have a path of its own.
func (p *Player) resolve(address string) string {
	address = strings.TrimSpace(address)
	origin, prefix, err := flow.SplitAddress(p.Base)
	if err != nil || !strings.HasPrefix(address, "/") || strings.HasPrefix(address, "//") {
		return address
	}
	if prefix = strings.TrimSuffix(prefix, "/"); strings.HasPrefix(address+"/", prefix+"/") {
		return origin + address
	}
	return origin + prefix + address
}
