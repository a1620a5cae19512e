package app

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"tabproof/internal/args"
	"tabproof/internal/flow"
	"tabproof/internal/guard"
	"tabproof/internal/program"
	"tabproof/internal/replay"
	"tabproof/internal/step"
	"tabproof/internal/tabs"
	"tabproof/verify"
)

// FlowRun is a flow that has been checked and is fit to play.
type FlowRun struct {
	// Entry has no ID if the flow came from a file.
	flow.Entry
	// Progress, if set, is given each step's line as it ends.
	Progress func(done, total int, line string)

	steps []flow.Step
	base  string
}

// FlowInput is what a run gives a flow.
type FlowInput struct {
	Params map[string]string
	// BaseURL, if set, takes the place of the flow's site.
	BaseURL string
	// Uploads resolves the files of a step. Nil allows those under --files.
	Uploads func(paths []string) ([]string, error)
}

// PrepareFlow finds every fault of a flow and its input that can be known
// before a step runs. Its errors are a *verify.Error.
func (a *App) PrepareFlow(entry flow.Entry, input FlowInput) (*FlowRun, error) {
	if len(entry.Steps) == 0 {
		return nil, verify.Errorf(verify.BadArgument, "%s has only notes; read them with flow_get, or tabproof flow show", entry.Name)
	}
	steps, err := entry.Bind(input.Params, a.Guard)
	if err != nil {
		return nil, err
	}
	if input.Uploads == nil {
		input.Uploads = func(paths []string) ([]string, error) { return a.Uploads(paths, a.Settings.Get().Files) }
	}
	for i := range steps {
		s := &steps[i]
		if err = a.validateFlowStep(*s); err == nil && len(s.Files) > 0 {
			s.Files, err = input.Uploads(s.Files)
		}
		if err != nil {
			return nil, fmt.Errorf("steps[%d] (step %d): %w", i, i+1, err)
		}
		if input.BaseURL != "" && entry.Site != "" {
			*s = rebase(*s, entry.Site, input.BaseURL)
		}
	}
	return &FlowRun{Entry: entry, steps: steps, base: cmp.Or(input.BaseURL, entry.Site)}, nil
}

func (a *App) validateFlowStep(s flow.Step) error {
	if s.Action == flow.Expect {
		// Validate wants an action, and this one adds no rule of its own.
		s.Action = "reload"
	}
	return a.Runner.Validate(s.Step)
}

// rebase moves to base the addresses of a step that name the site in full.
func rebase(s flow.Step, site, base string) flow.Step {
	move := func(address *string) *string {
		if address == nil || guard.Origin(*address) != site {
			return address
		}
		_, rest, _ := flow.SplitAddress(*address)
		return new(strings.TrimSuffix(base, "/") + rest)
	}
	if s.Action == "open" {
		s.Value = move(s.Value)
	}
	for i := range s.Expect {
		c := &s.Expect[i]
		c.URL, c.NewTab = move(c.URL), move(c.NewTab)
	}
	return s
}

// CheckParams refuses a parameter that the flow does not use.
func CheckParams(f flow.Flow, params map[string]string) error {
	known := f.ParameterNames()
	for _, name := range slices.Sorted(maps.Keys(params)) {
		if !slices.Contains(known, name) {
			return verify.Errorf(verify.BadArgument, "%s has no parameter %.64q; %s", f.Name, name, args.Suggest(name, known))
		}
	}
	return nil
}

// opens reports whether the flow's first step opens a page.
func (r *FlowRun) opens() bool { return r.steps[0].Action == "open" }

// NeedsPage reports whether the flow can only go on from a page that is open.
func (r *FlowRun) NeedsPage() bool {
	if r.App != "" || r.base != "" {
		return false
	}
	if !r.opens() {
		return true
	}
	_, _, err := flow.SplitAddress(*r.steps[0].Value)
	return err != nil
}

// startsAt reports whether the flow can begin on the page that a tab shows.
func (r *FlowRun) startsAt(address string, personal bool) bool {
	if r.opens() || r.base != r.Site || !r.Fits(address) {
		return false
	}
	// Every page lies under "/", but a flow that began there expects that one.
	return personal || r.Path != "/" || verify.ShortURL(address, false) == r.Site+"/"
}

// FlowTab returns where a client's flow is to run: its program, the tab with
// that id, the client's current tab, or a new one. A flow leaves the page of a
// person's own tab only when id names it.
func (a *App) FlowTab(ctx context.Context, client string, run *FlowRun, id string) (step.Tab, error) {
	if run.App != "" {
		return a.Desktop.Find(ctx, run.App)
	}
	tab, err := a.Tabs.Current(client), error(nil)
	if open := a.Tabs.List(); tab == nil && len(open) == 1 && open[0].Personal {
		tab = open[0]
	}
	switch {
	case id != "" || run.NeedsPage():
		tab, err = a.Tabs.Pick(client, id)
	case tab == nil || tab.Personal && !run.startsAt(tab.URL(), true):
		tab, err = a.NewTab(ctx, tabs.Managed)
	}
	if err != nil {
		return nil, err
	}
	a.Tabs.Use(client, tab.ID())
	return tab.Tab, nil
}

// PlayFlow replays a flow in tab, and counts the run if the flow is a saved one.
func (a *App) PlayFlow(ctx context.Context, client string, run *FlowRun, tab step.Tab) (replay.Outcome, error) {
	player := replay.Player{Runner: a.Runner, Options: step.Options{Source: "flow " + run.Name, Client: client},
		Base: run.base, Timeout: a.Settings.Get().Timeout, Mask: a.Mask, Progress: run.Progress,
		Find: a.findTab, Newest: a.newestTab(a.Tabs.List())}
	if p, ok := tab.(*program.Program); ok {
		var steps []verify.Step
		for _, s := range run.steps {
			steps = append(steps, s.Step)
		}
		p.Survey(ctx, steps...)
	}
	known, _ := a.Tabs.Get(tab.ID())
	var start string
	if run.App == "" && run.base != "" && !run.opens() && !run.startsAt(tab.URL(), known != nil && known.Personal) {
		start = cmp.Or(run.Path, run.base)
	}
	outcome, err := player.Play(ctx, tab, start, run.steps)
	if err != nil {
		return outcome, err
	}
	if _, err := a.Tabs.Get(outcome.Last.ID()); err == nil && client != "" {
		a.Tabs.Use(client, outcome.Last.ID())
	}
	// A person's no, or a rule of theirs, says nothing about the flow.
	if run.ID != "" && outcome.Reason != "not_confirmed" && outcome.Reason != "origin_blocked" {
		if err := a.Flows.Ran(ctx, run.ID, outcome.Verdict == verify.Pass); err != nil {
			a.Log.Warn("the flow's run was not counted", "flow", run.ID, "error", err)
		}
	}
	return outcome, nil
}

func (a *App) findTab(id string) (step.Tab, error) {
	tab, err := a.Tabs.Get(id)
	if err != nil {
		return nil, err
	}
	return tab.Tab, nil
}

// newestTab returns a replay.Player's Newest, which passes over the tabs that
// were open before the flow began.
func (a *App) newestTab(before []*tabs.Tab) func(visited []string) step.Tab {
	return func(visited []string) step.Tab {
		for _, tab := range slices.Backward(a.Tabs.List()) {
			if slices.Contains(visited, tab.Opener) && !slices.Contains(before, tab) {
				return tab.Tab
			}
		}
		return nil
	}
}

// FlowResult is the reply to a run: its outcome, with the flow's warning and
// the steps that were healed in the hint.
func FlowResult(run *FlowRun, outcome replay.Outcome) verify.Result {
	notes := append([]string{outcome.Hint}, outcome.Healed...)
	if warning := run.Warning(); warning != "" {
		notes = append(notes, "warning: "+warning)
	}
	outcome.Hint = strings.Join(slices.DeleteFunc(notes, func(note string) bool { return note == "" }), "; ")
	return outcome.Result
}

// RunFlow checks a flow, finds its tab and replays it. tab may be empty.
func (a *App) RunFlow(ctx context.Context, client string, entry flow.Entry, params map[string]string, tab string) (verify.Result, error) {
	if err := CheckParams(entry.Flow, params); err != nil {
		return verify.Result{}, err
	}
	run, err := a.PrepareFlow(entry, FlowInput{Params: params})
	if err != nil {
		return verify.Result{}, err
	}
	where, err := a.FlowTab(ctx, client, run, tab)
	if err != nil {
		return verify.Result{}, err
	}
	outcome, err := a.PlayFlow(ctx, client, run, where)
	return FlowResult(run, outcome), err
}
