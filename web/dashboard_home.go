package web

import (
	"context"
	"net/http"
	"strconv"
	"sync"
	"time"

	"tabproof/internal/page"
	"tabproof/internal/sweep"
	"tabproof/internal/tabs"
	"tabproof/verify"
)

const (
	// liveWait is how long a request for news is held when there is none, and so
	// how late an approval can appear.
	liveWait = time.Second
	// liveBatch gathers a burst of steps into one answer, so that an open
	// dashboard costs the steps next to nothing.
	liveBatch = 100 * time.Millisecond
	// tabWait is how long a frozen page can delay the list of tabs.
	tabWait      = time.Second
	maxShownLogs = 50
)

// live answers with the steps since the page's cursor, and the approvals.
func (d *dashboard) live(r *http.Request) (any, error) {
	cursor := 0
	if query := r.URL.Query(); query.Get("server") == d.instance {
		cursor, _ = strconv.Atoi(query.Get("cursor")) // A bad one only repeats steps.
		if news, _, changed := d.app.Traces.Recent(cursor); len(news) == 0 {
			pause(r.Context(), liveWait-liveBatch, changed)
		}
		pause(r.Context(), liveBatch, nil)
	}
	steps, cursor, _ := d.app.Traces.Recent(cursor)
	return object{
		"server": d.instance, "cursor": cursor, "steps": steps,
		"approvals": d.app.Guard.Pending(), "confirm": d.app.Settings.Get().Confirm,
	}, nil
}

func pause(ctx context.Context, longest time.Duration, until <-chan struct{}) {
	select {
	case <-until:
	case <-ctx.Done():
	case <-time.After(longest):
	}
}

func (d *dashboard) answer(r *http.Request) (any, error) {
	var form struct {
		Approve bool `json:"approve"`
	}
	if err := readForm(r, &form); err != nil {
		return nil, err
	}
	if !d.app.Guard.Answer(r.PathValue("id"), form.Approve) {
		return nil, verify.Errorf(reasonNotWaiting, "That question no longer waits: it was answered, or its time ran out.")
	}
	return object{}, nil
}

type tabRow struct {
	tabs.Info
	// Page is what to send back with a request that is meant for this page only.
	Page    string       `json:"page"`
	Console []page.Entry `json:"console,omitempty"`
	Dropped int          `json:"dropped,omitempty"`
}

func (d *dashboard) tabs(r *http.Request) (any, error) {
	ctx, cancel := context.WithTimeout(r.Context(), tabWait)
	defer cancel()
	open := d.app.Tabs.List()
	rows := make([]tabRow, len(open))
	var asking sync.WaitGroup
	for i, tab := range open {
		asking.Go(func() { rows[i] = d.describe(ctx, tab) })
	}
	asking.Wait()
	return object{"tabs": rows}, nil
}

func (d *dashboard) describe(ctx context.Context, tab *tabs.Tab) tabRow {
	// A page that does not answer is still listed, so that it can be detached.
	logs, dropped, _ := tab.Console(ctx)
	older := max(0, len(logs)-maxShownLogs)
	title, address := tab.Title(ctx), tab.URL()
	row := tabRow{Page: d.pageOf(address), Dropped: dropped + older, Info: tabs.Info{
		ID: tab.ID(), Kind: tab.Kind, Title: d.app.Redact.Text(title), URL: d.app.Redact.URL(address),
	}}
	for _, entry := range logs[older:] {
		entry.Message, entry.Source = d.app.Redact.Text(entry.Message), d.app.Redact.Text(entry.Source)
		row.Console = append(row.Console, entry)
	}
	return row
}

// detach leaves a person's tab open, and closes a managed one.
func (d *dashboard) detach(r *http.Request) (any, error) {
	tab, err := d.app.Tabs.Get(r.PathValue("id"))
	if err != nil {
		return nil, err
	}
	if tab.Unshare() {
		return object{}, nil
	}
	return object{}, d.app.CloseTab(r.Context(), tab.ID())
}

func (d *dashboard) sweep(r *http.Request) (any, error) {
	var form struct {
		IncludeRisky bool   `json:"include_risky"`
		Page         string `json:"page"`
	}
	if err := readForm(r, &form); err != nil {
		return nil, err
	}
	tab, err := d.app.Tabs.Get(r.PathValue("id"))
	if err != nil {
		return nil, err
	}
	ctx, release, err := d.holdAt(r.Context(), tab.Tab, form.Page)
	defer release()
	if err != nil {
		return nil, err
	}
	return d.app.Sweeper.Run(ctx, tab.Tab, sweep.Options{IncludeRisky: form.IncludeRisky, Client: dashboardClient})
}

func (d *dashboard) attach(*http.Request) (any, error) {
	status := d.app.Extension.Status()
	pasted := []tabs.Info{}
	for _, tab := range d.app.Tabs.List() {
		if tab.Kind == tabs.Snippet {
			pasted = append(pasted, tabs.Info{ID: tab.ID(), Kind: tab.Kind, URL: d.app.Redact.URL(tab.URL())})
		}
	}
	return object{"paired": status.Paired, "connected": status.Connected, "browser": status.Browser, "problem": status.Problem, "pasted": pasted}, nil
}
