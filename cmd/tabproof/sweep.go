package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"tabproof/internal/app"
	"tabproof/internal/document"
	"tabproof/internal/junit"
	"tabproof/internal/step"
	"tabproof/internal/sweep"
	"tabproof/internal/tabs"
	"tabproof/verify"
)

const writeFailed = "write_failed"

type sweepCommands struct {
	Sweep sweepCommand `cmd:"" help:"Click every button on a page and report the broken ones."`
}

type sweepCommand struct {
	URL          string `arg:"" name:"url" help:"The page to test."`
	Target       string `help:"Test only the buttons in this region or iframe." placeholder:"TARGET"`
	IncludeRisky bool   `help:"Also click buttons named like delete, pay, send or sign out."`
	JSON         bool   `name:"json" help:"Print the report as JSON, as browser_sweep gives it."`
	JUnit        string `name:"junit" help:"Also write a JUnit XML report." placeholder:"FILE"`
}

func (sweepCommand) Help() string {
	return "Exits with 1 if any button is broken, and 2 if the page could not be tested. " +
		"The browser starts signed out: use --storage-state for a page behind a login."
}

func (c *sweepCommand) Run(ctx context.Context, env *environment) (err error) {
	a, done, err := env.openTraced(app.Options{Command: "sweep", Headless: true, TemporaryProfile: true})
	if err != nil {
		return err
	}
	defer done(&err)
	tab, err := c.open(ctx, a)
	if err != nil {
		return err
	}
	progress, endProgress := sweepProgress(env.Stderr)
	report, err := a.Sweeper.Run(ctx, tab.Tab, sweep.Options{Target: c.Target, IncludeRisky: c.IncludeRisky, JustOpened: true, Progress: progress})
	endProgress()
	if err != nil {
		return err
	}
	if err := c.write(env.Stdout, report); err != nil {
		return verify.Errorf(writeFailed, "%v", err)
	}
	if report.Broken > 0 {
		return exitFailed
	}
	return nil
}

// open fails unless the page loaded, since an error page has no broken button.
func (c *sweepCommand) open(ctx context.Context, a *app.App) (*tabs.Tab, error) {
	s := verify.Step{Action: verify.ActionOpen, Value: &c.URL}
	if err := a.Runner.Validate(s); err != nil {
		return nil, err
	}
	if c.Target != "" {
		if _, err := verify.ParseTarget(c.Target); err != nil {
			return nil, err
		}
	}
	tab, err := a.NewTab(ctx, tabs.Managed)
	if err != nil {
		return nil, err
	}
	result, err := a.Runner.Do(ctx, tab.Tab, s, step.Options{Source: "sweep"})
	why := result.Hint
	switch {
	case err != nil:
		return nil, err
	case result.Status >= 400:
		why = fmt.Sprintf("the server answered %d; check the URL, or sign in with --storage-state", result.Status)
	case len(result.Downloads) > 0 || document.Looks(result.ContentType, ""):
		why = "it is a file, not a page"
	case result.Verdict == verify.Pass || result.Reason == verify.MetWithErrors:
		return tab, nil
	case len(result.Requests) > 0 && result.Requests[0].Error != "":
		why = result.Requests[0].Error + "; check the URL, and that its server is running"
	case result.Reason == verify.StillPending:
		why = "it did not load in time; a longer --timeout gives it more"
	}
	return nil, verify.Errorf(result.Reason, "cannot sweep %s: %s", a.Redact.URL(c.URL), why)
}

func (c *sweepCommand) write(out io.Writer, report sweep.Report) (err error) {
	if c.JSON {
		err = printJSON(out, report)
	} else {
		_, err = io.WriteString(out, report.Text(takesColour(out)))
	}
	if c.JUnit != "" {
		err = errors.Join(err, junit.Write(c.JUnit, "sweep "+report.URL, report.Cases()))
	}
	return err
}

// sweepProgress keeps one line up to date in a terminal, and elsewhere writes
// a line for each button.
func sweepProgress(out io.Writer) (progress func(done, total int, button sweep.Button), end func()) {
	const clearLine, wrapOff, wrapOn = "\r\x1b[K", "\x1b[?7l", "\x1b[?7h"
	before, after, last := "", "\n", ""
	if takesEscapes(out) {
		before, after, last = clearLine+wrapOff, wrapOn, clearLine
	}
	return func(done, total int, button sweep.Button) {
		fmt.Fprintf(out, "%s[%d/%d] %s%s", before, done, total, button.Line(), after)
	}, func() { fmt.Fprint(out, last) }
}
