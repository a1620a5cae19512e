package setup

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/chromedp/chromedp/device"

	"tabproof/cdp"
	"tabproof/verify"
)

// Conditions are what holds in one tab. The zero value is none. A value is never changed, apart
// from the counts of its mocks and the origin that a blank tab opens, so it is safe for concurrent use.
type Conditions struct {
	// Mocks are in the order in which they are tried.
	Mocks                []*Rule
	emulated             cdp.Conditions
	credentials, headers *addressed
}

// Tab is what a change needs to know of the tab that it is for.
type Tab struct {
	// URL gives the origin for credentials and headers. With none, that is the one opened next.
	URL string
	// Expand replaces each ${SECRET}. origin is the only one that may be sent the result, or "" for any.
	Expand func(text string) (expanded, origin string, err error)
}

// With returns the conditions after a change. Its error is a *verify.Error.
func (c Conditions) With(change Change, tab Tab) (Conditions, error) {
	err := c.apply(change, tab)
	if _, explained := errors.AsType[*verify.Error](err); err != nil && !explained {
		err = verify.Errorf(verify.BadArgument, "%v", err)
	}
	if err != nil {
		return Conditions{}, err
	}
	return c, nil
}

func (c *Conditions) apply(change Change, tab Tab) (err error) {
	for _, name := range change.Reset {
		if err := c.reset(strings.TrimSpace(name)); err != nil {
			return err
		}
	}
	e := &c.emulated
	if change.Offline != nil {
		e.Offline = *change.Offline
	}
	if c.Mocks, err = withMocks(c.Mocks, change.Mocks); err != nil {
		return err
	}
	if e.Permissions, err = withPermissions(e.Permissions, change.Permissions); err != nil {
		return err
	}
	if c.headers, err = withHeaders(c.headers, change.Headers, tab); err != nil {
		return err
	}
	return cmp.Or(
		set(&e.ColorScheme, change.ColorScheme, parseColorScheme),
		set(&e.Device, change.Device, parseDevice),
		set(&e.Locale, change.Locale, parseLocale),
		set(&e.Timezone, change.Timezone, parseTimezone),
		set(&e.Position, string(change.Geolocation), parsePosition),
		set(&c.credentials, string(change.Credentials), func(string) (*addressed, error) { return parseCredentials(change.Credentials, tab) }),
	)
}

// set parses a text into a condition, unless it is blank.
func set[T any](condition *T, text string, parse func(string) (T, error)) (err error) {
	if text = strings.TrimSpace(text); text != "" {
		*condition, err = parse(text)
	}
	return err
}

func (c *Conditions) reset(name string) error {
	switch e := &c.emulated; name {
	case "", "false":
	case "all", "true":
		*c = Conditions{}
	case "mocks":
		c.Mocks = nil
	case "offline":
		e.Offline = false
	case "color_scheme":
		e.ColorScheme = ""
	case "device":
		e.Device = device.Info{}
	case "locale":
		e.Locale = ""
	case "timezone":
		e.Timezone = ""
	case "geolocation":
		e.Position = nil
	case "permissions":
		e.Permissions = nil
	case "credentials":
		c.credentials = nil
	case "headers":
		c.headers = nil
	default:
		return fmt.Errorf("reset has %q; use all, or the names of conditions, such as mocks or offline", name)
	}
	return nil
}

// ForBrowser gives the conditions as a CDP connection takes them. mayGrant says that it can grant permissions.
func (c Conditions) ForBrowser(mayGrant bool) cdp.Conditions {
	e := c.emulated
	if len(c.Mocks) > 0 {
		e.Mock = c.answer
	}
	if c.credentials != nil || c.headers != nil {
		e.Amend = c.amend
	}
	// A position is of no use to a page that may not ask for it.
	if e.Position != nil && mayGrant && !slices.Contains(e.Permissions, "geolocation") {
		e.Permissions = append(slices.Clip(e.Permissions), "geolocation")
	}
	return e
}

// Secrets returns the values that the last change of credentials and of headers brought, to be masked from then on.
func (c Conditions) Secrets() (secrets []string) {
	for _, a := range []*addressed{c.credentials, c.headers} {
		if a != nil {
			secrets = append(secrets, a.secrets...)
		}
	}
	return secrets
}

// Summary says what holds, and has no credential or header's value.
type Summary struct {
	Mocks       []string `json:"mocks,omitempty"`
	Offline     bool     `json:"offline,omitempty"`
	ColorScheme string   `json:"color_scheme,omitempty"`
	Device      string   `json:"device,omitempty"`
	Locale      string   `json:"locale,omitempty"`
	Timezone    string   `json:"timezone,omitempty"`
	Geolocation string   `json:"geolocation,omitempty"`
	Permissions []string `json:"permissions,omitempty"`
	Credentials string   `json:"credentials,omitempty"`
	Headers     string   `json:"headers,omitempty"`
}

// Summary describes the conditions.
func (c Conditions) Summary() Summary {
	e := c.emulated
	s := Summary{Offline: e.Offline, ColorScheme: e.ColorScheme, Device: e.Device.Name, Locale: e.Locale, Timezone: e.Timezone, Permissions: e.Permissions}
	for _, r := range c.Mocks {
		s.Mocks = append(s.Mocks, r.String())
	}
	if e.Device.UserAgent != "" {
		s.Device += fmt.Sprintf(" (%dx%d)", e.Device.Width, e.Device.Height)
	}
	if p := e.Position; p != nil {
		s.Geolocation = fmt.Sprintf("%g,%g", p[0], p[1])
	}
	const next = "the origin that is opened next"
	if a := c.credentials; a != nil {
		s.Credentials = "for " + cmp.Or(a.to(), next)
	}
	if a := c.headers; a != nil {
		s.Headers = strings.Join(slices.Sorted(maps.Keys(a.headers)), ", ") + " for " + cmp.Or(a.to(), next)
	}
	return s
}

// Names lists the conditions that hold, as a Change names them.
func (c Conditions) Names() (names []string) {
	s := c.Summary()
	for name, holds := range map[string]bool{
		"mocks": s.Mocks != nil, "offline": s.Offline, "color_scheme": s.ColorScheme != "", "device": s.Device != "",
		"locale": s.Locale != "", "timezone": s.Timezone != "", "geolocation": s.Geolocation != "",
		"permissions": s.Permissions != nil, "credentials": s.Credentials != "", "headers": s.Headers != "",
	} {
		if holds {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// String is a line such as "POST /api/save: 500 after 200 ms, used 1 of 2".
func (r *Rule) String() string {
	outcome := strconv.Itoa(r.Status)
	if r.Abort {
		outcome = "abort"
	} else if r.Status == 0 {
		outcome = "sent on"
	}
	if r.DelayMS > 0 {
		outcome += fmt.Sprintf(" after %d ms", r.DelayMS)
	}
	if r.Times > 0 {
		outcome += fmt.Sprintf(", used %d of %d", r.Used(), r.Times)
	} else if r.Used() > 0 {
		outcome += fmt.Sprintf(", used %d", r.Used())
	}
	return r.Request + ": " + outcome
}
