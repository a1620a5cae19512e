// Field plays everyday tasks in real applications, behind a proxy that spoils
// their writes, and counts the verdicts that their databases prove wrong.
// docs/contributing.md explains the method.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"tabproof/test/harness"
	"tabproof/test/internal/application"
)

// options are the flags.
type options struct {
	apps, modes, checks []string
	faults              []fault
	scenes              *regexp.Regexp
	parallel, replays   int
	verbose, serveOnly  bool
	installs, logs      string
}

func main() {
	o, err := parseFlags(os.Args[1:])
	if err != nil {
		fmt.Fprintln(os.Stderr, "field:", err)
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	harness.Within("field", func(t harness.TB) { o.run(ctx, t) })
	stop()
	if harness.AnyFailed() {
		os.Exit(1)
	}
}

func parseFlags(args []string) (*options, error) {
	o, flags := &options{}, flag.NewFlagSet("field", flag.ExitOnError)
	apps := flags.String("apps", "", "the applications, of those in test/field/apps (default all)")
	modes := flags.String("modes", "managed,pasted", "the kinds of tab")
	checks := flags.String("checks", "page,stored", "the rounds: with each step's checks of the page, and with each write's stored checks")
	faults := flags.String("faults", "all", fmt.Sprintf("none, or some of %v", allFaults))
	scenes := flags.String("scenes", "", "a pattern for the names of the scenes to count (default all)")
	flags.IntVar(&o.parallel, "p", 2, "how many rounds run at a time; give 1 for times to publish")
	flags.IntVar(&o.replays, "record", 0, "only record three tasks in Django, and run their flows this many times")
	flags.BoolVar(&o.verbose, "v", false, "print every reply that is counted")
	flags.BoolVar(&o.serveOnly, "serve", false, "only serve the applications, until interrupted")
	flags.StringVar(&o.installs, "installs", "", "the folder for conda-forge's packages (default .tools/field)")
	flags.StringVar(&o.logs, "logs", "", "the folder for the replies and the applications' output (default test/.build/field)")
	err := flags.Parse(args)
	if err != nil {
		return nil, err
	}
	list := func(text string) []string { return strings.FieldsFunc(text, func(c rune) bool { return c == ',' }) }
	among := func(chosen []string, known ...string) bool {
		return len(chosen) > 0 && !slices.ContainsFunc(chosen, func(name string) bool { return !slices.Contains(known, name) })
	}
	o.apps, o.modes, o.checks = list(*apps), list(*modes), list(*checks)
	if o.replays > 0 {
		o.apps = []string{"django"}
	}
	switch {
	case flags.NArg() > 0:
		return nil, fmt.Errorf("%q is no flag: name applications with -apps", flags.Arg(0))
	case !among(o.modes, "managed", "pasted"):
		return nil, errors.New("-modes takes managed, pasted or both")
	case !among(o.checks, "page", "stored"):
		return nil, errors.New("-checks takes page, stored or both")
	case o.parallel < 1:
		return nil, errors.New("-p takes 1 or more")
	case *faults == "all":
		o.faults = allFaults
	case *faults != "none":
		o.faults = make([]fault, len(list(*faults)))
		for i, name := range list(*faults) {
			if err := o.faults[i].UnmarshalText([]byte(name)); err != nil {
				return nil, err
			}
		}
	}
	if o.scenes, err = regexp.Compile(*scenes); err != nil {
		return nil, fmt.Errorf("-scenes: %w", err)
	}
	return o, nil
}

func (o *options) run(ctx context.Context, t harness.TB) {
	apps := o.prepare(ctx, t)
	if o.serveOnly {
		for _, a := range apps {
			s := serve(ctx, t, a, filepath.Join(o.installs, a.Name), filepath.Join(o.logs, a.Name+".log"))
			fmt.Printf("%s: %s%s, with its data in %s\n", a.Name, s.origin, a.Scenes[0].Open, s.Data)
		}
		<-ctx.Done()
		return
	}
	harness.Binary(t) // The compiler would slow the first steps.
	if o.replays > 0 {
		o.record(ctx, t, apps[0])
		return
	}
	var rounds []round
	for _, a := range apps {
		for _, mode := range o.modes {
			for _, checks := range o.checks {
				rounds = append(rounds, round{a, harness.Mode(mode), checks == "stored"})
			}
		}
	}
	start := time.Now()
	rows := o.playAll(ctx, rounds)
	fmt.Printf("\nIt took %v. Every reply is in %s.\n", time.Since(start).Round(time.Second), o.logs)
	for _, mode := range o.modes {
		var all []row
		fmt.Println()
		for _, a := range apps {
			its := slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r.App != a.Name || string(r.Mode) != mode })
			fmt.Print(summary(a.Name+", "+mode, its))
			all = append(all, its...)
		}
		if len(apps) > 1 {
			fmt.Print(summary("all, "+mode, all))
		}
		if missed := misses(all); missed != nil {
			t.Errorf("%s tabs miss the bar: %s", mode, strings.Join(missed, "; "))
		}
	}
}

// prepare reads and installs the applications that have a chosen scene, and settles the folders.
func (o *options) prepare(ctx context.Context, t harness.TB) []*app {
	must := func(err error) {
		if err != nil {
			t.Fatalf("%v", err)
		}
	}
	root := harness.Root(t)
	apps, err := readApps(filepath.Join(root, "test", "field", "apps"), o.apps)
	must(err)
	apps = slices.DeleteFunc(apps, func(a *app) bool {
		return !slices.ContainsFunc(a.Scenes, func(sc scene) bool { return o.scenes.MatchString(sc.Name) })
	})
	if len(apps) == 0 {
		t.Fatalf("no scene's name matches %q: see test/field/apps", o.scenes)
	}
	if o.installs == "" {
		o.installs = filepath.Join(root, ".tools", "field")
	}
	if o.logs == "" {
		o.logs = filepath.Join(harness.BuildDir(t), "field")
	}
	o.installs, err = filepath.Abs(o.installs) // It goes on the PATH of scripts that run elsewhere.
	must(err)
	must(os.MkdirAll(o.logs, 0o700))
	for _, a := range apps {
		must(a.Install(ctx, root, filepath.Join(o.installs, a.Name)))
	}
	return apps
}

// playAll plays the rounds, a few at a time. One that breaks keeps the rows that it had.
func (o *options) playAll(ctx context.Context, rounds []round) (rows []row) {
	players, slots := make([]player, len(rounds)), make(chan struct{}, o.parallel)
	var running sync.WaitGroup
	for i, r := range rounds {
		if slots <- struct{}{}; ctx.Err() != nil {
			break
		}
		running.Go(func() {
			defer func() { <-slots }()
			harness.Within(r.String(), func(t harness.TB) {
				path := filepath.Join(o.logs, r.String())
				site := serve(ctx, t, r.app, filepath.Join(o.installs, r.app.Name), path+".log")
				log := json.NewEncoder(application.Create(t, path+".jsonl"))
				log.SetEscapeHTML(false)
				players[i] = player{round: r, options: o, t: t, site: site, tab: startTab(ctx, t, r.mode), log: log}
				players[i].play()
			})
		})
	}
	running.Wait()
	for _, p := range players {
		rows = append(rows, p.rows...)
	}
	return rows
}
