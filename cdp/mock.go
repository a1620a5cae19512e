package cdp

import (
	"net/http"
	"slices"
	"time"

	"github.com/chromedp/cdproto/network"
)

// Mock is what becomes of a request in place of its server's answer.
type Mock struct {
	// With no Status and no Abort, the request goes to the server after Delay.
	Status            int
	ContentType, Body string
	Abort             bool
	Delay             time.Duration
}

// interceptForConditions has a session pause requests if the tab's conditions need that, and else stop. It needs the turn.
func (t *Tab) interceptForConditions(s *session, then func(error)) {
	s.interceptors = slices.DeleteFunc(slices.Clone(s.interceptors), func(user *interceptor) bool { return user.amend != nil })
	if !t.conditions.intercepts() {
		s.sendPatterns(then)
		return
	}
	s.intercept(&interceptor{amend: t.amend, decide: t.mock}, then)
}

func (t *Tab) isForPage(r pausedRequest) bool {
	return r.Resource == network.ResourceTypeDocument && r.FrameID == t.top()
}

func (t *Tab) amend(r pausedRequest) map[string]string {
	page := "null"
	if t.isForPage(r) {
		page = ""
	} else if top := t.documents[t.top()]; top != nil {
		page = top.origin
	}
	headers := r.sentHeaders()
	if t.conditions.Amend == nil || !t.conditions.Amend(r.Request.URL, page, headers) {
		return nil
	}
	amended := map[string]string{}
	for name := range headers {
		amended[name] = headers.Get(name)
	}
	return amended
}

func (r pausedRequest) sentHeaders() http.Header {
	headers := http.Header{}
	for name, value := range r.Request.Headers {
		headers.Set(name, value)
	}
	return headers
}

func (t *Tab) mock(r pausedRequest) *decision {
	// An answer from here would keep the request from the interceptor that blocks origins.
	if t.conditions.Mock == nil || t.isForPage(r) && !t.allows(r.Request.URL) {
		return nil
	}
	sent := r.sentHeaders()
	if r.Request.Method == http.MethodGet && sent.Get("X-Tabproof") == "read" {
		return nil // A fetch: read is there to ask the server.
	}
	method, preflight := r.Request.Method, false
	if asked := sent.Get("Access-Control-Request-Method"); method == http.MethodOptions && asked != "" {
		method, preflight = asked, true
	}
	m := t.conditions.Mock(method, r.Request.URL, preflight)
	switch {
	case m == nil, preflight && m.Status == 0 && !m.Abort:
		return nil
	case preflight:
		return &decision{status: http.StatusNoContent, contentType: "text/plain", answerHeaders: consent(sent)}
	case m.Status == 0 && !m.Abort:
		return &decision{delay: m.Delay}
	}
	if r.NetworkID != "" {
		t.markMocked(r.NetworkID)
	}
	if m.Abort {
		return &decision{delay: m.Delay, abort: true, reason: network.ErrorReasonConnectionFailed}
	}
	return &decision{delay: m.Delay, status: int64(m.Status), contentType: m.ContentType, body: m.Body, answerHeaders: consent(sent)}
}

func (t *Tab) markMocked(networkID string) {
	f := t.flight(networkID)
	f.Mocked = true
	t.tell(f, nil)
}

// consent gives the CORS headers without which a page could not read the mocked answer of another origin.
func consent(sent http.Header) http.Header {
	if sent.Get("Origin") == "" {
		return nil
	}
	// If Chrome remembered this consent, it would send the real request unasked once the mock has gone.
	headers := http.Header{"Access-Control-Max-Age": {"0"}}
	for name, value := range map[string]string{
		"Origin": sent.Get("Origin"), "Credentials": "true",
		"Methods": sent.Get("Access-Control-Request-Method"), "Headers": sent.Get("Access-Control-Request-Headers"),
	} {
		if value != "" {
			headers.Set("Access-Control-Allow-"+name, value)
		}
	}
	return headers
}
