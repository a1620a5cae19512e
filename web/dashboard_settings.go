package web

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"tabproof/cdp"
	"tabproof/internal/app"
	"tabproof/internal/settings"
	"tabproof/verify"
)

func (d *dashboard) settings(*http.Request) (any, error) {
	s, browser := d.app.Settings, d.app.Chrome.State()
	fields := object{}
	for _, name := range []string{"chrome", "headless", "viewport", "timeout", "traces"} {
		text, source := s.Lookup(name)
		// Normalise for the form: a switch may be written "1", "yes" or "on", but its menu has only "true" and
		// "false". A timeout gets its unit.
		switch timeout := s.Get().Timeout; {
		case name == "traces":
			text = strconv.FormatBool(s.Get().Traces)
		case name == "headless" && text != "auto":
			text = strconv.FormatBool(s.Get().Headless)
		case name == "timeout" && timeout < time.Second:
			text = timeout.String()
		case name == "timeout":
			text = strconv.FormatFloat(timeout.Seconds(), 'f', -1, 64) + "s"
		}
		fields[name] = object{"value": text, "source": source}
	}
	return object{"settings": fields, "path": s.Path(), "installed": cdp.Installed(), "browser": object{
		"running": browser.Running, "headless": browser.Headless, "version": browser.Version,
		"path": browser.Path, "profile": browser.Profile, "notice": browser.Notice,
	}}, nil
}

func (d *dashboard) saveSettings(r *http.Request) (any, error) {
	var changes map[string]string
	if err := readForm(r, &changes); err != nil {
		return nil, err
	}
	if err := d.app.SaveSettings(r.Context(), changes); err != nil {
		return nil, err
	}
	return d.settings(r)
}

// testLaunch launches a browser as the form describes it, and saves nothing.
func (d *dashboard) testLaunch(r *http.Request) (any, error) {
	var changes map[string]string
	if err := readForm(r, &changes); err != nil {
		return nil, err
	}
	values, err := d.app.Settings.Preview(changes)
	if err != nil {
		return nil, err
	}
	started := time.Now()
	version, err := tryLaunch(r.Context(), cdp.Options{
		Path: values.Chrome, URL: values.CDPURL, Args: d.app.ChromeOptions().Args, Headless: values.Headless,
		Width: values.Viewport.Width, Height: values.Viewport.Height, Log: d.app.Log,
	})
	if err != nil {
		return object{"problem": err.Error()}, nil //nolint:nilerr // A launch that fails is the answer, not an error.
	}
	return object{"version": version, "elapsed_ms": time.Since(started).Milliseconds()}, nil
}

func tryLaunch(ctx context.Context, options cdp.Options) (version string, err error) {
	ctx, cancel := context.WithTimeout(ctx, app.OpenTimeout)
	defer cancel()
	return cdp.Trial(ctx, options)
}

// restartBrowser ends the browser only once another is known to start, so that
// bad settings never cost the one that works.
func (d *dashboard) restartBrowser(r *http.Request) (any, error) {
	options := d.app.ChromeOptions()
	options.OnTab = nil
	if _, err := tryLaunch(r.Context(), options); err != nil {
		return nil, verify.Errorf(settings.BadSetting, "The browser was left running, since the saved settings do not start one: %v", err)
	}
	d.app.Chrome.Stop()
	return object{}, nil
}
