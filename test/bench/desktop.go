package main

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"strconv"

	"tabproof/test/harness"
)

// desktop runs the Go benchmark that stands beside the desktop's tests, since
// those know how to start a display and a session bus.
func (b *bench) desktop(t harness.TB) {
	samples := min(b.samples, 20)
	cmd := exec.CommandContext(context.Background(), "go", "test", "./test/desktop", "-run", "^$", "-bench", "^BenchmarkDesktop", "-benchtime", fmt.Sprint(samples, "x"))
	cmd.Dir, cmd.Env = harness.Root(t), append(cmd.Environ(), harness.BinaryVariable+"="+harness.Binary(t))
	output := harness.Spawn(t, cmd).Wait(t).Want(t, 0).Stdout
	metric := func(unit string) float64 {
		found := regexp.MustCompile(`([\d.]+) ` + unit).FindStringSubmatch(output)
		if found == nil {
			t.Fatalf("no %s in\n%s", unit, output)
		}
		value, _ := strconv.ParseFloat(found[1], 64)
		return value
	}
	took := func(name string) figure {
		ms := metric(name + "-ms")
		return figure{ms, fmt.Sprintf("%.1f ms median (%d)", ms, samples)}
	}
	outline, walk, fill := took("outline"), took("pyatspi"), took("fill")
	lead := walk.value / outline.value
	b.print("outline of gtk3-widget-factory, beside pyatspi's walk: "+walk.text, []figure{outline}, "5× pyatspi",
		result(outline, lead >= 5, fmt.Sprintf(": %.2f×", lead)))
	b.judge("verified fill in a GTK program", []figure{fill}, "under 400 ms", fill.value < 400)
}
