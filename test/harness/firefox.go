package harness

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

// firefoxPreferences keep the popup blocker on, as a person has it, and keep
// Firefox from calling home.
const firefoxPreferences = `
user_pref("remote.prefs.recommended", false);
user_pref("app.normandy.enabled", false);
user_pref("app.update.disabledForTesting", true);
user_pref("browser.aboutwelcome.enabled", false);
user_pref("browser.newtabpage.enabled", false);
user_pref("browser.preonboarding.enabled", false);
user_pref("browser.shell.checkDefaultBrowser", false);
user_pref("browser.startup.homepage_override.mstone", "ignore");
user_pref("browser.startup.page", 0);
user_pref("datareporting.policy.dataSubmissionEnabled", false);
user_pref("termsofuse.bypassNotification", true);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("network.dns.forceResolve", "127.0.0.1");
`

var bidiAddress = regexp.MustCompile(`WebDriver BiDi listening on (ws://\S+)\s`)

// Firefox is a user's own Firefox, driven over WebDriver BiDi, one command at a time.
type Firefox struct {
	first string // the tab that it started with

	mu   sync.Mutex // guards the rest
	conn *websocket.Conn
	last int
}

// FirefoxTab is a tab of a Firefox, and its console.
type FirefoxTab struct {
	firefox *Firefox
	context string
}

// StartFirefox starts a headless Firefox with a new profile.
func StartFirefox(t TB) *Firefox {
	t.Helper()
	path, err := exec.LookPath("firefox-esr")
	if err != nil {
		path, err = exec.LookPath("firefox")
	}
	check(t, "find Firefox, which `make test` installs", err)
	dir := TempDir(t)
	check(t, "write Firefox's profile", os.WriteFile(filepath.Join(dir, "user.js"), []byte(firefoxPreferences), 0o600))
	cmd := exec.CommandContext(context.Background(), path,
		"--headless", "--no-remote", "--profile", dir, "--remote-debugging-port", "0")
	cmd.Env = append(os.Environ(), "HOME="+dir, "TMPDIR="+dir)
	process := Spawn(t, cmd)
	var address []string
	Until(t, "Firefox to listen", func() bool {
		address = bidiAddress.FindStringSubmatch(process.Stderr.String())
		return address != nil
	})

	ctx, cancel := context.WithTimeout(context.Background(), waitDeadline)
	defer cancel()
	conn, _, err := websocket.Dial(ctx, address[1]+"/session", nil) //nolint:bodyclose // Dial closes it.
	check(t, "connect to Firefox", err)
	conn.SetReadLimit(-1)
	f := &Firefox{conn: conn}
	t.Cleanup(func() {
		_ = f.send("browser.close", Args{}, nil)
		_ = conn.CloseNow()
	})
	check(t, "session.new", f.send("session.new", Args{"capabilities": Args{}}, nil))
	var tree struct{ Contexts []struct{ Context string } }
	check(t, "list Firefox's tabs", f.send("browsingContext.getTree", Args{}, &tree))
	f.first = tree.Contexts[0].Context
	return f
}

func (f *Firefox) send(method string, params Args, out any) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), waitDeadline)
	defer cancel()
	f.last++
	if err := wsjson.Write(ctx, f.conn, Args{"id": f.last, "method": method, "params": params}); err != nil {
		return err
	}
	var reply struct {
		Error, Message string
		Result         json.RawMessage
	}
	// No event is subscribed to, so the next message is the reply.
	if err := wsjson.Read(ctx, f.conn, &reply); err != nil {
		return err
	}
	if reply.Error != "" {
		return fmt.Errorf("%s: %s", reply.Error, reply.Message)
	}
	if out == nil {
		return nil
	}
	return json.Unmarshal(reply.Result, out)
}

// Open opens url in a new tab and waits for it to load.
func (f *Firefox) Open(t TB, url string) *FirefoxTab {
	t.Helper()
	var created struct{ Context string }
	// Left to itself Firefox picks the newest window, and hangs if that is a popup which is closing.
	check(t, "open a Firefox tab", f.send("browsingContext.create", Args{"type": "tab", "referenceContext": f.first}, &created))
	// The bar that reports a blocked popup would otherwise move the page between a look and a click.
	viewport := Args{"context": created.Context, "viewport": Args{"width": 1280, "height": 560}}
	check(t, "size a Firefox tab", f.send("browsingContext.setViewport", viewport, nil))
	tab := &FirefoxTab{firefox: f, context: created.Context}
	tab.Navigate(t, url)
	return tab
}

// Navigate goes to url and waits for it to load.
func (p *FirefoxTab) Navigate(t TB, url string) {
	t.Helper()
	check(t, "navigate", p.firefox.send("browsingContext.navigate", Args{"context": p.context, "url": url, "wait": "complete"}, nil))
}

// Eval runs code, awaits its value, and returns that if it is a string, a number or a boolean.
func (p *FirefoxTab) Eval(t TB, code string) any {
	t.Helper()
	var reply struct {
		Result           struct{ Value any }
		ExceptionDetails *struct{ Text string }
	}
	params := Args{"expression": code, "target": Args{"context": p.context}, "awaitPromise": true}
	check(t, "evaluate in Firefox", p.firefox.send("script.evaluate", params, &reply))
	if reply.ExceptionDetails != nil {
		t.Fatalf("the console threw %s", reply.ExceptionDetails.Text)
	}
	return reply.Result.Value
}

// Paste runs code with no gesture, as Firefox's console gives none.
func (p *FirefoxTab) Paste(t TB, code string) {
	t.Helper()
	p.Eval(t, code)
}

// Click clicks at a point of the viewport, as the person would.
func (p *FirefoxTab) Click(t TB, x, y int) {
	t.Helper()
	mouse := Args{"type": "pointer", "id": "mouse", "actions": []Args{
		{"type": "pointerMove", "x": x, "y": y}, {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0},
	}}
	check(t, "click in Firefox", p.firefox.send("input.performActions", Args{"context": p.context, "actions": []Args{mouse}}, nil))
}

// Send sends a command about the tab, and decodes its result into out unless that is nil.
func (p *FirefoxTab) Send(t TB, method string, params Args, out any) {
	t.Helper()
	params["context"] = p.context
	check(t, method, p.firefox.send(method, params, out))
}

// Close closes the tab, if it is still open.
func (p *FirefoxTab) Close() {
	_ = p.firefox.send("browsingContext.close", Args{"context": p.context}, nil)
}
