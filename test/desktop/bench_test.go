//go:build linux

package desktop

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"tabproof/test/harness"
)

// BenchmarkDesktop times, in turns, an outline of gtk3-widget-factory through
// MCP, a walk of the same program with pyatspi, and a verified fill. The walk
// is timed inside a Python that is already running. It reports medians.
func BenchmarkDesktop(b *testing.B) {
	s := startSession(b)
	p := s.start(b, harness.Start(b, harness.Options{Env: s.Env}), "gtk3-widget-factory")

	python := s.Command(debianPython, filepath.Join(harness.Root(b), "test", "desktop", "testdata", "pyatspi_walk.py"))
	requests, err := python.StdinPipe()
	if err != nil {
		b.Fatal(err)
	}
	answers, err := python.StdoutPipe()
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(harness.Spawn(b, python).Kill)
	walk := func() (took time.Duration) {
		var nodes int
		_, _ = fmt.Fprintln(requests, p.app) // a failure shows in the answer
		if _, err := fmt.Fscanln(answers, &nodes, &took); err != nil || nodes < 100 {
			b.Fatalf("pyatspi walked %d nodes: %v", nodes, err)
		}
		return took
	}
	walk()

	var outlines, walks, fills []time.Duration
	for b.Loop() {
		outlines = append(outlines, p.snapshot(b, `"limit":200`).Shows(b, `cell "Cimi"`).Took)
		walks = append(walks, walk())
		fill := harness.Args{"app": p.app, "action": "fill", "target": "role=textbox >> nth=0", "value": fmt.Sprint("value ", len(fills))}
		fills = append(fills, p.product.Call(b, "desktop_act", fill).Want(b, "pass/expected").Took)
	}
	median := func(times []time.Duration) float64 {
		slices.Sort(times)
		return times[len(times)/2].Seconds() * 1000
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(outlines), "outline-ms")
	b.ReportMetric(median(walks), "pyatspi-ms")
	b.ReportMetric(median(walks)/median(outlines), "times-faster")
	b.ReportMetric(median(fills), "fill-ms")
}
