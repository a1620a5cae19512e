package safety

import (
	"net/http"
	"sync/atomic"
	"testing"

	"tabproof/test/harness"
)

func TestOnlyAllowedOriginsAreReached(t *testing.T) {
	site := harness.NewSite(t, harness.Pages{"/": `<a href="{OTHER}/away">Link</a> <a href="{OTHER}/away" target=_blank>Tab</a>
		<a href="/api/302?to={OTHER}/away">Redirect</a> <a href="/api/302?to={OTHER}/away" target=_blank>Both</a>
		<button onclick="location = '{OTHER}/away'">Script</button> <form method=post action="{OTHER}/away"><button>Form</button></form>
		<iframe src="{OTHER}/framed"></iframe> <a href="/blank">Home</a>`, "/framed": `<button onclick="this.textContent = 'Hit'">Inside</button>`})
	var reached atomic.Int32
	site.Handle("/away", func(http.ResponseWriter, *http.Request) { reached.Add(1) })
	p := harness.Start(t, harness.Options{Flags: []string{"--allow-origin", site.URL}})
	for _, url := range []string{site.Other + "/away", site.URL + "/api/302?to=" + site.Other + "/away"} {
		p.Call(t, "browser_open", harness.Args{"url": url}).Want(t, "fail/origin_blocked")
	}
	for _, target := range []string{"text=Link", "text=Tab", "text=Redirect", "text=Both", "text=Script", "text=Form", "iframe >> text=Inside"} {
		t.Run(target, func(t *testing.T) {
			p.Open(t, site.URL)
			p.Call(t, "browser_act", harness.Args{"action": "click", "target": target}).Want(t, "fail/origin_blocked")
		})
	}
	p.Call(t, "browser_open", harness.Args{"url": site.Other, "new_tab": true}).Want(t, "fail/origin_blocked") // and the tab in use stays
	p.Call(t, "browser_snapshot", `{"target":"iframe"}`).Want(t, "error/origin_blocked")
	p.Call(t, "browser_act", `{"action":"open","value":"/blank"}`).Want(t, "pass")
	p.WriteFlow(t, "away", site.Other+"/away", `{"action":"reload"}`)
	p.Run(t, "run", "flows", "--allow-origin", site.URL).Want(t, 1, "origin_blocked")
	if n := reached.Load(); n != 0 {
		t.Errorf("the other origin got %d requests", n)
	}
}

// A file belongs to no listed site. Only a person can bring such a tab, by pasting into it.
func TestAPastedFilePageIsOutsideTheAllowedOrigins(t *testing.T) {
	site, u := harness.NewSite(t, harness.Pages{"/": "Allowed"}), harness.NewUser(t)
	address := "file://" + u.Write(t, "page.html", `<button onclick="this.textContent = 'Clicked'">Go</button>`)
	browser := harness.StartBrowser(t)
	for _, c := range []struct {
		flags      []string
		want, text string
	}{
		{[]string{"--allow-origin", site.URL}, "fail/origin_blocked", "Go"},
		{nil, "pass/changed", "Clicked"}, // So it is the flag that stops the click.
	} {
		p, console := harness.Start(t, harness.Options{Flags: c.flags}), browser.Open(t, address)
		console.Paste(t, p.Loader(t, nil))
		p.AwaitTabs(t, 1)
		p.Call(t, "browser_act", `{"action":"click","target":"button"}`).Want(t, c.want)
		if got := console.Eval(t, `document.querySelector("button").textContent`); got != c.text {
			t.Errorf("with %v the button says %q, want %q", c.flags, got, c.text)
		}
	}
}

func TestRefsOnlyLeavesFlowsAlone(t *testing.T) {
	site := harness.NewSite(t, harness.Pages{"/": riskyPage})
	p := harness.Start(t, harness.Options{Flags: []string{"--refs-only"}})
	page := p.Call(t, "browser_open", harness.Args{"url": site.URL})
	p.Call(t, "browser_act", `{"action":"click","target":"text=Like"}`).Want(t, "error/refs_only")
	p.Call(t, "browser_act", harness.Args{"action": "click", "target": page.Ref(t, "Like")}).Want(t, "pass")
	p.Call(t, "flow_save", `{"name":"like","from_history":2}`).Want(t, "reply")
	p.Run(t, "flow", "enable", "like").Want(t, 0)
	p.Call(t, "flow_run", `{"name":"like"}`).Want(t, "pass")
}

func TestSafetySettings(t *testing.T) {
	site := harness.NewSite(t, harness.Pages{"/": `<button onclick="this.append('!')">Go</button><input type=file aria-label=File>`})
	u := harness.NewUser(t, "TABPROOF_REFS_ONLY=1")
	allowed, outside := u.Write(t, "open/a.txt", "a"), u.Write(t, "b.txt", "b")
	p := harness.Start(t, harness.Options{User: u, Client: harness.ClientOptions{Roots: []string{u.Dir}},
		Flags: []string{"--files=open", "--full-urls", "--allow-origin", site.URL, "--debug"}})
	p.Call(t, "browser_open", harness.Args{"url": site.Other}).Want(t, "fail/origin_blocked")
	opened := p.Call(t, "browser_open", harness.Args{"url": site.URL + "/?q=1"}).Want(t, "pass").Shows(t, "?q=1")
	p.Call(t, "browser_act", `{"action":"click","target":"button"}`).Want(t, "error/refs_only")
	p.Call(t, "browser_act", harness.Args{"action": "drag", "target": opened.Ref(t, "Go"), "to": "input"}).Want(t, "error/refs_only")
	p.Call(t, "browser_act", harness.Args{"action": "click", "target": opened.Ref(t, "Go")}).Want(t, "pass")
	p.Call(t, "browser_act", harness.Args{"action": "upload", "target": opened.Ref(t, "File"), "files": outside}).Want(t, "error/file_blocked")
	p.Call(t, "browser_act", harness.Args{"action": "upload", "target": opened.Ref(t, "File"), "files": allowed}).Want(t, "pass")
	p.Process.Stop(t).Want(t, 0, "tool=browser_act", "verdict=pass")
}
