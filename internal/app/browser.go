package app

import (
	"context"
	"path/filepath"

	"tabproof/cdp"
	"tabproof/internal/carry"
	"tabproof/internal/settings"
	"tabproof/internal/step"
	"tabproof/internal/tabs"
	"tabproof/verify"
)

const notServing = "not_serving"

// ChromeOptions are what managed Chrome would be launched with, under the current settings.
func (a *App) ChromeOptions() cdp.Options {
	values := a.Settings.Get()
	options := cdp.Options{
		Path: values.Chrome, URL: values.CDPURL, Args: chromeArgs(values), Headless: values.Headless,
		Width: values.Viewport.Width, Height: values.Viewport.Height,
		Downloads: filepath.Join(values.Home, "downloads"), Storage: a.Storage,
		Allow: a.navigationRule(), AllowFile: a.allowsFile, OnTab: a.adopt(tabs.Managed), Log: a.Log,
	}
	if _, source := a.Settings.Lookup("headless"); a.options.Headless && source != settings.FromFlag && source != settings.FromEnvironment {
		options.Headless = true
	}
	if !a.options.TemporaryProfile {
		options.Profile = filepath.Join(values.Home, "profile")
	}
	switch {
	case options.URL != "" && len(options.Args) > 0:
		options.Notice = "--proxy, --ignore-https-errors and --chrome-arg do not reach a browser at --cdp-url; give it those switches where it is started."
	case options.URL == "" && values.NoDisplay && !a.options.Headless:
		options.Notice = noWindow
	}
	return options
}

const noWindow = "The browser has no window, because tabproof got no DISPLAY or WAYLAND_DISPLAY; many MCP clients drop them. " +
	"For a window, have the client's settings pass them on, with XAUTHORITY, XDG_RUNTIME_DIR and XDG_CONFIG_HOME. --headless omits this note."

// chromeArgs turns the launch settings into Chrome's switches. The person's own come last, and so win.
func chromeArgs(values settings.Values) (args []string) {
	if values.Proxy != "" {
		// By itself Chrome goes round a proxy for localhost, where the app under test usually is.
		args = append(args, "--proxy-server="+values.Proxy, "--proxy-bypass-list=<-loopback>")
	}
	if values.IgnoreHTTPSErrors {
		args = append(args, "--ignore-certificate-errors")
	}
	return append(args, values.ChromeArgs...)
}

// navigationRule is nil unless origins are restricted, as asking before each
// navigation costs a round trip.
func (a *App) navigationRule() func(string) bool {
	if !a.Guard.Restricts() {
		return nil
	}
	return a.Allows
}

func (a *App) adopt(kind tabs.Kind) func(tab, opener *cdp.Tab) {
	return func(tab, opener *cdp.Tab) { a.Tabs.Adopt(kind, tab, opener) }
}

// NewTab opens a blank tab: managed, which may launch Chrome, or through the extension.
func (a *App) NewTab(ctx context.Context, kind tabs.Kind) (*tabs.Tab, error) {
	if session := tabs.SessionOf(ctx); session != "" && kind == tabs.Managed {
		return a.NewTabInSession(ctx, session)
	}
	ctx, cancel := context.WithTimeout(ctx, OpenTimeout)
	defer cancel()
	if kind == tabs.Managed {
		return a.Tabs.Open(ctx, kind, a.Chrome)
	}
	if a.Extension == nil {
		return nil, verify.Errorf(notServing, "only tabproof mcp and tabproof serve reach the extension")
	}
	return a.Tabs.Open(ctx, kind, a.Extension)
}

// NewTabApart opens a blank managed tab in a throw-away context, which starts
// from --storage-state. End it with the Close of the tab's Context.
func (a *App) NewTabApart(ctx context.Context) (*tabs.Tab, error) {
	ctx, cancel := context.WithTimeout(ctx, OpenTimeout)
	defer cancel()
	return a.Tabs.OpenApart(ctx, a.Chrome, a.Storage)
}

// copyToChrome is the fallback for a pasted tab that needs trusted input.
func (a *App) copyToChrome(ctx context.Context, tab step.Tab) (step.Tab, error) {
	return carry.Copier{Tabs: a.Tabs, Chrome: a.Chrome}.Copy(ctx, tab)
}

// CloseTab closes the tab with that id, or detaches a pasted one, once the
// trace has its screenshots.
func (a *App) CloseTab(ctx context.Context, id string) error {
	tab, err := a.Tabs.Get(id)
	if err != nil {
		return err
	}
	a.Traces.AwaitScreenshots(ctx, id)
	return tab.Close(ctx)
}

// Loader returns a one-line snippet with a fresh token.
func (a *App) Loader(keep bool) (string, error) {
	if a.Relay == nil {
		return "", verify.Errorf(notServing, "only tabproof mcp and tabproof serve run the relay")
	}
	return a.Relay.Loader(keep), nil
}
