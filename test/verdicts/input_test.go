package verdicts

import (
	"strings"
	"testing"

	"tabproof/test/harness"
)

func TestAHiddenTabHoldsItsFrames(t *testing.T) {
	site := harness.NewSite(t, harness.Pages{"/": `<button onclick="requestAnimationFrame(() => {
		this.textContent = 'Drawn'; fetch('/api/200', {method: 'POST'}) })">Draw</button>`})
	p := harness.Start(t, harness.Options{Mode: harness.Pasted})
	p.Open(t, site.URL)
	p.Browser.Open(t, site.URL+"/blank").Send(t, "Page.bringToFront", nil, nil)
	p.Page.Until(t, "document.hidden")
	p.Call(t, "browser_act", `{"action":"click","target":"button","expect":[{"text":"Drawn"}],"timeout_ms":1500}`).
		Want(t, "ambiguous/still_pending").Shows(t, "hidden")
	p.Page.Send(t, "Page.bringToFront", nil, nil)
	p.Call(t, "browser_expect", `{"timeout_ms":20000}`).Want(t, "pass/expected")
}

func TestAFillTooLongToRead(t *testing.T) {
	site := harness.NewSite(t, harness.Pages{"/": `<textarea id=whole></textarea><textarea id=short maxlength=201000></textarea>`})
	p := harness.Start(t, harness.Options{})
	p.Open(t, site.URL)
	for target, want := range map[string]string{"#whole": "pass/expected", "#short": "ambiguous/value_changed"} {
		p.Call(t, "browser_act", harness.Args{"action": "fill", "target": target, "value": strings.Repeat("wörd ", 41_000) + "🚀", "timeout_ms": 30_000}).Want(t, want)
	}
}

func TestAPopupThatIsRedirectedOutsideNeverPasses(t *testing.T) {
	site := harness.NewSite(t, harness.Pages{"/": `<button onclick="window.open('/api/302?to={OTHER}/blank')">Sign in</button>
		<a target=_blank href="/api/302?to={OTHER}/blank">Help</a>`})
	p := harness.Start(t, harness.Options{Flags: []string{"--allow-origin", site.URL}})
	tab := p.Open(t, site.URL)
	for range 4 { // The verdict races with the redirect.
		for _, target := range []string{"button", "a"} {
			p.Call(t, "browser_act", harness.Args{"action": "click", "target": target, "tab": tab}).Want(t, "fail/origin_blocked")
		}
	}
}
