package cdp

import (
	"github.com/chromedp/cdproto"
	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"

	"tabproof/snippet"
	"tabproof/verify"
)

const maxWorkerWrites = 200

// worker reports the writes of a page's dedicated worker or service worker, where no agent runs.
// It is guarded by the turn.
type worker struct {
	tab *Tab
	// writes holds those that have no outcome yet, by Chrome's request id.
	writes map[string]verify.Request
}

func (t *Tab) adoptWorker(parent *session, a attachment) {
	w := &worker{tab: t, writes: map[string]verify.Request{}}
	s := &session{conn: parent.conn, id: a.SessionID, parent: parent, onEvent: w.onEvent, onEnd: w.onEnd, ofWorker: true}
	if a.Target.Type == "service_worker" {
		s.serviceWorker = a.Target.ID
	}
	s.conn.sessions[s.id] = s
	post(s, network.Enable, boundedBodies)
	t.imposeOnWorker(s, Conditions{})
	t.refusal.cover(s)
	post(s, runtime.RunIfWaitingForDebugger, protocol.Empty{})
}

func (w *worker) onEvent(s *session, method cdproto.MethodType, params jsonv2.Value) error {
	w.tab.onTraffic(s, method, params)
	switch method {
	case "Inspector.targetReloadedAfterCrash":
		// Chrome says this of a service worker that starts again, and holds it, with the page's requests, until it is resumed.
		post(s, runtime.RunIfWaitingForDebugger, protocol.Empty{})
	case "Network.requestWillBeSent":
		return on(params, w.onRequest)
	case "Network.responseReceived", "Network.loadingFailed":
		return on(params, func(e loadEvent) {
			if e.Response != nil {
				w.settle(e.RequestID, e.Response.Status, "")
			} else {
				w.settle(e.RequestID, 0, e.ErrorText)
			}
		})
	}
	return nil
}

func (w *worker) onRequest(e loadEvent) {
	// A request with the same Key counts as a retry, and excuses this one's failure.
	// We do not read a worker's bodies to compare them, so each gets a key of its own.
	r := verify.Request{ID: e.RequestID, Key: e.RequestID, Method: e.Request.Method, URL: e.Request.URL, Kind: "fetch", ByWorker: true}
	// A CORS preflight and a redirect's next hop belong to a request that is already reported.
	if r.IsWrite() && e.Type != "Preflight" && e.Redirect == nil && len(w.writes) < maxWorkerWrites {
		w.writes[r.ID] = r
		w.tab.emit(snippet.Event{WorkerWrite: &r})
	}
}

func (w *worker) settle(id string, status int, failure string) {
	if r, open := w.writes[id]; open {
		delete(w.writes, id)
		r.Answered, r.Status, r.Failure, r.Aborted = true, status, failure, failure == "net::ERR_ABORTED"
		w.tab.emit(snippet.Event{WorkerWrite: &r})
	}
}

func (w *worker) onEnd(*session) {
	for id := range w.writes {
		w.settle(id, 0, "its worker ended before the answer")
	}
}
