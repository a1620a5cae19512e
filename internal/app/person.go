package app

import (
	"context"

	"tabproof/internal/person"
	"tabproof/internal/tabs"
	"tabproof/verify"
)

func (a *App) tabAdded(tab *tabs.Tab) {
	if !a.options.Undriven {
		a.Person.Add(tab.ID(), tab.ShowBadge)
	}
}

func (a *App) tabGone(id string) {
	a.Runner.Forget(id)
	a.Person.Remove(id)
}

// tabTaken hears of a hand-over or a stop. At a stop, a tab in the person's own browser is put back as it was.
func (a *App) tabTaken(id string) {
	a.Runner.Abandon(id)
	if tab, err := a.Tabs.Get(id); err == nil && tab.Kind != tabs.Managed && a.Person.Stopped() {
		tab.LiftConditions()
	}
}

func (a *App) extensionStopped(stopped bool) {
	if stopped {
		a.Person.Stop(person.InExtension)
	} else {
		a.Person.Resume()
	}
}

// UnlessStopped runs work that uses a tab or a program, and ends its context if the person stops the
// agent. It then fails with verify.StoppedByPerson whatever work returns, since a verdict that was
// reached while the step was being cut short cannot be trusted.
func (a *App) UnlessStopped(ctx context.Context, work func(context.Context) error) (err error) {
	began, stop := a.Person.Permit(ctx, func(ctx context.Context) { err = work(ctx) })
	switch {
	case stop == nil:
		return err
	case !began:
		return verify.Errorf(verify.StoppedByPerson, "%v. Nothing was done", stop)
	}
	// The stop has dropped the parked steps, but a step that it cut short parks itself afterwards. Drop those too, or
	// the person's own actions would be credited to them.
	for _, tab := range a.Tabs.List() {
		a.Runner.Abandon(tab.ID())
	}
	return verify.Errorf(verify.StoppedByPerson, "%v. This call was cut short, and an action may have been sent: look before you repeat it", stop)
}
