// Package program lets the step loop drive a running desktop program.
package program

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"tabproof/desktop"
	"tabproof/internal/outline"
	"tabproof/verify"
)

const (
	// startPatience is how long Find waits for a program and its first window.
	startPatience = 2 * time.Second
	// readPatience bounds a read that no step's timeout covers.
	readPatience = 5 * time.Second
	// pollInterval is the time between the reads that catch a change for which no event came.
	pollInterval = 100 * time.Millisecond
)

// The reasons of this package's own errors.
const (
	reasonAppNotFound  = "app_not_found"
	reasonMultipleApps = "multiple_apps"
	reasonUnresponsive = "app_unresponsive"
	reasonBusy         = "busy"
)

// Desktop finds the running programs. It connects on first use, and again
// after a loss. It is safe for concurrent use, and its zero value is ready.
type Desktop struct {
	// Exited, if set, is given the ID of each program that is found to have gone.
	Exited func(id string)

	watches sync.WaitGroup

	mu       sync.Mutex // guards the rest
	bus      *desktop.Bus
	programs map[desktop.ID]*Program
	// inputLock holds a token while an action is sent. There is one keyboard: if a step on another
	// program raised its window between this step's raise and its keys, the keys would go there.
	inputLock chan struct{}
}

func (d *Desktop) connect(ctx context.Context) (*desktop.Bus, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.bus != nil && d.bus.Connected() {
		return d.bus, nil
	}
	if d.dropLocked(); d.inputLock == nil {
		d.inputLock = make(chan struct{}, 1)
	}
	bus, err := desktop.Connect(ctx)
	d.bus, d.programs = bus, map[desktop.ID]*Program{}
	return bus, err
}

func (d *Desktop) dropLocked() {
	if d.bus != nil {
		d.bus.Close()
	}
	d.bus, d.programs = nil, nil
}

// Close drops the connection, and waits for the watches that this ends.
func (d *Desktop) Close() {
	d.mu.Lock()
	d.dropLocked()
	d.mu.Unlock()
	d.watches.Wait()
}

// running lists the programs, and forgets those that have exited.
func (d *Desktop) running(ctx context.Context, fresh bool) (*desktop.Bus, []desktop.Listing, error) {
	bus, err := d.connect(ctx)
	if err != nil {
		return nil, nil, err
	}
	asked := time.Now()
	listings, err := bus.List(ctx, fresh)
	if err != nil {
		return nil, nil, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for root, p := range d.programs {
		listed := slices.ContainsFunc(listings, func(l desktop.Listing) bool { return l.Root == root })
		if !listed && p.foundAt.Before(asked) && p.retire() {
			delete(d.programs, root)
			if d.Exited != nil {
				d.Exited(p.ID())
			}
		}
	}
	return bus, listings, nil
}

// Status says in one line what works, for doctor. Its error is a *verify.Error
// with the reason atspi_unavailable, whose hint is the fix.
func (d *Desktop) Status(ctx context.Context) (string, error) {
	_, listings, err := d.running(ctx, false)
	if err != nil {
		return "", err
	}
	status := fmt.Sprintf("the accessibility bus answers; programs on it: %d", len(listings))
	if os.Getenv("WAYLAND_DISPLAY") != "" {
		status += "; under Wayland, keys and pointer clicks reach only X11 programs"
	}
	return status, nil
}

// List returns an outline of the running programs and their windows.
func (d *Desktop) List(ctx context.Context, options outline.Options) (string, error) {
	if err := options.Normalize(); err != nil {
		return "", err
	}
	if options.Target != "" {
		return "", verify.Errorf(verify.BadArgument, "target needs app: the program to look in")
	}
	_, listings, err := d.running(ctx, true)
	if err != nil {
		return "", err
	}
	var lines []outline.Line
	for _, l := range listings {
		line := outline.Line{Role: "application", Name: clip(l.Name), States: []string{"pid=" + strconv.Itoa(l.PID)}}
		if l.Silent {
			line.States = append(line.States, "not-responding")
		}
		for _, title := range l.Windows {
			line.States = append(line.States, "window="+strconv.Quote(clip(title)))
		}
		if containsFold(line.String(), options.Query) {
			lines = append(lines, line)
		}
	}
	return outline.Write("programs (give a name or pid as app)", page(lines, options), options.Offset, len(lines)), nil
}

// Find returns the program that app names, by name or process id. It waits a
// moment for one that is starting. Its errors are a *verify.Error.
func (d *Desktop) Find(ctx context.Context, app string) (*Program, error) {
	if app = strings.TrimSpace(app); app == "" {
		return nil, verify.Errorf(verify.BadArgument, "app is missing; give a name or pid from desktop_snapshot")
	}
	start := time.Now()
	for fresh := false; ; fresh = true {
		bus, listings, err := d.running(ctx, fresh)
		if err != nil {
			return nil, err
		}
		late := time.Since(start) >= startPatience
		switch matches := named(listings, app); {
		case len(matches) > 1 && fresh:
			return nil, verify.Errorf(reasonMultipleApps, "%q names %s; give one of those as app", app, names(matches))
		case len(matches) > 1:
			continue
		case len(matches) == 1 && (len(matches[0].Windows) > 0 || matches[0].Silent || late):
			if p, err := d.open(ctx, bus, matches[0], late); p != nil || err != nil {
				return p, err
			}
		}
		if late {
			return nil, verify.Errorf(reasonAppNotFound, "no program on the accessibility bus is called %q (running: %s); start it first. "+
				"Qt programs need QT_LINUX_ACCESSIBILITY_ALWAYS_ON=1, and Electron ones --force-renderer-accessibility", app, names(listings))
		}
		if fresh && !pause(ctx, pollInterval/2) {
			return nil, ctx.Err()
		}
	}
}

// named returns the programs that app names. One with a window wins, since a
// program may register an empty tree before its real one.
func named(listings []desktop.Listing, app string) []desktop.Listing {
	matches := filter(listings, func(l desktop.Listing) bool {
		return strings.EqualFold(l.Name, app) || app == strconv.Itoa(l.PID) || app == idOf(l)
	})
	if len(matches) == 0 {
		matches = filter(listings, func(l desktop.Listing) bool { return strings.EqualFold(l.Command, app) })
	}
	return prefer(matches, func(l desktop.Listing) bool { return len(l.Windows) > 0 || l.Silent })
}

func idOf(l desktop.Listing) string { return fmt.Sprintf("%s:%d", clip(l.Name), l.PID) }

func names(listings []desktop.Listing) string {
	const most = 20
	var ids []string
	for _, l := range listings[:min(len(listings), most)] {
		ids = append(ids, strconv.Quote(idOf(l)))
	}
	if ids == nil {
		return "none"
	}
	return strings.Join(ids, ", ")
}

// open returns nil for a program that has gone or, unless late, shows nothing yet.
func (d *Desktop) open(ctx context.Context, bus *desktop.Bus, l desktop.Listing, late bool) (*Program, error) {
	d.mu.Lock()
	p := d.programs[l.Root]
	if p == nil {
		p = newProgram(l, &d.watches, d.inputLock)
		if d.bus == bus {
			d.programs[l.Root] = p
		}
	}
	d.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, readPatience)
	defer cancel()
	shows, err := p.start(ctx, bus)
	switch {
	case errors.Is(err, desktop.ErrGone), err == nil && !shows && !late:
		return nil, nil
	case err != nil:
		return nil, p.explain(err)
	}
	return p, nil
}

// pause reports whether d passed before ctx ended.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

func filter[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !keep(item) })
}

// prefer filters, unless that would leave nothing.
func prefer[T any](all []T, better func(T) bool) []T {
	if some := filter(all, better); len(some) > 0 {
		return some
	}
	return all
}
