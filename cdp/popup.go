package cdp

import (
	"crypto/rand"
	"slices"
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
	maxOpenings = 32
)

// opening is a tab that a page has asked for, and that has not yet attached.
// It is reported as a script's load, since it is work that must be waited for.
type opening struct {
	opener  *Tab
	id, url string
	timer   *time.Timer
}

// popup is the first load of a tab that a page opened.
type popup struct {
	opener *Tab
	url    string
	// unwanted says that it was asked for at a URL that is not allowed.
	unwanted  bool
	committed bool
}

func (t *Tab) expectPopup(url string) {
	b := t.browser
	if len(b.openings) == maxOpenings || slices.ContainsFunc(b.openings, func(o *opening) bool { return o.opener == t && o.url == url }) {
		return
	}
	o := &opening{opener: t, id: rand.Text(), url: url}
	o.timer = time.AfterFunc(openingWait, func() { b.conn.inTurn(func() { b.endOpening(o) }) })
	b.openings = append(b.openings, o)
	t.emit(snippet.Event{Script: &snippet.Script{ID: o.id}})
}

func (b *browser) endOpening(o *opening) {
	if i := slices.Index(b.openings, o); i >= 0 {
		o.timer.Stop()
		b.openings = slices.Delete(b.openings, i, i+1)
		o.opener.emit(snippet.Event{Script: &snippet.Script{ID: o.id, Done: true}})
	}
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
	t.popup = &popup{opener: opener}
	t.film() // A middle click opens it in the background.
	if t.allows(url) {
		b.announce(t, opener)
		t.popupMoved(url)
		t.catchUp()
		return
	}
	opener.emit(snippet.Event{Navigation: &snippet.Navigation{Stage: snippet.Blocked, URL: url}})
	t.popup.unwanted = true
	// A paused tab is closed only once its request is stopped: it may share
	// its opener's process, which would stay paused.
	if !a.Waiting {
		t.discard()
	}
}

// catchUp asks a popup how far its first load has come. After a middle click,
// and always through the extension, the load starts before we are attached.
func (t *Tab) catchUp() {
	params := runtime.EvaluateParams{Expression: `({url: location.href, state: document.readyState})`, ReturnByValue: new(true)}
	type progress struct {
		Result struct {
			Value struct {
				URL   string `json:"url"`
				State string `json:"state"`
			} `json:"value"`
		} `json:"result"`
	}
	t.session.send(runtime.CommandEvaluate, params, func(reply jsonv2.Value, _ error) {
		on(reply, func(p progress) {
			page := p.Result.Value
			switch {
			case t.popup == nil || t.popup.committed || !isWebOrigin(page.URL):
			case !t.allows(page.URL):
				t.refusePopup(snippet.Navigation{Stage: snippet.Blocked, URL: page.URL})
			default:
				t.popup.committed = true
				t.popupMoved(page.URL)
				if page.State == "complete" {
					t.popup = nil
				}
			}
		})
	})
}

// popupMoved tells the opener, during the first load, where the tab is going.
func (t *Tab) popupMoved(url string) {
	if p := t.popup; p != nil && !p.unwanted && p.url != url {
		p.url = url
		p.opener.emit(snippet.Event{NewTab: &verify.NewTab{ID: t.ID(), URL: url}})
	}
}

func (t *Tab) refusePopup(blocked snippet.Navigation) {
	if !t.popup.unwanted {
		t.popup.opener.emit(snippet.Event{Navigation: &blocked})
	}
	t.discard()
}
