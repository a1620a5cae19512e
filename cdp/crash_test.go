package cdp

import (
	"slices"
	"testing"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"

	"tabproof/snippet"
	"tabproof/test/harness"
)

func TestAFramesCrashIsTold(t *testing.T) {
	site := harness.NewSite(t, harness.Pages{"/": `<iframe src={OTHER}/inner></iframe>`, "/inner": ""})
	d := blank(t, headless(t, Options{})).load(site.URL)
	harness.Until(t, "the frame's agent", func() bool {
		return slices.ContainsFunc(d.all(), func(e snippet.Event) bool { return e.Frame != "" && e.Push != nil })
	})
	for s := range d.sessions() {
		if s != d.session {
			post(s, page.Crash, protocol.Empty{})
		}
	}
	harness.Until(t, "word of the crash", func() bool {
		return slices.ContainsFunc(d.all(), func(e snippet.Event) bool { return e.Frame != "" && e.Crashed })
	})
	d.wantValue("location.origin", site.URL)
}
