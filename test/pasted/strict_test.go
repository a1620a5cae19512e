package pasted

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"tabproof/test/harness"
)

const strictPolicy = "default-src 'self'; require-trusted-types-for 'script'"

func policyHeader(policy string) map[string]string {
	return map[string]string{"Content-Security-Policy": policy}
}

func findWindow(t *testing.T, p *harness.Product, title string) *harness.Page {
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
		site.Show(pages, headers)
		return openPage(t, p, origin)
	}

	t.Run("the bridge gets past the content policy", func(t *testing.T) {
		page := open(t, policyHeader(strictPolicy))
		page.Paste(t, p.Loader(t, nil))
		awaitConsole(t, page, "Run tabproof snippet")
		page.Paste(t, p.Snippet(t))
		p.AwaitTabs(t, 1)
		p.Call(t, "browser_act", clickSave).Want(t, "pass/expected")
		var list struct{ Sessions []struct{ Origin string } }
		if getJSON(t, p, "/api/test/sessions", &list); list.Sessions[0].Origin != origin {
			t.Errorf("got origin %s, want %s", list.Sessions[0].Origin, origin)
		}
		p.Call(t, "browser_act", `{"action":"click","target":"#b","expect":[{"read":"js:1+1","eq":"2"}]}`).Want(t, "error").Shows(t, "policy")
		if site.Writes() != 1 {
			t.Errorf("got %d writes, want none from the refused step", site.Writes())
		}
		findWindow(t, p, "tabproof bridge").Close()
		awaitConsole(t, page, "detached")
		p.AwaitTabs(t, 0)
	})

	t.Run("the bridge gets past the local-network rule, and goes with the page", func(t *testing.T) {
		page := open(t, nil)
		page.Paste(t, p.Snippet(t))
		p.AwaitTabs(t, 1)
		p.Call(t, "browser_act", clickSave).Want(t, "pass/expected")
		findWindow(t, p, "tabproof bridge")
		page.Navigate(t, origin+"/next")
		p.AwaitTabs(t, 0)
	})

	t.Run("the fallback names a certificate that managed Chrome does not trust", func(t *testing.T) {
		site.Show(pages, nil)
		openPage(t, p, secure.URL).Paste(t, p.Snippet(t))
		p.AwaitTabs(t, 1)
		p.Call(t, "browser_act", `{"action":"click","target":"#b","input":"trusted"}`).
			Want(t, "fail/needs_trusted_input").Shows(t, "certificate", "ERR_CERT_AUTHORITY_INVALID").Hides(t, "HttpOnly")
	})

	t.Run("a keeper uses the bridge", func(t *testing.T) {
		page := open(t, policyHeader("connect-src 'self'"))
		page.Eval(t, p.Snippet(t, "--keep"))
		awaitConsole(t, page, "Click Connect on the badge")
		clickBadge(t, page, true)
		awaitConsole(t, page, "Click Keep on the badge")
		clickBadge(t, page, true)
		awaitKept(t, p)
		followLink(t, p)
	})

	t.Run("where eval is forbidden keep drives a copy", func(t *testing.T) {
		page := open(t, policyHeader(strictPolicy))
		page.Paste(t, p.Snippet(t))
		p.AwaitTabs(t, 1)
		clickBadge(t, page, true)
		awaitKept(t, p)
		followLink(t, p)
		if got := page.Eval(t, "location.pathname + o.textContent"); got != "/" {
			t.Errorf("the pasted tab shows %q, want it untouched", got)
		}
		// Here the agent lives in the pasted tab, and wraps the copy's setTimeout and fetch from there.
		// An error thrown through such a wrapper must still count as the copy's.
		for _, failing := range []string{
			`setTimeout(() => { throw new Error("broke") })`,
			`fetch("/api/200").then(r => r.text()).then(() => { throw new Error("broke") })`,
			`fetch("/api/200", {method: "NO SUCH"})`,
			`setTimeout(async () => { throw "broke" })`,
		} {
			site.Show(harness.Pages{"/next": savePage, "/app.js": `b.onclick = () => { o.textContent = "Saved"; ` + failing + ` }`},
				policyHeader(strictPolicy))
			p.Call(t, "browser_act", `{"action":"reload"}`).Want(t, "pass")
			p.Call(t, "browser_act", clickSave).Want(t, "ambiguous/met_with_errors")
		}
		page.Close()
		p.AwaitTabs(t, 0)
	})

	t.Run("after Block the bridge opens, though the page's address is a local one", func(t *testing.T) {
		site.Show(pages, nil)
		page := openPage(t, p, secure.URL)
		p.Browser.Send(t, "Browser.setPermission", harness.Args{"origin": secure.URL, "permission": harness.Args{"name": "loopback-network"}, "setting": "denied"}, nil)
		page.Paste(t, p.Snippet(t))
		p.AwaitTabs(t, 1)
		findWindow(t, p, "tabproof bridge")
		p.Call(t, "browser_act", clickSave).Want(t, "pass/expected")
	})

	t.Run("a site that isolates its windows is told the way out", func(t *testing.T) {
		page := open(t, map[string]string{"Content-Security-Policy": strictPolicy, "Cross-Origin-Opener-Policy": "same-origin"})
		page.Paste(t, p.Snippet(t))
		awaitConsole(t, page, "Use the extension")
	})
}
