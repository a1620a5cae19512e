package main

import (
	"io"
	"log/slog"
	"os"
	"runtime"

	"golang.org/x/term"

	"tabproof/internal/app"
	"tabproof/internal/settings"
)

// environment is what every command is given.
type environment struct {
	Stdout, Stderr io.Writer
	Settings       *settings.Settings
	Log            *slog.Logger
}

func newEnvironment(f flags) (*environment, error) {
	s, err := settings.Load(f.given())
	if err != nil {
		return nil, err
	}
	level := slog.LevelWarn
	if s.Get().Debug {
		level = slog.LevelDebug
	}
	log := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: level}))
	return &environment{Stdout: os.Stdout, Stderr: os.Stderr, Settings: s, Log: log}, nil
}

// open builds the App, and returns the function that closes it.
func (e *environment) open(options app.Options) (a *app.App, done func(), err error) {
	options.Version, options.Log = buildVersion(), e.Log
	if a, err = app.New(e.Settings, options); err != nil {
		return nil, nil, err
	}
	return a, func() {
		if err := a.Close(); err != nil {
			e.Log.Warn("closing failed", "error", err)
		}
	}, nil
}

// The styles of paint, as terminal parameters.
const (
	bold   = "1"
	faint  = "2"
	red    = "31"
	green  = "32"
	yellow = "33"
)

// paint styles text for standard output, if that is a terminal that wants it.
func (e *environment) paint(style, text string) string {
	out, isFile := e.Stdout.(*os.File)
	// The old Windows console would print the codes; its successor sets WT_SESSION.
	plain := os.Getenv("NO_COLOR") != "" || os.Getenv("TERM") == "dumb" || runtime.GOOS == "windows" && os.Getenv("WT_SESSION") == ""
	if !isFile || plain || !term.IsTerminal(int(out.Fd())) {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}
