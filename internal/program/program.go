package program

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"tabproof/desktop"
	"tabproof/internal/outline"
	"tabproof/verify"
)

// Program is one running program. It implements step.Tab, and is safe for
// concurrent use.
type Program struct {
	listing desktop.Listing
	foundAt time.Time
	// watches and inputLock are the Desktop's.
	watches   *sync.WaitGroup
	inputLock chan struct{}
	refs      outline.Refs[refKey]
	// wake holds a token when an event has come since the last read began.
	wake chan struct{}
	// starting is held by the one caller that may set app.
	starting chan struct{}
	app      *desktop.App

	mu        sync.Mutex // guards the rest
	latest    *view
	changeLog changeLog
	// shownAt is when the program was first seen with a window.
	shownAt time.Time
	// watched counts the steps that are armed.
	watched int
}

func newProgram(l desktop.Listing, watches *sync.WaitGroup, inputLock chan struct{}) *Program {
	return &Program{listing: l, foundAt: time.Now(), watches: watches, inputLock: inputLock, latest: &view{},
		wake: make(chan struct{}, 1), starting: make(chan struct{}, 1)}
}

// start begins to listen, and reports whether the program has shown a window.
func (p *Program) start(ctx context.Context, bus *desktop.Bus) (shows bool, err error) {
	select {
	case p.starting <- struct{}{}:
		defer func() { <-p.starting }()
	case <-ctx.Done():
		return false, ctx.Err()
	}
	if p.app == nil {
		if p.app, err = bus.Open(ctx, p.listing, p.onEvent); err != nil {
			return false, err
		}
	}
	if p.shown().IsZero() {
		_, err = p.read(ctx)
	}
	return !p.shown().IsZero(), err
}

// retire frees a program that has exited, and reports whether it did. It does not while a step is
// armed, since that step must still ask whether the exit was a crash.
func (p *Program) retire() bool {
	select {
	case p.starting <- struct{}{}:
		defer func() { <-p.starting }()
	default:
		return false
	}
	p.mu.Lock()
	idle := p.watched == 0
	p.mu.Unlock()
	if idle && p.app != nil {
		p.app.Close()
	}
	return idle
}

func (p *Program) shown() time.Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.shownAt
}

// ID names the program in replies, as in "zenity:4242".
func (p *Program) ID() string { return idOf(p.listing) }

// Name is the program's name, which a flow keeps as its app.
func (p *Program) Name() string { return p.listing.Name }

// URL is empty: a program has no address.
func (p *Program) URL() string { return "" }

func (p *Program) read(ctx context.Context) (*view, error) {
	root, err := p.app.Read(ctx)
	if err != nil {
		return nil, err
	}
	v := newView(root)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.latest = v; p.shownAt.IsZero() && len(v.elements) > 0 {
		p.shownAt = time.Now()
	}
	return v, nil
}

// onEvent runs on the connection's goroutine, so it must not block.
func (p *Program) onEvent(event desktop.Event) {
	now := time.Now()
	p.mu.Lock()
	// Reading a cell for the first time makes GTK announce it, which is no change.
	counts := event.Kind == desktop.Toggled && !p.shownAt.IsZero() || event.Kind == desktop.Edited && p.latest.byID[event.Source] != nil
	background := counts && p.changeLog.note(event, now)
	p.mu.Unlock()
	if !background {
		p.markChanged()
	}
}

func (p *Program) markChanged() {
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

// takeWake takes wake's token, and reports whether there was one.
func (p *Program) takeWake() bool {
	select {
	case <-p.wake:
		return true
	default:
		return false
	}
}

// explain turns the error of a read into one for the caller.
func (p *Program) explain(err error) error {
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return verify.Errorf(reasonUnresponsive, "%q did not answer in time, and nothing was sent to it; it may be busy or hung, so try again later", p.ID())
	case errors.Is(err, desktop.ErrGone):
		return verify.Errorf(reasonAppNotFound, "%q has exited; start it again", p.ID())
	}
	return err
}

var reads = []string{"text", "texts", "value", "count", "visible", "enabled", "checked", "focused", "title",
	verify.ReadOccurrences, verify.ReadChosen}

func unsupportedAction(action string) error {
	var names []string
	for _, traits := range verify.Actions() {
		if traits.OnDesktop {
			names = append(names, traits.Name)
		}
	}
	last := len(names) - 1
	return verify.Errorf(verify.Unsupported, "a desktop program cannot %s; use %s or %s", action, strings.Join(names[:last], ", "), names[last])
}

// Supports implements step.Tab.
func (p *Program) Supports(plan *verify.Plan) error {
	const checks = "check text, no_text, or read text, texts, value, count, visible, enabled, checked, focused or title"
	switch events := plan.Events(); {
	case !plan.Traits().OnDesktop:
		return unsupportedAction(plan.Action)
	case len(events) > 0:
		return verify.Errorf(verify.Unsupported, "a %s check has no meaning for a desktop program, whose dialogs are windows with text; %s", events[0], checks)
	case len(plan.Stored) > 0:
		return verify.Errorf(verify.Unsupported, "stored reads a fresh load of a web page, which a desktop program does not have; "+
			"open the file or the record again in a step of its own, and check that")
	case plan.At != nil || len(plan.Values) > 0:
		return verify.Errorf(verify.Unsupported, "at and values are for web pages; in a desktop program click the target at=X,Y, or select one value at a time")
	case plan.Accept || plan.DialogText != "":
		return verify.Errorf(verify.Unsupported, "a desktop program's dialog is a window; answer it with a step of its own")
	}
	targets := []verify.Target{plan.Target}
	if len(plan.Target) == 1 && plan.Target[0].Kind == "at" && plan.Action == verify.ActionClick {
		if _, _, err := parsePoint(plan.Target[0].Value); err != nil {
			return err
		}
		targets = nil
	}
	for _, probe := range plan.Probes {
		if !slices.Contains(reads, probe.Read) {
			return verify.Errorf(verify.Unsupported, "%s has no meaning for a desktop program; %s", probe.Read, checks)
		}
		if probe.Subject && targets == nil {
			return verify.Errorf(verify.BadArgument, "a position has nothing to read; give the check an of")
		}
	}
	for _, probe := range plan.Probes {
		targets = append(targets, probe.Of)
	}
	for _, anchor := range plan.Anchors {
		targets = append(targets, anchor.Target)
	}
	return checkTargets(targets...)
}
