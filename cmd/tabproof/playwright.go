package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"tabproof/internal/flow"
	"tabproof/internal/jsonfile"
	"tabproof/internal/playwright"
	"tabproof/verify"
)

const specEnding = ".spec.ts"

// exportPlaywright writes flows as Playwright tests. It writes nothing if one of them is faulty.
func (c flowExportCommand) exportPlaywright(env *environment) error {
	to := c.To
	if c.All {
		to = c.Name + "/"
	}
	entries, several, err := c.flowsToExport(env)
	if err != nil {
		return err
	}
	paths, err := specPaths(entries, to, several)
	if err != nil {
		return err
	}
	specs, faults := make([]playwright.Spec, len(entries)), make([]error, len(entries))
	for i, e := range entries {
		var options playwright.Options
		if paths[i] != "" {
			options.Folder = filepath.Dir(paths[i])
		}
		specs[i], faults[i] = playwright.Export(e, options)
	}
	if err := errors.Join(faults...); err != nil {
		return err
	}
	for i, spec := range specs {
		for _, note := range spec.Notes {
			sayf(env.Stderr, "warning: %s: %s", entries[i].Label(), note)
		}
		if paths[i] == "" {
			_, err := env.Stdout.Write(spec.Source)
			return err
		}
		if err := jsonfile.Write(paths[i], spec.Source, 0o644); err != nil {
			return fmt.Errorf("export %s: %w", entries[i].Name, err)
		}
		sayf(env.Stdout, "exported %s to %s", entries[i].Label(), paths[i])
	}
	return nil
}

// flowsToExport returns the flows that the command names, linked. several says that it names a folder, or all.
func (c flowExportCommand) flowsToExport(env *environment) (entries []flow.Entry, several bool, err error) {
	store := env.flows()
	info, statErr := os.Stat(c.Name)
	switch several = c.All || statErr == nil && info.IsDir(); {
	case c.All:
		entries, err = savedFlows(store)
	case statErr == nil || strings.ContainsAny(c.Name, `./\`):
		var files []flow.File
		files, err = flow.Load(c.Name)
		for _, file := range files {
			entries = append(entries, flow.Entry{Flow: file.Flow, File: file.From})
		}
	default:
		entries = make([]flow.Entry, 1)
		entries[0], err = store.Own(c.Name)
	}
	if err != nil {
		return nil, false, err
	}
	var faults []error
	for i, e := range entries {
		if entries[i], err = store.Link(e); err != nil {
			faults = append(faults, fmt.Errorf("%s: %w", e.Label(), err))
		}
	}
	if err := errors.Join(faults...); err != nil {
		return nil, false, err
	}
	entries = slices.DeleteFunc(entries, func(e flow.Entry) bool {
		skips := several && (e.App != "" || len(e.Steps) == 0)
		if skips {
			sayf(env.Stderr, "warning: %s is not exported: it has no steps for a browser", e.Label())
		}
		return skips
	})
	if len(entries) == 0 {
		return nil, false, verify.Errorf(verify.BadArgument, "there is no flow with steps for a browser to export")
	}
	return entries, several, nil
}

// specPaths returns the file for each flow, or "" for standard output.
func specPaths(entries []flow.Entry, to string, several bool) ([]string, error) {
	info, err := os.Stat(to)
	isFolder := err == nil && info.IsDir() || filepath.Ext(to) == ""
	switch toOutput := to == "" || to == "-"; {
	case several && (toOutput || !isFolder):
		return nil, verify.Errorf(verify.BadArgument, "each flow becomes a file of its own; give a folder for them, such as tests/")
	case toOutput:
		return []string{""}, nil
	case !isFolder && filepath.Ext(to) != ".ts" && filepath.Ext(to) != ".mts":
		// Else "flow export --playwright flows/*.json" would write over the second flow.
		return nil, verify.Errorf(verify.BadArgument, "%s is not a TypeScript file; give a folder, or a file that ends in %s", to, specEnding)
	case !isFolder:
		return []string{to}, nil
	}
	var paths []string
	for i, e := range entries {
		if twin := slices.IndexFunc(entries[:i], func(other flow.Entry) bool { return strings.EqualFold(other.Name, e.Name) }); twin >= 0 {
			return nil, verify.Errorf(verify.BadArgument, "%s and %s would both be %s; rename one, or export them to different folders",
				entries[twin].Label(), e.Label(), e.Name+specEnding)
		}
		paths = append(paths, filepath.Join(to, e.Name+specEnding))
	}
	return paths, nil
}
