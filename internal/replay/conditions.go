package replay

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"tabproof/internal/flow"
	"tabproof/internal/setup"
	"tabproof/internal/step"
	"tabproof/verify"
)

// conditionsBefore is what held in a tab before a flow changed it.
type conditionsBefore struct {
	tab        OpenTab
	conditions setup.Conditions
}

// setUpFlow puts the flow's own setup in force. If that fails, none of its steps runs.
func (p *player) setUpFlow(ctx context.Context, f *part) {
	if f.Setup == nil {
		return
	}
	s, err := f.scope.Bind(f.SetupStep())
	done := played{err: err}
	if err == nil {
		done = p.setUp(ctx, f, s)
	}
	if done.Verdict == verify.Pass {
		return
	}
	f.err = done.err
	if cause, ok := errors.AsType[*verify.Error](done.err); ok {
		f.err = verify.Errorf(cause.Reason, "setup: %s", cause.Hint)
	}
	// Its finally would run without the mocks or the credentials that it was written for.
	f.Result, f.next = done.Result, len(f.steps)
}

// setUp changes the tab's conditions until f ends.
func (p *player) setUp(ctx context.Context, f *part, s flow.Step) played {
	err := p.changeConditions(ctx, f, *s.Setup)
	if refusal, refused := errors.AsType[*verify.Refusal](err); refused {
		return played{Result: refusal.Result()}
	} else if err != nil {
		return played{err: err}
	}
	p.reload = p.reload || p.sent == 0
	return played{Result: verify.Unneeded(verify.Applied)}
}

func (p *player) changeConditions(ctx context.Context, f *part, change setup.Change) error {
	open, err := p.runner.Tabs.Get(p.tab.ID())
	if err != nil {
		return err
	}
	// Until the flow has opened its page, the tab may be on another site, which must not get its credentials.
	address := cmp.Or(p.landing, p.tab.URL())
	if !f.placed && (f.base != "" || !p.flow.needsPage()) {
		address = f.base
	}
	next, err := open.Conditions().With(change, setup.Tab{URL: address, Expand: p.runner.Guard.ExpandText})
	if err != nil {
		return err
	}
	for _, secret := range next.Secrets() {
		p.runner.Guard.Remember(secret)
	}
	scripts, err := change.Scripts(p.runner.AllowEval)
	if err == nil {
		err = p.runner.Steps.ApproveScripts(ctx, p.tab, p.options, scripts...)
	}
	if err != nil {
		return err
	}
	return p.setConditions(ctx, f, open, next)
}

func (p *player) setConditions(ctx context.Context, f *part, open OpenTab, next setup.Conditions) error {
	ctx, cancel := context.WithTimeout(ctx, cleanUpWait)
	defer cancel()
	f.undo = append(f.undo, conditionsBefore{open, open.Conditions()})
	return open.SetConditions(ctx, next)
}

// carryConditions gives the tab that the flow has moved to the conditions that it set in the one before.
// A write that is mocked in the first tab would otherwise reach the server from the second.
func (p *player) carryConditions(ctx context.Context, from step.Tab) error {
	owner := slices.IndexFunc(p.parts, func(f *part) bool { return len(f.undo) > 0 })
	if owner < 0 || from == p.tab {
		return nil
	}
	before, err := p.runner.Tabs.Get(from.ID())
	if err != nil {
		// A popup may have closed itself.
		before = p.parts[owner].undo[0].tab
	}
	open, err := p.runner.Tabs.Get(p.tab.ID())
	if err != nil {
		return err
	}
	return p.setConditions(ctx, p.parts[owner], open, before.Conditions())
}

// undoConditions puts back what held before f. A person's stop has lifted every condition, and none may come back.
func (p *player) undoConditions(ctx context.Context, f *part) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpWait)
	defer cancel()
	for _, before := range slices.Backward(f.undo) {
		err := p.runner.UnlessStopped(ctx, func(ctx context.Context) error { return before.tab.SetConditions(ctx, before.conditions) })
		if err != nil {
			p.runner.Log.Debug("a flow's setup was not undone", "flow", f.Name, "error", err)
		}
	}
	f.undo = nil
}

// abandon ends a paused run that will not be resumed.
func (p *player) abandon(ctx context.Context) {
	for _, f := range slices.Backward(p.parts) {
		p.undoConditions(ctx, f)
	}
}
