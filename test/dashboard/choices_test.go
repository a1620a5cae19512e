package dashboard

import (
	"strings"
	"testing"

	"tabproof/test/harness"
)

// The person acts on what they see, while an agent goes on working.
func TestTheDashboardActsOnWhatItShowed(t *testing.T) {
	const remove = `<button onclick="fetch('/api/200', {method: 'DELETE'}).then(() => this.textContent = 'Gone')">Remove</button>`
	site := harness.NewSite(t, harness.Pages{
		"/account": `<title>Account</title><button onclick="location.hash = 'more'">More</button>` + remove, "/cart": `<title>Cart</title>` + remove,
		"/hello": `<button onclick="this.textContent = 'Hello'">Greet</button>`,
	})
	p := harness.Start(t, harness.Options{})
	d := openDashboard(t, harness.StartBrowser(t), p.User)
	goTo := func(tab, path string) {
		p.Call(t, "browser_open", harness.Args{"tab": tab, "url": site.URL + path}).Want(t, "pass")
	}
	first := p.Open(t, site.URL+"/account")

	t.Run("risky buttons are clicked only on the page that was swept", func(t *testing.T) {
		sweepAgain := func(meanwhile func()) {
			d.click(t, ".tab button", "Sweep")
			d.click(t, "button", "Include risky buttons")
			d.shows(t, "dialog", first, "/account", "“Remove”")
			meanwhile()
			d.click(t, "dialog button", "Click them")
		}
		sweepAgain(func() { d.fits(t, "risky"); goTo(first, "/cart") })
		d.shows(t, "[role=alert]", "Nothing was done", "has moved to", "/cart")
		if site.Writes() != 0 {
			t.Error("the cart was swept")
		}
		d.shows(t, ".tab", "/cart")
		goTo(first, "/account")
		d.shows(t, ".tab", "/account")
		sweepAgain(func() {})
		d.shows(t, ".report li", "✓", "Remove")
	})

	save := func(button string) {
		p.Call(t, "flow_save", harness.Args{"name": "achat_thé", "steps": []harness.Args{
			{"action": "click", "target": "text=" + button, "expect": []harness.Args{{"text": "Hello"}}},
		}}).Want(t, "reply")
	}
	t.Run("a draft is compared with the revision that is enabled", func(t *testing.T) {
		save("One")
		p.Run(t, "flow", "enable", "achat_thé@1").Want(t, 0)
		save("Two")
		save("Greet")
		d.visit(t, "Flows")
		d.click(t, ".pick", "achat_thé@3")
		d.shows(t, "del", "text=One")
		p.Run(t, "flow", "enable", "achat_thé@2").Want(t, 0)
		d.shows(t, "button", "Compare with @2")
		d.shows(t, "del", "text=Two")
		d.shows(t, "ins", "text=Greet")
	})

	t.Run("a flow that names no site runs in the tab that is chosen", func(t *testing.T) {
		second := p.Open(t, site.URL+"/hello")
		choose := func() {
			d.Until(t, `document.querySelector("#run-in").innerText.includes("/hello")`)
			d.Eval(t, `document.querySelector("#run-in").focus()`)
			d.Send(t, "Input.dispatchKeyEvent", harness.Args{"type": "keyDown", "key": "End", "windowsVirtualKeyCode": 35}, nil)
			if chosen, _ := d.Eval(t, `document.querySelector("#run-in").value`).(string); !strings.HasPrefix(chosen, second+" ") {
				t.Fatalf("the choice is %q, want %s", chosen, second)
			}
		}
		choose()
		goTo(second, "/cart")
		d.Until(t, `document.querySelector("#run-in").value == ""`)
		goTo(second, "/hello")
		choose()
		d.click(t, "button", "Run")
		d.shows(t, "form:not(:has([aria-busy]))", "pass", "expected")
		d.fits(t, "choice")
		p.Call(t, "browser_expect", harness.Args{"tab": second, "expect": `[{"text":"Hello"}]`}).Want(t, "pass")
	})
}
