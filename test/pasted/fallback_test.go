package pasted

import (
	"net/http"
	"testing"

	"tabproof/test/harness"
)

// trustedOnlyPage ignores a synthetic click. A trusted one shows its cookies, storage and fields.
const trustedOnlyPage = `<div id=app></div><p id=o></p><script>setTimeout(() => {
	app.innerHTML = '<input id=n placeholder=Note><input id=c type=checkbox><select id=s><option>S<option>L</select><button id=b>Pay</button>';
	b.onclick = e => e.isTrusted && (o.textContent = ["Paid", document.cookie, localStorage.big?.length, sessionStorage.step, n.value, c.checked, s.value].join(" "));
}, 100)</script>`

func TestPastedFallsBackToManagedChrome(t *testing.T) {
	p := harness.Start(t, harness.Options{Mode: harness.Pasted})
	site := harness.NewSite(t, harness.Pages{"/": trustedOnlyPage, "/login": `<button id=b onclick="fetch('/api/200', {method: 'POST'})">Sign in</button>`})

	t.Run("with the tab's state", func(t *testing.T) {
		defer p.CloseTabs(t)
		id := p.Open(t, site.URL)
		p.Page.Until(t, `!!window.b`)
		p.Page.Eval(t, `document.cookie = "cart=7"; localStorage.big = "张".repeat(900000); sessionStorage.step = "two";
			n.value = "Zoë"; c.checked = true; s.value = "L"`)
		p.Call(t, "browser_act", `{"action":"click","target":"#b","expect":[{"text":"Paid"}],"timeout_ms":500}`).
			Want(t, "fail/no_effect").Shows(t, "trusted")
		reply := p.Call(t, "browser_act", harness.Args{
			"action": "click", "target": p.Call(t, "browser_snapshot", nil).Ref(t, "Pay"), "input": "trusted",
			"expect": []harness.Args{{"text": "Paid cart=7 900000 two Zoë true L"}},
		}).Want(t, "pass/expected")
		if reply.Tab == id || p.Page.Eval(t, "o.textContent") != "" {
			t.Errorf("got %s, want a new tab and the pasted one untouched", reply.Text)
		}
	})

	t.Run("but not past an HttpOnly login", func(t *testing.T) {
		defer p.CloseTabs(t)
		site.Handle("/enter", func(w http.ResponseWriter, r *http.Request) {
			http.SetCookie(w, &http.Cookie{Name: "session", Value: "1", HttpOnly: true})
			http.Redirect(w, r, "/account", http.StatusFound)
		})
		site.Handle("/account", func(w http.ResponseWriter, r *http.Request) {
			if _, err := r.Cookie("session"); err != nil {
				http.Redirect(w, r, "/login", http.StatusFound)
				return
			}
			_, _ = w.Write([]byte(`<!doctype html><button id=b>Pay</button>`))
		})
		p.Open(t, site.URL+"/enter")
		p.Call(t, "browser_act", `{"action":"click","target":"#b","input":"trusted"}`).Want(t, "fail/needs_trusted_input").Shows(t, "extension")
		if site.Writes() != 0 {
			t.Error("the sign-in page's button was clicked")
		}
	})

	t.Run("unasked, with --fallback auto", func(t *testing.T) {
		auto := harness.Start(t, harness.Options{Flags: []string{"--fallback", "auto"}})
		page := p.Browser.Open(t, site.URL)
		defer page.Close()
		page.Paste(t, auto.Loader(t, nil))
		auto.AwaitTabs(t, 1)
		auto.Call(t, "browser_act", `{"action":"click","target":"#b","expect":[{"text":"Paid"}],"timeout_ms":2000}`).
			Want(t, "pass/expected").Shows(t, `"input":"trusted"`)
	})
}
