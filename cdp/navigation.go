package cdp

import (
	"net/http"
	"strconv"
	"time"

	"github.com/chromedp/cdproto"
	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/runtime"

	"tabproof/snippet"
)

// doubtAfter is how long a navigation may have no request before we check on
// it. Chrome says nothing when it drops one, as for a refused beforeunload.
const doubtAfter = 300 * time.Millisecond

// frame is the state of one frame's navigation. It is guarded by the turn.
type frame struct {
	id protocol.FrameID
	// pending is set from Requested until Committed or Abandoned.
	pending bool
	// loader names the latest navigation, once Chrome has started it.
	loader string
	// inPlace says that it only moves within the document.
	inPlace bool
	// request is the one in flight, or answered and not yet committed.
	request *pageRequest
	// doubt runs while the latest navigation has no request.
	doubt *time.Timer
	// downloading says that the doubt is only whether a download follows.
	downloading bool
}

// pageRequest is one hop of a navigation.
type pageRequest struct {
	id          string
	hop         int
	method, url string
	status      int // 0 until it is answered
}

// loadEvent holds what we read of the Page and Network events about loading.
type loadEvent struct {
	FrameID     protocol.FrameID `json:"frameId"`
	LoaderID    string           `json:"loaderId"`
	RequestID   string           `json:"requestId"`
	Type        string           `json:"type"`
	URL         string           `json:"url"`
	Disposition string           `json:"disposition"`
	Reason      string           `json:"reason"`
	Kind        string           `json:"navigationType"`
	ErrorText   string           `json:"errorText"`
	Request     struct {
		Method string `json:"method"`
		URL    string `json:"url"`
	} `json:"request"`
	Response *pageResponse `json:"response"`
	Redirect *pageResponse `json:"redirectResponse"`
	Frame    struct {
		ID          protocol.FrameID `json:"id"`
		LoaderID    string           `json:"loaderId"`
		URL         string           `json:"url"`
		Fragment    string           `json:"urlFragment"`
		Unreachable string           `json:"unreachableUrl"`
	} `json:"frame"`
}

type pageResponse struct {
	Status   int    `json:"status"`
	MimeType string `json:"mimeType"`
}

func (t *Tab) onLoadEvent(method cdproto.MethodType, params jsonv2.Value) {
	switch method {
	case "Page.frameRequestedNavigation":
		on(params, t.onRequested)
	case "Page.frameStartedNavigating":
		on(params, t.onStarted)
	case "Network.requestWillBeSent":
		on(params, t.onRequest)
	case "Network.responseReceived":
		on(params, t.onResponse)
	case "Network.loadingFailed":
		on(params, t.onFailed)
	case "Network.loadingFinished":
		if len(t.scripts) > 0 {
			on(params, func(e loadEvent) { t.endScript(e.RequestID) })
		}
	case "Page.frameNavigated":
		on(params, t.onCommitted)
	case "Page.navigatedWithinDocument":
		on(params, t.onSameDocument)
	case "Page.frameDetached":
		on(params, t.onFrameDetached)
	case "Page.loadEventFired":
		if t.popup != nil && t.popup.committed {
			t.popup = nil
		}
	}
}

func (t *Tab) report(f *frame, n snippet.Navigation) {
	t.emit(snippet.Event{Frame: t.frameName(f.id), Navigation: &n})
	if p := t.popup; p != nil && !p.unwanted && !p.committed && f.id == t.top() && n.Stage != snippet.Requested && n.Stage != snippet.Blocked {
		p.opener.emit(snippet.Event{Frame: t.ID(), Opening: &n})
	}
}

// navigating returns a frame, having reported that it navigates.
func (t *Tab) navigating(id protocol.FrameID, url string) *frame {
	f := t.frames[id]
	if f == nil {
		f = &frame{id: id}
		t.frames[id] = f
	}
	if !f.pending {
		f.pending = true
		t.report(f, snippet.Navigation{Stage: snippet.Requested, URL: url})
	}
	return f
}

func (t *Tab) finish(f *frame, n snippet.Navigation) {
	f.stopDoubting()
	*f = frame{id: f.id}
	t.report(f, n)
}

func (t *Tab) abandon(f *frame) {
	if f != nil && f.pending {
		t.finish(f, snippet.Navigation{Stage: snippet.Abandoned})
	}
}

// doubt abandons a navigation that comes to nothing. Time alone would misjudge
// a slow machine, so the page must also answer a call: by then it has run the
// task that would navigate, and Chrome holds calls while the top frame does.
func (t *Tab) doubt(f *frame) {
	f.stopDoubting()
	var timer *time.Timer
	decide := func(jsonv2.Value, error) {
		if f.doubt == timer {
			if f.doubt = nil; f.request == nil {
				t.abandon(f)
			}
		}
	}
	timer = time.AfterFunc(doubtAfter, func() {
		t.session.conn.inTurn(func() {
			s := t.session
			if d := t.documents[f.id]; d != nil {
				s = d.session
			}
			s.send(runtime.CommandEvaluate, runtime.EvaluateParams{Expression: "0"}, decide)
		})
	})
	f.doubt = timer
}

func (f *frame) stopDoubting() {
	f.downloading = false
	if f.doubt != nil {
		f.doubt.Stop()
		f.doubt = nil
	}
}

func (t *Tab) onRequested(e loadEvent) {
	switch e.Disposition {
	case "currentTab":
		t.doubt(t.navigating(e.FrameID, e.URL))
	case "newTab", "newWindow":
		t.expectPopup(e.URL)
	}
}

func (t *Tab) onStarted(e loadEvent) {
	f := t.navigating(e.FrameID, e.URL)
	if f.loader != e.LoaderID {
		f.loader, f.inPlace = e.LoaderID, e.Kind == "sameDocument" || e.Kind == "historySameDocument"
		t.doubt(f)
	}
}

func (t *Tab) onRequest(e loadEvent) {
	switch {
	case e.Type == "Script":
		t.beginScript(e)
		return
	case e.Type != "Document" || e.RequestID != e.LoaderID:
		return
	}
	f := t.navigating(e.FrameID, e.Request.URL)
	next := &pageRequest{id: e.RequestID, method: e.Request.Method, url: e.Request.URL}
	if last := f.request; last != nil && last.id == next.id {
		if e.Redirect == nil {
			return // A frame's session and its parent's both report it.
		}
		t.answer(f, e.Redirect)
		next.hop = last.hop + 1
	}
	f.stopDoubting()
	f.loader, f.request = e.LoaderID, next
	if t == t.browser.spare {
		t.detach() // A person has typed an address into it.
	}
	if f.id != t.top() {
		t.report(f, next.stage(snippet.Sent))
	} else if t.allows(next.url) {
		t.report(f, next.stage(snippet.Sent))
		t.popupMoved(next.url)
		t.popup.forgetUnseen()
	}
}

func (r *pageRequest) stage(stage string) snippet.Navigation {
	return snippet.Navigation{Stage: stage, ID: r.id + "." + strconv.Itoa(r.hop), Method: r.method, URL: r.url}
}

func (t *Tab) answer(f *frame, response *pageResponse) {
	if f.request.status != 0 || response == nil {
		return
	}
	f.request.status = response.Status
	n := f.request.stage(snippet.Answered)
	n.Status, n.ContentType = response.Status, response.MimeType
	t.report(f, n)
}

func (t *Tab) requester(requestID string) *frame {
	for _, f := range t.frames {
		if f.request != nil && f.request.id == requestID {
			return f
		}
	}
	return nil
}

func (t *Tab) onResponse(e loadEvent) {
	if f := t.requester(e.RequestID); f != nil {
		t.answer(f, e.Response)
	}
}

func (t *Tab) onFailed(e loadEvent) {
	t.endScript(e.RequestID)
	f := t.requester(e.RequestID)
	if f == nil {
		return
	}
	request := f.request
	f.request = nil
	if e.ErrorText == "net::ERR_ABORTED" {
		// A download, a 204 or a cancel, unless a newer navigation took its place.
		switch {
		case f.doubt != nil:
		case request.status != 0 && request.status != http.StatusNoContent && request.status != http.StatusResetContent:
			// The download is told of a moment later, and must not find the step over.
			t.doubt(f)
			f.downloading = true
		default:
			t.abandon(f)
		}
		return
	}
	// An error status with an empty body is answered, and then fails too.
	if request.status == 0 || e.ErrorText != "net::ERR_HTTP_RESPONSE_CODE_FAILURE" {
		n := request.stage(snippet.Failed)
		n.Failure = e.ErrorText
		t.report(f, n)
	}
	t.doubt(f) // An error page should follow.
}

func (t *Tab) onCommitted(e loadEvent) {
	url := e.Frame.URL + e.Frame.Fragment
	if e.Frame.Unreachable != "" {
		url = e.Frame.Unreachable
	}
	f := t.navigating(e.Frame.ID, url)
	restored := e.Type == "BackForwardCacheRestore"
	// A commit usually comes between two script contexts. But a page from the
	// back-forward cache brings its own, and a popup's first page, if of its
	// opener's origin, keeps the blank page's. Neither runs our script.
	kept := t.documents[f.id] != nil && f.id == t.top()
	if kept && t.documents[f.id].pushed {
		t.documents[f.id].pushed = false
		t.emit(snippet.Event{Gone: true})
	}
	newer := *f
	t.finish(f, snippet.Navigation{Stage: snippet.Committed, URL: url})
	if !restored && newer.loader != "" && newer.loader != e.Frame.LoaderID {
		t.navigating(f.id, "")
		if f.loader, f.request = newer.loader, newer.request; f.request == nil {
			t.doubt(f)
		}
	}
	if f.id != t.top() {
		return
	}
	// The frames of the old document go without a word when the process changes.
	for id, child := range t.frames {
		if child != f {
			t.abandon(child)
			delete(t.frames, id)
		}
	}
	if t.popup != nil && url != blankURL {
		t.popup.committed = true
		t.popupMoved(url)
		if t.popup.unseen != nil {
			t.catchUp()
		}
	}
	if kept || restored {
		for _, d := range t.documents {
			t.reintroduce(d)
		}
	}
}

func (t *Tab) onSameDocument(e loadEvent) {
	// A page may rewrite its URL just after asking for another document, so
	// only a navigation that the browser started as such ends here.
	if f := t.frames[e.FrameID]; f != nil && f.inPlace && f.request == nil {
		t.abandon(f)
	}
}

func (t *Tab) onFrameDetached(e loadEvent) {
	if e.Reason == "swap" {
		return // It lives on in another process.
	}
	t.abandon(t.frames[e.FrameID])
	delete(t.frames, e.FrameID)
	t.dropDocuments(func(d *document) bool { return d.frame == e.FrameID })
}

func (t *Tab) beginScript(e loadEvent) {
	// A worker's script has no loader, and ends in the worker's own session.
	d := t.documents[e.FrameID]
	if d == nil || e.LoaderID == "" || t.scripts[e.RequestID] != nil {
		return
	}
	t.scripts[e.RequestID] = d
	t.emit(snippet.Event{Frame: t.frameName(d.frame), Script: &snippet.Script{ID: e.RequestID}})
}

func (t *Tab) endScript(requestID string) {
	if d := t.scripts[requestID]; d != nil {
		delete(t.scripts, requestID)
		t.emit(snippet.Event{Frame: t.frameName(d.frame), Script: &snippet.Script{ID: requestID, Done: true}})
	}
}
