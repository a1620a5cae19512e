// Package app builds, joins and closes the parts that a command needs.
package app

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"sync"
	"time"

	"tabproof/cdp"
	"tabproof/internal/document"
	"tabproof/internal/extension"
	"tabproof/internal/flow"
	"tabproof/internal/guard"
	"tabproof/internal/page"
	"tabproof/internal/person"
	"tabproof/internal/program"
	"tabproof/internal/replay"
	"tabproof/internal/settings"
	"tabproof/internal/step"
	"tabproof/internal/sweep"
	"tabproof/internal/tabs"
	"tabproof/internal/trace"
	"tabproof/relay"
	"tabproof/verify"
)

// OpenTimeout is the time that launching the browser gets, and opening a page.
const OpenTimeout = 30 * time.Second

// Options say what kind of command an App serves.
type Options struct {
	// Command names it in traces, such as "mcp" or "run".
	Command string
	Version string
	// Port is where the command serves the relay and the dashboard; 0 is nowhere.
	Port int
	// Headless makes that the default even where there is a display.
	Headless bool
	// TemporaryProfile leaves alone the profile that keeps logins.
	TemporaryProfile bool
	// Undriven says that the tabs are for a person to use, and so get no badge.
	Undriven bool
	// Log takes the debug log. Nil discards it.
	Log *slog.Logger
}

// App is the parts of one process. Making one starts no browser and writes no
// file. It is safe for concurrent use.
type App struct {
	Version  string
	Settings *settings.Settings
	Log      *slog.Logger
	// Guard lacks the rule against tabproof's own pages: ask Allows about a URL.
	Guard *guard.Guard
	// Redact makes an address or a page's text fit to show.
	Redact verify.Redactor
	Runner *step.Runner
	Person *person.Charge
	Tabs   *tabs.Registry
	Chrome *cdp.Chrome
	// Storage is the content of --storage-state, or nil.
	Storage *cdp.Storage
	// Relay and Extension are nil in a command that serves nothing.
	Relay     *relay.Relay
	Extension *extension.Hub
	Flows     *flow.Store
	History   *flow.History
	Traces    *trace.Recorder
	Desktop   *program.Desktop
	Documents *document.Reader
	Sweeper   *sweep.Sweeper
	Replay    *replay.Runner

	options Options
	roots   *clientRoots
	closing sync.Once
}

// New reads the files that the settings name. Its errors are a *verify.Error.
func New(s *settings.Settings, options Options) (a *App, err error) {
	values := s.Get()
	a = &App{Version: options.Version, Settings: s, Log: options.Log, Desktop: &program.Desktop{}, options: options, roots: newClientRoots()}
	if a.Log == nil {
		a.Log = slog.New(slog.DiscardHandler)
	}
	a.Guard, err = guard.New(guard.Options{SecretsFile: values.Secrets, AllowOrigins: values.AllowOrigins, Confirm: values.Confirm})
	if err != nil {
		return nil, err
	}
	a.Redact = verify.Redactor{Mask: a.Guard.Mask, FullURLs: values.FullURLs}
	if values.StorageState != "" {
		if a.Storage, err = cdp.ReadStorage(values.StorageState); err != nil {
			return nil, err
		}
	}
	removeDrafts(values.Home)
	a.Flows, a.History = flow.NewStore(values.Home), &flow.History{}
	a.Traces = trace.New(trace.Options{Dir: filepath.Join(values.Home, "traces"), Command: options.Command,
		Enabled: func() bool { return s.Get().Traces }, FullURLs: values.FullURLs})
	a.Runner = step.NewRunner(step.Config{
		Timeout:   func() time.Duration { return s.Get().Timeout },
		AllowEval: values.AllowEval, FullURLs: values.FullURLs, IgnoreRequests: values.IgnoreRequests,
		Guard: policy{a.Guard, options.Port}, AutoFallback: values.AutoFallback, Record: a.record, Trusted: a.copyToChrome,
	})
	a.Desktop.Exited = a.Runner.Forget
	a.Person = person.New(person.Options{Stoppable: options.Port != 0, Taken: a.tabTaken})
	a.Tabs = tabs.New(tabs.Options{Page: page.Options{AllowEval: values.AllowEval, Redactor: a.Redact, Secrets: a.Guard, Origins: a.Allows,
		Pressed: a.Person.Pressed}, Added: a.tabAdded, Gone: a.tabGone})
	a.Chrome = cdp.New(a.ChromeOptions())
	a.Documents = document.NewReader(filepath.Join(values.Home, "cache"))
	a.Replay = a.newReplay()
	a.Sweeper = &sweep.Sweeper{Runner: a.Runner, CloseTab: a.CloseTab, Redact: a.Redact}
	if options.Port != 0 {
		a.Relay = relay.New(relay.Config{Port: options.Port, Attach: func(s *relay.Session) { a.Tabs.Attach(s, s.Close) }})
		a.Extension = extension.New(extension.Options{Home: values.Home, Allow: a.navigationRule(), OnTab: a.adopt(tabs.Extension),
			OnStop: a.extensionStopped, Log: a.Log})
	}
	return a, nil
}

func (a *App) record(r step.Record) {
	a.Log.Debug("step", "tab", r.Result.Tab, "action", r.Step.Action, "target", r.Step.Target,
		"verdict", r.Result.Verdict, "reason", r.Result.Reason, "ms", r.Result.Cost.ElapsedMS, "waited", r.Waits)
	a.History.Record(r)
	a.Traces.Record(r)
}

// Port is where the command serves, or 0.
func (a *App) Port() int { return a.options.Port }

// Mask hides every known secret in text.
func (a *App) Mask(text string) string { return a.Guard.Mask(text) }

// SaveSettings is Settings.Save, and also hands the browser its new options.
// They apply from its next launch: a running browser is never closed.
func (a *App) SaveSettings(ctx context.Context, changes map[string]string) error {
	if err := a.Settings.Save(ctx, changes); err != nil {
		return err
	}
	a.Chrome.SetOptions(a.ChromeOptions())
	return nil
}

// Close ends every part. A person's own tabs stay open. It may be called twice.
func (a *App) Close() (err error) {
	a.closing.Do(func() {
		// Traces go first: their last screenshots need the browser.
		if problem := a.Traces.Close(); problem != nil {
			a.Log.Warn("the trace is incomplete", "error", problem)
		}
		if a.Relay != nil {
			a.Relay.Close()
			err = a.Extension.Close()
		}
		err = errors.Join(err, a.Chrome.Close())
		a.History.Close()
		a.Tabs.Close()
		a.Desktop.Close()
		a.Documents.Close()
	})
	return err
}
