package verify

import (
	"slices"
	"strings"
)

// This file says what one request means: whether it is a write, and whether it failed.

// Request is a fetch, XHR, beacon or navigation.
type Request struct {
	ID string `json:"id"`
	// Method is empty where the tab cannot tell, and for a message on a socket.
	Method string `json:"method"`
	URL    string `json:"url"`
	// Kind is fetch (XHR too), beacon (a no-cors read too), navigation or stream (a socket).
	Kind  string `json:"kind"`
	Cause Cause  `json:"cause"`
	// Key tells apart the requests that share a method and URL, such as
	// GraphQL operations. Only a request with the same key is a retry.
	Key    string `json:"key,omitempty"`
	Status int    `json:"status,omitempty"`
	// Answered is set once the outcome is known; Open while a body still flows.
	Answered bool `json:"answered,omitempty"`
	Open     bool `json:"open,omitempty"`
	Aborted  bool `json:"aborted,omitempty"`
	// CutOff says that its document went while it was open, so no more will be heard of it.
	CutOff bool `json:"cut_off,omitempty"`
	// Failure is a network error's text. Body is the start of the answer, where that can bear on a verdict.
	Failure string `json:"failure,omitempty"`
	Body    string `json:"body,omitempty"`
	// Redirect is the path at which a redirected write ended.
	Redirect string `json:"redirect,omitempty"`
	// Loading marks what a new document asked for while it loaded.
	Loading bool `json:"loading,omitempty"`
	// Query marks a GraphQL query, which reads whatever its method.
	Query bool `json:"query,omitempty"`
	// Opaque marks a no-cors write, whose status the page cannot see, and Keepalive one that outlives its document.
	Opaque    bool `json:"opaque,omitempty"`
	Keepalive bool `json:"keepalive,omitempty"`
	// Streaming marks an answer that comes as a stream of messages, and may never end.
	Streaming bool `json:"streaming,omitempty"`
	// Precedents is how often the page had sent a write like it by itself.
	Precedents int `json:"precedents,omitempty"`
	// Mocked marks one that a mock answered, or that failed because the tab was set offline.
	Mocked bool `json:"mocked,omitempty"`
	// ForMock says that one of the tab's mocks should answer it. Without Mocked, it has gone round that mock, or is not there yet.
	ForMock bool `json:"-"`
	// BeganMS is when the page sent it, in Unix time by the page's clock. Number is the tab's name for it, as in request:7.
	BeganMS int64 `json:"began_ms,omitempty"`
	Number  int   `json:"-"`
	// ByWorker marks a write that a worker sent. A service worker's may be the page's own, passed on.
	ByWorker bool `json:"-"`
}

// IsWrite reports whether the method is other than GET or HEAD. One that is not
// known counts, since it may have changed something.
func (r Request) IsWrite() bool { return !slices.Contains([]string{"GET", "HEAD"}, r.Method) }

// Failed is the one answer to "did this request fail?". Whether that is an error
// of a step's also depends on its cause, on retries and on the step's checks.
func (r Request) Failed() bool { return newRequest(r).failed }

// FailedAnew reports whether a request that ended outside any step is worth listing
// under late. previous, if known, is the page's last one like it: a heartbeat that
// always fails is no news, and nor is what a document asked for while it loaded.
func (r Request) FailedAnew(previous *Request) bool {
	return r.Failed() && !r.Loading && (previous == nil || !previous.Failed())
}

// request is a Request with the rules' conclusions about it, such as whether it failed.
type request struct {
	Request
	// problem is what the status does not say: a network error, or a body error.
	problem string
	// guessed says that the problem rests on the shape of a body.
	guessed bool
	// detail is the start of the body that came with a failing status.
	detail string
	failed bool
	// noise marks a beacon, telemetry or an ignored request: never an error or an effect.
	noise bool
	// started and answered number the observations that brought its start and its outcome.
	started, answered int
}

// maxDetail bounds a kept detail, in characters. It is well over what is shown, so that a secret is masked before it is cut.
const maxDetail = 4000

func newRequest(facts Request) request { return readRequest(facts, ofRead) }

// readRequest applies the rules to a request. read says how to take its body, unless it changes something.
func readRequest(facts Request, read bodyOf) request {
	r := request{Request: facts}
	switch {
	case r.Method == "" && r.Kind == "stream":
		// A page may have another way to its server, so a dead socket is never the action's error outright.
		r.Method, r.Cause = "SEND", Unknown
	case r.Method == "":
		r.Method = "?"
	}
	if r.CutOff {
		r.Answered, r.Open = true, false
		if r.IsWrite() && r.Status == 0 {
			// The server may have taken it or not, and nobody will learn which.
			r.Cause, r.Failure = Unknown, "the page left before the answer"
		} else {
			r.Aborted = r.Status == 0
		}
	}
	switch {
	case r.bounced():
		r.problem = "redirected to the sign-in page " + r.Redirect
	case r.Status >= 400:
		r.problem, r.detail = r.Failure, Clip(detailOf(r.Body), maxDetail)
	case r.Failure != "" || r.Body == "":
		r.problem = r.Failure
	default:
		r.problem = r.refusal(read)
		r.guessed = r.problem != ""
	}
	r.Body = "" // A step keeps hundreds of requests, and has no more use for their bodies.
	// Pages ask for what may not exist, as in GET /api/draft, and take a 404 for "none".
	absent := r.Status == 404 && (!r.IsWrite() || facts.Method == "") && r.Kind != "navigation"
	r.failed = r.Answered && !r.Aborted && !absent && (r.Status >= 400 || r.problem != "")
	if facts.Method == "" && r.Kind == "fetch" && !r.failed {
		// This fetch was seen only through resource timing, which gives no method. If it failed it can cast doubt,
		// but a success must not count as the action's effect.
		r.Cause = Background
	}
	return r
}

// changes reports whether the request is meant to change something.
func (r Request) changes() bool { return r.IsWrite() && !r.Query }

// refusal returns the words with which the request's body says no, or "".
func (r Request) refusal(read bodyOf) string {
	switch {
	case !r.changes():
		return read.refusal(r.Body)
	case r.Body == "0" && strings.Contains(r.URL, "/admin-ajax.php"):
		return "the answer is 0" // WordPress says so when nothing handled the call. Elsewhere 0 is a count.
	}
	return bodyError(r.Body)
}

var (
	signInPattern  = lazily(`(?i)/(log|sign)[-_]?(in|on)(\.\w+)?/?$`)
	sessionPattern = lazily(`(?i)(log|sign)[-_]?(in|on|out|off|up)|auth|session|password|register`)
)

// bounced reports whether a write ended at a sign-in page, as it does once a
// session has expired: the script that sent it sees only that page's 200.
func (r Request) bounced() bool {
	return r.IsWrite() && r.Status/100 == 2 && signInPattern.MatchString(r.Redirect) && !sessionPattern.MatchString(ShortURL(r.URL, false))
}
