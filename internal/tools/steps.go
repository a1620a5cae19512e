package tools

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"tabproof/internal/outline"
	"tabproof/internal/step"
	"tabproof/verify"
)

const maxSteps = 100

// actArgs are the arguments of a tool that takes one step or a list. Embed it.
type actArgs struct {
	verify.Step
	Steps []verify.Step `json:"steps"`
}

// batch is steps that have been checked and are fit to run.
type batch struct {
	steps []verify.Step
	// listed says that the caller gave a list, and gets a line for each step.
	listed, snapshot bool
	// until is when the call's budget ends.
	until time.Time
}

// checkCallTimeout validates the timeout_ms of a tool that takes one for the whole call.
func checkCallTimeout(ms int) error {
	const most = 3_600_000
	if ms < 0 || ms > most {
		return verify.Errorf(verify.BadArgument, "timeout_ms is %d; give 1 to %d", ms, most)
	}
	return nil
}

// budgetEnd is when a call that begins now must stop starting work. Only a timeout_ms can put that off.
func budgetEnd(timeoutMS int) time.Time {
	return time.Now().Add(max(step.CallBudget, time.Duration(timeoutMS)*time.Millisecond))
}

// prepare checks every step before the first runs, --refs-only and --files included.
func (c *call) prepare(ctx context.Context, a actArgs) (batch, error) {
	b := batch{steps: []verify.Step{a.Step}, listed: len(a.Steps) > 0, snapshot: a.Snapshot, until: budgetEnd(a.TimeoutMS)}
	switch shared := (verify.Step{Tab: a.Tab, TimeoutMS: a.TimeoutMS, Snapshot: a.Snapshot}); {
	case len(a.Steps) > maxSteps:
		return b, verify.Errorf(verify.BadArgument, "steps has %d items; give at most %d", len(a.Steps), maxSteps)
	case b.listed && !reflect.DeepEqual(a.beside(), shared):
		return b, verify.Errorf(verify.BadArgument, "beside steps give only tab, timeout_ms and snapshot; put action, expect and the rest inside each step")
	case b.listed:
		b.steps = a.Steps
	case a.Action == "":
		return b, verify.Errorf(verify.BadArgument, "give action, such as click or fill, or a list of steps")
	}
	for i := range b.steps {
		s := &b.steps[i]
		if s.TimeoutMS == 0 {
			s.TimeoutMS = a.TimeoutMS
		}
		b.snapshot = b.snapshot || s.Snapshot
		if err := c.admit(ctx, s); err != nil {
			return b, b.blame(i, err)
		}
	}
	return b, nil
}

// beside returns what was given beside a list. A client that must fill every member names an action
// there too. One that needs a target or a value, and has neither, can only be such filling.
func (a actArgs) beside() verify.Step {
	s := a.Step
	if _, incomplete := verify.Compile(verify.Step{Action: s.Action}); incomplete != nil {
		if s.Action = ""; s.Value != nil && *s.Value == "" {
			s.Value = nil
		}
	}
	return s
}

// admit validates a step, and resolves its files.
func (c *call) admit(ctx context.Context, s *verify.Step) (err error) {
	if err := c.app.Runner.Validate(*s); err != nil {
		return err
	}
	for _, target := range []string{s.Target, s.To} {
		if target != "" && c.app.Settings.Get().RefsOnly && !isRef(target) {
			return verify.Errorf(reasonRefsOnly, "%q is not a ref, and this server runs with --refs-only; take a snapshot and use a ref such as e4", target)
		}
	}
	if s.At != "" && s.Target == "" && c.app.Settings.Get().RefsOnly {
		return verify.Errorf(reasonRefsOnly, "this server runs with --refs-only, so at needs a ref as its target; take a snapshot and use a ref such as e4")
	}
	if err := c.admitAddress(ctx, *s); err != nil {
		return err
	}
	if len(s.Files) > 0 {
		s.Files, err = c.uploads(ctx, s.Files)
	}
	return err
}

func isRef(target string) bool {
	parsed, err := verify.ParseTarget(target)
	return err == nil && len(parsed) == 1 && parsed[0].Kind == "ref"
}

// blame adds the number of the step to an error that was found before any step ran.
func (b batch) blame(i int, err error) error {
	if !b.listed {
		return err
	}
	return fmt.Errorf("step %d: %w (no step was run)", i+1, err)
}

// supportedBy finds the steps that tab cannot do, as far as the list stays on it.
func (b batch) supportedBy(tab step.Tab) error {
	for i, s := range b.steps {
		if !b.listed || s.Tab != "" && s.Tab != tab.ID() {
			break
		}
		// prepare has validated the step, so one that does not compile here holds a ${SECRET},
		// which only the runner expands. It is tested when it runs.
		if plan, err := verify.Compile(s); err == nil {
			if err := tab.Supports(&plan); err != nil && !errors.Is(err, step.ErrNeedsTrusted) {
				return b.blame(i, err)
			}
		}
	}
	return nil
}

// run holds tab, runs the steps until one does not pass, and replies. It
// follows a step that names another tab or falls back to one.
func (c *call) run(ctx context.Context, tab step.Tab, b batch) (*mcp.CallToolResult, error) {
	if err := b.supportedBy(tab); err != nil {
		return nil, err
	}
	held, err := c.hold(ctx, tab)
	if err != nil {
		return nil, err
	}
	began := time.Now()
	var last verify.Result
	options := c.options()
	options.Until = b.until
	for i, s := range b.steps {
		if i > 0 && !c.app.Runner.Fits(s, b.until) {
			last = last.Unfinished(fmt.Sprintf("Steps 1 to %d passed. Send the rest, from step %d, in a new call.", i, i+1))
			break
		}
		var result verify.Result
		if held, tab, err = c.moveTo(ctx, held, tab, s.Tab); err == nil {
			result, err = c.app.Runner.Do(held, tab, s, options)
		}
		if err != nil && i > 0 {
			return nil, fmt.Errorf("step %d: %w (the %d before it passed and are not undone)", i+1, err, i)
		} else if err != nil {
			return nil, err
		}
		// If the fallback's tab has gone already, the verdict says so and ends the list.
		held, tab, _ = c.moveTo(ctx, held, tab, result.Tab)
		if b.listed {
			s.Target = c.app.Redact.Secrets(s.Target)
			result = step.Accumulate(last, result, step.Summary(i+1, s, result))
			result.Cost.ElapsedMS = time.Since(began).Milliseconds()
			c.progress(ctx, i+1, len(b.steps), result.Steps[i])
		}
		if last = result; result.Verdict != verify.Pass {
			break
		}
	}
	return c.withOutline(held, last, tab, b.snapshot)
}

// moveTo holds the tab with that id in place of the one held, if they differ.
func (c *call) moveTo(ctx, held context.Context, tab step.Tab, id string) (context.Context, step.Tab, error) {
	if id == "" || id == tab.ID() {
		return held, tab, nil
	}
	nextHeld, next, err := c.tab(ctx, id)
	if err != nil {
		return held, tab, err
	}
	return nextHeld, next.Tab, nil
}

// outliner is a tab or a program.
type outliner interface {
	Snapshot(ctx context.Context, options outline.Options) (string, error)
}

// withOutline replies with a verdict and, if wanted, the outline as a second
// block. The verdict stands whatever becomes of the outline.
func (c *call) withOutline(ctx context.Context, result verify.Result, tab step.Tab, wanted bool) (*mcp.CallToolResult, error) {
	reply, err := c.result(result)
	source, ok := tab.(outliner)
	if err != nil || !wanted || !ok || c.mayRead(tab) != nil {
		return reply, err
	}
	ctx, cancel := c.reading(ctx)
	defer cancel()
	lines, err := source.Snapshot(ctx, outline.Options{Limit: outline.DefaultLimit})
	if err != nil {
		lines = "no outline: " + explain(err).Hint
	}
	reply.Content = append(reply.Content, mcp.NewTextContent(c.app.Redact.Secrets(lines)))
	return reply, nil
}

// reading gives a read its deadline. A short step timeout is about how long to
// wait for the page to change, so it does not cut a read short.
func (c *call) reading(ctx context.Context) (context.Context, context.CancelFunc) {
	const least = 5 * time.Second
	return context.WithTimeout(ctx, max(least, c.app.Settings.Get().Timeout))
}
