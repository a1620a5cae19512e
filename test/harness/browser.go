package harness

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
)

// LoopbackOnly is the flag that lets Chromium reach only this machine.
const LoopbackOnly = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE *.localhost, EXCLUDE 127.0.0.1"

// Browser is the Chromium that a user already has open, driven over a pipe of
// its own. Its methods may run concurrently.
type Browser struct {
	Process *Process
	calls   calls

	mu     sync.Mutex // guards events
	events []Event
}

// Event is a CDP event. Only domains enabled with Send produce any.
type Event struct {
	Session string
	Method  string
	Params  json.RawMessage
}

// Page is a tab, or another target, of a Browser.
type Page struct {
	Browser         *Browser
	Target, Session string
}

// Target describes one of a browser's targets.
type Target struct {
	ID    string `json:"targetId"`
	Type  string
	URL   string
	Title string
}

// Chrome returns the path of the browser to test with: TABPROOF_CHROME, or else
// the first that is installed.
func Chrome(t TB) string {
	t.Helper()
	for _, name := range []string{
		os.Getenv("TABPROOF_CHROME"), "chromium", "chromium-browser", "google-chrome",
		"/Applications/Chromium.app/Contents/MacOS/Chromium",
	} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Fatalf("no Chromium found: `make test` installs one, or set TABPROOF_CHROME")
	return ""
}

// StartBrowser starts a headless Chromium with a new profile and these further
// flags. It reaches only this machine, unless they give other --host-resolver-rules.
func StartBrowser(t TB, flags ...string) *Browser {
	t.Helper()
	return startBrowser(t, "", flags...)
}

// startBrowser is StartBrowser with a window on that X display, unless it is empty.
func startBrowser(t TB, display string, flags ...string) *Browser {
	t.Helper()
	b := &Browser{}
	b.calls.incoming = func(m message) {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.events = append(b.events, Event{m.Session, m.Method, m.Params})
	}
	dir := TempDir(t)
	args := []string{
		"--remote-debugging-pipe", "--user-data-dir=" + dir, "--no-first-run",
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic",
		"--window-size=1280,860", LoopbackOnly,
		// These parts of the toolbar each start a renderer, which takes processor time from the test.
		"--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,PreloadTopChromeWebUI",
	}
	if display == "" {
		args = append(args, "--headless")
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	cmd := exec.CommandContext(context.Background(), Chrome(t), append(append(args, flags...), "about:blank")...)
	pipes := b.calls.connect(t, 0)
	cmd.ExtraFiles = []*os.File{pipes.childIn, pipes.childOut}
	cmd.Env = append(os.Environ(), "TMPDIR="+dir, "DISPLAY="+display)
	cmd.Stderr = io.Discard
	b.Process = Spawn(t, cmd)
	b.Process.quit = func() { _ = b.calls.write(context.Background(), message{ID: encode(0), Method: "Browser.close"}) }
	pipes.started()
	b.Send(t, "Browser.getVersion", nil, nil)
	return b
}

// Send sends a command to the browser, and decodes its result into out unless
// that is nil. params is nil, an Args, a struct, or a string of JSON.
func (b *Browser) Send(t TB, method string, params, out any) {
	t.Helper()
	(&Page{Browser: b}).Send(t, method, params, out)
}

// Events returns the events with that method so far, from all sessions.
func (b *Browser) Events(method string) []Event {
	b.mu.Lock()
	defer b.mu.Unlock()
	var found []Event
	for _, event := range b.events {
		if event.Method == method {
			found = append(found, event)
		}
	}
	return found
}

// Targets lists the tabs, popups and workers.
func (b *Browser) Targets(t TB) []Target {
	t.Helper()
	var reply struct{ TargetInfos []Target }
	b.Send(t, "Target.getTargets", nil, &reply)
	return reply.TargetInfos
}

// Attach opens a console on a target.
func (b *Browser) Attach(t TB, target string) *Page {
	t.Helper()
	var reply struct{ SessionID string }
	b.Send(t, "Target.attachToTarget", Args{"targetId": target, "flatten": true}, &reply)
	return &Page{Browser: b, Target: target, Session: reply.SessionID}
}

// Open opens url in a new tab and waits for it to load.
func (b *Browser) Open(t TB, url string) *Page {
	t.Helper()
	var reply struct{ TargetID string }
	b.Send(t, "Target.createTarget", Args{"url": "about:blank"}, &reply)
	page := b.Attach(t, reply.TargetID)
	page.Navigate(t, url)
	return page
}

// Navigate goes to url, as from the address bar, and waits for it to load.
func (p *Page) Navigate(t TB, url string) {
	t.Helper()
	p.Send(t, "Page.navigate", Args{"url": url}, nil)
	p.Until(t, `document.readyState == "complete"`)
}

// Until waits for an expression to be true, across navigations too.
func (p *Page) Until(t TB, expression string) {
	t.Helper()
	Until(t, expression, func() bool {
		value, err := p.evaluate(expression, false)
		return err == nil && value == true
	})
}

// Try sends a command to the page and returns its error.
func (p *Page) Try(ctx context.Context, method string, params, out any) error {
	return p.Browser.calls.request(ctx, message{Session: p.Session, Method: method, Params: encode(params)}, out, nil)
}

// Send is Try for a test, which an error fails.
func (p *Page) Send(t TB, method string, params, out any) {
	t.Helper()
	check(t, method, p.Try(context.Background(), method, params, out))
}

// Post sends a command to the page without waiting for its result.
func (p *Page) Post(t TB, method string, params any) {
	t.Helper()
	check(t, method, p.Browser.calls.write(context.Background(), message{ID: encode(0), Session: p.Session, Method: method, Params: encode(params)}))
}

// Find opens a console on the tab that shows url.
func (b *Browser) Find(t TB, url string) *Page {
	t.Helper()
	for _, target := range b.Targets(t) {
		if target.Type == "page" && target.URL == url {
			return b.Attach(t, target.ID)
		}
	}
	t.Fatalf("no tab shows %s", url)
	return nil
}

// Eval runs code as the DevTools console does, with top-level await and under
// the page's content security policy, and returns its value as decoded JSON.
func (p *Page) Eval(t TB, code string) any {
	t.Helper()
	value, err := p.evaluate(code, false)
	check(t, "evaluate in the console", err)
	return value
}

// Paste is Eval with the user gesture that pressing Enter in the console gives.
func (p *Page) Paste(t TB, code string) {
	t.Helper()
	_, err := p.evaluate(code, true)
	check(t, "paste in the console", err)
}

func (p *Page) evaluate(code string, gesture bool) (any, error) {
	var reply struct {
		Result struct {
			Value       any
			Description string
		}
		ExceptionDetails json.RawMessage
	}
	err := p.Try(context.Background(), "Runtime.evaluate", Args{
		"expression": code, "returnByValue": true, "userGesture": gesture,
		"replMode": true, "allowUnsafeEvalBlockedByCSP": false,
	}, &reply)
	if err == nil && reply.ExceptionDetails != nil {
		err = fmt.Errorf("it threw %s", reply.ExceptionDetails)
	}
	return reply.Result.Value, err
}

// Close closes the tab, if it is still open.
func (p *Page) Close() {
	_ = (&Page{Browser: p.Browser}).Try(context.Background(), "Target.closeTarget", Args{"targetId": p.Target}, nil)
}
