package pasted

import (
	"testing"

	"tabproof/test/harness"
)

func TestPastedInFirefox(t *testing.T) {
	firefox := harness.StartFirefox(t)
	p := harness.Start(t, harness.Options{Mode: harness.Pasted, Flags: []string{"--allow-eval"},
		Visit: func(t harness.TB, url string) harness.Console { return firefox.Open(t, url) }})

	t.Run("a navigation that comes to nothing leaves it attached", func(t *testing.T) {
		defer p.CloseTabs(t)
		p.Open(t, harness.NewSite(t, harness.Pages{"/": `<a id=a href=/api/204>Export</a>` + savePage, "/app.js": saveScript}).URL)
		p.Call(t, "browser_act", `{"action":"click","target":"#a","timeout_ms":1000}`)
		p.Call(t, "browser_act", clickSave).Want(t, "pass/expected")
	})

	t.Run("keep by the badge", func(t *testing.T) {
		tab := firefox.Open(t, harness.NewSite(t, pages).URL)
		defer tab.Close()
		p.AwaitTabs(t, 0)
		tab.Paste(t, p.Loader(t, harness.Args{"keep": true}))
		p.AwaitTabs(t, 1)
		x, y := badgeButton(t, tab.Eval, true)
		tab.Click(t, x, y)
		awaitKept(t, p)
		followLink(t, p)
	})

	t.Run("the bridge by the badge", func(t *testing.T) {
		site := harness.NewSite(t, nil)
		site.Show(pages, policyHeader(strictPolicy))
		tab := firefox.Open(t, site.URL)
		defer tab.Close()
		p.AwaitTabs(t, 0)
		tab.Eval(t, `{ const {warn} = console; console.warn = text => { window.said = text; warn(text) } }`)
		tab.Paste(t, p.Snippet(t))
		harness.Until(t, "the badge to ask for a click", func() bool { return tab.Eval(t, `/Click Connect/.test(window.said)`) == true })
		x, y := badgeButton(t, tab.Eval, true)
		tab.Click(t, x, y)
		p.AwaitTabs(t, 1)
		p.Call(t, "browser_act", clickSave).Want(t, "pass/expected")
	})
}
