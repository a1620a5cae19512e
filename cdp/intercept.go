package cdp

import (
	"cmp"
	"context"
	"slices"
	"strings"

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

// An interceptor is one user of request interception.
type interceptor struct {
	// resource is the type of request that it is asked about, such as Document
	// or XHR. Empty means every type.
	resource network.ResourceType
	// urls, such as "file:*", has Chrome pause only those for it. Others may be paused for another interceptor, and reach it too.
	urls string
	// answers has it asked once the headers of the answer have come, in place of before the request is sent.
	answers bool
	// decide runs in turn. If it returns nil, the session's next interceptor is
	// asked, and after the last one the request goes on unchanged.
	decide func(pausedRequest) *decision
}

// pausedRequest is a request that Chrome holds back until we decide on it.
type pausedRequest struct {
	ID       fetch.RequestID      `json:"requestId"`
	FrameID  protocol.FrameID     `json:"frameId"`
	Resource network.ResourceType `json:"resourceType"`
	Request  struct {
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
	headers := []*fetch.HeaderEntry{{Name: name, Value: value}}
	for other, kept := range r.Request.Headers {
		if !strings.EqualFold(other, name) {
			headers = append(headers, &fetch.HeaderEntry{Name: other, Value: kept})
		}
	}
	return &decision{headers: headers}
}

// A decision keeps a request off the network, by aborting it or by answering it, or sends it with other headers.
type decision struct {
	headers           []*fetch.HeaderEntry
	abort             bool
	status            int64
	contentType, body string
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
	for _, user := range s.interceptors {
		if cmp.Or(user.resource, r.Resource) != r.Resource || user.answers != (r.Status != 0 || r.Failure != "") {
			continue
		}
		if d := user.decide(r); d != nil {
			s.sendDecision(r.ID, d)
			return
		}
	}
	post(s, fetch.ContinueRequest, fetch.ContinueRequestParams{RequestID: r.ID})
}

func (s *session) sendDecision(id fetch.RequestID, d *decision) {
	switch {
	case d.headers != nil:
		post(s, fetch.ContinueRequest, fetch.ContinueRequestParams{RequestID: id, Headers: d.headers})
	case d.abort:
		// With any other reason, such as BlockedByClient, Chrome would replace the page by an error page.
		post(s, fetch.FailRequest, fetch.FailRequestParams{RequestID: id, ErrorReason: network.ErrorReasonAborted})
	default:
		// Without no-store, a later visit could get our answer from the cache in place of the site's.
		post(s, fetch.FulfillRequest, fetch.FulfillRequestParams{
			RequestID: id, ResponseCode: d.status, Body: []byte(d.body),
			ResponseHeaders: []*fetch.HeaderEntry{{Name: "Content-Type", Value: d.contentType}, {Name: "Cache-Control", Value: "no-store"}},
		})
	}
	if d.then != nil {
		d.then()
	}
}
