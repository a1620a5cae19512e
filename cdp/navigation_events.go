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

// confirmAfter is how long a navigation may have no request before we check that it
// is still under way. Chrome says nothing when it drops one, as when the person
// answers a beforeunload dialog with "stay".
const confirmAfter = 300 * time.Millisecond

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
	// confirm runs while the latest navigation has no request: see confirmLater.
	confirm *time.Timer
	// awaitsDownload says that the request was answered and then aborted, which is
	// how Chrome ends a link to a file. The download's first event then ends the
	// navigation, without waiting for confirm.
	awaitsDownload bool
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

func (t *Tab) onLoadEvent(method cdproto.MethodType, params jsonv2.Value) error {
	switch method {
	case "Page.frameRequestedNavigation":
		return on(params, t.onRequested)
	case "Page.frameStartedNavigating":
		return on(params, t.onStarted)
	case "Network.requestWillBeSent":
		return on(params, t.onRequest)
	case "Network.responseReceived":
		return on(params, t.onResponse)
	case "Network.responseReceivedExtraInfo":
		if len(t.writes) > 0 {
			return on(params, t.onRawResponse)
		}
	case "Network.loadingFailed":
		return on(params, t.onFailed)
	case "Network.loadingFinished":
		if len(t.scripts) > 0 {
			return on(params, func(e loadEvent) { t.endScript(e.RequestID) })
		}
	case "Page.frameNavigated":
		return on(params, t.onCommitted)
	case "Page.navigatedWithinDocument":
		return on(params, t.onSameDocument)
	case "Page.frameDetached":
		return on(params, t.onFrameDetached)
	case "Page.loadEventFired":
		if t.popup != nil && t.popup.committed {
			t.popup = nil
		}
	}
	return nil
}

func (t *Tab) report(f *frame, n snippet.Navigation) {
	t.emit(snippet.Event{Frame: t.frameName(f.id), Navigation: &n})
	if p := t.popup; p != nil && !p.blocked && !p.committed && f.id == t.top() && n.Stage != snippet.Requested && n.Stage != snippet.Blocked {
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
	f.stopConfirming()
	*f = frame{id: f.id}
	t.report(f, n)
}

func (t *Tab) abandon(f *frame) {
	if f != nil && f.pending {
		t.finish(f, snippet.Navigation{Stage: snippet.Abandoned})
	}
}

// confirmLater reports the frame's navigation as abandoned if it still has no
// request after confirmAfter. A timer alone would give up too soon on a slow
// machine, so the page must also answer a call. If it does, it has run the task
// that would have navigated; and while the top frame navigates, Chrome holds
// the call back.
func (t *Tab) confirmLater(f *frame) {
	f.stopConfirming()
	var timer *time.Timer
	decide := func(jsonv2.Value, error) {
		if f.confirm == timer {
			if f.confirm = nil; f.request == nil {
				t.abandon(f)
			}
		}
	}
	timer = time.AfterFunc(confirmAfter, func() {
		t.session.conn.inTurn(func() {
			s := t.session
			if d := t.documents[f.id]; d != nil {
				s = d.session
			}
			s.send(runtime.CommandEvaluate, runtime.EvaluateParams{Expression: "0"}, decide)
		})
	})
	f.confirm = timer
}

func (f *frame) stopConfirming() {
	f.awaitsDownload = false
	if f.confirm != nil {
		f.confirm.Stop()
		f.confirm = nil
	}
}

func (t *Tab) onRequested(e loadEvent) {
	switch e.Disposition {
	case "currentTab":
		t.confirmLater(t.navigating(e.FrameID, e.URL))
	case "newTab", "newWindow":
		t.expectPopup(e.URL)
	}
}

func (t *Tab) onStarted(e loadEvent) {
	f := t.navigating(e.FrameID, e.URL)
	if f.loader != e.LoaderID {
		f.loader, f.inPlace = e.LoaderID, e.Kind == "sameDocument" || e.Kind == "historySameDocument"
		t.confirmLater(f)
	}
}

func (t *Tab) onRequest(e loadEvent) {
	switch {
	case e.Type == "Script":
		t.beginScript(e)
		return
	case e.Type == "Fetch":
		t.beginWrite(e)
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
		defer t.awaitNextHop(f, next.url)()
		t.answer(f, e.Redirect)
		next.hop = last.hop + 1
	}
	f.stopConfirming()
	f.loader, f.request = e.LoaderID, next
	if t == t.browser.spare {
		t.detach() // A person has typed an address into it.
	}
	if f.id != t.top() {
		t.report(f, next.stage(snippet.Sent))
	} else if t.allows(next.url) {
		t.report(f, next.stage(snippet.Sent))
		t.grantPermissions(next.url)
		t.popupMoved(next.url)
		t.popup.endFirstRequest()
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
	if e.Response != nil {
		t.endWrite(e.RequestID, e.Response.Status)
	}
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
		case f.confirm != nil:
		case request.status != 0 && request.status != http.StatusNoContent && request.status != http.StatusResetContent:
			// This is a download, whose own event comes a moment later. Abandoning the
			// navigation at once would let the step end without it.
			t.confirmLater(f)
			f.awaitsDownload = true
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
	t.confirmLater(f) // An error page should follow.
}

func (t *Tab) onCommitted(e loadEvent) {
	url := e.Frame.URL + e.Frame.Fragment
	if e.Frame.Unreachable != "" {
		url = e.Frame.Unreachable
	}
	f := t.navigating(e.Frame.ID, url)
	restored := e.Type == "BackForwardCacheRestore"
	// A new document usually gets a new script context, in which Chrome starts the
	// agent. Two do not: a page restored from the back-forward cache, and a popup's
	// first page if it has its opener's origin, which keeps the context of
	// about:blank. Their agents are started again below.
	kept := t.documents[f.id] != nil && f.id == t.top()
	if kept && t.documents[f.id].pushed {
		t.documents[f.id].pushed = false
		t.emit(snippet.Event{Gone: true})
	}
	newer := *f
	t.finish(f, snippet.Navigation{Stage: snippet.Committed, URL: url})
	// Another navigation may have started before this one committed. It is still under way.
	if !restored && newer.loader != "" && newer.loader != e.Frame.LoaderID {
		t.navigating(f.id, "")
		if f.loader, f.request = newer.loader, newer.request; f.request == nil {
			t.confirmLater(f)
		}
	}
	if f.id != t.top() {
		return
	}
	t.cutOffFlights(e.Frame.LoaderID)
	// When the new document is in another process, Chrome sends no frameDetached
	// for the frames of the old one.
	for id, child := range t.frames {
		if child != f {
			t.abandon(child)
			delete(t.frames, id)
		}
	}
	if t.popup != nil && url != blankURL {
		t.popup.committed = true
		t.popupMoved(url)
		if t.popup.firstRequest != nil {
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
	// With location = "/next"; history.replaceState(…), this event comes while /next
	// is still to load. So it ends only a navigation that began as same-document.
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
