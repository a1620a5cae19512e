package main

import (
	"io"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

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
	// A write to a closed pipe, as in "tabproof run flows | head -1", would otherwise kill the
	// process before it has written its reports and removed its browser's profile.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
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
