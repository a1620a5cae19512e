package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"tabproof/internal/app"
	"tabproof/internal/htmlreport"
	"tabproof/internal/junit"
	"tabproof/internal/sweep"
	"tabproof/internal/tabs"
	"tabproof/verify"
)

const writeFailed = "write_failed"

type sweepCommands struct {
	Sweep sweepCommand `cmd:"" help:"Click every button on a page, or a whole site, and report the broken ones."`
}

type sweepCommand struct {
	URL          string `arg:"" name:"url" help:"The page to test, or to start from."`
	Pages        int    `help:"Follow the site's links, and test up to this many pages, one of each kind." default:"1" placeholder:"N"`
	Resume       bool   `help:"Go on with the last sweep of this URL, after Ctrl+C, a lost session or its page limit."`
	Target       string `help:"Test only the buttons in this region or iframe." placeholder:"TARGET"`
	IncludeRisky bool   `help:"Also click buttons named like delete, pay, send or sign out."`
	Writes       string `help:"Answer every write 500 inside the browser, and find the buttons that hide the failure." placeholder:"refuse"`
	JSON         bool   `name:"json" help:"Print the report as JSON, as browser_sweep gives it."`
	JUnit        string `name:"junit" help:"Also write a JUnit XML report." placeholder:"FILE"`
	HTML         string `name:"html" help:"Also write an HTML report, with a picture of each broken button's page." placeholder:"FILE"`
}

func (sweepCommand) Help() string {
	return "Exits with 1 if a button is broken or a linked page does not load, and 2 if the page could not be tested or leads to a sign-in page. " +
		"The browser starts signed out: use --storage-state for a page behind a login."
}

func (c *sweepCommand) Run(ctx context.Context, env *environment) (err error) {
	a, done, err := env.openTraced(app.Options{Command: "sweep", Headless: true, TemporaryProfile: true})
	if err != nil {
		return err
	}
	defer done(&err)
	state, err := c.prepare(a)
	if err != nil {
		return err
	}
	tab, err := a.NewTab(ctx, tabs.Managed)
	if err != nil {
		return err
	}
	// If the process is killed, what an earlier run saved must not be resumed: it would click again what this one has.
	forget := sync.OnceFunc(func() { _ = os.Remove(c.statePath(a)) })
	progress, endProgress := sweepProgress(env.Stderr)
	report, cut := a.Sweeper.Run(ctx, tab.Tab, sweep.Options{Open: c.URL, State: state, Pages: c.Pages, Target: c.Target, IncludeRisky: c.IncludeRisky,
		Writes: c.Writes, Pictures: c.HTML != "", Progress: func(done, total int, line string) { forget(); progress(done, total, line) }})
	endProgress()
	if known, ok := errors.AsType[*verify.Error](cut); ok && known.Reason == verify.SignedOut {
		cut = verify.Errorf(known.Reason, "%s, so the session is missing or has ended. Save one with \"tabproof login %s FILE\", "+
			"and give it as --storage-state FILE", known.Hint, a.Redact.URL(c.URL))
	}
	if report.URL == "" {
		return cut
	}
	forget()
	err = c.write(env.Stdout, report)
	if state.CanGoOn() {
		err = errors.Join(err, c.keep(a, env.Stderr, state, report))
	}
	switch {
	case err != nil:
		return verify.Errorf(writeFailed, "%v", err)
	case cut == nil && report.Failed():
		return exitFailed
	}
	return cut
}

// prepare checks the arguments before a browser is started, and returns the sweep to go on with, or an empty one.
func (c *sweepCommand) prepare(a *app.App) (*sweep.State, error) {
	if err := a.Runner.Validate(verify.Step{Action: verify.ActionOpen, Value: &c.URL}); err != nil {
		return nil, err
	}
	if c.Pages < 1 || c.Pages > sweep.MaxPages {
		return nil, verify.Errorf(verify.BadArgument, "--pages is %d, and must be from 1 to %d", c.Pages, sweep.MaxPages)
	}
	if err := sweep.CheckWrites(c.Writes); err != nil {
		return nil, err
	}
	if c.Target != "" {
		if _, err := verify.ParseTarget(c.Target); err != nil {
			return nil, err
		}
	}
	if err := checkReportFiles(c.JUnit, c.HTML); err != nil {
		return nil, err
	}
	if c.Resume {
		return sweep.Load(c.statePath(a))
	}
	return &sweep.State{}, nil
}

// statePath is where an unfinished sweep of the URL is kept.
func (c *sweepCommand) statePath(a *app.App) string {
	return filepath.Join(a.Settings.Get().Home, "sweeps", fmt.Sprintf("%.8x.json", sha256.Sum256([]byte(c.URL))))
}

// keep saves an unfinished sweep, and says how to go on with it.
func (c *sweepCommand) keep(a *app.App, out io.Writer, state *sweep.State, report sweep.Report) error {
	if err := state.Save(c.statePath(a), a.Mask); err != nil {
		return fmt.Errorf("save the sweep for --resume: %w", err)
	}
	flags := "--resume"
	if report.Stopped == "" {
		flags += " and a larger --pages"
	}
	fmt.Fprintf(out, "To go on, run the same command with %s. No button is clicked again.\n", flags)
	return nil
}

func (c *sweepCommand) write(out io.Writer, report sweep.Report) (err error) {
	if c.JSON {
		err = printJSON(out, report)
	} else {
		_, err = io.WriteString(out, report.Text(takesColour(out)))
	}
	err = unlessReaderLeft(err)
	if c.JUnit != "" {
		err = errors.Join(err, junit.Write(c.JUnit, "sweep "+report.URL, report.Cases()))
	}
	if c.HTML != "" {
		err = errors.Join(err, htmlreport.Write(c.HTML, report.HTML()))
	}
	return err
}

// sweepProgress keeps one line up to date in a terminal, and elsewhere writes
// a line for each button.
func sweepProgress(out io.Writer) (progress func(done, total int, line string), end func()) {
	const clearLine, wrapOff, wrapOn = "\r\x1b[K", "\x1b[?7l", "\x1b[?7h"
	before, after, last := "", "\n", ""
	if takesEscapes(out) {
		before, after, last = clearLine+wrapOff, wrapOn, clearLine
	}
	return func(done, total int, line string) {
		fmt.Fprintf(out, "%s[%d/%d] %s%s", before, done, total, line, after)
	}, func() { fmt.Fprint(out, last) }
}
