package main

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"tabproof/internal/trace"
	"tabproof/verify"
	"tabproof/web"
)

type traceCommands struct {
	Trace struct {
		List   traceListCommand   `cmd:"" help:"List the runs that are kept, the latest first."`
		Export traceExportCommand `cmd:"" help:"Write a run as one self-contained HTML file."`
	} `cmd:"" help:"List past runs, or export one as HTML."`
}

func traceFolder(env *environment) string { return filepath.Join(env.Settings.Get().Home, "traces") }

func traceStore(env *environment) *trace.Store { return trace.NewStore(traceFolder(env)) }

type traceListCommand struct {
	JSON bool `help:"Print JSON."`
}

func (c traceListCommand) Run(env *environment) error {
	runs, err := traceStore(env).List()
	switch {
	case err != nil:
		return err
	case c.JSON:
		return printJSON(env.Stdout, map[string]any{"traces": runs})
	case len(runs) == 0:
		fmt.Fprintln(env.Stderr, noTraces)
		return nil
	}
	table := tabwriter.NewWriter(env.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tSTARTED\tCOMMAND\tPASS\tFAIL\tAMBIGUOUS\tPAGE\tOUTCOME")
	oneLine := func(text string) string { return strings.ReplaceAll(verify.Printable(text), "\n", " ") }
	for _, run := range runs {
		about := cmp.Or(run.Problem, run.URL, "-")
		if run.Live {
			about += " (recording)"
		} else if run.Damaged > 0 {
			about += " (cut off)"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%d\t%d\t%s\t%s\n", run.ID, run.Started.Local().Format(time.DateTime),
			oneLine(run.Command), run.Pass, run.Fail, run.Ambiguous, oneLine(about), oneLine(run.Ending()))
	}
	return table.Flush()
}

const noTraces = "No trace is kept yet. Each command that runs steps leaves one, unless traces are off."

type traceExportCommand struct {
	ID     string `arg:"" optional:"" help:"The run, as \"trace list\" names it. Default: the latest."`
	Output string `short:"o" aliases:"out" placeholder:"FILE" help:"Where to write; - is standard output. Default: trace-ID.html."`
}

func (c traceExportCommand) Run(env *environment) error {
	store := traceStore(env)
	if c.ID == "" || c.ID == "latest" {
		runs, err := store.List()
		if err != nil {
			return err
		}
		latest := slices.IndexFunc(runs, func(run trace.Summary) bool { return run.Problem == "" })
		if len(runs) == 0 {
			return verify.Errorf(trace.NotFound, noTraces)
		}
		c.ID = runs[max(0, latest)].ID
	}
	run, err := store.Read(c.ID)
	if err != nil {
		return err
	}
	var page bytes.Buffer
	if err := web.ExportTrace(&page, store, run); err != nil {
		return fmt.Errorf("export %s: %w", c.ID, err)
	}
	// With traces off, the latest run is not the one that has just ended.
	sayf(env.Stderr, "%s", strings.TrimSuffix(fmt.Sprintf("Exporting tabproof %s of %s: %s", run.Command, run.Started.Local().Format(time.DateTime), run.Ending()), ": "))
	if c.Output == "-" {
		_, err := page.WriteTo(env.Stdout)
		return err
	}
	path := cmp.Or(c.Output, "trace-"+c.ID+".html")
	if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, page.Bytes(), 0o666)); err != nil { //nolint:gosec // A report is for sharing; the umask decides.
		return verify.Errorf(verify.BadArgument, "%v; give another file with --output", err)
	}
	fmt.Fprintln(env.Stdout, path)
	return nil
}
