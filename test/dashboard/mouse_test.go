package dashboard

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"tabproof/test/harness"
)

// doubleClickGap is a slow double click's, by when the page has answered the first click.
const doubleClickGap = 150 * time.Millisecond

type point struct{ X, Y int }

// window is a page in either browser, with a real mouse over it.
type window interface {
	Eval(t harness.TB, code string) any
	moveTo(t *testing.T, at point)
	// clickAt makes a click, or a double click.
	clickAt(t *testing.T, at point, count int)
	picture(t *testing.T) []byte
}

func (d dashboard) moveTo(t *testing.T, at point) {
	t.Helper()
	d.Send(t, "Input.dispatchMouseEvent", harness.Args{"type": "mouseMoved", "x": at.X, "y": at.Y}, nil)
}

func (d dashboard) clickAt(t *testing.T, at point, count int) {
	t.Helper()
	for n := 1; n <= count; n++ {
		if n > 1 {
			time.Sleep(doubleClickGap)
		}
		for _, kind := range []string{"mousePressed", "mouseReleased"} {
			d.Send(t, "Input.dispatchMouseEvent", harness.Args{"type": kind, "x": at.X, "y": at.Y, "button": "left", "clickCount": n}, nil)
		}
	}
}

func (d dashboard) picture(t *testing.T) []byte {
	t.Helper()
	var shot struct{ Data []byte }
	d.Send(t, "Page.captureScreenshot", nil, &shot)
	return shot.Data
}

type firefoxWindow struct{ *harness.FirefoxTab }

func (f firefoxWindow) mouse(t *testing.T, at point, then ...harness.Args) {
	t.Helper()
	actions := append([]harness.Args{{"type": "pointerMove", "x": at.X, "y": at.Y}}, then...)
	f.Send(t, "input.performActions", harness.Args{"actions": []harness.Args{{"type": "pointer", "id": "mouse", "actions": actions}}}, nil)
}

func (f firefoxWindow) moveTo(t *testing.T, at point) { f.mouse(t, at) }

func (f firefoxWindow) clickAt(t *testing.T, at point, count int) {
	t.Helper()
	// Firefox counts clicks itself, and would take a test's next click for part of this one. A release starts the count again.
	f.Send(t, "input.releaseActions", harness.Args{}, nil)
	actions := []harness.Args{{"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}}
	if count == 2 {
		actions = append(actions, harness.Args{"type": "pause", "duration": doubleClickGap.Milliseconds()}, actions[0], actions[1])
	}
	f.mouse(t, at, actions...)
}

func (f firefoxWindow) picture(t *testing.T) []byte {
	t.Helper()
	var shot struct{ Data []byte }
	f.Send(t, "browsingContext.captureScreenshot", harness.Args{}, &shot)
	return shot.Data
}

// centreOf brings an element into view, and gives its middle.
func centreOf(t *testing.T, w window, css string, texts ...string) (at point) {
	t.Helper()
	var text string
	harness.Until(t, fmt.Sprint(css, texts), func() bool {
		text, _ = w.Eval(t, `{ const e = `+findScript(css, texts...)+`; e?.scrollIntoView({block: "center"}); const box = e?.getBoundingClientRect();
			box && JSON.stringify({x: Math.round(box.x + box.width / 2), y: Math.round(box.y + box.height / 2)}) }`).(string)
		return text != ""
	})
	if err := json.Unmarshal([]byte(text), &at); err != nil {
		t.Fatal(err)
	}
	return at
}

// heeded makes input, and reports whether the dashboard let its first click through.
func heeded(t *testing.T, w window, input func()) bool {
	t.Helper()
	w.Eval(t, `window.firstClick = null; addEventListener("click", e => window.firstClick ??= e, {capture: true, once: true})`)
	input()
	return w.Eval(t, `!window.firstClick?.defaultPrevented`) == true
}

func untilHeeded(t *testing.T, w window, input func()) {
	t.Helper()
	harness.Until(t, "a click to be heeded", func() bool { return heeded(t, w, input) })
}
