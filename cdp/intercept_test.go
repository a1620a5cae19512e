package cdp

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/cdproto/network"

	"tabproof/test/harness"
)

// deciding is an interceptor that makes one decision about every URL that ends in suffix.
func deciding(resource network.ResourceType, suffix string, d decision) *interceptor {
	return &interceptor{resource: resource, decide: func(r pausedRequest) *decision {
		if strings.HasSuffix(r.Request.URL, suffix) {
			return &d
		}
		return nil
	}}
}

func (w *wire) join(user *interceptor) {
	w.root.conn.inTurn(func() { w.root.intercept(user, func(error) {}) })
}

func (w *wire) leave(user *interceptor) {
	w.root.conn.inTurn(func() { w.root.stopIntercepting(user, func(error) {}) })
}

func (w *wire) pause(resource, path string) {
	w.t.Helper()
	w.say(`{"method":"Fetch.requestPaused","params":{"requestId":%q,"resourceType":%q,"request":{"url":"http://shop.test%s"}}}`, path, resource, path)
}

func TestInterceptionLastsUntilItsLastUserLeaves(t *testing.T) {
	w := newWire(t)
	block, mock := deciding("Document", "/out", decision{abort: true}), deciding("XHR", "/api", decision{status: 500})
	w.join(block)
	w.wantCommand("Fetch.enable", "Document")
	w.join(mock)
	w.wantCommand("Fetch.enable", "Document", "XHR")

	w.leave(mock)
	if _, patterns := w.wantCommand("Fetch.enable", "Document"); strings.Contains(patterns, "XHR") {
		t.Errorf("the patterns are %s after the user of XHR has left", patterns)
	}
	w.pause("Document", "/out")
	w.wantCommand("Fetch.failRequest", "/out", "Aborted")
	w.pause("XHR", "/api") // It was paused just before its interceptor left.
	w.wantCommand("Fetch.continueRequest", "/api")

	w.leave(block)
	w.wantCommand("Fetch.disable")
}

func TestPausedRequestGetsTheFirstDecisionOnly(t *testing.T) {
	w := newWire(t)
	w.join(deciding("Document", "/out", decision{abort: true}))
	w.wantCommand("Fetch.enable")
	w.join(deciding("", "out", decision{status: 418}))
	w.wantCommand("Fetch.enable")

	w.pause("Document", "/out")
	w.wantCommand("Fetch.failRequest", "/out")
	w.pause("Document", "/about")
	w.wantCommand("Fetch.fulfillRequest", "/about", "418")
	w.pause("Image", "/out")
	w.wantCommand("Fetch.fulfillRequest", "/out", "418")
	w.pause("Document", "/home")
	w.wantCommand("Fetch.continueRequest", "/home")
}

func TestOriginsStayBlockedAfterATabIsSeeded(t *testing.T) {
	site := harness.NewSite(t, harness.Pages{"/": `<a id=out href={OTHER}/out>go</a>`})
	var fetched atomic.Int32
	site.Handle("/out", func(http.ResponseWriter, *http.Request) { fetched.Add(1) })
	// Through the extension each tab blocks for itself, on the session that Seed also uses.
	for name, perTab := range map[string]bool{"on the browser's session": false, "on the tab's session": true} {
		t.Run(name, func(t *testing.T) {
			c, ctx := headless(t, Options{Allow: func(url string) bool { return strings.HasPrefix(url, site.URL) }}), patient(t)
			b, err := withEvalAgent(t, c).running(ctx)
			check(t, err)
			if perTab {
				check(t, b.conn.awaitInterception(ctx, func(then func(error)) {
					b.blocksOrigins = false
					b.root.stopIntercepting(b.root.interceptors[0], then)
				}))
			}
			tab, err := c.NewTab(ctx)
			check(t, err)
			check(t, tab.Seed(ctx, site.URL, nil, []Item{{"step", "2"}}))
			d := drive(t, tab)
			d.seen = len(d.lines())
			d.load(site.URL).wantValue("sessionStorage.step", "2")
			d.click("#out")
			d.want("requested", "blocked", "abandoned")
		})
	}
	if n := fetched.Load(); n > 0 {
		t.Errorf("the blocked page was fetched %d times", n)
	}
}

func TestOnlyOneFileUsesTheFetchDomain(t *testing.T) {
	files, err := filepath.Glob("*.go")
	check(t, err)
	for _, file := range files {
		source, err := os.ReadFile(file)
		check(t, err)
		uses := strings.Contains(string(source), `cdproto/fetch"`) || strings.Contains(string(source), `"Fetch.`)
		if !strings.HasSuffix(file, "_test.go") && uses != (file == "intercept.go") {
			t.Errorf("%s uses the Fetch domain: %v; add an interceptor instead", file, uses)
		}
	}
}
