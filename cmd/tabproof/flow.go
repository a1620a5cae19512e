package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"tabproof/internal/flow"
	"tabproof/internal/jsonfile"
	"tabproof/verify"
)

type flowCommands struct {
	Flow struct {
		List    flowListCommand    `cmd:"" default:"1" help:"List saved and bundled flows, drafts included."`
		Show    flowShowCommand    `cmd:"" help:"Print a flow's newest revision, or NAME@N."`
		Enable  flowEnableCommand  `cmd:"" help:"Let agents find and run a flow's newest revision, or NAME@N."`
		Disable flowDisableCommand `cmd:"" help:"Hide a flow from agents."`
		Import  flowImportCommand  `cmd:"" help:"Save the flows of files, folders, URLs or git repositories as drafts."`
		Export  flowExportCommand  `cmd:"" help:"Write a flow, or all saved flows, as files."`
		Delete  flowDeleteCommand  `cmd:"" help:"Delete a flow with all its revisions, or only NAME@N."`
	} `cmd:"" help:"Manage saved flows: list, show, enable, disable, import, export, delete."`
}

func (e *environment) flows() *flow.Store { return flow.NewStore(e.Settings.Get().Home) }

func printFlowJSON(w io.Writer, value any) error {
	data, err := jsonfile.Marshal(value)
	if err == nil {
		_, err = w.Write(data)
	}
	return err
}

type flowListCommand struct {
	URL   string `help:"Only the enabled flows that fit this page."`
	Query string `help:"Only the enabled flows whose name or task has one of these words."`
	JSON  bool   `name:"json" help:"Print JSON."`
}

func (c flowListCommand) Run(env *environment) error {
	store := env.flows()
	entries, err := store.List()
	if c.URL != "" || c.Query != "" {
		entries, err = store.Find(c.URL, c.Query)
	}
	if err != nil {
		return err
	}
	if c.JSON {
		return printFlowList(env.Stdout, entries)
	}
	table := tabwriter.NewWriter(env.Stdout, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "NAME\tREVISION\tSTATUS\tWHERE\tPARAMETERS\tTASK")
	for _, e := range entries {
		revision := fmt.Sprint(e.Revision)
		if e.Source == "bundled" {
			revision = e.Source
		}
		cells := []string{e.Name, revision, e.Status(), cmp.Or(e.App, e.Site, "any site") + e.Path,
			cmp.Or(strings.Join(e.ParameterNames(), ","), "-"), fmt.Sprintf("%.60s", e.Task)}
		for i, cell := range cells {
			cells[i] = strings.Join(strings.Fields(verify.Printable(cell)), " ")
		}
		_, _ = fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	err = table.Flush()
	for _, e := range entries {
		if note := cmp.Or(e.Problem, e.Notice); note != "" {
			sayf(env.Stderr, "warning: %s", note)
		}
	}
	return err
}

func printFlowList(w io.Writer, entries []flow.Entry) error {
	type row struct {
		flow.Entry
		Status string   `json:"status"`
		Params []string `json:"params,omitempty"`
		Steps  int      `json:"steps"`
	}
	rows := []row{}
	for _, e := range entries {
		rows = append(rows, row{e, e.Status(), e.ParameterNames(), len(e.Steps)})
	}
	return printFlowJSON(w, map[string]any{"flows": rows})
}

type flowShowCommand struct {
	Name string `arg:""`
}

func (c flowShowCommand) Run(env *environment) error {
	e, err := env.flows().Get(c.Name)
	if err != nil {
		return err
	}
	about := fmt.Sprintf("%s: %s, from %s", e.ID, e.Status(), cmp.Or(e.Source, "an unknown source"))
	if e.Previous != "" {
		about += ", replaces " + e.Previous
	}
	sayf(env.Stderr, "%s", strings.TrimSpace(about+"\n"+e.Warning()))
	sayf(env.Stdout, "%s", strings.TrimSpace(string(e.JSON())))
	return nil
}

type flowEnableCommand struct {
	Names []string `arg:"" name:"name"`
}

func (c flowEnableCommand) Run(ctx context.Context, env *environment) error {
	var enabled []flow.Entry
	for _, name := range c.Names {
		e, err := env.flows().Enable(ctx, name)
		if err != nil {
			return err
		}
		enabled = append(enabled, e)
		sayf(env.Stdout, "enabled %s", e.ID)
	}
	for _, e := range enabled {
		for _, name := range e.UsedNames() {
			if used, err := env.flows().Own(name); err == nil && !used.Enabled {
				sayf(env.Stderr, "warning: %s uses %s, which is not enabled; read it, then run: tabproof flow enable %[2]s", e.Name, name)
			}
		}
	}
	return nil
}

type flowDisableCommand struct {
	Names []string `arg:"" name:"name"`
}

func (c flowDisableCommand) Run(ctx context.Context, env *environment) error {
	return eachFlow(ctx, env, c.Names, "disabled", env.flows().Disable)
}

type flowDeleteCommand struct {
	Names []string `arg:"" name:"name"`
}

func (c flowDeleteCommand) Run(ctx context.Context, env *environment) error {
	return eachFlow(ctx, env, c.Names, "deleted", env.flows().Delete)
}

func eachFlow(ctx context.Context, env *environment, names []string, done string, change func(context.Context, string) error) error {
	for _, name := range names {
		if err := change(ctx, name); err != nil {
			return err
		}
		sayf(env.Stdout, "%s %s", done, name)
	}
	return nil
}

type flowImportCommand struct {
	Sources []string `arg:"" name:"source" help:"A file, a folder, a URL, or a git repository (ADDRESS.git or git+ADDRESS, with #FOLDER for a part of it)."`
}

func (c flowImportCommand) Run(ctx context.Context, env *environment) error {
	var files []flow.File
	var faults []error
	for _, source := range c.Sources {
		found, err := flow.Fetch(ctx, source)
		files, faults = append(files, found...), append(faults, err)
	}
	if err := errors.Join(faults...); err != nil {
		return fmt.Errorf("%w\nnothing was imported", err)
	}
	saved, err := env.flows().Import(ctx, files)
	for _, e := range saved {
		sayf(env.Stdout, "imported %s: %s", e.ID, e.Status())
	}
	if slices.ContainsFunc(saved, func(e flow.Entry) bool { return !e.Enabled }) {
		sayf(env.Stdout, `Read a draft with "tabproof flow show NAME", then "tabproof flow enable NAME".`)
	}
	return err
}
