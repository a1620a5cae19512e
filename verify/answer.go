package verify

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// This file says what one request means: whether it is a write, whether it
// failed, and whether it matters at all.

// Request is a fetch, XHR, beacon or navigation.
type Request struct {
	ID string `json:"id"`
	// Method is empty where the tab cannot tell, and for a message on a socket.
	Method string `json:"method"`
	URL    string `json:"url"`
	// Kind is fetch (XHR too), beacon (no-cors too), navigation or stream (a socket).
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
	// Failure is a network error's text. Body is the answer to a write, if it is small.
	Failure string `json:"failure,omitempty"`
	Body    string `json:"body,omitempty"`
	// Redirect is the path at which a redirected write ended.
	Redirect string `json:"redirect,omitempty"`
	// Loading marks what a new document asked for while it loaded.
	Loading bool `json:"loading,omitempty"`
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

// request is a Request with what the rules make of it.
type request struct {
	Request
	// problem is what the status does not say: a network error, or a body error.
	problem string
	failed  bool
	// noise marks a beacon, telemetry or an ignored request: never an error or an effect.
	noise bool
	// started and answered number the observations that brought its start and its outcome.
	started, answered int
}

func newRequest(facts Request) request {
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
			// The server may have taken it or not, and nobody will learn which. That is
			// so with keepalive too: it keeps the request alive, and its answer is still lost.
			r.Cause, r.Failure = Unknown, "the page left before the answer"
		} else {
			r.Aborted = r.Status == 0
		}
	}
	switch {
	case r.bounced():
		r.problem = "redirected to the sign-in page " + r.Redirect
	case r.IsWrite() && r.Status/100 == 2:
		r.problem = cmp.Or(r.Failure, bodyError(r.Body))
	default:
		r.problem = r.Failure
	}
	r.Body = "" // A step keeps hundreds of requests, and has no more use for their bodies.
	// Pages ask for what may not exist, as in GET /api/draft, and take a 404 for "none".
	absent := r.Status == 404 && (!r.IsWrite() || facts.Method == "") && r.Kind != "navigation"
	r.failed = r.Answered && !r.Aborted && !absent && (r.Status >= 400 || r.problem != "")
	if facts.Method == "" && r.Kind == "fetch" && !r.failed {
		// Only its address and status are known, so it can cast doubt but prove nothing.
		r.Cause = Background
	}
	return r
}

var (
	signInPattern  = regexp.MustCompile(`(?i)/(log|sign)[-_]?(in|on)(\.\w+)?/?$`)
	sessionPattern = regexp.MustCompile(`(?i)(log|sign)[-_]?(in|on|out|off|up)|auth|session|password|register`)
)

// bounced reports whether a write ended at a sign-in page, as it does once a
// session has expired: the script that sent it sees only that page's 200.
func (r Request) bounced() bool {
	return r.IsWrite() && r.Status/100 == 2 && signInPattern.MatchString(r.Redirect) && !sessionPattern.MatchString(ShortURL(r.URL, false))
}

// RoutineAfter is how often a page must have sent a write by itself before the
// next one like it is routine, such as a heartbeat, and no step's business. Until
// then it may be the action's. cause is what that next one was traced to.
func RoutineAfter(cause Cause) int {
	if cause == Background {
		return 1
	}
	return 2
}

// telemetryHosts receive analytics and crash reports, at these names or below.
var telemetryHosts = []string{
	"google-analytics.com", "analytics.google.com", "googletagmanager.com", "doubleclick.net",
	"googlesyndication.com", "googleadservices.com", "api.segment.io", "cdn.segment.com",
	"api-js.mixpanel.com", "api.mixpanel.com", "api.amplitude.com", "api2.amplitude.com",
	"ingest.sentry.io", "ingest.us.sentry.io", "ingest.de.sentry.io", "notify.bugsnag.com",
	"sessions.bugsnag.com", "browser-intake-datadoghq.com", "browser-intake-datadoghq.eu",
	"nr-data.net", "in.hotjar.com", "hotjar.io", "clarity.ms", "rs.fullstory.com", "i.posthog.com",
	"c.heapanalytics.com", "cloudflareinsights.com", "bat.bing.com", "px.ads.linkedin.com",
	"analytics.tiktok.com", "dc.services.visualstudio.com", "events.data.microsoft.com",
	"events.launchdarkly.com", "hm.baidu.com", "mc.yandex.ru", "r.stripe.com", "m.stripe.com",
}

var telemetryPaths = []string{"/cdn-cgi/rum", "/_vercel/insights/", "/_vercel/speed-insights/", "/g/collect", "/matomo.php"}

func isNoise(r Request, ignore []string) bool {
	if r.Kind == "beacon" || slices.ContainsFunc(ignore, func(part string) bool { return part != "" && strings.Contains(r.URL, part) }) {
		return true
	}
	u, err := url.Parse(r.URL)
	if err != nil || r.Kind == "navigation" {
		return false
	}
	host := "." + u.Hostname()
	return slices.ContainsFunc(telemetryHosts, func(h string) bool { return strings.HasSuffix(host, "."+h) }) ||
		slices.ContainsFunc(telemetryPaths, func(p string) bool { return strings.HasPrefix(u.Path, p) })
}
