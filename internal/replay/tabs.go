package replay

import (
	"context"

	"tabproof/cdp"
	"tabproof/internal/setup"
	"tabproof/internal/step"
	"tabproof/verify"
)

// Tabs is where flows run: the open tabs, new ones, and desktop programs.
type Tabs interface {
	// List returns the open tabs, oldest first.
	List() []OpenTab
	// Get returns the open tab with that id, or a *verify.Error.
	Get(id string) (OpenTab, error)
	// Current returns the tab that client used last, if that is still open. Use sets it.
	Current(client string) (OpenTab, bool)
	Use(client, id string)
	// Pick returns the tab with that id or, for "", the client's current tab or
	// the only one. Otherwise its *verify.Error says how to name one.
	Pick(client, id string) (step.Tab, error)

	// Open returns a blank managed tab.
	Open(ctx context.Context) (step.Tab, error)
	// OpenApart returns a blank tab in a browser context of its own. end closes
	// the context, with every tab in it. It starts with storage, or if that is nil with --storage-state.
	OpenApart(ctx context.Context, storage *cdp.Storage) (tab step.Tab, end func(context.Context) error, err error)
	// Program returns the running desktop program of that name.
	Program(ctx context.Context, name string) (step.Tab, error)
}

// OpenTab is a browser tab, with what a flow needs to know of it.
type OpenTab struct {
	Tab step.Tab
	// Personal marks a person's own tab.
	Personal bool
	// Opener is the id of the tab whose page opened this one, if any.
	Opener string
	// Screenshot returns a PNG of the viewport.
	Screenshot func(context.Context) ([]byte, error)
	// Conditions and SetConditions are those of browser_setup.
	Conditions    func() setup.Conditions
	SetConditions func(context.Context, setup.Conditions) error
	// Context is set for a tab from OpenApart.
	Context Context
}

// Context holds the cookies and storage of a tab that is apart.
type Context interface {
	Storage(context.Context) (*cdp.Storage, error)
	// Restore adds to what it has.
	Restore(context.Context, *cdp.Storage) error
	// Session returns the session storage of the tab's page. SeedSession adds to it, and may leave the tab blank.
	Session(context.Context) ([]cdp.Item, error)
	SeedSession(ctx context.Context, origin string, items []cdp.Item) error
}

// BackgroundLearner is a tab that must be watched for a while before its first step, to
// learn what changes by itself, such as a desktop program's clock. A flow gives
// it that time first, so that none of it comes out of a step's timeout.
type BackgroundLearner interface {
	LearnBackground(ctx context.Context, steps ...verify.Step)
}

// openFor returns where a flow of a suite runs. end is nil unless that is a new browser context.
func (r *Runner) openFor(ctx context.Context, f *prepared) (tab step.Tab, end func(context.Context) error, err error) {
	switch {
	case ctx.Err() != nil:
		return nil, nil, ctx.Err()
	case f.App != "":
		tab, err = r.Tabs.Program(ctx, f.App)
		return tab, nil, err
	}
	return r.Tabs.OpenApart(ctx, f.storage)
}

// chooseTab returns where a client's flow is to run: its program, the tab with
// that id, the client's current tab, or a new one. A flow takes a person's own
// tab away from its page only when id names that tab.
func (r *Runner) chooseTab(ctx context.Context, f *prepared, client, id string) (tab step.Tab, err error) {
	if f.App != "" {
		return r.Tabs.Program(ctx, f.App)
	}
	current, found := r.Tabs.Current(client)
	if open := r.Tabs.List(); !found && len(open) == 1 && open[0].Personal {
		current, found = open[0], true
	}
	switch {
	case f.storage != nil && (id != "" || f.needsPage()):
		err = verify.Errorf(verify.BadArgument, "%s has storage_state, so it runs in a new tab with cookies of its own; give it a site, and no tab", f.Name)
	case f.storage != nil:
		// The tab stays open for the client to look at, and its context ends when it is closed.
		tab, _, err = r.Tabs.OpenApart(ctx, f.storage)
	case id != "" || f.needsPage():
		tab, err = r.Tabs.Pick(client, id)
	case !found || current.Personal && !f.startsAt(current.Tab.URL(), true):
		tab, err = r.Tabs.Open(ctx)
	default:
		tab = current.Tab
	}
	if err != nil {
		return nil, err
	}
	r.Tabs.Use(client, tab.ID())
	return tab, nil
}
