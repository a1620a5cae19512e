package dashboard

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tabproof/test/harness"
)

// dashboard is the dashboard in a person's own Chromium, used as they would
// use it: by what its controls say, with a real mouse and keyboard.
type dashboard struct{ *harness.Page }

func openDashboard(t *testing.T, browser *harness.Browser, user *harness.User) dashboard {
	t.Helper()
	d := dashboard{browser.Open(t, "about:blank")}
	t.Cleanup(d.Close)
	d.Send(t, "Emulation.setFocusEmulationEnabled", harness.Args{"enabled": true}, nil)
	d.resize(t, 1280, 800)
	d.Send(t, "Page.enable", nil, nil)
	d.Send(t, "Page.addScriptToEvaluateOnNewDocument", harness.Args{"source": `window.faults = [];
		addEventListener("error", e => faults.push(e.message));
		addEventListener("unhandledrejection", e => faults.push(String(e.reason)));
		addEventListener("securitypolicyviolation", e => faults.push(e.violatedDirective))`}, nil)
	d.Navigate(t, strings.TrimSpace(user.Run(t, "dashboard", "--print").Want(t, 0).Stdout))
	d.shows(t, ".connection", "Live")
	t.Cleanup(func() {
		if faults := d.Eval(t, `faults.join("; ")`); faults != "" {
			t.Errorf("the dashboard had errors: %v", faults)
		}
	})
	return d
}

// findScript is the expression for the first visible match of css that holds every text.
func findScript(css string, texts ...string) string {
	wanted, _ := json.Marshal(append([]string{}, texts...))
	return fmt.Sprintf(`[...document.querySelectorAll(%q)].find(e => e.checkVisibility() && %s.every(text => e.innerText.includes(text)))`, css, wanted)
}

func (d dashboard) shows(t *testing.T, css string, texts ...string) {
	t.Helper()
	shown := false
	defer func() {
		if !shown {
			t.Logf("the page reads:\n%v", d.Eval(t, "document.body.innerText"))
		}
	}()
	d.Until(t, "!!"+findScript(css, texts...))
	shown = true
}

func (d dashboard) lacks(t *testing.T, css string, texts ...string) {
	t.Helper()
	d.Until(t, "!"+findScript(css, texts...))
}

// click presses again if the dashboard says that the button had just moved, as a person would.
func (d dashboard) click(t *testing.T, css string, texts ...string) {
	t.Helper()
	d.shows(t, css, texts...)
	untilHeeded(t, d, func() { d.clickAt(t, centreOf(t, d, css, texts...), 1) })
}

// submit presses Enter in a form.
func (d dashboard) submit(t *testing.T) {
	t.Helper()
	untilHeeded(t, d, func() { d.press(t, "Enter") })
}

func (d dashboard) visit(t *testing.T, view string) {
	t.Helper()
	d.click(t, ".bar a", view)
	d.shows(t, ".bar a[aria-current]", view)
}

func (d dashboard) press(t *testing.T, key string) {
	t.Helper()
	down := harness.Args{"type": "keyDown", "key": key}
	if key == "Enter" {
		down["text"], down["windowsVirtualKeyCode"] = "\r", 13
	}
	d.Send(t, "Input.dispatchKeyEvent", down, nil)
	d.Send(t, "Input.dispatchKeyEvent", harness.Args{"type": "keyUp", "key": key}, nil)
}

func (d dashboard) fill(t *testing.T, css, text string) {
	t.Helper()
	d.click(t, css+":enabled")
	d.Eval(t, "document.activeElement.select()")
	d.Send(t, "Input.insertText", harness.Args{"text": text}, nil)
}

func (d dashboard) wantValue(t *testing.T, css, want string) {
	t.Helper()
	if got := d.Eval(t, findScript(css)+".value"); got != want {
		t.Errorf("%s holds %q, want %q", css, got, want)
	}
}

func (d dashboard) resize(t *testing.T, width, height int) {
	t.Helper()
	d.Send(t, "Emulation.setDeviceMetricsOverride", harness.Args{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false}, nil)
}

// fits checks that the view needs no sideways scrolling, on a desk or a phone.
// With DASHBOARD_PICTURES set to a folder, it also saves the view there in each
// size and colour scheme, for a person to look at.
func (d dashboard) fits(t *testing.T, name string) {
	t.Helper()
	for _, width := range []int{390, 1280} {
		d.resize(t, width, 800)
		if d.Eval(t, "document.documentElement.scrollWidth > innerWidth") == true {
			t.Errorf("%s is wider than a window of %d pixels", name, width)
		}
		if dir := os.Getenv("DASHBOARD_PICTURES"); dir != "" {
			for _, scheme := range []string{"dark", "light"} {
				d.savePicture(t, filepath.Join(dir, fmt.Sprintf("%s-%d-%s.png", name, width, scheme)), scheme)
			}
		}
	}
}

func (d dashboard) savePicture(t *testing.T, path, scheme string) {
	t.Helper()
	d.Send(t, "Emulation.setEmulatedMedia", harness.Args{"features": []harness.Args{{"name": "prefers-color-scheme", "value": scheme}}}, nil)
	d.Eval(t, "scrollTo(0, 0)")
	var shot struct{ Data []byte }
	d.Send(t, "Page.captureScreenshot", harness.Args{"captureBeyondViewport": true}, &shot)
	if err := os.WriteFile(path, shot.Data, 0o600); err != nil {
		t.Fatal(err)
	}
}
