package verify

import (
	"cmp"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// request is a Request with the places of its start and end in the step's order
// of observations.
type request struct {
	Request
	started, answered int
	// noise marks a beacon, telemetry or an ignored request: never an error or an effect.
	noise bool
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

// IsWrite reports whether the method is other than GET or HEAD.
func (r Request) IsWrite() bool { return !slices.Contains([]string{"GET", "HEAD"}, r.Method) }

var (
	signInPattern  = regexp.MustCompile(`(?i)/(log|sign)[-_]?(in|on)(\.\w+)?/?$`)
	sessionPattern = regexp.MustCompile(`(?i)(log|sign)[-_]?(in|on|out|off|up)|auth|session|password|register`)
)

// bounced reports whether a write ended at a sign-in page, as it does once a
// session has expired: the script that sent it sees only that page's 200.
func (r Request) bounced() bool {
	return r.IsWrite() && r.Status/100 == 2 && signInPattern.MatchString(r.Redirect) && !sessionPattern.MatchString(ShortURL(r.URL, false))
}

// problem is what a request's status does not say: a network error, or a
// refusal inside a 2xx.
func (r Request) problem() string {
	if r.bounced() {
		return "redirected to the sign-in page " + r.Redirect
	}
	if r.IsWrite() && r.Status/100 == 2 {
		return cmp.Or(r.Failure, bodyFailure(r.Body))
	}
	return r.Failure
}

// failed applies the rules that need no other request or check.
func (r Request) failed() bool {
	if !r.Answered || r.Aborted || r.Status == 404 && !r.IsWrite() && r.Kind != "navigation" {
		return false
	}
	return r.Status >= 400 || r.problem() != ""
}

// bodyFailure returns what a JSON body says went wrong, or "".
func bodyFailure(body string) string {
	var parsed any
	if body == "" || json.Unmarshal([]byte(body), &parsed) != nil {
		return ""
	}
	fields, _ := parsed.(map[string]any)
	for _, key := range []string{"errors", "error"} {
		if text := errorText(fields[key]); text != "" {
			return cmp.Or(messageBeside(fields[key], fields), text)
		}
	}
	for _, key := range []string{"ok", "success"} {
		if fields[key] == false {
			return cmp.Or(errorText(fields["message"]), key+" is false")
		}
	}
	return ""
}

// messageBeside finds the words for an "error" that is only a flag or a code.
func messageBeside(value any, fields map[string]any) string {
	switch value.(type) {
	case bool, float64:
		return errorText(fields["message"])
	}
	return ""
}

// errorText is "" for the empty values with which servers say "no error".
func errorText(value any) string {
	switch v := value.(type) {
	case nil:
		return ""
	case string:
		return v
	case []any:
		for _, item := range v {
			if text := errorText(item); text != "" {
				return text
			}
		}
		return ""
	case map[string]any:
		if text, ok := v["message"].(string); ok && text != "" || len(v) == 0 {
			return text
		}
	default:
		if v == false || v == 0.0 {
			return ""
		}
	}
	text, _ := json.Marshal(value) // It was just decoded, so it encodes.
	return string(text)
}

// matchesRequest reports whether r is the one that c names, whatever its status.
func (c check) matchesRequest(r Request) bool {
	if c.event != "request" || c.method != "" && c.method != r.Method || !urlContains(r.URL, c.pattern) {
		return false
	}
	// "/api/save" must not be met by "/api/saved-searches".
	pieces := strings.Split(r.URL, c.pattern)
	if c.pattern == "" || len(pieces) == 1 || !isWordByte(c.pattern[len(c.pattern)-1]) {
		return true
	}
	return slices.ContainsFunc(pieces[1:], func(rest string) bool { return rest == "" || !isWordByte(rest[0]) })
}

func isWordByte(b byte) bool {
	return b == '-' || b == '_' || b >= '0' && b <= '9' || b|0x20 >= 'a' && b|0x20 <= 'z'
}

func (c check) metBy(r Request) bool {
	if c.status != 0 {
		return r.Status == c.status && c.matchesRequest(r)
	}
	return r.Status >= 200 && r.Status < 400 && c.matchesRequest(r)
}

// blame says whose error r is, or "" if it is not one.
func (t *Trial) blame(r request) Cause {
	if r.noise || !r.failed() || r.Loading && !r.IsWrite() {
		return ""
	}
	asked := r.Status >= 400 && slices.ContainsFunc(t.plan.checks, func(c check) bool { return c.status != 0 && c.metBy(r.Request) })
	retried := slices.ContainsFunc(t.requests, func(again request) bool {
		return again.started >= r.answered && again.ID != r.ID && again.Method == r.Method && again.URL == r.URL &&
			again.Key == r.Key && again.Answered && again.Status >= 200 && again.Status < 400 && !again.failed()
	})
	switch {
	case asked || retried:
		return ""
	case r.bounced() && urlContains(cmp.Or(t.url, t.rules.PageURL), r.Redirect):
		return "" // The page went there too, so it is that page which the checks judge.
	case r.Cause == ByAction && !r.Loading && !r.bounced():
		return ByAction
	case r.Cause == Background || !r.IsWrite():
		return ""
	}
	return Unknown
}

func (t *Trial) anyRequest(test func(request) bool) bool {
	return slices.ContainsFunc(t.requests, func(r request) bool { return !r.noise && r.Cause != Background && test(r) })
}

func (t *Trial) writePending() bool {
	return t.anyRequest(func(r request) bool { return r.IsWrite() && !r.Answered })
}

func (t *Trial) requestOpen() bool {
	return t.anyRequest(func(r request) bool { return r.Cause == ByAction && (!r.Answered || r.Open) })
}
