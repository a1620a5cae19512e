package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"tabproof/internal/flow"
	"tabproof/verify"
)

type flowExportCommand struct {
	Name string `arg:"" help:"A flow (its enabled revision, else its newest), or NAME@N. With --all, the folder."`
	To   string `arg:"" optional:"" help:"A file or a folder (default: standard output)."`
	All  bool   `help:"Export every saved flow."`

	Playwright bool `help:"Write NAME.spec.ts for Playwright Test. The flow may then be a file or a folder too."`
}

func (c flowExportCommand) Run(env *environment) error {
	switch {
	case c.All && c.To != "":
		return verify.Errorf(verify.BadArgument, "with --all, give only the folder")
	case c.Playwright:
		return c.exportPlaywright(env)
	case c.All:
		entries, err := savedFlows(env.flows())
		return errors.Join(err, exportFlows(env, entries, c.Name+"/"))
	}
	e, err := env.flows().Own(c.Name)
	if err != nil {
		return err
	}
	if c.To == "" || c.To == "-" {
		_, err := env.Stdout.Write(e.JSON())
		return err
	}
	return exportFlows(env, []flow.Entry{e}, c.To)
}

// exportFlows writes the flows, and beside them those that they use.
func exportFlows(env *environment, entries []flow.Entry, to string) error {
	var faults []error
	for i, asked := 0, len(entries); i < len(entries); i++ {
		e := entries[i]
		// Other flows of that folder use the file too, and it may have been edited since.
		if path := filepath.Join(to, e.Name+".json"); i >= asked {
			if _, err := os.Stat(path); err == nil {
				sayf(env.Stdout, "kept %s, which is there already", path)
				continue
			}
		}
		path, err := e.Export(to)
		if err != nil {
			faults = append(faults, err)
			continue
		}
		sayf(env.Stdout, "exported %s to %s", e.ID, path)
		to = filepath.Dir(path) + "/"
		for _, name := range e.UsedNames() {
			used, err := env.flows().Own(name)
			if err != nil {
				faults = append(faults, fmt.Errorf("%s uses %s: %w", e.Name, name, err))
			} else if !slices.ContainsFunc(entries, func(listed flow.Entry) bool { return listed.Name == used.Name }) {
				entries = append(entries, used)
			}
		}
	}
	return errors.Join(faults...)
}

// savedFlows returns each flow that is not bundled. One that cannot be read is in the error, and hides no other.
func savedFlows(store *flow.Store) (entries []flow.Entry, err error) {
	listed, err := store.List()
	for _, e := range slices.CompactFunc(listed, func(a, b flow.Entry) bool { return a.Name == b.Name && a.Source != "bundled" }) {
		if e.Source != "bundled" {
			chosen, fault := store.Own(e.Name)
			if err = errors.Join(err, fault); fault == nil {
				entries = append(entries, chosen)
			}
		}
	}
	return entries, err
}
