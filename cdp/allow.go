package cdp

import (
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/target"

	"tabproof/snippet"
	"tabproof/verify"
)

// allows reports whether the tab's top frame may go to url. A stubbed tab may
// go anywhere, since none of its pages is fetched.
func (t *Tab) allows(url string) bool {
	return t.stub != nil || t.browser.allows(url)
}

func (b *browser) allows(url string) bool {
	return verify.Origins(b.options.Allow).AllowsPage(url) && !b.refusesFile(url)
}

// originBlock enforces Options.Allow: it aborts the request for a top-level
// page that is not allowed, which covers links, forms, scripts and redirects.
func (b *browser) originBlock() *interceptor {
	return &interceptor{resource: network.ResourceTypeDocument, decide: func(r pausedRequest) *decision {
		// A top frame has the id of its target, so an iframe is in neither map.
		id, url := target.ID(r.FrameID), r.Request.URL
		if t := b.tabs[id]; t != nil && !t.allows(url) {
			blocked := snippet.Navigation{Stage: snippet.Blocked, Method: r.Request.Method, URL: url}
			return &decision{abort: true, then: func() { t.onBlocked(blocked) }}
		}
		if _, unclaimed := b.unclaimed[id]; unclaimed && !b.allows(url) {
			return &decision{abort: true}
		}
		return nil
	}}
}

func (t *Tab) onBlocked(blocked snippet.Navigation) {
	t.emit(snippet.Event{Navigation: &blocked})
	if t.popup != nil && !t.popup.committed {
		t.blockPopup(blocked)
	}
}
