// Bench measures tabproof beside its peers, through MCP or a shell and on the same pages,
// and prints a Markdown table. docs/performance.md explains the method.
package main

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"tabproof/test/harness"
)

// row is a group of measures that can be chosen by name.
type row struct {
	name    string
	measure func(*bench, harness.TB)
}

var rows = []row{
	{"gitea", func(b *bench, t harness.TB) { b.task(t, giteaTask) }},
	{"django", func(b *bench, t harness.TB) { b.task(t, djangoTask) }},
	{"start", (*bench).start},
	{"click", (*bench).click},
	{"shell", (*bench).shell},
	{"post", (*bench).post},
	{"table", (*bench).table},
	{"tree", (*bench).tree},
	{"outline", (*bench).outline},
	{"sweep", (*bench).sweep},
	{"refuse", (*bench).refusingSweep},
	{"bytes", (*bench).bytes},
	{"claims", (*bench).claims},
	{"memory", (*bench).memory},
	{"overhead", (*bench).overhead},
	{"desktop", (*bench).desktop},
}

// bench is one run.
type bench struct {
	tools   []tool // tabproof first
	samples int
	steps   int
	verbose bool
}

func main() {
	var names []string
	for _, r := range rows {
		names = append(names, r.name)
	}
	b := &bench{}
	chosen := flag.String("rows", strings.Join(names, ","), "the rows to measure")
	peers := flag.Bool("peers", true, "measure the peers too")
	flag.IntVar(&b.samples, "n", 200, "the most samples for a figure; a slow tool gets fewer")
	flag.IntVar(&b.steps, "steps", 10_000, "the steps of the memory row")
	flag.BoolVar(&b.verbose, "v", false, "print the time of each step of a real task")
	flag.Parse()
	wanted := strings.Split(*chosen, ",")
	unknown := slices.ContainsFunc(wanted, func(name string) bool { return !slices.Contains(names, name) })
	if unknown || flag.NArg() > 0 || b.samples < 1 || b.steps < 2 {
		flag.Usage()
		os.Exit(2)
	}
	b.tools = tools
	if !*peers {
		b.tools = tools[:1]
	}
	os.Exit(b.run(wanted))
}

// run returns 1 if something could not be measured. A missed target is a result.
func (b *bench) run(wanted []string) int {
	var times []string
	if !harness.Within("describe the machine", b.heading) {
		return 1
	}
	for _, r := range rows {
		if slices.Contains(wanted, r.name) {
			start := time.Now()
			if !harness.Within(r.name, func(t harness.TB) { r.measure(b, t) }) {
				b.print(r.name, nil, "", "**not measured**")
			}
			times = append(times, fmt.Sprint(r.name, " ", time.Since(start).Round(time.Second)))
		}
	}
	fmt.Fprintf(os.Stderr, "\nTime taken: %s\n", strings.Join(times, ", "))
	if harness.AnyFailed() {
		return 1
	}
	return 0
}
