package cdp

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
)

// This file is the only one that may use the Fetch domain. Chrome keeps one
// list of patterns for a session: Fetch.enable replaces it, and Fetch.disable
// clears it. A feature that sent either by itself would end the interception
// of every other, such as the one that blocks origins.

const requestPaused = "Fetch.requestPaused"

// interception is a session's part in it. It is guarded by the turn.
type interception struct {
	interceptors []*interceptor
	// held are the paused requests whose decision is delayed.
	held []fetch.RequestID
	// leaving says that the session is about to end, so that no more may be held.
	leaving bool
}

// An interceptor is one user of request interception.
type interceptor struct {
	// resource is the type of request that it is asked about, such as Document
	// or XHR. Empty means every type.
	resource network.ResourceType
	// urls, such as "file:*", has Chrome pause only those for it. Others may be paused for another interceptor, and reach it too.
	urls string
	// answers has it asked once the headers of the answer have come, in place of before the request is sent.
	answers bool
	// amend, if set, runs before any decide, and returns the headers to send in place of the request's, or nil.
	amend func(pausedRequest) map[string]string
	// decide runs in turn. If it returns nil, the session's next interceptor is
	// asked, and after the last one the request goes on unchanged.
	decide func(pausedRequest) *decision
}

// pausedRequest is a request that Chrome holds back until we decide on it.
type pausedRequest struct {
	ID       fetch.RequestID      `json:"requestId"`
	FrameID  protocol.FrameID     `json:"frameId"`
	Resource network.ResourceType `json:"resourceType"`
	// NetworkID is its id in Network events.
	NetworkID string `json:"networkId"`
	Request   struct {
		Method  string            `json:"method"`
		URL     string            `json:"url"`
		Headers map[string]string `json:"headers"`
		Body    string            `json:"postData"`
	} `json:"request"`
	// Status and Headers are those of the answer, and Failure stands in their place.
	Status  int                 `json:"responseStatusCode"`
	Headers []fetch.HeaderEntry `json:"responseHeaders"`
	Failure string              `json:"responseErrorReason"`
}

func (r pausedRequest) header(name string) string {
	for _, h := range r.Headers {
		if strings.EqualFold(h.Name, name) {
			return h.Value
		}
	}
	return ""
}

// withHeader is the decision to send the request on with one header set.
func (r pausedRequest) withHeader(name, value string) *decision {
	return &decision{headers: append(r.headersBut(name), &fetch.HeaderEntry{Name: name, Value: value})}
}

func (r pausedRequest) headersBut(name string) (headers []*fetch.HeaderEntry) {
	for other, value := range r.Request.Headers {
		if !strings.EqualFold(other, name) {
			headers = append(headers, &fetch.HeaderEntry{Name: other, Value: value})
		}
	}
	return headers
}

// A decision keeps a request off the network, by aborting it or by answering it, or else sends it on.
type decision struct {
	headers           []*fetch.HeaderEntry
	abort             bool
	status            int64
	contentType, body string
	answerHeaders     http.Header
	// reason, if set, makes an abort a network error. delay holds the decision back.
	reason network.ErrorReason
	delay  time.Duration
	// then, if set, runs once the decision has been sent.
	then func()
}

// intercept adds an interceptor after those that the session has. It needs the
// turn, and calls then once Chrome pauses the requests that it wants.
func (s *session) intercept(user *interceptor, then func(error)) {
	s.interceptors = append(s.interceptors, user)
	s.sendPatterns(then)
}

// stopIntercepting removes an interceptor and leaves the others at work. It needs the turn.
func (s *session) stopIntercepting(user *interceptor, then func(error)) {
	s.interceptors = slices.DeleteFunc(slices.Clone(s.interceptors), func(other *interceptor) bool { return other == user })
	s.sendPatterns(then)
}

// sendPatterns has Chrome pause what any interceptor wants, and no more: each
// paused request costs a round trip.
func (s *session) sendPatterns(then func(error)) {
	reply := func(_ jsonv2.Value, err error) { then(err) }
	if len(s.interceptors) == 0 && len(s.held) > 0 {
		then(nil) // Fetch.disable would send the delayed requests to the server, so it waits for the last of them.
		return
	}
	if len(s.interceptors) == 0 {
		s.send(fetch.CommandDisable, protocol.Empty{}, reply)
		return
	}
	var params fetch.EnableParams
	for _, user := range s.interceptors {
		pattern := fetch.RequestPattern{URLPattern: cmp.Or(user.urls, "*"), ResourceType: user.resource}
		if user.answers {
			pattern.RequestStage = fetch.RequestStageResponse
		}
		if !slices.ContainsFunc(params.Patterns, func(p *fetch.RequestPattern) bool { return *p == pattern }) {
			params.Patterns = append(params.Patterns, &pattern)
		}
	}
	s.send(fetch.CommandEnable, params, reply)
}

// awaitInterception takes the turn for a change of interceptors, and waits
// until Chrome has applied it.
func (c *conn) awaitInterception(ctx context.Context, change func(then func(error))) error {
	applied := make(chan error, 1)
	c.inTurn(func() { change(func(err error) { applied <- err }) })
	select {
	case err := <-applied:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// onPaused gives a paused request exactly one outcome. With none, the page would wait for ever.
func (s *session) onPaused(r pausedRequest) {
	users := slices.DeleteFunc(slices.Clone(s.interceptors), func(user *interceptor) bool {
		return cmp.Or(user.resource, r.Resource) != r.Resource || user.answers != (r.Status != 0 || r.Failure != "")
	})
	amended := false
	for _, user := range users {
		if user.amend == nil {
			continue
		}
		if headers := user.amend(r); headers != nil {
			r.Request.Headers, amended = headers, true
		}
	}
	d := &decision{}
	for _, user := range users {
		if decided := user.decide(r); decided != nil {
			d = decided
			break
		}
	}
	if amended && d.headers == nil {
		d.headers = r.headersBut("")
	}
	if d.delay == 0 {
		s.sendDecision(r.ID, d)
		return
	}
	if s.leaving { // The page may try again as soon as abortHeld has ended its first request.
		s.sendDecision(r.ID, &decision{abort: true})
		return
	}
	s.held = append(s.held, r.ID)
	time.AfterFunc(d.delay, func() {
		s.conn.inTurn(func() {
			if i := slices.Index(s.held, r.ID); i >= 0 {
				s.held = slices.Delete(s.held, i, i+1)
				s.sendDecision(r.ID, d)
			}
			if len(s.interceptors) == 0 {
				s.sendPatterns(func(error) {})
			}
		})
	})
}

// abortHeld ends the delayed requests of a tab that we are about to leave or close. Chrome would send
// them to the server. It needs the turn, and returns the commands that it has sent.
func (t *Tab) abortHeld() (sent []*future[protocol.Empty]) {
	for _, s := range t.session.conn.sessions {
		if s == t.session || s.isBelow(t.session) {
			for _, id := range s.held {
				sent = append(sent, begin(s, fetch.FailRequest, fetch.FailRequestParams{RequestID: id, ErrorReason: network.ErrorReasonAborted}))
			}
			s.held, s.leaving = nil, true
		}
	}
	return sent
}

// abortHeldIn is abortHeld for each tab that is about to close, and waits until Chrome has done it.
func (b *browser) abortHeldIn(ctx context.Context, closes func(*Tab) bool) {
	var sent []*future[protocol.Empty]
	b.conn.inTurn(func() {
		for _, t := range b.tabs {
			if closes(t) {
				sent = append(sent, t.abortHeld()...)
			}
		}
	})
	for _, f := range sent {
		_, _ = f.wait(ctx) // It fails for a request that the page has given up, which needs nothing.
	}
}

func (s *session) sendDecision(id fetch.RequestID, d *decision) {
	switch {
	case !d.abort && d.status == 0:
		// Chrome sends these headers with this hop alone, and pauses the next hop of a redirect anew.
		post(s, fetch.ContinueRequest, fetch.ContinueRequestParams{RequestID: id, Headers: d.headers})
	case d.abort:
		// With any other reason, such as BlockedByClient, Chrome would replace the page by an error page.
		post(s, fetch.FailRequest, fetch.FailRequestParams{RequestID: id, ErrorReason: cmp.Or(d.reason, network.ErrorReasonAborted)})
	default:
		// Without no-store, a later visit could get our answer from the cache in place of the site's.
		headers := []*fetch.HeaderEntry{{Name: "Content-Type", Value: d.contentType}, {Name: "Cache-Control", Value: "no-store"}}
		for name := range d.answerHeaders {
			headers = append(headers, &fetch.HeaderEntry{Name: name, Value: d.answerHeaders.Get(name)})
		}
		post(s, fetch.FulfillRequest, fetch.FulfillRequestParams{RequestID: id, ResponseCode: d.status, Body: []byte(d.body), ResponseHeaders: headers})
	}
	if d.then != nil {
		d.then()
	}
}
