package extension

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tabproof/snippet"
	"tabproof/test/harness"
)

func TestOpenedTab(t *testing.T) {
	p := newPerson(t, 0).browse(t)
	site := harness.NewSite(t, harness.Pages{
		"/mine": "", "/next": "next",
		"/inner": rows + `<button onclick="parent.postMessage(event.isTrusted, '*')"></button>`,
		"/": rows + `<button onclick="window.answer = confirm('Sure?')"></button><iframe src={OTHER}/inner></iframe>
			<a href=/report.csv></a><a href=/report.csv?tab target=_blank></a><a href="/api/302?to=/next" target=_blank></a>
			<input type=file><a href={OTHER}/next></a><a href={OTHER}/blocked></a>
			<canvas id=noise width=1200 height=1200></canvas><script>onmessage = e => window.trusted = e.data</script>`,
	})
	s := serve(t, p.home, func(url string) bool { return !strings.HasSuffix(url, "/blocked") }).await(t)
	mine, ctx := p.Open(t, site.URL+"/mine"), patient(t)
	downloads := t.TempDir()
	p.Send(t, "Browser.setDownloadBehavior", harness.Args{"behavior": "allow", "downloadPath": downloads}, nil)

	opened, err := s.NewTab(ctx)
	check(t, err)
	tab, console := watch(opened), p.Attach(t, opened.ID())
	check(t, tab.Navigate(ctx, site.URL))
	tab.until(t, "the frame's agent", func(e snippet.Event) bool { return e.Push != nil && e.Origin == site.Other })
	console.Until(t, `document.readyState == "complete"`)
	if mine.Eval(t, `document.visibilityState + typeof __tabproof`) != "visibleundefined" {
		t.Error("the person's tab lost the focus, or got the agent")
	}

	t.Run("dialog", func(t *testing.T) {
		tab.click(t, 0)
		tab.until(t, "the dialog", func(e snippet.Event) bool { return e.Dialog != nil && e.Dialog.Message == "Sure?" })
		console.Until(t, "window.answer === false")
	})
	t.Run("cross-site frame", func(t *testing.T) {
		console.Eval(t, "await new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
		tab.click(t, 1)
		console.Until(t, "window.trusted")
	})
	t.Run("screenshot", func(t *testing.T) {
		console.Eval(t, `const image = new ImageData(1200, 1200); image.data.set(image.data.map(() => Math.random() * 256));
			noise.getContext("2d").putImageData(image, 0, 0)`)
		if png, err := tab.Screenshot(ctx, nil, true); err != nil || len(png) < 2<<20 {
			t.Errorf("got %d bytes, %v; want over 2 MiB", len(png), err)
		}
	})
	t.Run("upload", func(t *testing.T) {
		check(t, tab.ChooseFiles(ctx, []string{filepath.Join(p.folder, "popup.css")}, func() error { tab.click(t, 5); return nil }))
		console.Until(t, `document.querySelector("input").files[0]?.name == "popup.css"`)
	})
	t.Run("blocked", func(t *testing.T) {
		tab.click(t, 7)
		tab.stage(t, snippet.Blocked)
		tab.stage(t, snippet.Abandoned)
	})
	t.Run("new tab", func(t *testing.T) {
		tab.click(t, 4)
		e := tab.until(t, "the new tab", func(e snippet.Event) bool { return e.NewTab != nil && e.NewTab.URL == site.URL+"/next" })
		popup := s.next(t)
		if popup.hello(t); popup.ID() != e.NewTab.ID {
			t.Errorf("the event names %s, and OnTab %s", e.NewTab.ID, popup.ID())
		}
		check(t, popup.Close(ctx))
	})
	t.Run("downloads", func(t *testing.T) {
		for _, row := range []int{2, 3} {
			tab.click(t, row)
			d := tab.until(t, "the download", func(e snippet.Event) bool { return e.Download != nil && e.Download.Done }).Download
			if data, err := os.ReadFile(d.Path); !strings.HasPrefix(d.Name, "report") || string(data) != "a,b\n1,2\n" {
				t.Errorf("row %d gave %+v: %v", row, d, err)
			}
		}
	})
	t.Run("across sites and back", func(t *testing.T) {
		tab.click(t, 6)
		tab.stage(t, snippet.Committed)
		tab.hello(t)
		_, err := tab.Traverse(ctx, -1)
		check(t, err)
		tab.stage(t, snippet.Committed)
		tab.hello(t)
	})
	t.Run("close", func(t *testing.T) {
		tab.click(t, 0)
		console.Eval(t, `onbeforeunload = e => e.preventDefault()`)
		check(t, tab.Close(ctx))
		harness.Until(t, "the tab to close", func() bool {
			return !slices.ContainsFunc(p.Targets(t), func(x harness.Target) bool { return x.ID == tab.ID() })
		})
	})
}

func TestSharedTab(t *testing.T) {
	p := newPerson(t, 0).browse(t)
	site := harness.NewSite(t, harness.Pages{"/": rows + `<button onclick="window.clicks = (window.clicks ?? 0) + event.isTrusted"></button>`})
	mine, popup := p.Open(t, site.URL), p.popup(t)
	shows(t, popup, "Not connected")

	first := serve(t, p.home, nil)
	press(t, popup, "Share this tab")
	tab := first.next(t)
	tab.hello(t)
	tab.click(t, 0)
	mine.Until(t, "window.clicks == 1")

	t.Run("a dialog is the person's", func(t *testing.T) {
		mine.Send(t, "Page.enable", nil, nil)
		mine.Eval(t, `document.body.onkeydown = () => confirm("Sure?")`)
		wantError(t, tab.Type(patient(t), "a"), "dialog_open", "confirm")
		wantError(t, tab.Call(patient(t), "", "ping", nil, nil), "dialog_open", "confirm")
		mine.Send(t, "Page.handleJavaScriptDialog", harness.Args{"accept": true}, nil)
		tab.until(t, "the answer", func(e snippet.Event) bool { return e.Dialog != nil && e.Dialog.Accepted })
	})

	t.Run("the worker is ended", func(t *testing.T) {
		p.Send(t, "Target.closeTarget", harness.Args{"targetId": p.worker(t).ID}, nil)
		harness.Until(t, "the socket to close", tab.ended)
		first.next(t).hello(t)
	})

	check(t, first.Close())
	shows(t, popup, "its tabproof has ended")
	second := serve(t, p.home, nil)
	tab = second.next(t)
	tab.hello(t)
	tab.click(t, 0)
	mine.Until(t, "window.clicks == 2")

	third := serve(t, p.home, nil)
	shows(t, popup, "Connected to 2 servers")
	press(t, popup, "Take this tab back")
	harness.Until(t, "the tab to be unshared", tab.ended)
	if len(third.tabs) > 0 {
		t.Fatal("two servers had the tab")
	}
	press(t, popup, fmt.Sprintf("(port %d)", third.port))
	tab = third.next(t)
	mine.Navigate(t, site.Other)
	tab.until(t, "the other site's agent", func(e snippet.Event) bool { return e.Origin == site.Other })

	tab.Detach()
	shows(t, popup, "This tab is not shared")
	press(t, popup, fmt.Sprintf("(port %d)", second.port))
	tab = second.next(t)
	mine.Navigate(t, "chrome://version")
	harness.Until(t, "the tab to be lost", tab.ended)
	shows(t, popup, "Only http and https pages")
	mine.Navigate(t, fmt.Sprintf("http://localhost:%d/", second.port))
	shows(t, popup, "own pages cannot be shared")
}
