package playwright

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"tabproof/cdp"
	"tabproof/internal/setup"
)

// emulation parses a change's conditions but for its headers and credentials, whose values may be parameters.
func (w *writer) emulation(change setup.Change) (cdp.Conditions, []*setup.Rule) {
	change.Headers, change.Credentials = nil, ""
	conditions, err := setup.Conditions{}.With(change, setup.Tab{})
	if err != nil {
		w.lack("a parameter stands where Playwright needs a fixed value")
	}
	emulated := conditions.ForBrowser(true)
	if slices.Contains(emulated.Permissions, "persistent-storage") {
		w.lack("Playwright cannot grant persistent-storage")
	}
	return emulated, conditions.Mocks
}

func viewport(e cdp.Conditions) string {
	return object(fmt.Sprint("width: ", e.Device.Width), fmt.Sprint("height: ", e.Device.Height))
}

func geolocation(e cdp.Conditions) string {
	return object(fmt.Sprint("latitude: ", e.Position[0]), fmt.Sprint("longitude: ", e.Position[1]))
}

// setUpFirst writes a flow's own setup. What Playwright fixes as a context starts goes into test.use.
func (w *writer) setUpFirst(change setup.Change) {
	e, _ := w.emulation(change)
	if e.Device.UserAgent != "" {
		w.use = append(w.use, "viewport: "+viewport(e), "userAgent: "+quote(e.Device.UserAgent), fmt.Sprint("deviceScaleFactor: ", e.Device.Scale),
			fmt.Sprint("isMobile: ", e.Device.Mobile), fmt.Sprint("hasTouch: ", e.Device.Touch))
		change.Device = ""
	}
	w.use = append(w.use, when(e.Locale != "", "locale: "+quote(e.Locale)), when(e.Timezone != "", "timezoneId: "+quote(e.Timezone)))
	w.fixed = map[string]bool{"device": e.Device.UserAgent != "", "locale": e.Locale != "", "timezone": e.Timezone != ""}
	change.Locale, change.Timezone, change.Reset = "", "", nil
	w.setUp(change)
}

// setUp writes a change of conditions in the middle of a test.
func (w *writer) setUp(change setup.Change) {
	e, mocks := w.emulation(change)
	w.hasSetup = true
	if e.Locale != "" || e.Timezone != "" || e.Device.UserAgent != "" {
		w.lack("Playwright fixes a locale, a time zone or a device as a test starts; move it to the flow's own setup")
	}
	for _, name := range change.Reset {
		w.reset(strings.TrimSpace(name))
	}
	await := func(method string, arguments ...string) { w.line("await page.%s;", call(method, arguments...)) }
	if change.Offline != nil {
		await("context().setOffline", fmt.Sprint(e.Offline))
		w.offline = e.Offline
	}
	if e.ColorScheme != "" {
		await("emulateMedia", object("colorScheme: "+quote(e.ColorScheme)))
	}
	if e.Device.Width > 0 {
		await("setViewportSize", viewport(e))
	}
	if e.Position != nil {
		await("context().setGeolocation", geolocation(e))
	}
	if len(e.Permissions) > 0 {
		await("context().grantPermissions", array(e.Permissions, quote))
	}
	// Playwright asks the last route first, and tabproof the first mock.
	for _, m := range slices.Backward(mocks) {
		w.mock(m.Mock)
	}
	w.addHeaders(change)
}

func (w *writer) mock(m setup.Mock) {
	method, part := splitRequest(m.Request)
	w.line("await %s;", call("mock", "page", quote(method), w.text(part), object(
		when(m.Status != 0, fmt.Sprint("status: ", m.Status)), when(m.ContentType != "", "contentType: "+quote(m.ContentType)),
		when(m.Body != "", "body: "+w.text(string(m.Body))), when(m.Abort, "abort: true"),
		when(m.DelayMS > 0, fmt.Sprint("delay: ", m.DelayMS)), when(m.Times > 0, fmt.Sprint("times: ", m.Times)))))
	w.mocksFail = w.mocksFail || m.Abort || m.Status >= http.StatusBadRequest
}

func (w *writer) reset(name string) {
	is := func(condition string) bool { return name == condition || name == "all" || name == "true" }
	for _, condition := range []string{"device", "locale", "timezone"} {
		if is(condition) && w.fixed[condition] {
			w.lack("Playwright cannot end the %s that a test started with", condition)
		}
	}
	for _, undo := range [][2]string{{"mocks", "unrouteAll()"}, {"offline", "context().setOffline(false)"},
		{"color_scheme", "emulateMedia({ colorScheme: null })"}, {"device", "setViewportSize({ width: 1280, height: 800 })"},
		{"geolocation", "context().setGeolocation(null)"}, {"permissions", "context().clearPermissions()"}} {
		if is(undo[0]) {
			w.line("await page.%s;", undo[1])
		}
	}
	w.mocksFail, w.offline = w.mocksFail && !is("mocks"), w.offline && !is("offline")
	before := len(w.headers)
	maps.DeleteFunc(w.headers, func(_, value string) bool {
		isCredentials := strings.HasPrefix(value, "basicAuth(")
		return is("credentials") && isCredentials || is("headers") && !isCredentials
	})
	if len(w.headers) < before {
		w.line("await page.context().unrouteAll();")
		w.sendHeaders()
	}
}

var (
	secretHeader = regexp.MustCompile(`(?i)auth|token|secret|key|passw|session|signature|bypass`)
	notInName    = regexp.MustCompile(`\W`)
)

func (w *writer) addHeaders(change setup.Change) {
	// A secret that is spelt out in a flow becomes a parameter, so that it does not spread to another file.
	hidden := func(name, value string, isSecret bool) string {
		if !isSecret || w.in(value) {
			return w.text(value)
		}
		return w.withheld(strings.ToUpper(notInName.ReplaceAllString(name, "_")))
	}
	sent := len(w.headers) > 0
	for _, name := range slices.Sorted(maps.Keys(change.Headers)) {
		w.headers[strings.ToLower(name)] = hidden(name, change.Headers[name], secretHeader.MatchString(name))
	}
	// A header that the flow sets wins, as the page's own would.
	if known := w.headers["authorization"]; change.Credentials != "" && (known == "" || strings.HasPrefix(known, "basicAuth(")) {
		w.headers["authorization"] = call("basicAuth", hidden("credentials", string(change.Credentials), true))
	}
	if len(change.Headers) > 0 || change.Credentials != "" {
		if sent {
			w.line("await page.context().unrouteAll();")
		}
		w.sendHeaders()
	}
}

func (w *writer) sendHeaders() {
	var members []string
	for _, name := range slices.Sorted(maps.Keys(w.headers)) {
		members = append(members, quote(name)+": "+w.headers[name])
	}
	if len(members) > 0 {
		w.line("await %s;", call("sendHeaders", "page", w.address(cmp.Or(w.flow.Site, "/")), object(members...)))
	}
}
