// Package harness drives the real tabproof binary from outside, as its users
// do: over MCP, from the command line, and from a browser that they already
// have open. Everything it starts is on loopback and ends with the test.
//
//	site := harness.NewSite(t, harness.Pages{"/": `<button onclick="this.textContent='Saved'">Save</button>`})
//	p := harness.Start(t, harness.Options{Mode: harness.Pasted})
//	p.Open(t, site.URL)
//	p.Call(t, "browser_act", `{"action":"click","target":"button","expect":[{"text":"Saved"}]}`).Want(t, "pass/expected")
//
// It imports none of the product's packages, so their tests may use it too.
package harness

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"sync"
	"time"
)

// TB is the part of testing.TB that the harness needs, so that a program can
// stand in for a test: see Within. Methods take it again at each call, since a
// subtest must not fail through its parent.
type TB interface {
	Helper()
	Cleanup(func())
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
	Logf(format string, args ...any)
	Failed() bool
}

// Args is a JSON object.
type Args = map[string]any

// These deadlines only end a test that hangs, so they suit a slow, busy machine.
const (
	callDeadline    = 150 * time.Second
	commandDeadline = 180 * time.Second
	waitDeadline    = 60 * time.Second
	exitDeadline    = 30 * time.Second
)

// Until polls until done is true, and fails the test if that takes a minute.
func Until(t TB, what string, done func() bool) {
	t.Helper()
	deadline := time.Now().Add(waitDeadline)
	for pause := 5 * time.Millisecond; !done(); pause = min(2*pause, 50*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited %v for %s", waitDeadline, what)
		}
		time.Sleep(pause)
	}
}

// FreePort returns a loopback port that is free, and stays so for this test.
//
// The port is handed to another program, which listens on it a moment later.
// Meanwhile a test of another package must not get it. So it comes from below the
// range that the system gives out for port 0, and is reserved by holding the UDP
// port of the same number.
func FreePort(t TB) int {
	t.Helper()
	const lowest, count, tries = 20000, 12000, 100
	var config net.ListenConfig
	for range tries {
		port := lowest + rand.IntN(count)
		address := fmt.Sprint("127.0.0.1:", port)
		reservation, err := config.ListenPacket(context.Background(), "udp", address)
		if err != nil {
			continue
		}
		t.Cleanup(func() { _ = reservation.Close() })
		if listener, err := config.Listen(context.Background(), "tcp", address); err == nil {
			_ = listener.Close()
			return port
		}
	}
	t.Fatalf("found no free port in %d tries", tries)
	return 0
}

// WholeMatrix reports whether TEST_ALL is set, as by `make test-all`. A test that
// is the same in every kind of tab then runs in them all, and not in a sample.
func WholeMatrix() bool { return os.Getenv("TEST_ALL") != "" }

// TempDir makes a folder that is removed after the test. Unlike those of
// testing.T its path is short enough for Chromium to put a Unix socket in.
func TempDir(t TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "tp-")
	check(t, "make a folder", err)
	t.Cleanup(func() {
		// A browser's helper processes can outlive it by a moment, still writing.
		Until(t, "the removal of "+dir, func() bool { return os.RemoveAll(dir) == nil })
	})
	return dir
}

func check(t TB, activity string, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%s: %v", activity, err)
	}
}

// Output collects what a process writes. It may be read while that runs.
type Output struct {
	mu   sync.Mutex // guards text
	text bytes.Buffer
}

func (o *Output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *Output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}
