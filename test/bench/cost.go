package main

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"

	"tabproof/test/apps"
	"tabproof/test/harness"
)

func (b *bench) memory(t harness.TB) {
	s := show(t, b.tools[0], smallPage)
	// The collector makes single readings swing, so each half gets its highest.
	var peaks [2]float64
	for n := 1; n <= b.steps; n++ {
		s.do(s.click("#b", saved(n), s.patience)...)
		if half := (n - 1) * 2 / b.steps; n%100 == 0 || n == b.steps/2 || n == b.steps {
			peaks[half] = max(peaks[half], residentMB(t, s.process.PID()))
		}
	}
	peak := figure{peaks[1], fmt.Sprintf("%.1f MB (first half: %.1f)", peaks[1], peaks[0])}
	b.judge(fmt.Sprintf("resident memory after %d steps", b.steps), []figure{peak},
		"at most 40 MB, and within 5% of the first half", peaks[1] <= 40 && peaks[1] <= 1.05*peaks[0])
}

func residentMB(t harness.TB, pid int) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	found := regexp.MustCompile(`VmRSS:\s*(\d+) kB`).FindSubmatch(status)
	if found == nil {
		t.Fatalf("read the memory of process %d, which needs Linux: %v", pid, err)
	}
	kib, _ := strconv.ParseFloat(string(found[1]), 64)
	return kib * 1024 / 1e6
}

// overhead runs the same busy page with and without the agent, in turns, in one
// browser. The extension's agent is the one that managed Chrome gets, and that
// way the browser's own counters can be read.
func (b *bench) overhead(t harness.TB) {
	const warmUps, rounds = 3, 11
	backend := apps.Serve(t)
	for _, mode := range []harness.Mode{harness.Extension, harness.Pasted} {
		var cost figure
		harness.Within(string(mode), func(t harness.TB) {
			p := harness.Start(t, harness.Options{Mode: mode})
			p.Open(t, backend.URL+"/ticker.html")
			p.Call(t, "browser_act", `{"action":"click","target":"button","expect":[{"text":"Watching"}]}`).Want(t, "pass")
			with := p.Browser.Find(t, backend.URL+"/ticker.html")
			without := p.Browser.Open(t, backend.Other+"/ticker.html") // Another site gets a process of its own.
			without.Until(t, "!!window.run")
			for _, page := range []*harness.Page{with, without} {
				page.Send(t, "Performance.enable", args{"timeDomain": "threadTicks"}, nil)
				for range warmUps {
					scriptTime(t, page)
				}
			}
			var shares []float64
			for range min(b.samples, rounds) {
				shares = append(shares, 100*(scriptTime(t, with)/scriptTime(t, without)-1))
			}
			cost = figure{median(shares), fmt.Sprintf("%+.1f%% (%d, from %+.0f%% to %+.0f%%)",
				median(shares), len(shares), slices.Min(shares), slices.Max(shares))}
		})
		outcome := result(cost, cost.value < 5, "")
		if cost.value < -5 { // The agent cannot speed a page up.
			outcome = "**too noisy to tell**"
		}
		b.print(fmt.Sprintf("script time added to a busy page between steps, %s tab", mode), []figure{cost}, "under 5%", outcome)
	}
}

// scriptTime returns the processor seconds that the page's script takes for 30 frames.
func scriptTime(t harness.TB, page *harness.Page) float64 {
	read := func() float64 {
		var reply struct {
			Metrics []struct {
				Name  string
				Value float64
			}
		}
		page.Send(t, "Performance.getMetrics", nil, &reply)
		for _, metric := range reply.Metrics {
			if metric.Name == "ScriptDuration" {
				return metric.Value
			}
		}
		t.Fatalf("the browser has no ScriptDuration metric")
		return 0
	}
	page.Send(t, "Page.bringToFront", nil, nil)
	before := read()
	page.Eval(t, "await run(30)")
	return read() - before
}
