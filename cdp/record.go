package cdp

import (
	"cmp"
	"context"
	"encoding/base64"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/chromedp/cdproto"
	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/network"
	"github.com/hashicorp/golang-lru/v2/simplelru"

	"tabproof/verify"
)

// maxInFlight bounds the requests that are followed at once. A development server's page may ask for a thousand modules.
const maxInFlight = 2048

// boundedBodies has Chrome keep the latest bodies in the page's process, where they cost nothing until one is asked for.
var boundedBodies = network.EnableParams{
	MaxTotalBufferSize: new(int64(16 << 20)), MaxResourceBufferSize: new(int64(2 << 20)), MaxPostDataSize: new(int64(64 << 10)),
}

// Exchange is what is known so far of one request and its answer. Nothing in it is masked.
type Exchange struct {
	// ID is Chrome's for the request, a dot, and the number of redirects before it. A Navigation has the same.
	ID string
	// Kind is document, fetch (XHR too), beacon, or another type of resource, such as script.
	Kind        string
	Method, URL string
	// Page is the address of the document that asked.
	Page string
	At   time.Time
	// Waited is the time until the answer's headers came, and Took until its end.
	Waited, Took time.Duration
	Status       int
	// Failure is the browser's word for a network error, such as net::ERR_FAILED.
	Failure string
	// Source is what answered in the server's place: "the cache" or "a service worker".
	Source string
	// Mocked says that the tab's Conditions answered it, or made it fail.
	Done, Mocked, HasRequestBody    bool
	RequestHeaders, ResponseHeaders map[string]string
	// Each body comes with one report at most, and is nil in the others. For one that never came, call Body.
	RequestBody, ResponseBody []byte

	session   *session
	requestID string
}

// flight is a request that has not ended. Its events come from two processes, in any order.
type flight struct {
	Exchange
	hop int
	// offline says that it was sent while the tab was set so.
	offline bool
	loader  string
	// began is on Chrome's own clock, in seconds.
	began float64
	// sent and received hold each hop's headers as they went over the network. The page's process is not shown cookies.
	sent, received []map[string]string
}

// trafficEvent holds what is read of the Network events.
type trafficEvent struct {
	RequestID   string  `json:"requestId"`
	LoaderID    string  `json:"loaderId"`
	Type        string  `json:"type"`
	DocumentURL string  `json:"documentURL"`
	Timestamp   float64 `json:"timestamp"`
	WallTime    float64 `json:"wallTime"`
	Request     struct {
		Method  string            `json:"method"`
		URL     string            `json:"url"`
		Headers map[string]string `json:"headers"`
		HasBody bool              `json:"hasPostData"`
		Parts   []struct {
			Bytes []byte `json:"bytes"`
		} `json:"postDataEntries"`
	} `json:"request"`
	Response             *trafficResponse  `json:"response"`
	Redirect             *trafficResponse  `json:"redirectResponse"`
	RedirectHasExtraInfo bool              `json:"redirectHasExtraInfo"`
	Headers              map[string]string `json:"headers"`
	StatusCode           int               `json:"statusCode"`
	ErrorText            string            `json:"errorText"`
	BlockedReason        string            `json:"blockedReason"`
	CORS                 struct {
		Error string `json:"corsError"`
	} `json:"corsErrorStatus"`
}

type trafficResponse struct {
	Status     int               `json:"status"`
	Headers    map[string]string `json:"headers"`
	FromCache  bool              `json:"fromDiskCache"`
	FromWorker bool              `json:"fromServiceWorker"`
}

// Record sets the one function that is told of each change to a request for a document or for data, and of any
// other request that fails. It hears of a change before the listener does, and must not block or call the tab.
func (t *Tab) Record(record func(Exchange)) { t.record.Store(&record) }

// onTraffic needs the turn. An event that does not decode is left for the tab's other handlers to report.
func (t *Tab) onTraffic(s *session, method cdproto.MethodType, params jsonv2.Value) {
	var e trafficEvent
	name, _ := strings.CutPrefix(string(method), "Network.")
	wanted := strings.HasPrefix(name, "requestWillBeSent") || strings.HasPrefix(name, "responseReceived") || strings.HasPrefix(name, "loading")
	if !wanted || t.record.Load() == nil || decode(params, &e) != nil {
		return
	}
	f := t.flight(e.RequestID)
	f.session = s
	switch name {
	case "requestWillBeSent":
		t.onSent(f, e)
		return
	case "requestWillBeSentExtraInfo":
		f.sent = append(f.sent, e.Headers)
	case "responseReceivedExtraInfo":
		// This is the only word of the status if Chrome keeps the answer from the page, as when CORS forbids it.
		if f.received = append(f.received, e.Headers); len(f.received) == f.hop+1 {
			f.Status = cmp.Or(f.Status, e.StatusCode)
		}
	case "responseReceived":
		f.answer(e.Response, e.Timestamp)
	case "loadingFinished", "loadingFailed":
		t.onLanded(f, e)
	}
	t.tell(f, nil)
}

func (t *Tab) flight(id string) *flight {
	if t.flights == nil {
		t.flights, _ = simplelru.NewLRU[string, *flight](maxInFlight, nil) // It fails only for a size below one.
	}
	f, known := t.flights.Get(id)
	if !known {
		f = &flight{Exchange: Exchange{requestID: id}}
		t.flights.Add(id, f)
	}
	return f
}

var kinds = map[string]string{"XHR": "fetch", "EventSource": "fetch", "Ping": "beacon"}

func (t *Tab) onSent(f *flight, e trafficEvent) {
	switch {
	case e.Redirect != nil && f.ID != "":
		if !e.RedirectHasExtraInfo { // It came from the cache, so any headers so far are the next hop's.
			f.sent, f.received = slices.Insert(f.sent, min(f.hop, len(f.sent)), nil), slices.Insert(f.received, min(f.hop, len(f.received)), nil)
		}
		// A mock never answers with a redirect. If Mocked is already set, it belongs to the next hop, so carry it
		// over.
		mocked := f.Mocked
		f.answer(e.Redirect, e.Timestamp)
		f.Done, f.Took, f.Mocked = true, f.Waited, false
		t.tell(f, nil)
		f.hop++
		f.Exchange = Exchange{session: f.session, requestID: f.requestID, Mocked: mocked}
	case f.ID != "":
		return // A frame's session and its parent's both report it.
	}
	f.ID, f.loader, f.began = e.RequestID+"."+strconv.Itoa(f.hop), e.LoaderID, e.Timestamp
	f.Kind, f.Method, f.URL, f.Page = cmp.Or(kinds[e.Type], strings.ToLower(e.Type)), e.Request.Method, e.Request.URL, e.DocumentURL
	f.At, f.RequestHeaders, f.HasRequestBody = time.UnixMicro(int64(e.WallTime*1e6)), e.Request.Headers, e.Request.HasBody
	f.offline = t.conditions.Offline
	var body []byte
	for _, part := range e.Request.Parts {
		if part.Bytes == nil { // A file or a Blob, which the event leaves out.
			body = nil
			break
		}
		body = append(body, part.Bytes...)
	}
	t.tell(f, body)
}

func (f *flight) since(timestamp float64) time.Duration {
	return max(0, time.Duration((timestamp-f.began)*float64(time.Second)))
}

func (f *flight) answer(r *trafficResponse, timestamp float64) {
	if r == nil {
		return
	}
	f.Status, f.ResponseHeaders, f.Waited = r.Status, r.Headers, f.since(timestamp)
	if r.FromWorker {
		f.Source = "a service worker"
	} else if r.FromCache {
		f.Source = "the cache"
	}
}

func (t *Tab) onLanded(f *flight, e trafficEvent) {
	t.flights.Remove(e.RequestID)
	f.Done, f.Took = true, f.since(e.Timestamp)
	f.Waited = min(f.Waited, f.Took) // It was timed in the page's process, which may have been busy.
	switch {
	case e.CORS.Error != "":
		f.Failure = "blocked by CORS: " + e.CORS.Error
	case e.BlockedReason != "":
		f.Failure = "blocked by the browser: " + e.BlockedReason
	case f.Status != 0 && (e.ErrorText == "net::ERR_ABORTED" || e.ErrorText == "net::ERR_HTTP_RESPONSE_CODE_FAILURE"):
		// Chrome ends a 204, a download and an error with no body in this way.
	default:
		f.Failure = e.ErrorText
	}
	// Chrome forgets bodies when the page leaves. These are the ones that will be asked for afterwards.
	posted := f.Kind == "document" && (verify.Request{Method: f.Method}).IsWrite()
	if f.carriesData() && (f.Status >= http.StatusBadRequest || posted) {
		f.session.send(network.CommandGetResponseBody, network.GetResponseBodyParams{RequestID: network.RequestID(e.RequestID)}, func(reply jsonv2.Value, err error) {
			var body encodedBody
			if err == nil && decode(reply, &body) == nil {
				f.ResponseBody = body.bytes()
				t.tell(f, nil)
			}
		})
	}
}

// cutOffFlights ends the requests of the documents that loader has replaced, of which Chrome says no more.
func (t *Tab) cutOffFlights(loader string) {
	if t.flights == nil {
		return
	}
	for _, f := range t.flights.Values() {
		if f.loader != "" && f.loader != loader && f.Kind != "document" && !f.Done {
			f.Done = true
			t.tell(f, nil)
		}
	}
}

func (e Exchange) carriesData() bool {
	return e.Kind == "document" || e.Kind == "fetch" || e.Kind == "beacon"
}

func (t *Tab) tell(f *flight, requestBody []byte) {
	failed := f.Status >= http.StatusBadRequest || f.Failure != "" && f.Failure != "net::ERR_ABORTED"
	record := t.record.Load()
	// Chrome asks every site for an icon, whether or not the page names one.
	if record == nil || f.ID == "" || !f.carriesData() && (!failed && !f.Mocked || strings.HasSuffix(f.URL, "/favicon.ico")) {
		return
	}
	e := f.Exchange
	// Offline, the cache or a service worker may still answer.
	e.Mocked = e.Mocked || f.offline && f.Status == 0
	if e.RequestBody = requestBody; f.hop < len(f.sent) && len(f.sent[f.hop]) > 0 {
		e.RequestHeaders = f.sent[f.hop]
	}
	if f.hop < len(f.received) && len(f.received[f.hop]) > 0 {
		e.ResponseHeaders = f.received[f.hop]
	}
	(*record)(e)
}

// encodedBody is the reply to both commands that give a body.
type encodedBody struct {
	Response string `json:"body"`
	Request  string `json:"postData"`
	Base64   bool   `json:"base64Encoded"`
}

func (b encodedBody) bytes() []byte {
	text := b.Response + b.Request
	if b.Base64 {
		if data, err := base64.StdEncoding.DecodeString(text); err == nil {
			return data
		}
	}
	return []byte(text)
}

// Body asks Chrome for the body of the request, or else of its answer. It fails for one that is over 2 MiB,
// that newer ones have pushed out, that the page never read, or whose page has gone. After a redirect
// it gives the last hop's.
func (e Exchange) Body(ctx context.Context, ofRequest bool) ([]byte, error) {
	command := protocol.Command[network.GetResponseBodyParams, encodedBody]{Method: network.CommandGetResponseBody}
	if ofRequest {
		command.Method = network.CommandGetRequestPostData
	}
	body, err := call(ctx, e.session, command, network.GetResponseBodyParams{RequestID: network.RequestID(e.requestID)})
	if err != nil {
		return nil, err
	}
	return body.bytes(), nil
}
