package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"tabproof/internal/app"
	"tabproof/internal/guard"
	"tabproof/internal/jsonfile"
	"tabproof/internal/replay"
	"tabproof/internal/step"
	"tabproof/verify"
)

// tidyWait bounds a failure's screenshot, and the closing of a flow's context.
const tidyWait = 10 * time.Second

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

func (c *runCommand) Run(ctx context.Context, env *environment) error {
	a, done, err := env.open(app.Options{Command: "run", Headless: true, TemporaryProfile: true})
	if err != nil {
		return err
	}
	defer done()
	jobs, err := c.plan(a, env.Stderr)
	if err != nil {
		return err
	}
	if c.Screenshots == "" {
		c.Screenshots = filepath.Join(env.Settings.Get().Home, "screenshots")
		if c.JUnit != "" {
			c.Screenshots = filepath.Dir(c.JUnit)
		}
	}

	began := time.Now()
	terminal := &terminal{out: env.Stderr}
	c.playAll(guard.WithAsker(ctx, terminal.ask), a, jobs, terminal)
	report := newRunReport(jobs, time.Since(began))
	if c.JSON {
		err = printFlowJSON(env.Stdout, report)
	} else {
		report.print(env.Stdout)
	}
	if c.JUnit != "" {
		err = errors.Join(err, report.writeJUnit(c.JUnit))
	}
	if err = cmp.Or(err, ctx.Err()); err == nil && report.Failed > 0 {
		return exitFailed
	}
	return err
}

func (c *runCommand) playAll(ctx context.Context, a *app.App, jobs []*flowJob, terminal *terminal) {
	var wg sync.WaitGroup
	slots := make(chan struct{}, c.Jobs)
	for i, job := range jobs {
		if job.run == nil {
			continue
		}
		slots <- struct{}{}
		wg.Go(func() {
			defer func() { <-slots }()
			label := fmt.Sprintf("[%d/%d] %s", i+1, len(jobs), job.Name)
			if job.Warning != "" {
				terminal.sayf("%s: warning: %s", label, job.Warning)
			}
			job.run.Progress = func(_, _ int, line string) { terminal.sayf("%s: %s", label, line) }
			began := time.Now()
			outcome, err := c.play(ctx, a, job)
			job.finish(outcome, err, time.Since(began), a.Mask)
		})
	}
	wg.Wait()
}

// play runs a flow in a browser context of its own, or in its program.
func (c *runCommand) play(ctx context.Context, a *app.App, job *flowJob) (replay.Outcome, error) {
	if err := ctx.Err(); err != nil {
		return replay.Outcome{}, err
	}
	if job.run.App != "" {
		program, err := a.FlowTab(ctx, "", job.run, "")
		if err != nil {
			return replay.Outcome{}, err
		}
		return a.PlayFlow(ctx, "", job.run, program)
	}
	tab, err := a.NewTabApart(ctx)
	if err != nil {
		return replay.Outcome{}, err
	}
	outcome, err := a.PlayFlow(ctx, "", job.run, tab.Tab)

	tidy, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyWait)
	defer cancel()
	if ctx.Err() == nil && (err != nil || outcome.Verdict != verify.Pass) {
		job.Screenshot = c.screenshot(tidy, a, outcome.Last, job.key)
	}
	a.Traces.AwaitScreenshots(tidy, outcome.Last.ID())
	if err := tab.Context.Close(tidy); err != nil {
		a.Log.Debug("a flow's context did not close", "flow", job.Name, "error", err)
	}
	return outcome, err
}

// screenshot returns the path of a picture of the tab, or "" if it has none.
func (c *runCommand) screenshot(ctx context.Context, a *app.App, last step.Tab, name string) string {
	tab, err := a.Tabs.Get(last.ID())
	if err != nil || !a.Allows(tab.URL()) {
		return ""
	}
	if a.Traces.MayShowSecret(tab.ID()) {
		a.Log.Warn("the failure has no screenshot, since the tab may show a secret that was typed into it", "flow", name)
		return ""
	}
	path := filepath.Join(c.Screenshots, name+".png")
	image, err := tab.Screenshot(ctx, "", false)
	if err == nil {
		err = jsonfile.Write(path, image, 0o644)
	}
	if err != nil {
		a.Log.Warn("the failure has no screenshot", "flow", name, "error", err)
		return ""
	}
	return path
}

// terminal is the person's screen and keyboard, shared by the flows that run at once.
type terminal struct {
	mu    sync.Mutex // guards the rest, and keeps progress off an open question
	out   io.Writer
	lines <-chan string
}

func (t *terminal) sayf(format string, values ...any) {
	t.mu.Lock()
	defer t.mu.Unlock()
	sayf(t.out, format, values...)
}

// ask is the guard.Asker of --confirm.
func (t *terminal) ask(ctx context.Context, question string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		sayf(t.out, "%s Nobody can answer, since standard input is not a terminal.", question)
		return false
	}
	if t.lines == nil {
		t.lines = inputLines()
	}
	// A yes that came too late for the last question is not one to this.
	for len(t.lines) > 0 {
		<-t.lines
	}
	sayf(t.out, "%s [y/N]", question)
	select {
	case line := <-t.lines:
		return strings.EqualFold(line, "y") || strings.EqualFold(line, "yes")
	case <-ctx.Done():
		return false
	}
}

// inputLines reads standard input until it ends. A read of it cannot be
// cancelled, so the goroutine belongs to the process.
func inputLines() <-chan string {
	const typedAhead = 16
	lines := make(chan string, typedAhead)
	go func() {
		defer close(lines)
		for scanner := bufio.NewScanner(os.Stdin); scanner.Scan(); {
			lines <- strings.TrimSpace(scanner.Text())
		}
	}()
	return lines
}
