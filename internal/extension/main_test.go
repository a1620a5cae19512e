package extension

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"tabproof/cdp"
	"tabproof/snippet"
	"tabproof/test/harness"
	"tabproof/verify"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, reason, hint string) {
	t.Helper()
	if e, ok := errors.AsType[*verify.Error](err); !ok || e.Reason != reason || !strings.Contains(e.Hint, hint) {
		t.Fatalf("got %v, want %s saying %q", err, reason, hint)
	}
}

func patient(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	t.Cleanup(cancel)
	return ctx
}

func listen(t *testing.T, handler http.Handler) (port int) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.Listener.Addr().(*net.TCPAddr).Port
}

// server is a hub that listens, with the tabs that it has been told of.
type server struct {
	*Hub
	port int
	tabs chan *cdp.Tab
}

func serve(t *testing.T, home string, allow func(string) bool) *server {
	s := &server{tabs: make(chan *cdp.Tab, 8)}
	s.Hub = New(Options{Home: home, Allow: allow, OnTab: func(tab, _ *cdp.Tab) { s.tabs <- tab }})
	s.port = listen(t, s.Hub)
	t.Cleanup(func() { check(t, s.Close()) })
	s.Announce(s.port)
	return s
}

func (s *server) await(t *testing.T) *server {
	t.Helper()
	harness.Until(t, "the extension to connect", func() bool { return s.Status().Connected })
	return s
}

func (s *server) next(t *testing.T) *watched {
	t.Helper()
	select {
	case tab := <-s.tabs:
		return watch(tab)
	case <-patient(t).Done():
		t.Fatal("no tab came")
		return nil
	}
}

// watched is a tab with the events that it has not yet been asked about.
type watched struct {
	*cdp.Tab
	mu     sync.Mutex
	events []snippet.Event
}

func watch(tab *cdp.Tab) *watched {
	w := &watched{Tab: tab}
	tab.Listen(func(e snippet.Event) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.events = append(w.events, e)
	})
	return w
}

// until drops events up to the next that matches, and returns that.
func (w *watched) until(t *testing.T, what string, matches func(snippet.Event) bool) (found snippet.Event) {
	t.Helper()
	harness.Until(t, what, func() bool {
		w.mu.Lock()
		defer w.mu.Unlock()
		for len(w.events) > 0 {
			if found, w.events = w.events[0], w.events[1:]; matches(found) {
				return true
			}
		}
		return false
	})
	return found
}

func (w *watched) hello(t *testing.T) {
	t.Helper()
	w.until(t, "the agent", func(e snippet.Event) bool { return e.Push != nil && e.Frame == "" })
}

func (w *watched) stage(t *testing.T, stage string) {
	t.Helper()
	w.until(t, stage, func(e snippet.Event) bool { return e.Navigation != nil && e.Navigation.Stage == stage && e.Frame == "" })
}

func (w *watched) ended() bool {
	select {
	case <-w.Done():
		return true
	default:
		return false
	}
}

// click clicks in a page whose controls are rows of 50 pixels.
func (w *watched) click(t *testing.T, row int) {
	t.Helper()
	check(t, w.Click(patient(t), snippet.Point{X: 20, Y: float64(50*row + 25)}, "", 1, nil))
}

const rows = `<style>body{margin:0}a,button,iframe,input{display:block;box-sizing:border-box;border:0;width:200px;height:50px}</style>`

// person has a home, and a browser with the extension loaded.
type person struct {
	*harness.Browser
	home, folder string
}

func newPerson(t *testing.T, port int) *person {
	p := &person{home: t.TempDir()}
	var err error
	p.folder, err = Write(filepath.Join(p.home, "unpacked"), p.home, port)
	check(t, err)
	return p
}

func (p *person) browse(t *testing.T) *person {
	p.Browser = harness.StartBrowser(t, "--load-extension="+p.folder)
	return p
}

func (p *person) worker(t *testing.T) (worker harness.Target) {
	t.Helper()
	harness.Until(t, "the worker", func() bool {
		for _, worker = range p.Targets(t) {
			if worker.Type == "service_worker" && strings.HasSuffix(worker.URL, "/worker.js") {
				return true
			}
		}
		return false
	})
	return worker
}

// popup opens the popup's page behind the current tab, which it is then about.
func (p *person) popup(t *testing.T) *harness.Page {
	t.Helper()
	var created struct{ TargetID string }
	url := strings.TrimSuffix(p.worker(t).URL, "worker.js") + "popup.html"
	p.Send(t, "Target.createTarget", harness.Args{"url": url, "background": true}, &created)
	return p.Attach(t, created.TargetID)
}

func shows(t *testing.T, popup *harness.Page, text string) {
	t.Helper()
	popup.Until(t, "document.body?.innerText.includes(`"+text+"`)")
}

func press(t *testing.T, popup *harness.Page, label string) {
	t.Helper()
	popup.Until(t, "[...document.querySelectorAll('button')].some(b => b.textContent.includes(`"+label+"`) && (b.click(), true))")
}
