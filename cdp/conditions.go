package cdp

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"

	chrome "github.com/chromedp/cdproto/browser"
	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp/device"

	"tabproof/snippet"
)

// Conditions hold in a tab and its frames, across navigations. The zero value leaves the browser as it is.
// Its functions must not block or call the tab.
type Conditions struct {
	Offline bool
	// ColorScheme is dark or light, Locale is such as de-DE, and Timezone such as Europe/Berlin.
	ColorScheme, Locale, Timezone string
	Device                        device.Info
	// Position is a latitude and a longitude.
	Position *[2]float64
	// Permissions are granted to each origin that the tab visits, by their names in the Permissions API.
	// The extension cannot do that.
	Permissions []string
	// Mock, if set, gives the answer to a request, or nil. With preflight, the request itself is still to come.
	Mock func(method, url string, preflight bool) *Mock
	// Amend, if set, may change a request's headers, and reports whether it did. It is asked again at each
	// redirect. page is the origin of the top document, or "" if the request is for a new one.
	Amend func(url, page string, headers http.Header) bool
}

func (c Conditions) intercepts() bool { return c.Mock != nil || c.Amend != nil }

// SetConditions replaces the tab's conditions. If Chrome refuses one, the earlier ones stay.
func (t *Tab) SetConditions(ctx context.Context, next Conditions) error {
	ctx, stop := t.unlessDialog(ctx)
	defer stop(nil)
	if closed(t.done) {
		return snippet.ErrClosed
	}
	var (
		earlier Conditions
		change  int
		sent    []*future[protocol.Empty]
	)
	t.session.conn.inTurn(func() {
		earlier = t.conditions
		sent = t.changeConditions(next)
		change = t.changes
	})
	for _, f := range sent {
		err := t.await(ctx, f.ready)
		// A frame may go at any moment, and then needs nothing.
		if err == nil && !errors.Is(f.err, snippet.ErrClosed) {
			err = f.err
		}
		if err != nil {
			t.session.conn.inTurn(func() {
				if t.changes == change { // Otherwise they have been lifted meanwhile, and must stay so.
					t.changeConditions(earlier)
				}
			})
			return cause(ctx, err)
		}
	}
	return nil
}

// LiftConditions is SetConditions for the zero value, and does not wait for the page, which may be frozen.
func (t *Tab) LiftConditions() { t.session.conn.inTurn(func() { t.changeConditions(Conditions{}) }) }

// changeConditions needs the turn. It returns the commands to wait for.
func (t *Tab) changeConditions(next Conditions) (sent []*future[protocol.Empty]) {
	earlier := t.conditions
	t.revokePermissions()
	t.conditions = next
	t.changes++
	t.mobile.Store(next.Device.Mobile)
	if top := t.documents[t.top()]; top != nil {
		t.grantPermissions(top.origin)
	}
	for _, s := range t.session.conn.sessions {
		switch {
		case s == t.session:
			sent = append(sent, t.impose(s, earlier)...)
		case !s.isBelow(t.session):
		case s.ofWorker:
			// A service worker that has stopped answers nothing until it starts again.
			t.imposeOnWorker(s, earlier)
		default:
			// Two frames may share a process, which has one time zone and refuses a second, so only this is awaited.
			if commands := t.impose(s, earlier); next.intercepts() {
				sent = append(sent, commands[len(commands)-1])
			}
		}
	}
	return sent
}

func (s *session) isBelow(top *session) bool {
	return s.parent != nil && (s.parent == top || s.parent.isBelow(top))
}

// impose takes the session of a page or a frame from the earlier conditions to the tab's. The command
// that turns on interception is the last.
func (t *Tab) impose(s *session, earlier Conditions) (sent []*future[protocol.Empty]) {
	c := t.conditions
	send := func(method string, params any) {
		sent = append(sent, begin(s, protocol.Command[any, protocol.Empty]{Method: method}, params))
	}
	if c.Timezone != earlier.Timezone {
		send(emulation.CommandSetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: c.Timezone})
	}
	if c.Locale != earlier.Locale {
		send(emulation.CommandSetLocaleOverride, emulation.SetLocaleOverrideParams{Locale: strings.ReplaceAll(c.Locale, "-", "_")})
	}
	if c.Locale != earlier.Locale || c.Device != earlier.Device {
		send(emulation.CommandSetUserAgentOverride, emulation.SetUserAgentOverrideParams{UserAgent: c.Device.UserAgent, AcceptLanguage: c.Locale})
	}
	if c.Device.Touch != earlier.Device.Touch {
		send(emulation.CommandSetTouchEmulationEnabled, emulation.SetTouchEmulationEnabledParams{Enabled: c.Device.Touch})
	}
	// This is sent even if the device is the same, since Resize may have come between.
	switch metrics := t.metrics(); {
	case s != t.session || c.Device.Width+earlier.Device.Width == 0:
	case metrics.Width > 0:
		send(emulation.CommandSetDeviceMetricsOverride, metrics)
	default:
		send(emulation.CommandClearDeviceMetricsOverride, protocol.Empty{})
	}
	if c.ColorScheme != earlier.ColorScheme {
		features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: c.ColorScheme}}
		send(emulation.CommandSetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
	}
	if p := c.Position; p != nil {
		send(emulation.CommandSetGeolocationOverride, emulation.SetGeolocationOverrideParams{Latitude: &p[0], Longitude: &p[1], Accuracy: new(1.0)})
	} else if earlier.Position != nil {
		send(emulation.CommandClearGeolocationOverride, protocol.Empty{})
	}
	if c.Offline != earlier.Offline {
		send(emulateNetwork, c.network())
	}
	if !c.intercepts() && !earlier.intercepts() {
		return sent
	}
	// What a service worker sends for the page is not paused here, so a mocked write would reach the server.
	send(network.CommandSetBypassServiceWorker, network.SetBypassServiceWorkerParams{Bypass: t.bypassesWorkers()})
	applied := &future[protocol.Empty]{ready: make(chan struct{})}
	t.interceptForConditions(s, func(err error) {
		applied.err = err
		close(applied.ready)
	})
	return append(sent, applied)
}

// emulateNetwork is the one such command that every supported Chrome has. It also sets navigator.onLine.
const emulateNetwork = "Network.emulateNetworkConditions"

func (c Conditions) network() network.OverrideNetworkStateParams {
	return network.OverrideNetworkStateParams{Offline: c.Offline, DownloadThroughput: -1, UploadThroughput: -1}
}

func (t *Tab) imposeOnWorker(s *session, earlier Conditions) {
	if t.conditions.Offline != earlier.Offline {
		s.send(emulateNetwork, t.conditions.network(), nil)
	}
	if t.conditions.intercepts() != earlier.intercepts() {
		post(s, network.SetBypassServiceWorker, network.SetBypassServiceWorkerParams{Bypass: t.bypassesWorkers()})
	}
}

// metrics is the viewport of the device, or else the one that Resize set, or else the one that the tab began with.
func (t *Tab) metrics() emulation.SetDeviceMetricsOverrideParams {
	d, o := t.conditions.Device, t.browser.options
	switch size := t.size.Load(); {
	case d.Width > 0:
		metrics := emulation.SetDeviceMetricsOverrideParams{Width: d.Width, Height: d.Height, DeviceScaleFactor: d.Scale, Mobile: d.Mobile}
		if d.Landscape {
			metrics.ScreenOrientation = &emulation.ScreenOrientation{Type: "landscapePrimary", Angle: 90}
		}
		return metrics
	case size != nil:
		return *size
	case o.Width > 0 || o.Headless && t.browser.owned:
		return viewport(cmp.Or(o.Width, defaultWidth), cmp.Or(o.Height, defaultHeight))
	}
	return viewport(0, 0) // The window's own.
}

// lendConditions gives a copy what it needs to show the same page, and nothing that stands in for the server.
func (t *Tab) lendConditions(to *Tab) {
	t.session.conn.inTurn(func() {
		c := t.conditions
		c.Mock, c.Offline, c.Permissions = nil, false, nil
		to.changeConditions(c)
	})
}

// grantPermissions needs the turn. Chrome keeps a grant for an origin and not for a tab, so each is noted, to be taken back.
func (t *Tab) grantPermissions(address string) {
	if len(t.conditions.Permissions) == 0 || len(t.granted) == maxOrigins {
		return
	}
	if origin := originOf(address); isWebOrigin(origin) && !slices.Contains(t.granted, origin) {
		t.granted = append(t.granted, origin)
		t.setPermissions(origin, "granted")
	}
}

func (t *Tab) revokePermissions() {
	revoked := map[string]bool{}
	for _, origin := range t.granted {
		t.setPermissions(origin, "prompt")
		revoked[origin] = true
	}
	t.granted = nil
	// Another tab may have been given the same.
	for other := range maps.Values(t.browser.tabs) {
		for _, origin := range other.granted {
			if revoked[origin] {
				other.setPermissions(origin, "granted")
			}
		}
	}
}

func (t *Tab) setPermissions(origin string, setting chrome.PermissionSetting) {
	for _, name := range t.conditions.Permissions {
		post(t.browser.root, chrome.SetPermission, chrome.SetPermissionParams{
			Permission: &chrome.PermissionDescriptor{Name: name}, Setting: setting, Origin: origin, BrowserContextID: t.context,
		})
	}
}
