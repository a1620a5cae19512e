package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"tabproof/internal/app"
	"tabproof/internal/flow"
	"tabproof/internal/guard"
	"tabproof/internal/junit"
	"tabproof/internal/replay"
	"tabproof/verify"
)

const (
	maxJobs     = 64
	paramPrefix = "TABPROOF_PARAM_"
)

type runCommands struct {
	Replay runCommand   `cmd:"" name:"run" help:"Replay flows with no model. Exit 0 if all pass, 1 if not, 2 on bad input."`
	Login  loginCommand `cmd:"" help:"Sign in by hand, and save the result for --storage-state."`
}

type runCommand struct {
	Flows       []string `arg:"" name:"flow" help:"A file, a folder, an enabled flow's name, or NAME@N."`
	Param       []string `sep:"none" placeholder:"NAME=VALUE" help:"A parameter's value. Repeatable; also TABPROOF_PARAM_<NAME>."`
	BaseURL     string   `env:"TABPROOF_BASE_URL" placeholder:"URL" help:"Run here in place of each flow's site."`
	Jobs        int      `env:"TABPROOF_JOBS" short:"j" default:"1" help:"How many flows run at once."`
	Shard       string   `env:"TABPROOF_SHARD" placeholder:"I/N" help:"Run only part I of N, counted from 1."`
	JUnit       string   `name:"junit" placeholder:"FILE" help:"Write a JUnit report."`
	JSON        bool     `name:"json" help:"Print the report as JSON."`
	Screenshots string   `placeholder:"DIR" help:"Where failures' screenshots go (default: beside the JUnit report, else in the home folder)."`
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
	for _, name := range suite.UnusedParams {
		sayf(env.Stderr, "warning: no flow uses --param %s", name)
	}

	terminal := &terminal{out: env.Stderr}
	report := a.Replay.RunSuite(guard.WithAsker(ctx, terminal.ask), suite,
		replay.SuiteOptions{Jobs: c.Jobs, Screenshots: c.screenshotFolder(env), Progress: terminal.say})
	if c.JSON {
		err = printFlowJSON(env.Stdout, report)
	} else {
		printRunReport(env.Stdout, report)
	}
	if c.JUnit != "" {
		err = errors.Join(err, junit.Write(c.JUnit, "tabproof flows", report.Cases()))
	}
	if err = cmp.Or(err, ctx.Err()); err == nil && report.Failed > 0 {
		return exitFailed
	}
	return err
}

// selection checks the flags, and returns those that choose the flows.
func (c *runCommand) selection() (replay.Selection, error) {
	shard, shards, shardErr := parseShard(c.Shard)
	params, paramsErr := parseParams(c.Param)
	err := cmp.Or(shardErr, paramsErr, c.checkFlags())
	// An empty variable counts as unset: CI systems set that of a secret which they lack to "".
	fromEnvironment := func(name string) string { return os.Getenv(paramPrefix + name) }
	return replay.Selection{Sources: c.Flows, Params: params, MoreParams: fromEnvironment, BaseURL: c.BaseURL, Shard: shard, Shards: shards}, err
}

func (c *runCommand) checkFlags() error {
	if c.Jobs < 1 || c.Jobs > maxJobs {
		return verify.Errorf(verify.BadArgument, "--jobs is %d; give 1 to %d", c.Jobs, maxJobs)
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
	return checkReportFiles(c.JUnit, "")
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
	took := func(ms int64) time.Duration { return time.Duration(ms) * time.Millisecond }
	for _, f := range report.Flows {
		lines := f.Notes()
		switch {
		case f.Failed():
			sayf(w, "%s", strings.TrimSpace(fmt.Sprintf("FAIL %s (%v) %s", f.Name, took(f.Cost.ElapsedMS), f.File)))
			lines = append(append([]string{f.Headline()}, f.Evidence()...), lines...)
		case f.Ending == replay.Skipped:
			sayf(w, "SKIP %s: %s", f.Name, f.Hint)
		default:
			sayf(w, "PASS %s (%v)", f.Name, took(f.Cost.ElapsedMS))
		}
		for _, line := range lines {
			sayf(w, "     %s", line)
		}
	}
	summary := fmt.Sprintf("%d passed, %d failed", report.Passed, report.Failed)
	if report.Skipped > 0 {
		summary += fmt.Sprintf(", %d skipped", report.Skipped)
	}
	sayf(w, "%s in %v", summary, took(report.ElapsedMS))
}
