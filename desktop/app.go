package desktop

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/godbus/dbus/v5"
)

const (
	maxApps    = 500
	maxWindows = 20 // the titles in a listing
	// listPatience is how long a listing waits for a program that is busy.
	listPatience = 700 * time.Millisecond
)

// Listing is a running program.
type Listing struct {
	Root ID
	// Name is the one that the program gives itself, else its Command.
	Name, Command string
	PID           int
	// Windows holds the title of each window.
	Windows []string
	// Silent marks a program that did not answer.
	Silent bool
}

// List returns the running programs. Unless fresh is set, it asks only the new
// ones about themselves, so that one that hangs does not slow every call.
func (b *Bus) List(ctx context.Context, fresh bool) ([]Listing, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	answer := call(ctx, b.conn, ID{registryName, rootPath}, atspi+"Accessible.GetChildren")
	if answer.Err != nil || len(answer.Body) == 0 {
		return nil, unavailable("the accessibility registry does not answer (%v); it needs at-spi2-core and a display", answer.Err)
	}
	roots := asIDs(answer.Body[0], maxApps)
	listings := make([]Listing, len(roots))
	calls := batch{conn: b.conn}
	b.mu.Lock()
	for i, root := range roots {
		if listings[i] = b.listings[root.bus]; fresh || listings[i].PID == 0 {
			describe(&calls, root, &listings[i])
		}
	}
	b.mu.Unlock()
	patience, stop := context.WithTimeout(ctx, listPatience)
	defer stop()
	if err := calls.run(patience); err != nil && !errors.Is(err, context.DeadlineExceeded) {
		return nil, err
	}

	b.mu.Lock()
	defer b.mu.Unlock()
	b.listings = map[string]Listing{}
	var running []Listing
	for _, listing := range listings {
		if listing.PID != 0 {
			b.listings[listing.Root.bus] = listing
			running = append(running, listing)
		}
	}
	return running, nil
}

func describe(calls *batch, root ID, l *Listing) {
	*l = Listing{Root: root, Name: l.Name, Command: l.Command, PID: l.PID, Silent: true}
	calls.call(daemon, daemonName+".GetConnectionUnixProcessID", func(answer any) {
		l.PID = int(as[uint32](answer))
		// The command is only a second name for the program, so an error is ignored.
		command, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", l.PID))
		if l.Command = strings.TrimSpace(string(command)); l.Name == "" {
			l.Name = l.Command
		}
	}, root.bus)
	calls.get(root, "Accessible", "Name", func(value any) {
		l.Silent = false
		if name := asName(value); name != "" {
			l.Name = name
		}
	})
	calls.get(root, "Accessible", "ChildCount", func(value any) {
		l.Windows = make([]string, max(0, min(as[int32](value), maxWindows)))
		for i := range l.Windows {
			calls.call(root, atspi+"Accessible.GetChildAtIndex", func(answer any) {
				if window, ok := asID(answer); ok {
					calls.get(window, "Accessible", "Name", func(value any) { l.Windows[i] = asName(value) })
				}
			}, int32(i))
		}
	})
}

// App is a program that is being listened to. It is safe for concurrent use.
type App struct {
	bus     *Bus
	root    ID
	pid     int
	process *process
	listen  func(Event)
	// toolkit is a lower-case name and a version, such as "gtk 3.24.38".
	toolkit string
	// direct is the address of the program's own socket, if it has one.
	direct string
	// memory holds what does not change about the objects of the last read.
	memory atomic.Pointer[map[ID]*facts]
}

// Open starts to pass a program's events to listen, which must not block. A
// program is opened once: its App lasts until it exits.
func (b *Bus) Open(ctx context.Context, l Listing, listen func(Event)) (*App, error) {
	a := &App{bus: b, root: l.Root, pid: l.PID, listen: listen}
	var name, version string
	calls := a.batch()
	calls.get(a.root, "Application", "ToolkitName", func(value any) { name = asName(value) })
	calls.get(a.root, "Application", "Version", func(value any) { version = asName(value) })
	// GTK 3 publishes its cache only after a client has asked for this.
	calls.call(a.root, atspi+"Application.GetApplicationBusAddress", func(answer any) { a.direct = as[string](answer) })
	if err := calls.run(ctx); err != nil {
		return nil, err
	}
	a.toolkit = strings.ToLower(name) + " " + version
	if !strings.HasPrefix(a.direct, "unix:") || strings.Contains(a.direct, ";") {
		// Use only a single local socket. A program could otherwise name tcp:host=…, and have us
		// connect there.
		a.direct = ""
	}
	if err := a.subscribe(ctx); err != nil {
		return nil, err
	}
	a.process = watchProcess(l.PID)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.apps[a.root.bus] = a
	return a, nil
}

// Close forgets a program that has exited.
func (a *App) Close() {
	a.bus.mu.Lock()
	delete(a.bus.apps, a.root.bus)
	a.bus.mu.Unlock()
	a.process.release()
	for _, rule := range a.matchRules() {
		a.bus.conn.Object(daemon.bus, daemon.path).Go(daemonName+".RemoveMatch", dbus.FlagNoReplyExpected, nil, rule)
	}
}

// Killed reports whether a program that has left the bus was ended by a
// signal. The bus itself shows no difference between a crash and a clean exit.
func (a *App) Killed(ctx context.Context) bool { return a.process.killed(ctx) }

// Ping returns once the program's main loop has answered.
func (a *App) Ping(ctx context.Context) error {
	calls := a.batch()
	calls.call(a.root, atspi+"Accessible.GetRole", func(any) {})
	return calls.run(ctx)
}

func (a *App) batch() *batch { return &batch{conn: a.bus.conn, owner: a.root.bus} }

func (a *App) isGTK4() bool { return strings.HasPrefix(a.toolkit, "gtk 4") }
