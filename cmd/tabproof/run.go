package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"tabproof/internal/app"
	"tabproof/internal/flow"
	"tabproof/internal/guard"
	"tabproof/internal/htmlreport"
	"tabproof/internal/jsonfile"
	"tabproof/internal/junit"
	"tabproof/internal/replay"
	"tabproof/internal/sheet"
	"tabproof/verify"
)

const (
	maxJobs     = 64
	maxRetries  = 10
	paramPrefix = "TABPROOF_PARAM_"
)

type runCommands struct {
	Replay runCommand   `cmd:"" name:"run" help:"Replay flows with no model. Exit 0 if all pass, 1 if not, 2 on bad input."`
	Login  loginCommand `cmd:"" help:"Sign in by hand, and save the result for --storage-state."`
}

type runCommand struct {
	Flows       []string `arg:"" name:"flow" help:"A file, a folder, an enabled flow's name, or NAME@N."`
	Tag         []string `help:"Run only the flows that have this tag. Repeatable: any of them will do."`
	Param       []string `sep:"none" placeholder:"NAME=VALUE" help:"A parameter's value. Repeatable; also TABPROOF_PARAM_<NAME>."`
	Data        string   `placeholder:"FILE" help:"CSV or JSON whose columns are parameters: a flow that uses one runs once for each row."`
	BaseURL     string   `env:"TABPROOF_BASE_URL" placeholder:"URL" help:"Run here in place of each flow's site."`
	Jobs        int      `env:"TABPROOF_JOBS" short:"j" default:"1" help:"How many flows run at once."`
	Retries     int      `env:"TABPROOF_RETRIES" placeholder:"N" help:"Try a flow that fails up to N more times, from its start. A later pass is reported as flaky."`
	Update      bool     `help:"Write healed targets back to the flows that passed. A saved flow gets a draft."`
	Shard       string   `env:"TABPROOF_SHARD" placeholder:"I/N" help:"Run only part I of N, counted from 1."`
	JUnit       string   `name:"junit" placeholder:"FILE" help:"Write a JUnit report."`
	HTML        string   `name:"html" placeholder:"FILE" help:"Write a report as one HTML file, with a picture of each failure."`
	JSON        bool     `name:"json" help:"Print the report as JSON."`
	Screenshots string   `placeholder:"DIR" help:"Where failures' screenshots go (default: beside the JUnit report, else in the home folder)."`
}

func (runCommand) Help() string {
	return `Examples:

  tabproof run flows --tag smoke --retries 1 --html out/report.html
  tabproof run flows/sign_up.json --data people.csv --jobs 3`
}

func (c *runCommand) Run(ctx context.Context, env *environment) (err error) {
	a, done, err := env.openTraced(app.Options{Command: "run", Headless: true, TemporaryProfile: true})
	if err != nil {
		return err
	}
	defer done(&err)
	selection, err := c.selection()
	if err != nil {
		return err
	}
	suite, err := a.Replay.Plan(selection)
	if err != nil {
		return err
	}
	for _, warning := range suite.Warnings {
		sayf(env.Stderr, "warning: %s", warning)
	}

	terminal := &terminal{out: env.Stderr}
	report := a.Replay.RunSuite(guard.WithAsker(ctx, terminal.ask), suite,
		replay.SuiteOptions{Jobs: c.Jobs, Retries: c.Retries, Screenshots: c.screenshotFolder(env), Progress: terminal.say})
	if c.Update && ctx.Err() == nil {
		err = a.Replay.Update(ctx, &report)
	}
	err = errors.Join(err, c.write(env.Stdout, report))
	if err = cmp.Or(err, ctx.Err()); err == nil && report.Failed > 0 {
		return exitFailed
	}
	return err
}

// write puts the files first, since a reader of standard output, such as less, may keep us waiting.
func (c *runCommand) write(out io.Writer, report replay.Report) (err error) {
	if c.JUnit != "" {
		err = junit.Write(c.JUnit, "tabproof flows", report.Cases())
	}
	if c.HTML != "" {
		const maxSubject = 200
		err = errors.Join(err, htmlreport.Write(c.HTML, report.HTML(verify.Clip(strings.Join(c.Flows, " "), maxSubject))))
	}
	if c.JSON {
		return errors.Join(err, unlessReaderLeft(printFlowJSON(out, report)))
	}
	printRunReport(out, report)
	return err
}

// selection checks the flags, and returns those that choose the flows.
func (c *runCommand) selection() (replay.Selection, error) {
	shard, shards, shardErr := parseShard(c.Shard)
	params, paramsErr := parseParams(c.Param)
	err := cmp.Or(shardErr, paramsErr, c.checkFlags())
	var data *sheet.Sheet
	if err == nil && c.Data != "" {
		data, err = sheet.Read(c.Data)
	}
	// An empty variable counts as unset: CI systems set that of a secret which they lack to "".
	fromEnvironment := func(name string) string { return os.Getenv(paramPrefix + name) }
	return replay.Selection{Sources: c.Flows, Tags: c.Tag, Params: params, Data: data, MoreParams: fromEnvironment,
		BaseURL: c.BaseURL, Shard: shard, Shards: shards}, err
}

func (c *runCommand) checkFlags() error {
	if c.Jobs < 1 || c.Jobs > maxJobs {
		return verify.Errorf(verify.BadArgument, "--jobs is %d; give 1 to %d", c.Jobs, maxJobs)
	}
	if c.Retries < 0 || c.Retries > maxRetries {
		return verify.Errorf(verify.BadArgument, "--retries is %d; give 0 to %d", c.Retries, maxRetries)
	}
	if c.BaseURL != "" {
		origin, path, err := flow.SplitAddress(c.BaseURL)
		if err != nil {
			return fmt.Errorf("--base-url: %w", err)
		}
		if strings.ContainsAny(path, "?#") || strings.Contains(strings.TrimSuffix(c.BaseURL, path), "@") {
			return verify.Errorf(verify.BadArgument, "--base-url takes an origin and a path, with no credentials, query or fragment")
		}
		c.BaseURL = origin + path
	}
	if c.Screenshots != "" {
		if err := jsonfile.Writable(filepath.Join(c.Screenshots, "flow.png")); err != nil {
			return verify.Errorf(verify.BadArgument, "--screenshots %s cannot be written: %v; give a folder, such as out", c.Screenshots, err)
		}
	}
	return checkReportFiles(c.JUnit, c.HTML)
}

func parseShard(text string) (shard, shards int, err error) {
	if text == "" {
		return 1, 1, nil
	}
	first, second, _ := strings.Cut(text, "/")
	shard, firstErr := strconv.Atoi(first)
	shards, secondErr := strconv.Atoi(second)
	if firstErr != nil || secondErr != nil || shard < 1 || shard > shards {
		return 0, 0, verify.Errorf(verify.BadArgument, "--shard is %q; give I/N with I from 1 to N, such as 2/4", text)
	}
	return shard, shards, nil
}

func parseParams(pairs []string) (map[string]string, error) {
	params := map[string]string{}
	for i, pair := range pairs {
		name, value, ok := strings.Cut(pair, "=")
		if !ok || name == "" {
			// The text is not quoted: it may be a password whose name was forgotten.
			return nil, verify.Errorf(verify.BadArgument, "--param number %d is not NAME=VALUE", i+1)
		}
		params[name] = value
	}
	return params, nil
}

func (c *runCommand) screenshotFolder(env *environment) string {
	switch {
	case c.Screenshots != "":
		return c.Screenshots
	case c.JUnit != "":
		return filepath.Dir(c.JUnit)
	}
	return filepath.Join(env.Settings.Get().Home, "screenshots")
}

func printRunReport(w io.Writer, report replay.Report) {
	for _, f := range report.Flows {
		lines := f.Notes()
		heading := func(word string) string { return fmt.Sprintf("%s %s (%v)", word, f.Title(), f.Took()) }
		switch {
		case f.Failed():
			sayf(w, "%s", strings.TrimSpace(heading("FAIL")+" "+f.File))
			lines = append(f.Failure(), lines...)
		case f.Flaky:
			sayf(w, "%s", strings.TrimSpace(heading("FLAKY")+" "+f.File))
			lines = append(f.FirstFailure.Failure(), lines...)
		case f.Ending == replay.Skipped:
			sayf(w, "SKIP %s: %s", f.Name, f.Hint)
		default:
			sayf(w, "%s", heading("PASS"))
		}
		for _, line := range lines {
			sayf(w, "     %s", line)
		}
	}
	for _, note := range slices.Concat(report.Notes, report.Updated) {
		sayf(w, "%s", note)
	}
	summary := fmt.Sprintf("%d passed", report.Passed)
	if report.Flaky > 0 {
		summary += fmt.Sprintf(" (%d flaky)", report.Flaky)
	}
	summary += fmt.Sprintf(", %d failed", report.Failed)
	if report.Skipped > 0 {
		summary += fmt.Sprintf(", %d skipped", report.Skipped)
	}
	sayf(w, "%s in %v", summary, time.Duration(report.ElapsedMS)*time.Millisecond)
}
