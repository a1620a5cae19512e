package cdp

import (
	"crypto/rand"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/runtime"

	"tabproof/snippet"
	"tabproof/verify"
)

const (
	// openingWait is how long a tab that a page asked for may take to appear.
	// Nothing says that the popup blocker has stopped it.
	openingWait = time.Second
	// firstRequestWait bounds the wait for a popup's first request: see popup.firstRequest.
	firstRequestWait = 5 * time.Second
	maxOpenings      = 32
)

// opening is a tab that a page has asked for, and that has not yet attached.
// It is reported as a script's load, because a step waits for those: otherwise a
// click on <a target=_blank> could be judged before its tab has appeared.
type opening struct {
	opener  *Tab
	id, url string
	timer   *time.Timer
	ended   bool
}

// popup is the first load of a tab that a page opened.
type popup struct {
	opener *Tab
	url    string
	// blocked says that it was asked for at a URL that is not allowed.
	blocked   bool
	committed bool
	// firstRequest keeps the opener's step waiting for the popup's first request.
	// After a middle click, that request leaves before we attach, so no Network
	// event tells of it: its outcome is read from the page that loads (see catchUp).
	// It ends early if Chrome does report the request.
	firstRequest *opening
}

func (t *Tab) expectPopup(url string) {
	b := t.browser
	if len(b.openings) == maxOpenings || slices.ContainsFunc(b.openings, func(o *opening) bool { return o.opener == t && o.url == url }) {
		return
	}
	b.openings = append(b.openings, t.beginOpening(url, openingWait))
}

func (t *Tab) beginOpening(url string, wait time.Duration) *opening {
	b := t.browser
	o := &opening{opener: t, id: rand.Text(), url: url}
	o.timer = time.AfterFunc(wait, func() { b.conn.inTurn(func() { b.endOpening(o) }) })
	t.emit(snippet.Event{Script: &snippet.Script{ID: o.id}})
	return o
}

// endOpening may be given nil, or an opening that has ended.
func (b *browser) endOpening(o *opening) {
	if o == nil || o.ended {
		return
	}
	o.timer.Stop()
	o.ended = true
	b.openings = slices.DeleteFunc(b.openings, func(other *opening) bool { return other == o })
	o.opener.emit(snippet.Event{Script: &snippet.Script{ID: o.id, Done: true}})
}

func (b *browser) dropOpenings(opener *Tab) {
	for _, o := range slices.Clone(b.openings) {
		if o.opener == opener {
			b.endOpening(o)
		}
	}
}

func (b *browser) adoptPopup(a attachment, opener *Tab) {
	url := a.Target.URL
	if i := slices.IndexFunc(b.openings, func(o *opening) bool { return o.opener == opener }); i >= 0 {
		if url == "" || url == blankURL {
			url = b.openings[i].url
		}
		defer b.endOpening(b.openings[i])
	}
	if url == "" {
		url = blankURL
	}
	t := b.adopt(a, opener.context)
	t.popup, t.refusal = &popup{opener: opener}, opener.refusal
	t.refusal.cover(t.session)
	t.startScreencast() // A middle click opens it in the background.
	if t.allows(url) {
		b.announce(t, opener)
		t.popupMoved(url)
		if isWebOrigin(url) {
			t.popup.firstRequest = opener.beginOpening(url, firstRequestWait)
		}
		t.catchUp()
		return
	}
	opener.emit(snippet.Event{Navigation: &snippet.Navigation{Stage: snippet.Blocked, URL: url}})
	t.popup.blocked = true
	// A paused tab is closed only once its request is stopped: it may share
	// its opener's process, which would stay paused.
	if !a.Waiting {
		t.discard()
	}
}

// catchUp asks a popup how far its first load has come. After a middle click,
// and always through the extension, the load starts before we are attached.
func (t *Tab) catchUp() {
	const ask = `({url: location.href, state: document.readyState,
		status: performance.getEntriesByType("navigation")[0]?.responseStatus})`
	type progress struct {
		Result struct {
			Value struct {
				URL    string `json:"url"`
				State  string `json:"state"`
				Status int    `json:"status"`
			} `json:"value"`
		} `json:"result"`
	}
	first := t.popup
	t.session.send(runtime.CommandEvaluate, runtime.EvaluateParams{Expression: ask, ReturnByValue: new(true)}, func(reply jsonv2.Value, err error) {
		if err != nil {
			return // The document has gone. onCommitted asks the next one.
		}
		err = on(reply, func(p progress) {
			page := p.Result.Value
			broken := strings.HasPrefix(page.URL, "chrome-error:")
			if broken || isWebOrigin(page.URL) {
				t.settleFirstRequest(first, page.Status, broken)
			}
			switch {
			case t.popup == nil || t.popup.committed || !isWebOrigin(page.URL):
			case !t.allows(page.URL):
				t.blockPopup(snippet.Navigation{Stage: snippet.Blocked, URL: page.URL})
			default:
				t.popup.committed = true
				t.popupMoved(page.URL)
				if page.State == "complete" {
					t.popup = nil
				}
			}
		})
		if err != nil {
			t.browser.options.Log.Warn("the state of a new tab does not decode", "tab", t.id, "error", err)
		}
	})
}

// settleFirstRequest tells the opener if the popup's first request has failed.
// Its method is given as "?", since it may have been a form's POST.
func (t *Tab) settleFirstRequest(p *popup, status int, broken bool) {
	if p.firstRequest == nil {
		return
	}
	if broken || status >= http.StatusBadRequest {
		request := pageRequest{id: p.firstRequest.id, method: "?", url: p.url}
		sent, outcome := request.stage(snippet.Sent), request.stage(snippet.Answered)
		if outcome.Status = status; status < http.StatusBadRequest {
			outcome.Stage, outcome.Status, outcome.Failure = snippet.Failed, 0, "the page did not load"
		}
		p.opener.emit(snippet.Event{Frame: t.ID(), Opening: &sent})
		p.opener.emit(snippet.Event{Frame: t.ID(), Opening: &outcome})
	}
	p.endFirstRequest()
}

// endFirstRequest may be called on a nil popup.
func (p *popup) endFirstRequest() {
	if p != nil {
		p.opener.browser.endOpening(p.firstRequest)
		p.firstRequest = nil
	}
}

// awaitNextHop keeps the opener's step waiting while a popup is redirected. Between the answer to one hop and
// the report of the next, the step would see no work, and pass. Call done once the next has been reported.
// A hop that is not allowed never is: the step then waits to hear that it was blocked.
func (t *Tab) awaitNextHop(f *frame, url string) (done func()) {
	p := t.popup
	if p == nil || p.committed || p.blocked || f.id != t.top() {
		return func() {}
	}
	hop := p.opener.beginOpening(url, firstRequestWait)
	return func() {
		if t.allows(url) {
			t.browser.endOpening(hop)
		}
	}
}

// popupMoved tells the opener, during the first load, where the tab is going.
func (t *Tab) popupMoved(url string) {
	if p := t.popup; p != nil && !p.blocked && p.url != url {
		p.url = url
		p.opener.emit(snippet.Event{NewTab: &verify.NewTab{ID: t.ID(), URL: url}})
	}
}

func (t *Tab) blockPopup(blocked snippet.Navigation) {
	if !t.popup.blocked {
		t.popup.opener.emit(snippet.Event{Navigation: &blocked})
	}
	t.discard()
}
