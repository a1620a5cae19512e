// Package stored tests the copy of a page in which stored checks are read, and those checks in flows.
package stored

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"tabproof/test/harness"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// addPage has a button whose write the fixture site keeps.
const addPage = `<button id=b onclick="fetch('/api/store', {method: 'POST', body: 'Blue teapot'})">Add</button>`

// add clicks that button, and looks for what it wrote in a copy of path.
func add(path string, timeoutMS int) harness.Args {
	return harness.Args{"action": "click", "target": "#b", "timeout_ms": timeoutMS, "expect": []harness.Args{{"stored": path, "text": "Blue teapot"}}}
}

// look is the browser_expect of one text in a copy of path.
func look(path, text string, timeoutMS int) harness.Args {
	return harness.Args{"timeout_ms": timeoutMS, "expect": []harness.Args{{"stored": path, "text": text}}}
}

// patient is the timeout of a step that should pass, and so ends sooner.
const patient = 30_000

// log notes the requests that reach a route.
type log struct {
	mu    sync.Mutex
	lines []string
}

func logOf(site *harness.Site, pattern string) *log {
	l := &log{}
	site.Handle(pattern, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		l.mu.Lock()
		defer l.mu.Unlock()
		l.lines = append(l.lines, fmt.Sprint(r.Method, " ", r.URL.Path, " ", string(body)))
		_, _ = io.WriteString(w, "Answered")
	})
	return l
}

func (l *log) want(t *testing.T, lines ...string) {
	t.Helper()
	l.mu.Lock()
	defer l.mu.Unlock()
	if got := slices.Compact(slices.Sorted(slices.Values(l.lines))); !slices.Equal(got, lines) {
		t.Errorf("the server got %q, want %q", got, lines)
	}
}

// serve adds a page with headers, given as names and values in turn.
func serve(site *harness.Site, path string, page func(*http.Request) string, headers ...string) {
	site.Handle(path, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		for header := range slices.Chunk(headers, 2) {
			w.Header().Set(header[0], header[1])
		}
		_, _ = io.WriteString(w, "<!doctype html>"+page(r))
	})
}
