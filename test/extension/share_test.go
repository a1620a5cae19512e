package extension

import (
	"context"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tabproof/test/harness"
)

const counterPage = `<button id=add onclick="o.textContent = 'Count ' + (sessionStorage.n = +(sessionStorage.n ?? 0) + event.isTrusted)">Add</button>
	<button id=save onclick="fetch('/held', {method: 'POST'})">Save</button><a id=away href={OTHER}/>Away</a><p id=o></p>
	<iframe src={OTHER}/inner></iframe>`

var pages = harness.Pages{"/": counterPage, "/inner": `<button onclick="textContent += '!'">Inner</button>`}

// pressInPopup presses a button of the popup, whose page it opens behind the current tab.
func pressInPopup(t *testing.T, b *harness.Browser, label string) {
	t.Helper()
	var url string
	harness.Until(t, "the extension's worker", func() bool {
		return slices.ContainsFunc(b.Targets(t), func(target harness.Target) (found bool) {
			url, found = strings.CutSuffix(target.URL, "/worker.js")
			return found
		})
	})
	var created struct{ TargetID string }
	b.Send(t, "Target.createTarget", harness.Args{"url": url + "/popup.html", "background": true}, &created)
	popup := b.Attach(t, created.TargetID)
	popup.Until(t, "[...document.querySelectorAll('button')].some(b => b.textContent == `"+label+"` && (b.click(), true))")
}

func wantOnlySharedTab(t *testing.T, p *harness.Product) {
	t.Helper()
	harness.Until(t, "the shared tab", func() bool { return len(p.Tabs(t)) > 0 })
	tabs := p.Tabs(t)
	if len(tabs) != 1 || tabs[0].Kind != "extension" {
		t.Fatalf("the tabs are %+v, want only the shared one", tabs)
	}
}

func clickAdd(t *testing.T, p *harness.Product, want string) {
	t.Helper()
	p.Call(t, "browser_act", `{"action":"click","target":"#add","expect":[{"text":"`+want+`"}]}`).
		Want(t, "pass/expected").Shows(t, `"input":"trusted"`)
}

func TestExtensionSharedTab(t *testing.T) {
	site := harness.NewSite(t, pages)
	held := make(chan struct{}, 1)
	site.Handle("/held", func(_ http.ResponseWriter, r *http.Request) { held <- struct{}{}; <-r.Context().Done() })
	p := harness.Start(t, harness.Options{Mode: harness.Extension})
	browser := p.Browser
	browser.Open(t, site.URL+"/blank")
	mine := browser.Open(t, site.URL)
	pressInPopup(t, browser, "Share this tab")
	wantOnlySharedTab(t, p)
	p.Call(t, "doctor", nil).Shows(t, "its version fits")
	clickAdd(t, p, "Count 1")
	p.Call(t, "browser_act", `{"action":"click","target":"iframe >> button","expect":[{"text":"Inner!"}]}`).Want(t, "pass/expected")

	p.Process.Kill()
	p = harness.Start(t, harness.Options{User: p.User})
	wantOnlySharedTab(t, p)
	clickAdd(t, p, "Count 2")
	p.Call(t, "browser_act", `{"action":"click","target":"iframe >> button","expect":[{"text":"Inner!!"}]}`).Want(t, "pass/expected")

	front := browser.Open(t, site.URL+"/blank") // The shared tab is now in the background.
	p.Call(t, "browser_act", `{"action":"reload"}`).Want(t, "pass")
	clickAdd(t, p, "Count 3")
	p.Call(t, "browser_act", `{"action":"click","target":"#away","expect":[{"url":"localhost"}]}`).Want(t, "pass/expected")
	clickAdd(t, p, "Count 1")
	p.Call(t, "browser_act", `{"action":"back"}`).Want(t, "pass")
	clickAdd(t, p, "Count 4")
	if blocks := p.Call(t, "browser_screenshot", nil).Blocks; !slices.ContainsFunc(blocks, func(b harness.Block) bool { return b.Type == "image" }) {
		t.Errorf("the screenshot has no image: %+v", blocks)
	}

	p.Call(t, "browser_tabs", `{"action":"focus"}`).Want(t, "reply")
	front.Until(t, "document.hidden")

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go func() {
		select {
		case <-held:
			mine.Close()
		case <-ctx.Done():
		}
	}()
	p.Call(t, "browser_act", `{"action":"click","target":"#save","timeout_ms":120000}`).Want(t, "ambiguous/tab_lost")
}

func TestExtensionLeavesTabsOpen(t *testing.T) {
	site := harness.NewSite(t, pages)
	p := harness.Start(t, harness.Options{Mode: harness.Extension})
	p.Open(t, site.URL+"/")
	p.Process.Stop(t)
	if !slices.ContainsFunc(p.Browser.Targets(t), func(target harness.Target) bool { return target.URL == site.URL+"/" }) {
		t.Error("the tab closed with tabproof")
	}
}

func TestExtensionStaysPairedAcrossABrowserRestart(t *testing.T) {
	site := harness.NewSite(t, pages)
	p := harness.Start(t, harness.Options{Mode: harness.Extension})
	p.Open(t, site.URL)
	p.Browser.Process.Stop(t)
	harness.Until(t, "the tab to go", func() bool { return len(p.Tabs(t)) == 0 })
	harness.StartBrowser(t, "--load-extension="+filepath.Join(p.Home, "unpacked"))
	harness.Until(t, "a tab to open", func() bool {
		return p.Call(t, "browser_open", harness.Args{"url": site.URL, "via": "extension"}).Is("pass")
	})
	clickAdd(t, p, "Count 1")
}

func TestExtensionNotSetUp(t *testing.T) {
	site := harness.NewSite(t, nil)
	p := harness.Start(t, harness.Options{})
	p.Call(t, "browser_open", harness.Args{"url": site.URL, "via": "extension"}).
		Want(t, "error/extension_not_connected").Shows(t, "tabproof extension DIR")
	p.Write(t, "notes.txt", "mine")
	p.Run(t, "extension", ".").Want(t, 2, "holds other files")
	p.Run(t, "extension", "new").Want(t, 0, "Load unpacked")
}
