package pasted

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	"tabproof/test/harness"
)

const (
	savePage   = `<title>Orders</title><button id=b>Save</button><p id=o></p><a id=next href=/next>Next</a><script src=/app.js></script>`
	saveScript = `b.onclick = async () => { await fetch("/api/200", {method: "POST"}); o.textContent += "Saved " }`
	clickSave  = `{"action":"click","target":"#b","expect":[{"text":"Saved"}]}`
	// badgeIsUp is true once the badge is up. Its content is closed to script.
	badgeIsUp = `!!document.querySelector("tabproof-badge")`
)

var pages = harness.Pages{"/": savePage, "/app.js": saveScript, "/next": "<h1>Second page</h1>" + savePage}

// openPage opens a tab whose console messages awaitConsole can find.
func openPage(t *testing.T, p *harness.Product, url string) *harness.Page {
	t.Helper()
	page := p.Browser.Open(t, url)
	page.Send(t, "Runtime.enable", nil, nil)
	t.Cleanup(func() {
		page.Close()
		for _, target := range p.Browser.Targets(t) {
			if target.Type == "page" && target.Title != "about:blank" && target.ID != page.Target {
				(&harness.Page{Browser: p.Browser, Target: target.ID}).Close()
			}
		}
		p.AwaitTabs(t, 0)
	})
	return page
}

func awaitConsole(t *testing.T, page *harness.Page, text string) {
	t.Helper()
	harness.Until(t, "the console to say "+text, func() bool {
		return slices.ContainsFunc(page.Browser.Events("Runtime.consoleAPICalled"), func(e harness.Event) bool {
			return e.Session == page.Session && strings.Contains(string(e.Params), text)
		})
	})
}

// badgeButton is where the badge's last button is, or with back the one before it.
func badgeButton(t *testing.T, eval func(harness.TB, string) any, back bool) (x, y int) {
	t.Helper()
	const box = `document.querySelector("tabproof-badge").getBoundingClientRect()`
	x, y = int(eval(t, box+".right").(float64))-30, int(eval(t, box+".bottom").(float64))-14
	if back {
		x -= 60
	}
	return x, y
}

func clickBadge(t *testing.T, page *harness.Page, back bool) {
	t.Helper()
	x, y := badgeButton(t, page.Eval, back)
	for _, kind := range []string{"mousePressed", "mouseReleased"} {
		page.Send(t, "Input.dispatchMouseEvent", harness.Args{"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1}, nil)
	}
}

func getJSON(t *testing.T, p *harness.Product, path string, out any) {
	t.Helper()
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, p.URL+path, nil)
	request.Header.Set("Authorization", "Bearer "+p.Key(t))
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if err := json.NewDecoder(response.Body).Decode(out); err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("%s: got %s, %v", path, response.Status, err)
	}
}

func awaitKept(t *testing.T, p *harness.Product) {
	t.Helper()
	harness.Until(t, "the tab to be kept", func() bool {
		var reply struct{ Sessions []struct{ Keep bool } }
		getJSON(t, p, "/api/test/sessions", &reply)
		return len(reply.Sessions) == 1 && reply.Sessions[0].Keep
	})
}

// followLink follows a link in the only tab, which must then still work under its id.
func followLink(t *testing.T, p *harness.Product) {
	t.Helper()
	id := p.AwaitTabs(t, 1)[0].ID
	p.Call(t, "browser_act", `{"action":"click","target":"#next","expect":[{"text":"Second page"}],"timeout_ms":20000}`).Want(t, "pass/expected")
	if got := p.Call(t, "browser_act", clickSave).Want(t, "pass/expected").Tab; got != id {
		t.Errorf("got tab %s, want %s still", got, id)
	}
}
