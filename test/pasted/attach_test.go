package pasted

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"tabproof/test/harness"
)

// startProxy forwards a port of its own to the relay's. cut drops its connections.
func startProxy(t *testing.T, to int) (port int, cut func()) {
	t.Helper()
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	var mu sync.Mutex
	var open []net.Conn
	cut = func() {
		mu.Lock()
		defer mu.Unlock()
		for _, conn := range open {
			_ = conn.Close()
		}
	}
	var accepting, copying sync.WaitGroup
	accepting.Go(func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp4", fmt.Sprint("127.0.0.1:", to))
			if err != nil {
				_ = near.Close()
				continue
			}
			mu.Lock()
			open = append(open, near, far)
			mu.Unlock()
			copying.Go(func() { _, _ = io.Copy(near, far); _ = near.Close() })
			copying.Go(func() { _, _ = io.Copy(far, near); _ = far.Close() })
		}
	})
	t.Cleanup(func() { _ = listener.Close(); accepting.Wait(); cut(); copying.Wait() })
	return listener.Addr().(*net.TCPAddr).Port, cut
}

func TestPastedTab(t *testing.T) {
	p := harness.Start(t, harness.Options{Mode: harness.Pasted})
	site := harness.NewSite(t, pages)

	t.Run("pasting twice is harmless, and detaching restores the page", func(t *testing.T) {
		const builtIns = `[window, console, history, Element.prototype, HTMLElement.prototype, EventTarget.prototype, Promise.prototype,
			XMLHttpRequest.prototype, WebSocket.prototype, MessagePort.prototype, Response.prototype, History.prototype]
			.flatMap(o => Object.values(Object.getOwnPropertyDescriptors(o))).map(d => d.value ?? d.get).filter(v => typeof v == "function")`
		page := openPage(t, p, site.URL)
		page.Eval(t, "const before = "+builtIns)
		first := p.Loader(t, nil)
		page.Paste(t, first)
		p.AwaitTabs(t, 1)
		for _, again := range []string{first, p.Loader(t, nil), p.Snippet(t)} {
			page.Paste(t, again)
		}
		awaitConsole(t, page, "attached already")
		site.ResetWrites()
		p.Call(t, "browser_act", clickSave).Want(t, "pass/expected").Hides(t, "tabproof")
		p.Call(t, "browser_snapshot", nil).Shows(t, "Save").Hides(t, "Detach")
		if tabs := p.Tabs(t); len(tabs) != 1 || site.Writes() != 1 {
			t.Errorf("got tabs %v and %d writes, want one of each", tabs, site.Writes())
		}

		clickBadge(t, page, false)
		p.AwaitTabs(t, 0)
		if changed := page.Eval(t, builtIns+".filter(f => !before.includes(f)).join()"); changed != "" || page.Eval(t, badgeIsUp) != false {
			t.Errorf("the badge or these were left behind: %.300s", changed)
		}
		page.Paste(t, first)
		awaitConsole(t, page, "used, expired or blocked")
	})

	t.Run("a used snippet says so", func(t *testing.T) {
		snippet := p.Snippet(t)
		page := openPage(t, p, site.URL)
		page.Paste(t, snippet)
		p.Call(t, "browser_tabs", harness.Args{"action": "close", "tab": p.AwaitTabs(t, 1)[0].ID})
		awaitConsole(t, page, "the agent let this tab go")
		page.Paste(t, snippet)
		awaitConsole(t, page, "did not accept this snippet")
	})

	t.Run("a dropped socket loses nothing", func(t *testing.T) {
		port, cut := startProxy(t, p.Port)
		writes := 0
		site.Handle("POST /cut", func(http.ResponseWriter, *http.Request) { writes++; cut() })
		page := openPage(t, p, site.URL)
		page.Eval(t, `b.onclick = async () => { await fetch("/cut", {method: "POST"}); o.textContent = "Saved" }`)
		page.Paste(t, strings.Replace(p.Loader(t, nil), "("+strconv.Itoa(p.Port)+",", "("+strconv.Itoa(port)+",", 1))
		id := p.AwaitTabs(t, 1)[0].ID
		p.Call(t, "browser_act", clickSave).Want(t, "pass/expected")
		if tabs := p.Tabs(t); len(tabs) != 1 || tabs[0].ID != id || writes != 1 {
			t.Errorf("got tabs %v and %d writes, want %s and one", tabs, writes, id)
		}
	})

	t.Run("a frozen page does not act late", func(t *testing.T) {
		page := openPage(t, p, site.URL)
		page.Paste(t, p.Loader(t, nil))
		p.AwaitTabs(t, 1)
		frozen, thaw := make(chan struct{}), make(chan struct{})
		site.Handle("/freeze", func(http.ResponseWriter, *http.Request) { close(frozen); <-thaw })
		page.Eval(t, `setTimeout(() => { const x = new XMLHttpRequest; x.open("GET", "/freeze", false); x.send() })`)
		<-frozen
		site.ResetWrites()
		reply := p.Call(t, "browser_act", `{"action":"click","target":"#b","timeout_ms":300}`)
		close(thaw)
		p.Call(t, "browser_act", clickSave).Want(t, "pass/expected")
		if reply.Verdict == "pass" || site.Writes() != 1 {
			t.Errorf("got %s and %d writes, want no pass and the second click's write alone", reply.Text, site.Writes())
		}
	})

	t.Run("a hidden tab answers", func(t *testing.T) {
		page := openPage(t, p, site.URL)
		page.Paste(t, p.Loader(t, nil))
		p.AwaitTabs(t, 1)
		p.Browser.Open(t, site.URL+"/blank")
		page.Until(t, "document.hidden")
		p.Call(t, "browser_act", clickSave).Want(t, "pass/expected")
	})

	t.Run("the routes list the tab and its console", func(t *testing.T) {
		page := openPage(t, p, site.URL+"/?session=hidden")
		var invitation struct{ Snippet string }
		getJSON(t, p, "/api/test/snippet", &invitation)
		page.Paste(t, invitation.Snippet)
		id := p.AwaitTabs(t, 1)[0].ID
		page.Eval(t, `for (let i = 1; i <= 250; i++) console.log("line " + i)`)
		var list struct {
			Sessions []struct{ ID, Origin, URL, Title string }
		}
		getJSON(t, p, "/api/test/sessions", &list)
		if got, want := fmt.Sprint(list.Sessions), fmt.Sprintf("[{%s %s %[2]s/ Orders}]", id, site.URL); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		var console struct {
			Entries []struct{ Message string }
			Dropped int
		}
		getJSON(t, p, "/api/test/console/"+id, &console)
		if len(console.Entries) != 200 || console.Dropped != 50 || console.Entries[199].Message != "line 250" {
			t.Errorf("got %d entries and %d dropped, want the last 200 of 250", len(console.Entries), console.Dropped)
		}
	})

	t.Run("what it cannot do is refused with the way out", func(t *testing.T) {
		page := openPage(t, p, site.URL)
		page.Paste(t, p.Loader(t, nil))
		p.AwaitTabs(t, 1)
		p.Call(t, "browser_screenshot", nil).Want(t, "error").Shows(t, "extension")
		page.Eval(t, `await new Promise(onload => document.body.append(Object.assign(document.createElement("iframe"),
			{id: "f", src: "`+site.Other+`", onload})))`)
		p.Call(t, "browser_act", `{"action":"click","target":"#f >> text=Save"}`).Want(t, "error", "fail").Shows(t, "extension")
	})

	t.Run("without keep a reload ends it", func(t *testing.T) {
		page := openPage(t, p, site.URL)
		page.Paste(t, p.Loader(t, nil))
		p.AwaitTabs(t, 1)
		page.Send(t, "Page.reload", nil, nil)
		p.AwaitTabs(t, 0)
		p.Call(t, "browser_snapshot", nil).Want(t, "error/no_tab").Shows(t, "keep:true")
	})

	t.Run("without keep a link ends it, and the hints name keep", func(t *testing.T) {
		p.Call(t, "browser_tabs", `{"action":"attach"}`).Shows(t, "keep:true", "click Allow")
		openPage(t, p, site.URL).Paste(t, p.Loader(t, nil))
		id := p.AwaitTabs(t, 1)[0].ID
		p.Call(t, "browser_act", `{"action":"click","target":"#next","expect":[{"text":"Second page"}],"timeout_ms":20000}`).
			Want(t, "ambiguous/tab_lost").Shows(t, "keep:true")
		p.AwaitTabs(t, 0)
		p.Call(t, "browser_snapshot", harness.Args{"tab": id}).Want(t, "error/unknown_tab").Shows(t, "keep:true")
	})

	t.Run("keep survives until the tab leaves the site", func(t *testing.T) {
		page := openPage(t, p, site.URL)
		page.Paste(t, p.Loader(t, harness.Args{"keep": true}))
		followLink(t, p)
		page.Navigate(t, site.URL)
		page.Until(t, badgeIsUp)
		page.Eval(t, `b.onclick = () => setTimeout(() => { throw new Error("after the reload") })`)
		p.Call(t, "browser_act", clickSave).Want(t, "fail/page_error").Shows(t, "after the reload")
		page.Navigate(t, site.Other)
		p.AwaitTabs(t, 0)
		p.Call(t, "browser_snapshot", nil).Want(t, "error/no_tab").Shows(t, "same origin", "extension").Hides(t, "keep:true")
	})

	t.Run("the badge starts keep, and the keeper goes with its tab", func(t *testing.T) {
		page := openPage(t, p, site.URL)
		page.Eval(t, p.Snippet(t, "--keep"))
		awaitConsole(t, page, "Click Keep on the badge")
		clickBadge(t, page, true)
		awaitKept(t, p)
		followLink(t, p)
		page.Close()
		harness.Until(t, "the keeper to close", func() bool {
			return !slices.ContainsFunc(p.Browser.Targets(t), func(target harness.Target) bool { return target.Title == "tabproof keeper" })
		})
	})

	t.Run("it hears that the server has stopped", func(t *testing.T) {
		other := harness.Start(t, harness.Options{})
		page := openPage(t, p, site.URL)
		page.Paste(t, other.Loader(t, nil))
		other.AwaitTabs(t, 1)
		other.Process.Stop(t)
		awaitConsole(t, page, "the server has stopped")
		other.Run(t, "snippet").Want(t, 2, "no tabproof server is running")
	})
}

func TestPastedSixteenTabsAtOnce(t *testing.T) {
	const tabs, rounds = 16, 3
	p := harness.Start(t, harness.Options{Mode: harness.Pasted})
	site := harness.NewSite(t, harness.Pages{"/": `<button onclick="fetch('/api/200', {method: 'POST'})
		.then(() => o.textContent = 'Tab ' + location.hash.slice(1) + ' round ' + ++n)">Go</button><p id=o></p><script>n = 0</script>`})
	ids := make([]string, tabs)
	for i := range ids {
		ids[i] = p.Open(t, fmt.Sprint(site.URL, "/#", i))
	}
	var group sync.WaitGroup
	for i, id := range ids {
		group.Go(func() {
			for round := 1; round <= rounds; round++ {
				text := fmt.Sprintf("Tab %d round %d", i, round)
				reply, err := p.Try(context.Background(), "browser_act", harness.Args{
					"tab": id, "action": "click", "target": "button", "expect": []harness.Args{{"text": text}}, "timeout_ms": 60000,
				})
				if err != nil || !reply.Is("pass/expected") || reply.Tab != id {
					t.Errorf("%s: got %s, %v", text, reply.Text, err)
				}
			}
		})
	}
	group.Wait()
	if got := site.Writes(); got != tabs*rounds {
		t.Errorf("got %d writes, want %d", got, tabs*rounds)
	}

	for i, id := range ids {
		if i != 5 {
			p.Call(t, "browser_snapshot", harness.Args{"tab": id})
		}
	}
	p.Open(t, site.URL)
	if slices.ContainsFunc(p.AwaitTabs(t, tabs), func(tab harness.Tab) bool { return tab.ID == ids[5] }) {
		t.Errorf("a seventeenth tab did not evict %s, the least recently used", ids[5])
	}
	p.Call(t, "browser_snapshot", harness.Args{"tab": ids[5]}).Want(t, "error/unknown_tab").Shows(t, "Only 16")
}
