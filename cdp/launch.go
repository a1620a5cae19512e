package cdp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/target"

	"tabproof/snippet"
	"tabproof/verify"
)

const (
	// exitWait is how long the browser gets to save its profile and exit.
	exitWait = 5 * time.Second
	// The browser of a tabproof that was just killed needs a moment to let go of the profile.
	profileTries = 4
	profilePause = 500 * time.Millisecond
	// toolbarHeight is about what a window adds to its viewport, in pixels.
	toolbarHeight = 140
)

var errProfileBusy = errors.New("another browser is using the profile")

var quietFlags = []string{
	// With no window of its own the browser opens only the tabs that we ask
	// for, and outlives the last of them.
	"--no-startup-window",
	"--no-first-run", "--no-default-browser-check", "--disable-search-engine-choice-screen",
	"--hide-crash-restore-bubble", "--disable-default-apps", "--disable-breakpad",
	"--password-store=basic", "--use-mock-keychain", // The system's keyring would ask for a password.

	// No traffic but the pages'.
	"--disable-background-networking", "--disable-component-update", "--disable-sync",
	"--disable-client-side-phishing-detection", "--disable-domain-reliability", "--metrics-recording-only",
	"--disable-component-extensions-with-background-pages", "--disable-field-trial-config",

	// Nothing waits for a tab to be seen, and nothing reloads or prompts by itself.
	"--disable-background-timer-throttling", "--disable-backgrounding-occluded-windows",
	"--disable-renderer-backgrounding", "--disable-ipc-flooding-protection", "--allow-pre-commit-input",
	"--disable-smooth-scrolling", "--disable-hang-monitor", "--disable-prompt-on-repost",
	"--disable-auto-reload", "--disable-back-forward-cache",

	"--disable-features=" + strings.Join([]string{
		// It holds a page's tasks until the next frame, which adds 16 ms to every verdict.
		"DeferRendererTasksAfterInput",
		// With it, a dialog that opens while a page is being left cannot be answered.
		"RenderDocument",
		"PaintHolding", "DestroyProfileOnBrowserClose", "HttpsUpgrades",
		"Translate", "MediaRouter", "OptimizationHints", "AutofillServerCommunication", "NetworkTimeServiceQuerying",
		// Parts of the toolbar that each start a renderer.
		"WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "PreloadTopChromeWebUI",
	}, ","),
}

// instance is a browser that answers, with what must be cleaned up after it.
type instance struct {
	browser *browser
	state   State
	// process and profile are nil for a browser that runs elsewhere.
	process *process
	profile *profile
}

func start(ctx context.Context, options Options) (*instance, error) {
	if options.URL != "" {
		return connect(ctx, options)
	}
	var err error
	if options.Path, err = locate(options.Path); err != nil {
		return nil, err
	}
	for try := 1; ; try++ {
		p, err := openProfile(options.Profile, try > profileTries)
		if err != nil {
			return nil, verify.Errorf(browserFailed, "cannot prepare the browser's profile: %v; check that --home can be written", err)
		}
		i, err := spawn(ctx, options, p)
		if !errors.Is(err, errProfileBusy) {
			return i, err
		}
		select {
		case <-time.After(profilePause):
		case <-ctx.Done():
			return nil, verify.Errorf(browserFailed, "%v: %s", err, p.dir)
		}
	}
}

func flags(options Options, profile string) []string {
	width, height := cmp.Or(options.Width, defaultWidth), cmp.Or(options.Height, defaultHeight)
	all := append([]string{
		"--remote-debugging-pipe", "--user-data-dir=" + profile,
		fmt.Sprintf("--window-size=%d,%d", width, height+toolbarHeight),
	}, quietFlags...)
	if options.Headless {
		// A headless browser may find no mouse, and pages would then hide what hovers.
		all = append(all, "--headless", "--mute-audio",
			"--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4")
	}
	if os.Geteuid() == 0 {
		all = append(all, "--no-sandbox") // Chrome refuses to sandbox root.
	}
	return all
}

// spawn starts the browser on a profile, which it releases on failure.
func spawn(ctx context.Context, options Options, p *profile) (*instance, error) {
	began := time.Now()
	i := &instance{profile: p, state: State{Headless: options.Headless, Path: options.Path, Profile: p.dir, Notice: p.notice}}
	var err error
	if options.Downloads, err = filepath.Abs(cmp.Or(options.Downloads, filepath.Join(p.dir, "Downloads"))); err == nil {
		i.process, err = startProcess(options.Path, flags(options, p.dir))
	}
	if err != nil {
		p.release()
		return nil, verify.Errorf(browserFailed, "cannot run %s: %v; name another browser with --chrome", options.Path, err)
	}
	if i.browser, err = newBrowser(i.process.pipe, options, true); err != nil {
		i.process.stop(0)
		p.release()
		return nil, err
	}
	if err = i.prepare(ctx); err != nil {
		grace := time.Duration(0)
		if errors.Is(err, snippet.ErrClosed) {
			grace = time.Second // It is exiting, and its status says why.
		}
		i.cleanUp(grace)
		return nil, i.explain(err)
	}
	i.browser.options.Log.Debug("the browser started", "version", i.state.Version, "profile", p.dir, "took", time.Since(began))
	return i, nil
}

func (i *instance) prepare(ctx context.Context) error {
	b := i.browser
	version, err := call(ctx, b.root, cdpbrowser.GetVersion, protocol.Empty{})
	if err != nil {
		return err
	}
	i.state.Running, i.state.Version = true, version.Product
	if !b.owned {
		b.windowed.Store(!strings.Contains(version.UserAgent, "Headless"))
	}
	if err := errors.Join(b.watchTabs(ctx), b.watchDownloads(ctx, "")); err != nil {
		return err
	}
	if i.profile != nil {
		i.profile.used = true
		if err := i.profile.restoreSession(ctx, b); err != nil {
			i.state.notify(fmt.Sprintf("Session cookies were not restored: %v.", err))
		}
	}
	return i.loadStorage(ctx)
}

// loadStorage starts the default context from the storage state, and says what did not arrive.
func (i *instance) loadStorage(ctx context.Context) error {
	b, storage := i.browser, i.browser.options.Storage
	if err := (&Context{browser: b}).restore(ctx, storage); err != nil || storage == nil {
		return err
	}
	kept, err := b.cookies(ctx, "")
	if notice := storage.shortfall(kept, time.Now()); err == nil && notice != "" {
		i.state.notify(notice)
		b.options.Log.Warn(notice)
	}
	return err
}

// explain turns a failed launch into an error with Chrome's own words. The
// process must have ended.
func (i *instance) explain(err error) error {
	if _, explained := errors.AsType[*verify.Error](err); explained {
		return err
	}
	// Chrome hands over to the browser that has the profile, and exits with one of these.
	const handedOver, profileInUse, notified = 0, 21, 24
	what := err.Error()
	switch code := i.process.cmd.ProcessState.ExitCode(); {
	case errors.Is(err, context.DeadlineExceeded):
		what = "it did not answer in " + launchTimeout.String()
	case !errors.Is(err, snippet.ErrClosed), i.browser.conn.fault() != nil:
	case !i.profile.temporary && (code == handedOver || code == profileInUse || code == notified):
		return errProfileBusy
	default:
		what = "it ended with " + i.process.cmd.ProcessState.String()
	}
	said := i.process.output.String()
	advice := "name another browser with --chrome, or run `tabproof doctor`"
	switch {
	case strings.Contains(said, "X server") || strings.Contains(said, "$DISPLAY"):
		advice = "there is no display to show it on, so use --headless"
	case strings.Contains(said, "sandbox"):
		advice = "its sandbox needs user namespaces or the chromium-sandbox package"
	}
	if said != "" {
		what += ", saying: " + said
	}
	return verify.Errorf(browserFailed, "%s did not start (%s); %s", i.state.Path, what, advice)
}

// stop ends the browser cleanly, if it still runs, and cleans up.
func (i *instance) stop() {
	ctx, cancel := context.WithTimeout(context.Background(), exitWait)
	defer cancel()
	b := i.browser
	if i.process == nil {
		var closing []*future[protocol.Empty]
		b.conn.inTurn(func() {
			for id := range b.tabs {
				closing = append(closing, begin(b.root, target.CloseTarget, target.CloseTargetParams{TargetID: id}))
			}
		})
		for _, f := range closing {
			_, _ = f.wait(ctx)
		}
		b.conn.close()
		return
	}
	if i.profile.temporary || closed(b.conn.done) {
		i.cleanUp(0) // There is nothing to save.
		return
	}
	if err := i.profile.saveSession(ctx, b); err != nil {
		b.options.Log.Warn("session cookies were not saved", "error", err)
	}
	_ = run(ctx, b.root, cdpbrowser.Close, protocol.Empty{})
	i.cleanUp(exitWait)
}

func (i *instance) cleanUp(grace time.Duration) {
	i.process.stop(grace)
	i.browser.conn.close()
	i.profile.release()
}
