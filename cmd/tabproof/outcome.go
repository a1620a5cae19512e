package main

import (
	"context"
	"errors"

	"tabproof/internal/app"
	"tabproof/internal/trace"
	"tabproof/verify"
)

// openTraced is open for a command that passes or fails as a whole. done takes the command's
// error, and makes it the outcome of the trace.
func (e *environment) openTraced(options app.Options) (a *app.App, done func(*error), err error) {
	a, closeApp, err := e.open(options)
	if err != nil {
		// A bad --storage-state, say. It too gets a trace, or the next export would be of an older run.
		recorder := trace.New(trace.Options{Dir: traceFolder(e), Command: options.Command, Enabled: func() bool { return e.Settings.Get().Traces }})
		recorder.BeginCommand().End(endingOf(err))
		return nil, nil, errors.Join(err, recorder.Close())
	}
	command := a.Traces.BeginCommand()
	return a, func(err *error) {
		ending, detail := endingOf(*err)
		command.End(ending, a.Mask(detail))
		closeApp()
	}, nil
}

func endingOf(err error) (ending, detail string) {
	switch {
	case err == nil:
		return string(verify.Pass), ""
	case errors.Is(err, exitFailed):
		return string(verify.Fail), ""
	case errors.Is(err, context.Canceled):
		return trace.Errored, "it was interrupted"
	}
	return trace.Errored, err.Error()
}
