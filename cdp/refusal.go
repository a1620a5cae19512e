package cdp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"

	"tabproof/snippet"
	"tabproof/verify"
)

// This file keeps every write of a tab from its server. refusal_end.go gives the tab back.

// writeTypes are the types of request that can have a body. Pausing scripts and images too would slow every load.
var writeTypes = []network.ResourceType{network.ResourceTypeDocument, network.ResourceTypeXHR, network.ResourceTypeFetch,
	network.ResourceTypePing, network.ResourceTypeCSPViolationReport, network.ResourceTypeOther}

// WriteRefusal answers 500 to each write of a tab, its frames, its workers and the tabs that it opens.
// Its methods are for one goroutine.
type WriteRefusal struct {
	tab *Tab
	// confine is the script for each new document. backup and saved are what SaveStorage has kept of savedAt.
	confine, backup, savedAt string
	saved                    json.RawMessage
	// foundWorkers is the extension's word that the page may have a shared worker.
	foundWorkers bool

	// The rest is guarded by the turn.
	// sessions holds those that intercept for it, each with the id of its copy of confine.
	sessions     map[*session]page.ScriptIdentifier
	interceptors []*interceptor
	// origins are those of the documents that it has covered.
	origins map[string]bool
	count   int
}

// RefuseWrites begins a refusal. Unless it fails, the caller must end it with Leave and then Lift.
func (t *Tab) RefuseWrites(ctx context.Context) (*WriteRefusal, error) {
	ctx, stop := t.unlessDialog(ctx)
	defer stop(nil)
	confine, err := snippet.RefusalTask{Do: "confine", InExtension: t.browser.tunnelled}.Script()
	if err != nil {
		return nil, err
	}
	w := &WriteRefusal{tab: t, confine: confine, sessions: map[*session]page.ScriptIdentifier{}, origins: map[string]bool{}}
	for _, resource := range writeTypes {
		w.interceptors = append(w.interceptors, &interceptor{resource: resource, decide: w.decide})
	}
	if w.foundWorkers, err = w.tellExtension(ctx, true); err != nil {
		return nil, verify.Errorf(verify.Unsupported, "this copy of the extension cannot refuse writes (%v); "+
			"write it anew with tabproof extension DIR, and reload it in the browser", err)
	}
	var sent []*future[protocol.Empty]
	t.session.conn.inTurn(func() {
		t.refusal = w
		for _, d := range t.documents {
			w.origins[d.origin] = true
		}
		// Only the browser's own session sees a new tab's first request, and what a closing tab sends.
		if !t.browser.tunnelled {
			sent = append(sent, w.intercept(t.browser.root))
		}
		for _, s := range t.allSessions() {
			// A service worker that has stopped answers nothing until it starts again.
			if applied := w.cover(s); !s.ofWorker {
				sent = append(sent, applied)
			}
		}
	})
	for _, f := range sent {
		// A frame may go at any moment, and then needs nothing.
		if err = t.await(ctx, f.ready); err == nil && !errors.Is(f.err, snippet.ErrClosed) {
			err = f.err
		}
		if err != nil {
			w.Lift()
			return nil, cause(ctx, err)
		}
	}
	return w, nil
}

// allSessions returns the tab's own, and those of its frames and workers. It needs the turn.
func (t *Tab) allSessions() (all []*session) {
	for _, s := range t.session.conn.sessions {
		if s == t.session || s.isBelow(t.session) {
			all = append(all, s)
		}
	}
	return all
}

// tellExtension has the extension load the page again if it must let go of the tab during the refusal,
// as when the person presses Cancel on the debugging bar. The page would otherwise retry its writes unchecked.
func (w *WriteRefusal) tellExtension(ctx context.Context, refusing bool) (foundWorkers bool, err error) {
	if !w.tab.browser.tunnelled {
		return false, nil
	}
	command := protocol.Command[map[string]bool, map[string]bool]{Method: "Tabproof.setRefusing"}
	reply, err := call(ctx, w.tab.session, command, map[string]bool{"refusing": refusing})
	return reply["workers"], err
}

// cover extends the refusal to a page, a frame or a worker. It needs the turn, and does nothing if w is nil.
func (w *WriteRefusal) cover(s *session) (applied *future[protocol.Empty]) {
	if w == nil {
		return nil
	}
	// A service worker may answer a write itself, with "queued", and the page would never see the 500.
	post(s, network.SetBypassServiceWorker, network.SetBypassServiceWorkerParams{Bypass: true})
	applied = w.intercept(s)
	if !s.ofWorker {
		w.addScript(s)
	}
	return applied
}

// intercept goes before the session's other interceptors, since a mock with only a delay sends its request on.
func (w *WriteRefusal) intercept(s *session) *future[protocol.Empty] {
	applied := &future[protocol.Empty]{ready: make(chan struct{})}
	w.sessions[s] = ""
	s.interceptors = slices.Concat(w.interceptors, s.interceptors)
	s.sendPatterns(func(err error) {
		applied.err = err
		close(applied.ready)
	})
	return applied
}

// Count is how many writes have been refused.
func (w *WriteRefusal) Count() (count int) {
	w.tab.session.conn.inTurn(func() { count = w.count })
	return count
}

func (w *WriteRefusal) decide(r pausedRequest) *decision {
	sent := r.sentHeaders()
	from, covered := w.sender(r, sent)
	if !covered {
		return nil
	}
	if r.Resource == network.ResourceTypeDocument && len(w.origins) < maxOrigins {
		w.origins[originOf(r.Request.URL)] = true
	}
	switch asked := sent.Get("Access-Control-Request-Method"); {
	case r.Request.Method == http.MethodOptions && isWriteMethod(asked):
		// If the server refused this preflight, the page would see a network error in place of the 500.
		return &decision{status: http.StatusNoContent, contentType: "text/plain", answerHeaders: consent(sent)}
	case !isWriteMethod(r.Request.Method), r.Request.Method == http.MethodPost && isOnlyGraphQLQuery(r.Request.Body):
		return nil
	case from != nil && from.isForPage(r) && !from.allows(r.Request.URL):
		return nil // The interceptor that blocks origins aborts it.
	}
	w.count++
	if from != nil && r.NetworkID != "" {
		from.markMocked(r.NetworkID)
	}
	refusal := &decision{status: http.StatusInternalServerError, answerHeaders: consent(sent)}
	refusal.contentType, refusal.body = refusalBody(sent.Get("Accept"))
	return refusal
}

func isWriteMethod(method string) bool {
	return !slices.Contains([]string{"", http.MethodGet, http.MethodHead, http.MethodOptions}, method)
}

// sender finds the tab that a request is from, and reports whether the refusal covers it. The browser's session
// pauses every tab's requests. One that names no frame of ours, such as a service worker's, goes by its origin.
func (w *WriteRefusal) sender(r pausedRequest, sent http.Header) (from *Tab, covered bool) {
	b := w.tab.browser
	for _, t := range b.tabs {
		if t.top() == r.FrameID || t.documents[r.FrameID] != nil || t.frames[r.FrameID] != nil {
			return t, t.refusal == w
		}
	}
	origin := cmp.Or(sent.Get("Origin"), "null")
	return nil, b.tunnelled || w.origins[origin] || origin == "null" && isWriteMethod(r.Request.Method)
}

// originPattern reads an address that the browser has spelt, so it needs no normalising.
var originPattern = regexp.MustCompile(`^(?:blob:)?(\w+://)(?:[^/?#]*@)?([^/?#]*)`)

func originOf(address string) string {
	return string(originPattern.ExpandString(nil, "$1$2", address, originPattern.FindStringSubmatchIndex(address)))
}

// refusalBody is in the form that a server would choose, so that a page's own handling of errors is what gets tested.
func refusalBody(accept string) (contentType, body string) {
	if strings.Contains(accept, "text/html") && !strings.HasPrefix(accept, "application/json") {
		// The link keeps Chrome from asking the site for /favicon.ico.
		return "text/html; charset=utf-8", fmt.Sprintf(`<!doctype html><link rel=icon href="data:,"><title>500</title><h1>%s</h1>`, verify.RefusedWrite)
	}
	return "application/json", fmt.Sprintf(`{"error":%[1]q,"message":%[1]q}`, verify.RefusedWrite)
}
