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
	"net"
	"os"
	"sync"
	"time"
)

// TB is the part of testing.TB that the harness needs, so that the benchmark
// program can stand in for a test. Methods take it again at each call, since a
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

// FreePort returns a loopback port on which nothing was listening.
func FreePort(t TB) int {
	t.Helper()
	var config net.ListenConfig
	listener, err := config.Listen(context.Background(), "tcp", "127.0.0.1:0")
	check(t, "find a free port", err)
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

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
