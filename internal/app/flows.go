package app

import (
	"cmp"
	"context"
	"slices"
	"time"

	"tabproof/cdp"
	"tabproof/internal/carry"
	"tabproof/internal/program"
	"tabproof/internal/replay"
	"tabproof/internal/setup"
	"tabproof/internal/step"
	"tabproof/internal/tabs"
)

// The runner finds this method by a type assertion, so nothing else would notice its loss.
var _ replay.BackgroundLearner = (*program.Program)(nil)

func (a *App) newReplay() *replay.Runner {
	return &replay.Runner{
		Steps: a.Runner, Flows: a.Flows, Guard: a.Guard, Tabs: flowTabs{a}, Allows: a.Allows, Traces: a.Traces, Log: a.Log,
		AllowEval: a.Settings.Get().AllowEval, UnlessStopped: a.UnlessStopped,
		Timeout: func() time.Duration { return a.Settings.Get().Timeout },
		Uploads: func(paths []string, folders ...string) ([]string, error) {
			return a.Uploads(paths, slices.Concat(folders, a.Settings.Get().Files))
		},
	}
}

// flowTabs is the registry, managed Chrome and the desktop, as a replay.Tabs.
type flowTabs struct{ app *App }

func openTab(tab *tabs.Tab) replay.OpenTab {
	if tab == nil {
		return replay.OpenTab{}
	}
	open := replay.OpenTab{Tab: tab.Tab, Personal: tab.Personal, Opener: tab.Opener, Conditions: tab.Conditions,
		Screenshot: func(ctx context.Context) ([]byte, error) { return tab.Screenshot(ctx, "", false) },
		SetConditions: func(ctx context.Context, next setup.Conditions) error {
			return tab.SetConditions(ctx, next, tab.Kind == tabs.Managed)
		}}
	if tab.Context != nil {
		open.Context = carry.Apart{Context: tab.Context, Tab: tab}
	}
	return open
}

func (t flowTabs) List() (open []replay.OpenTab) {
	for _, tab := range t.app.Tabs.List() {
		open = append(open, openTab(tab))
	}
	return open
}

func (t flowTabs) Get(id string) (replay.OpenTab, error) {
	tab, err := t.app.Tabs.Get(id)
	return openTab(tab), err
}

func (t flowTabs) Current(client string) (replay.OpenTab, bool) {
	tab := t.app.Tabs.Current(client)
	return openTab(tab), tab != nil
}

func (t flowTabs) Use(client, id string) { t.app.Tabs.Use(client, id) }

func (t flowTabs) Pick(client, id string) (step.Tab, error) {
	tab, err := t.app.Tabs.Pick(client, id)
	return openTab(tab).Tab, err
}

func (t flowTabs) Open(ctx context.Context) (step.Tab, error) {
	tab, err := t.app.NewTab(ctx, tabs.Managed)
	return openTab(tab).Tab, err
}

func (t flowTabs) OpenApart(ctx context.Context, storage *cdp.Storage) (step.Tab, func(context.Context) error, error) {
	ctx, cancel := context.WithTimeout(ctx, OpenTimeout)
	defer cancel()
	tab, err := t.app.Tabs.OpenApart(ctx, t.app.Chrome, cmp.Or(storage, t.app.Storage))
	if err != nil {
		return nil, nil, err
	}
	return tab.Tab, tab.Context.Close, nil
}

func (t flowTabs) Program(ctx context.Context, name string) (step.Tab, error) {
	return t.app.Desktop.Find(ctx, name)
}
