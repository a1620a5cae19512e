package cdp

import (
	"crypto/rand"
	"slices"
	"time"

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
	if t.allows(url) {
		b.announce(t, opener)
		t.popupMoved(url)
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
