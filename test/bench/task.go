package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/BurntSushi/toml"

	"tabproof/test/harness"
	"tabproof/test/internal/application"
)

const (
	// taskPatience is how long a click waits for its text. A peer's click that has brought none by then is lost.
	taskPatience = 5 * time.Second
	// maxLost is how often one click may be lost in a row.
	maxLost = 3
	// A tool plays a task up to taskRounds times. A slow one stops after taskBudget, once it has minSamples.
	taskRounds = 9
	taskBudget = 30 * time.Second
)

// realTask is everyday work in one of the applications of test/field/apps.
type realTask struct {
	app, title string
	// signIn is played on the page login, and is not timed.
	login  string
	signIn []taskStep
	// prepare is a script that makes the data of one round, or is empty. The round then starts on the page start.
	prepare, start string
	steps          []taskStep
	// refused ends in a click that the application turns down with an error message. It starts on the page form.
	form    string
	refused []taskStep
}

// taskStep is a fill if it has a value, and else a click that brings a text. In any
// string of a task, $NAME stands for a word that is new in each round.
type taskStep struct {
	// selector finds the element. A tool that takes only refs finds it by its role and name.
	selector, role, name string
	value, text          string
}

// contestant is a tool that is signed in to the application, and its times so far.
type contestant struct {
	*session
	ms    [][]float64 // for each step, one for each round
	lost  int
	spent time.Duration
}

func (b *bench) task(t harness.TB, k realTask) {
	origin, app := runApplication(t, k)
	var contestants []*contestant
	for _, tl := range b.tools {
		c := &contestant{session: tl.start(t, taskPatience), ms: make([][]float64, len(k.steps))}
		c.do(c.open(origin + k.login))
		time.Sleep(rest)
		c.play(k.signIn, "")
		contestants = append(contestants, c)
	}
	// The tools take turns, since the machine's speed drifts. Round 0 fills the browser's cache, and is not counted.
	for round := range min(b.samples, taskRounds) + 1 {
		for i, c := range contestants {
			if round > minSamples && c.spent > taskBudget {
				continue
			}
			name := fmt.Sprintf("plot%d%d", i, round)
			if out, err := app.Script(context.Background(), named(k.prepare, name)).CombinedOutput(); err != nil {
				t.Fatalf("prepare a round: %v: %s", err, out)
			}
			c.visit(origin + named(k.start, name))
			began := time.Now()
			took, lost := c.play(k.steps, name)
			if round > 0 {
				c.add(took, lost, time.Since(began))
			}
			c.visit(origin + k.login) // Or the next tool's turn would begin while this one's last page still loads.
		}
	}
	b.reportTask(k, contestants)
	b.refusal(k, origin, contestants[0])
}

func runApplication(t harness.TB, k realTask) (origin string, app *application.Running) {
	root, recipe := harness.Root(t), application.Recipe{Name: k.app}
	place := application.Place{Prefix: filepath.Join(root, ".tools", "field", k.app), Port: harness.FreePort(t),
		Log: filepath.Join(harness.BuildDir(t), "bench-"+k.app+".log")}
	place.Origin = fmt.Sprint("http://127.0.0.1:", place.Port)
	_, err := toml.DecodeFile(filepath.Join(root, "test", "field", "apps", k.app+".toml"), &recipe)
	if err == nil {
		err = recipe.Install(context.Background(), root, place.Prefix)
	}
	if err != nil {
		t.Fatalf("%v", err)
	}
	return place.Origin, recipe.Run(context.Background(), t, place, k.login)
}

func named(text, name string) string { return strings.ReplaceAll(text, "$NAME", name) }

// visit opens a page, and lets it finish loading.
func (c *contestant) visit(url string) {
	c.do(c.open(url))
	time.Sleep(rest / 4)
}

func (c *contestant) add(took []float64, lost int, spent time.Duration) {
	for i, ms := range took {
		c.ms[i] = append(c.ms[i], ms)
	}
	c.lost, c.spent = c.lost+lost, c.spent+spent
}

// play times each step. A lost click is counted and sent again, and only the try that works is timed.
func (c *contestant) play(steps []taskStep, name string) (ms []float64, lost int) {
	for _, step := range steps {
		for try := 1; ; try++ {
			calls := c.callsFor(step, name)
			began := time.Now()
			said, ok := c.try(calls...)
			if ok {
				ms = append(ms, milliseconds(began))
				break
			}
			if lost++; try == maxLost || c.name == "tabproof" {
				c.t.Fatalf("%s %v: %.600s", c.name, calls[0].args, said)
			}
		}
	}
	return ms, lost
}

func (c *contestant) callsFor(step taskStep, name string) []call {
	target := named(step.selector, name)
	if !c.selectors {
		outline := c.do(c.outline)
		if target = c.find(outline, step.role, named(step.name, name)); target == "" {
			c.t.Fatalf("%s: no %s %q in its outline:\n%s", c.name, step.role, step.name, outline)
		}
	}
	if step.value != "" {
		return []call{c.fill(target, named(step.value, name))}
	}
	return c.click(target, named(step.text, name), c.patience)
}

func (b *bench) reportTask(k realTask, contestants []*contestant) {
	var times, lost []figure
	for _, c := range contestants {
		totals := make([]float64, len(c.ms[0]))
		for _, step := range c.ms {
			for round, ms := range step {
				totals[round] += ms
			}
		}
		clicks := slices.DeleteFunc(slices.Clone(k.steps), func(s taskStep) bool { return s.value != "" })
		times = append(times, timing(totals))
		lost = append(lost, figure{text: fmt.Sprintf("%d of %d", c.lost, c.lost+len(clicks)*len(totals))})
	}
	b.compare(fmt.Sprintf("%d steps in %s", len(k.steps), k.title), times, "level with the fastest peer", 1)
	b.print("its lost clicks", lost, "", "")
	for i, step := range k.steps {
		if b.verbose {
			fmt.Fprintf(os.Stderr, "%-28s", step.name)
			for _, c := range contestants {
				fmt.Fprintf(os.Stderr, "%8.0f", median(c.ms[i]))
			}
			fmt.Fprintln(os.Stderr)
		}
	}
}

// refusal times the whole of a refused click, with the server's own time. A peer would only wait out its timeout.
func (b *bench) refusal(k realTask, origin string, ours *contestant) {
	var ms []float64
	last := len(k.refused) - 1
	for range min(b.samples, taskRounds) {
		ours.visit(origin + k.form)
		ours.play(k.refused[:last], "")
		began := time.Now()
		said, passed := ours.try(ours.callsFor(k.refused[last], "")...)
		ms = append(ms, milliseconds(began))
		if passed || !strings.Contains(said, "The page says") {
			ours.t.Fatalf("want the application's refusal: %.600s", said)
		}
	}
	took := timing(ms)
	b.judge("a form that "+k.title+" refuses", []figure{took}, "under 1 s", took.value < 1000)
}
