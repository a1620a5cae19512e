package person

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"tabproof/test/harness"
)

// popup opens the extension's popup, as a click on its toolbar button does.
func (s *seat) popup(t *testing.T) *harness.Page {
	t.Helper()
	find := func(suffix string) (found harness.Target) {
		harness.Until(t, suffix, func() bool {
			return slices.ContainsFunc(s.Browser.Targets(t), func(target harness.Target) bool {
				found = target
				return strings.HasSuffix(target.URL, suffix)
			})
		})
		return found
	}
	closePopups := func() bool {
		return !slices.ContainsFunc(s.Browser.Targets(t), func(target harness.Target) bool {
			open := strings.HasSuffix(target.URL, "/popup.html")
			if open {
				(&harness.Page{Browser: s.Browser, Target: target.ID}).Close()
			}
			return open
		})
	}
	// Just after the browser has started, openPopup may never answer. So each try has a deadline of its own.
	harness.Until(t, "the popup to open", func() bool {
		harness.Until(t, "an earlier popup to close", closePopups)
		ctx, cancel := context.WithTimeout(t.Context(), 8*time.Second)
		defer cancel()
		var reply struct{ Result struct{ Value any } }
		err := s.Browser.Attach(t, find("/worker.js").ID).Try(ctx, "Runtime.evaluate",
			harness.Args{"expression": "chrome.action.openPopup().then(() => true)", "awaitPromise": true}, &reply)
		if err != nil {
			t.Logf("openPopup: %v", err)
		}
		return err == nil && reply.Result.Value == true
	})
	return s.Browser.Attach(t, find("/popup.html").ID)
}

// press clicks the button with that label. It is coloured first, to be found on the screen.
func (s *seat) press(t *testing.T, page *harness.Page, label string) {
	t.Helper()
	button := "[...document.querySelectorAll('button')].find(b => b.textContent == `" + label + "`)"
	page.Until(t, "!!"+button)
	page.Eval(t, button+`.style.cssText += ";background:#0ff!important;filter:none"`)
	s.click(t, see(t, s.screen, markedColour, 1)[0])
}

func TestCancelOnTheDebuggingBar(t *testing.T) {
	s := sit(t, harness.Extension)
	mine := s.Browser.Open(t, s.site.URL)
	s.press(t, s.popup(t), "Share this tab")
	s.AwaitTabs(t, 1)
	s.Call(t, "browser_tabs", `{"action":"attach"}`).Shows(t, "the extension is connected", "Share this tab", "snippet")

	reply := s.begin(t, "browser_act", `{"action":"click","target":"#hold","expect":[{"text":"Never"}],"timeout_ms":120000}`)
	<-s.held
	s.firstButton(t)
	s.screen.Keep(t, "debugging-bar")
	s.click(t, see(t, s.screen, cancelColour, 1)[0])
	reply().Want(t, "error/stopped_by_person").Shows(t, "extension's popup")
	s.wantNoWayRound(t)
	mine.Until(t, `!document.querySelector("tabproof-badge")`)

	// A new tabproof may work elsewhere, but not in this browser.
	s.Process.Kill()
	s.Client = harness.Start(t, harness.Options{User: s.User}).Client
	popup := s.popup(t)
	popup.Until(t, `connection.textContent == "Connected"`)
	s.Call(t, "browser_open", harness.Args{"url": s.site.URL, "via": "extension"}).Want(t, "error/stopped_by_person")
	s.screen.Keep(t, "popup-stopped")

	s.press(t, popup, "Resume and share this tab")
	s.AwaitTabs(t, 1)
	s.Call(t, "browser_act", clickAdd).Want(t, "pass/expected")
	s.firstButton(t)
	popup = s.popup(t)
	s.press(t, popup, "Stop the agent")
	s.awaitStopped(t, true)
	s.wantNoWayRound(t)
	s.press(t, popup, "Resume")
	s.awaitStopped(t, false)
	s.AwaitTabs(t, 0)
	s.Call(t, "browser_open", harness.Args{"url": s.site.URL, "via": "extension"}).Want(t, "pass")
}

func TestPauseInTheDashboard(t *testing.T) {
	s := sit(t, harness.Pasted)
	// The page keeps the badge's socket and what it is told, as a hostile one could.
	s.site.Show(harness.Pages{"/": add + `<script>const { send } = WebSocket.prototype
		WebSocket.prototype.send = function (text) {
			window.seq = JSON.parse(text).seq ?? window.seq
			if (!window.socket) (window.socket = this).addEventListener("message", e => window.stopName ??= JSON.parse(e.data).badge?.stop)
			send.call(this, text)
		}</script>`}, nil)
	s.Open(t, s.site.URL)
	dashboard := s.Browser.Open(t, strings.TrimSpace(s.Run(t, "dashboard", "--print").Want(t, 0).Stdout))
	s.press(t, dashboard, "Pause")
	s.awaitStopped(t, true)
	dashboard.Until(t, `document.body.innerText.includes("The agent is stopped")`)
	dashboard.Eval(t, `document.querySelector(".pause button").style.cssText = ""`)
	see(t, s.screen, markedColour, 0)
	s.screen.Keep(t, "dashboard-stopped")
	s.wantNoWayRound(t)
	// The dashboard ignores a press of a button that it has only just seen, and says to press again.
	harness.Until(t, "Resume to act", func() bool {
		dashboard.Eval(t, `document.querySelector(".ignored")?.remove()`)
		s.press(t, dashboard, "Resume")
		dashboard.Until(t, `!!document.querySelector(".ignored, .pause .harmless")`)
		return dashboard.Eval(t, `document.querySelector(".pause button").textContent`) == "Pause"
	})
	s.awaitStopped(t, false)
	s.Call(t, "browser_act", clickAdd).Want(t, "pass/expected")

	t.Run("a page cannot resume", func(t *testing.T) {
		s.Page.Eval(t, `window.stopName = undefined`)
		s.press(t, dashboard, "Pause")
		s.Page.Until(t, `!!window.stopName`)
		s.Page.Eval(t, `await fetch("`+s.URL+`/resume?stop=" + stopName, {method: "POST", mode: "no-cors"})`)
		s.Page.Eval(t, `socket.send(JSON.stringify({v: 1, type: "press", seq: seq + 1, body: "resume"}))`)
		s.Page.Until(t, `socket.readyState == WebSocket.CLOSED`)
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, s.URL+"/resume?stop=guess", nil)
		request.Header.Set("Sec-Fetch-Site", "same-origin")
		request.Close = true
		if response, err := http.DefaultClient.Do(request); err != nil || response.Body.Close() != nil || response.StatusCode != http.StatusConflict {
			t.Errorf("a wrong name got %v, %v", response, err)
		}
		s.wantNoWayRound(t)
	})
}

func TestTheBadgeSaysThatTabproofHasEnded(t *testing.T) {
	s := sit(t, harness.Pasted)
	s.Open(t, s.site.URL)
	page := s.Page
	see(t, s.screen, buttonColour, 3)
	s.Process.Stop(t)
	see(t, s.screen, buttonColour, 1)
	s.screen.Keep(t, "pasted-ended")
	var tree harness.Args
	page.Send(t, "Accessibility.getFullAXTree", nil, &tree)
	if said := fmt.Sprint(tree); !strings.Contains(said, "detached, as the server has stopped") {
		t.Errorf("the badge does not say why: %.2000s", said)
	}

	next := harness.Start(t, harness.Options{User: s.User})
	page.Paste(t, next.Loader(t, nil))
	next.AwaitTabs(t, 1)
	see(t, s.screen, buttonColour, 3)
	next.Call(t, "browser_tabs", `{"action":"close"}`).Want(t, "reply")
	page.Until(t, `!document.querySelector("tabproof-badge")`)
}
