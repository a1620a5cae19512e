package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"tabproof/test/harness"
)

// figure is one cell of the table. The zero value was not measured.
type figure struct {
	value float64 // what targets compare: lower is better
	text  string
}

// notMeasured fills the cell of a tool that a row is not for.
var notMeasured = figure{text: "–"}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// timing gives the median, the 95th percentile by nearest rank, and the count.
func timing(ms []float64) figure {
	p95 := slices.Sorted(slices.Values(ms))[int(math.Ceil(0.95*float64(len(ms))))-1]
	middle, digits := median(ms), 0
	if middle < 100 {
		digits = 1
	}
	return figure{middle, fmt.Sprintf("%.*f / %.*f ms (%d)", digits, middle, digits, p95, len(ms))}
}

func size(bytes int) figure {
	if bytes < 1000 {
		return figure{float64(bytes), fmt.Sprint(bytes, " B")}
	}
	return figure{float64(bytes), fmt.Sprintf("%.1f KB", float64(bytes)/1000)}
}

func (b *bench) heading(t harness.TB) {
	harness.Binary(t) // so that no row times the build
	browser, err := exec.CommandContext(context.Background(), harness.Chrome(t), "--version").Output()
	if err != nil {
		t.Fatalf("ask the browser's version: %v", err)
	}
	processor := runtime.GOARCH
	info, _ := os.ReadFile("/proc/cpuinfo") // The architecture will do without it.
	if found := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(info); found != nil {
		processor = string(found[1])
	}
	fmt.Printf("%s: %d cores of %s, %s, %s. Times are median / 95th percentile (samples).\n\n",
		time.Now().Format(time.DateOnly), runtime.NumCPU(), processor, strings.TrimSpace(string(browser)), runtime.Version())

	var manifest struct{ DevDependencies map[string]string }
	data, err := os.ReadFile(filepath.Join(folder(t), "package.json"))
	if err = cmp.Or(err, json.Unmarshal(data, &manifest)); err != nil {
		t.Fatalf("read the peers' versions: %v", err)
	}
	var names []figure
	for _, tool := range b.tools {
		names = append(names, figure{text: strings.TrimSpace(tool.name + " " + manifest.DevDependencies[tool.name])})
	}
	b.print("measure", names, "target", "result")
	fmt.Println("|" + strings.Repeat("---|", len(b.tools)+3))
}

// print writes a line of the table, with a figure for each of the first tools.
func (b *bench) print(measure string, figures []figure, target, result string) {
	cells := make([]string, len(b.tools))
	for i, f := range figures {
		cells[i] = cmp.Or(f.text, "failed")
	}
	fmt.Printf("| %s | %s | %s | %s |\n", measure, strings.Join(cells, " | "), target, result)
}

// judge prints a line whose target is about tabproof's own figure.
func (b *bench) judge(measure string, figures []figure, target string, met bool) {
	b.print(measure, figures, target, result(figures[0], met, ""))
}

// compare prints a line whose target is to beat the best peer by a factor.
func (b *bench) compare(measure string, figures []figure, target string, factor float64) {
	peers := slices.DeleteFunc(slices.Clone(figures[1:]), func(f figure) bool { return f.text == "" || f == notMeasured })
	if len(peers) == 0 {
		b.print(measure, figures, target, "no peer measured")
		return
	}
	lead := slices.MinFunc(peers, func(x, y figure) int { return cmp.Compare(x.value, y.value) }).value / figures[0].value
	b.print(measure, figures, target, result(figures[0], lead >= factor, fmt.Sprintf(": %.2f×", lead)))
}

func result(ours figure, met bool, detail string) string {
	switch {
	case ours.text == "":
		return "**not measured**"
	case met:
		return "met" + detail
	}
	return "**missed**" + detail
}
