// Package desktop speaks AT-SPI, the accessibility protocol of Linux desktops:
// it reads a program's tree, sends it actions and hears its events.
package desktop

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync"
	"time"

	"github.com/godbus/dbus/v5"

	"tabproof/verify"
)

const (
	connectTimeout = 5 * time.Second

	atspi        = "org.a11y.atspi."
	registryName = atspi + "Registry"
	daemonName   = "org.freedesktop.DBus"
	rootPath     = "/org/a11y/atspi/accessible/root"
	nullPath     = "/org/a11y/atspi/null"
)

// ErrGone says that a program has left the bus.
var ErrGone = errors.New("the program has exited")

// ID names one object of one program.
type ID struct {
	bus  string
	path dbus.ObjectPath
}

var (
	daemon   = ID{daemonName, "/org/freedesktop/DBus"}
	registry = ID{registryName, "/org/a11y/atspi/registry"}
	devices  = ID{registryName, "/org/a11y/atspi/registry/deviceeventcontroller"}
)

// Bus is a connection to the accessibility bus. It is safe for concurrent use.
type Bus struct {
	conn *dbus.Conn

	mu         sync.Mutex         // guards the rest
	apps       map[string]*App    // the open ones, by bus name
	listings   map[string]Listing // what each program last said of itself
	registered bool               // the registry knows which events we want
}

// Connect finds the accessibility bus of the user's session. Its error is a
// *verify.Error with the reason atspi_unavailable.
func Connect(ctx context.Context) (*Bus, error) {
	if runtime.GOOS == "darwin" || runtime.GOOS == "windows" {
		return nil, unavailable("desktop programs are driven through AT-SPI, which only Linux has; the browser tools work here")
	}
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	address, err := busAddress(ctx)
	if err != nil {
		return nil, err
	}
	b := &Bus{apps: map[string]*App{}}
	b.conn, err = dbus.Dial(address, dbus.WithSignalHandler(signalFunc(b.deliver)))
	if err == nil {
		err = greet(ctx, b.conn, true)
	}
	if err != nil {
		return nil, unavailable("the accessibility bus does not answer (%v); log in to the desktop again", err)
	}
	return b, nil
}

func unavailable(format string, args ...any) error {
	return verify.Errorf("atspi_unavailable", format, args...)
}

func busAddress(ctx context.Context) (string, error) {
	if address := os.Getenv("AT_SPI_BUS_ADDRESS"); address != "" {
		return address, nil
	}
	// godbus's other constructors would launch a new, empty session bus if there is none.
	session, err := dbus.SessionBusPrivateNoAutoStartup()
	if err == nil {
		err = greet(ctx, session, true)
	}
	if err != nil {
		return "", unavailable("there is no D-Bus session (%v); start tabproof inside the desktop session, "+
			"or pass it that session's DBUS_SESSION_BUS_ADDRESS", err)
	}
	defer hangUp(session)
	var address string
	if err := call(ctx, session, ID{"org.a11y.Bus", "/org/a11y/bus"}, "org.a11y.Bus.GetAddress").Store(&address); err != nil {
		return "", unavailable("the session has no accessibility bus (%v); install at-spi2-core", err)
	}
	return address, nil
}

// greet authenticates, and registers with the daemon if there is one. It
// closes conn if that fails. Neither call takes a context of its own.
func greet(ctx context.Context, conn *dbus.Conn, hasDaemon bool) error {
	stop := context.AfterFunc(ctx, func() { hangUp(conn) })
	defer stop()
	err := conn.Auth(nil)
	if err == nil && hasDaemon {
		err = conn.Hello()
	}
	if err != nil {
		hangUp(conn)
		return fmt.Errorf("authenticate: %w", errors.Join(ctx.Err(), err))
	}
	return nil
}

// hangUp closes a connection that has nothing left to flush.
func hangUp(conn *dbus.Conn) { _ = conn.Close() }

// Connected reports whether the bus is still there.
func (b *Bus) Connected() bool { return b.conn.Connected() }

// Close ends the connection, and with it every App.
func (b *Bus) Close() {
	hangUp(b.conn)
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, app := range b.apps {
		app.process.release()
	}
}

func call(ctx context.Context, conn *dbus.Conn, id ID, method string, args ...any) *dbus.Call {
	return conn.Object(id.bus, id.path).CallWithContext(ctx, method, 0, args...)
}

// errorName is the D-Bus name of an error reply, and "" for any other error.
func errorName(err error) string {
	reply, _ := errors.AsType[dbus.Error](err)
	return reply.Name
}

// left reports whether err means that the callee is no longer on the bus.
func left(err error) bool {
	name := errorName(err)
	return name == daemonName+".Error.ServiceUnknown" || name == daemonName+".Error.NameHasNoOwner" ||
		name == daemonName+".Error.NoReply"
}
