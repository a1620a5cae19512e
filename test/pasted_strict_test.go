package test

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"testing"

	"tabproof/test/harness"
)

const pastedStrictPolicy = "default-src 'self'; require-trusted-types-for 'script'"

func pastedPolicy(policy string) map[string]string {
	return map[string]string{"Content-Security-Policy": policy}
}

func pastedWindow(t *testing.T, p *harness.Product, title string) *harness.Page {
	t.Helper()
	var id string
	harness.Until(t, "the window "+title, func() bool {
		for _, target := range p.Browser.Targets(t) {
			if target.Title == title {
				id = target.ID
			}
		}
		return id != ""
	})
	return p.Browser.Attach(t, id)
}

func TestPastedOnAStrictPublicSite(t *testing.T) {
	site := harness.NewSite(t, nil)
	plain, _ := url.Parse(site.URL)
	proxy := httputil.NewSingleHostReverseProxy(plain)
	proxy.Transport, proxy.ErrorLog = &http.Transport{DisableKeepAlives: true}, log.New(io.Discard, "", 0)
	secure := httptest.NewUnstartedServer(proxy)
	secure.Config.ErrorLog = proxy.ErrorLog
	secure.StartTLS()
	t.Cleanup(secure.Close)
	origin := strings.Replace(secure.URL, "127.0.0.1", "shop.test", 1)
	p := harness.Start(t, harness.Options{Mode: harness.Pasted, Flags: []string{"--allow-eval"}, BrowserFlags: []string{
		"--ignore-certificate-errors", "--no-proxy-server", "--host-resolver-rules=MAP shop.test 127.0.0.1",
		"--ip-address-space-overrides=" + secure.Listener.Addr().String() + "=public",
	}})
	open := func(t *testing.T, headers map[string]string) *harness.Page {
		site.Show(pastedPages, headers)
		return pastedOpen(t, p, origin)
	}

	t.Run("the bridge gets past the content policy", func(t *testing.T) {
		page := open(t, pastedPolicy(pastedStrictPolicy))
		page.Paste(t, p.Loader(t, nil))
		pastedSays(t, page, "Run tabproof snippet")
		page.Paste(t, p.Snippet(t))
		pastedTabs(t, p, 1)
		p.Call(t, "browser_act", pastedAct).Want(t, "pass/expected")
		var list struct{ Sessions []struct{ Origin string } }
		if pastedGet(t, p, "/api/test/sessions", &list); list.Sessions[0].Origin != origin {
			t.Errorf("got origin %s, want %s", list.Sessions[0].Origin, origin)
		}
		p.Call(t, "browser_act", `{"action":"click","target":"#b","expect":[{"read":"js:1+1","eq":"2"}]}`).Want(t, "error").Shows(t, "policy")
		if site.Writes() != 1 {
			t.Errorf("got %d writes, want none from the refused step", site.Writes())
		}
		pastedWindow(t, p, "tabproof bridge").Close()
		pastedSays(t, page, "detached")
		pastedTabs(t, p, 0)
	})

	t.Run("the bridge gets past the local-network rule, and goes with the page", func(t *testing.T) {
		page := open(t, nil)
		page.Paste(t, p.Snippet(t))
		pastedTabs(t, p, 1)
		p.Call(t, "browser_act", pastedAct).Want(t, "pass/expected")
		pastedWindow(t, p, "tabproof bridge")
		page.Navigate(t, origin+"/next")
		pastedTabs(t, p, 0)
	})

	t.Run("a keeper uses the bridge", func(t *testing.T) {
		page := open(t, pastedPolicy("connect-src 'self'"))
		page.Eval(t, p.Snippet(t, "--keep"))
		pastedSays(t, page, "Click Connect on the badge")
		pastedClickBadge(t, page, true)
		pastedSays(t, page, "Click Keep on the badge")
		pastedClickBadge(t, page, true)
		pastedKept(t, p)
		pastedFollow(t, p)
	})

	t.Run("where eval is forbidden keep drives a copy", func(t *testing.T) {
		page := open(t, pastedPolicy(pastedStrictPolicy))
		page.Paste(t, p.Snippet(t))
		pastedTabs(t, p, 1)
		pastedClickBadge(t, page, true)
		pastedKept(t, p)
		pastedFollow(t, p)
		if got := page.Eval(t, "location.pathname + o.textContent"); got != "/" {
			t.Errorf("the pasted tab shows %q, want it untouched", got)
		}
		// The agent's wrappers belong to another window here, which must not cost the page its errors.
		for _, failing := range []string{
			`setTimeout(() => { throw new Error("broke") })`,
			`fetch("/api/200").then(r => r.text()).then(() => { throw new Error("broke") })`,
			`fetch("/api/200", {method: "NO SUCH"})`,
			`setTimeout(async () => { throw "broke" })`,
		} {
			site.Show(harness.Pages{"/next": pastedSave, "/app.js": `b.onclick = () => { o.textContent = "Saved"; ` + failing + ` }`},
				pastedPolicy(pastedStrictPolicy))
			p.Call(t, "browser_act", `{"action":"reload"}`).Want(t, "pass")
			p.Call(t, "browser_act", pastedAct).Want(t, "ambiguous/met_with_errors")
		}
		page.Close()
		pastedTabs(t, p, 0)
	})

	t.Run("a site that isolates its windows is told the way out", func(t *testing.T) {
		page := open(t, map[string]string{"Content-Security-Policy": pastedStrictPolicy, "Cross-Origin-Opener-Policy": "same-origin"})
		page.Paste(t, p.Snippet(t))
		pastedSays(t, page, "Use the extension")
	})
}

func TestPastedInFirefox(t *testing.T) {
	firefox := harness.StartFirefox(t)
	p := harness.Start(t, harness.Options{Mode: harness.Pasted, Flags: []string{"--allow-eval"},
		Visit: func(t harness.TB, url string) harness.Console { return firefox.Open(t, url) }})

	// A content policy takes a click on the badge in Firefox, which the last test gives.
	playCases(t, p, slices.DeleteFunc(loadCases(t), func(c harness.Case) bool {
		return c.File != "core.toml" || c.Headers["Content-Security-Policy"] != ""
	}))

	t.Run("a navigation that comes to nothing leaves it attached", func(t *testing.T) {
		defer p.CloseTabs(t)
		p.Open(t, harness.NewSite(t, harness.Pages{"/": `<a id=a href=/api/204>Export</a>` + pastedSave, "/app.js": pastedApp}).URL)
		p.Call(t, "browser_act", `{"action":"click","target":"#a","timeout_ms":1000}`)
		p.Call(t, "browser_act", pastedAct).Want(t, "pass/expected")
	})

	t.Run("keep by the badge", func(t *testing.T) {
		tab := firefox.Open(t, harness.NewSite(t, pastedPages).URL)
		defer tab.Close()
		pastedTabs(t, p, 0)
		tab.Paste(t, p.Loader(t, harness.Args{"keep": true}))
		pastedTabs(t, p, 1)
		x, y := pastedButton(t, tab.Eval, true)
		tab.Click(t, x, y)
		pastedKept(t, p)
		pastedFollow(t, p)
	})

	t.Run("the bridge by the badge", func(t *testing.T) {
		site := harness.NewSite(t, nil)
		site.Show(pastedPages, pastedPolicy(pastedStrictPolicy))
		tab := firefox.Open(t, site.URL)
		defer tab.Close()
		pastedTabs(t, p, 0)
		tab.Eval(t, `{ const {warn} = console; console.warn = text => { window.said = text; warn(text) } }`)
		tab.Paste(t, p.Snippet(t))
		harness.Until(t, "the badge to ask for a click", func() bool { return tab.Eval(t, `/Click Connect/.test(window.said)`) == true })
		x, y := pastedButton(t, tab.Eval, true)
		tab.Click(t, x, y)
		pastedTabs(t, p, 1)
		p.Call(t, "browser_act", pastedAct).Want(t, "pass/expected")
	})
}
