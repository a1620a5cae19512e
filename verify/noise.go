package verify

import (
	"net/url"
	"slices"
	"strings"
)

// This file says which requests are no step's business: heartbeats, telemetry and long polls.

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

// The ends of the paths of a site's own tracking calls, and of its long polls. A name alone proves
// nothing, since POST /parcels/track and POST /api/poll may each be what a button is for.
var (
	trackingPath = lazily(`(?i)/(analytics|collect|track|tracking|telemetry|beacon|rum|page-?views?|(web-)?vitals|impressions?|` +
		`(analytics|telemetry|tracking|track|ahoy|stats|metrics)(/v\d+)?/(events?|batch|logs?|hits?|visits?|clicks?))(\.\w+)?/?$`)
	longPollPath = lazily(`(?i)/((long[-_]?)?poll(ing)?|comet|cometd/connect|xhr_streaming|(long[-_]?poll(ing)?)/\w+)(\.\w+)?/?$`)
)

// isNoise reports whether a request is never an error, an effect or work to wait for.
func isNoise(r Request, ignore []string) bool {
	switch {
	case slices.ContainsFunc(ignore, func(part string) bool { return part != "" && strings.Contains(r.URL, part) }):
		return true
	case r.ForMock: // The caller has named it.
		return false
	case r.Kind == "beacon" && (!r.Mocked || !r.IsWrite() || mayBeTracking(r)): // Offline, a save may be a beacon too.
		return true
	}
	u, err := url.Parse(r.URL)
	if err != nil || r.Kind == "navigation" {
		return false
	}
	host := "." + u.Hostname()
	unprompted := r.Precedents > 0 || r.Loading
	return slices.ContainsFunc(telemetryHosts, func(h string) bool { return strings.HasSuffix(host, "."+h) }) ||
		slices.ContainsFunc(telemetryPaths, func(p string) bool { return strings.HasPrefix(u.Path, p) }) ||
		r.Opaque && unprompted || r.IsWrite() && (unprompted || r.Opaque || r.Keepalive) && trackingPath.MatchString(u.Path) ||
		isLongPoll(r, u) && (unprompted || !r.IsWrite())
}

// isLongPoll goes by the address. socket.io and Phoenix poll with GET, and send messages to the same address with POST.
func isLongPoll(r Request, u *url.URL) bool {
	if u.Query().Get("transport") == "polling" || strings.HasSuffix(u.Path, "/longpoll") && u.Query().Has("vsn") {
		return !r.IsWrite()
	}
	// GET /api/poll may be a poll that the page shows.
	return longPollPath.MatchString(u.Path) && (r.IsWrite() || strings.Contains(strings.ToLower(u.Path), "long"))
}

// mayBeTracking reports whether a write is named like a tracking call, which the page has not been seen to send by itself.
func mayBeTracking(r Request) bool {
	return r.Kind != "navigation" && trackingPath.MatchString(pathOf(r.URL))
}
