package main

import (
	"context"
	"fmt"
	"os/exec"
	"time"

	"tabproof/test/harness"
)

// shellAllowanceMS is what a process and its connection may add to a call.
const shellAllowanceMS = 15

// commandLine says how to drive a tool from a shell. Each opens a page with "open URL".
type commandLine struct {
	// base is a command with no arguments, which the others are copies of.
	base func(t harness.TB, user *harness.User) *exec.Cmd
	// click gives the commands that click and then wait for text.
	click func(target, text string) [][]string
	stop  string
}

// shell times a verified click as whole processes, from their start to their exit, with the server and its browser warm.
func (b *bench) shell(t harness.TB) {
	ms := map[string][]float64{}
	var overMCP []float64
	for range min(b.samples, clickRounds) {
		harness.Within("over MCP", func(t harness.TB) {
			took, _ := b.clicks(t, b.tools[0], smallPage)
			overMCP = append(overMCP, took...)
		})
		b.each(func(t harness.TB, tl tool) figure {
			if tl.shell != nil {
				ms[tl.name] = append(ms[tl.name], b.shellClicks(t, *tl.shell)...)
			}
			return figure{}
		})
	}
	if overMCP == nil {
		t.Fatalf("no click over MCP was measured")
	}
	figures, base := b.timings(ms), timing(overMCP)
	for i, tl := range b.tools {
		if tl.shell == nil {
			figures[i] = notMeasured
		}
	}
	b.compare("verified click from a shell, small page", figures, "3× agent-browser", 3)
	extra := figures[0].value - base.value
	b.print("the same, beside that click over MCP: "+base.text, figures[:1], fmt.Sprint("at most ", shellAllowanceMS, " ms more"),
		result(figures[0], extra <= shellAllowanceMS, fmt.Sprintf(": %+.1f ms", extra)))
}

func (b *bench) shellClicks(t harness.TB, line commandLine) []float64 {
	site := harness.NewSite(t, harness.Pages{"/": smallPage})
	base := line.base(t, harness.NewUser(t))
	run := func(arguments ...string) {
		ctx, cancel := context.WithTimeout(context.Background(), usualPatience)
		defer cancel()
		cmd := exec.CommandContext(ctx, base.Path, arguments...)
		cmd.Env, cmd.Dir, cmd.WaitDelay = base.Env, base.Dir, time.Second
		if said, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %v: %.600s", arguments, err, said)
		}
	}
	t.Cleanup(func() { run(line.stop) })
	run("open", site.URL)
	time.Sleep(rest)
	return b.sample(func(n int) {
		for _, arguments := range line.click([]string{"#b", "#c"}[n%2], saved(n)) {
			run(arguments...)
		}
	})
}
