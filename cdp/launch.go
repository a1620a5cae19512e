package cdp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
)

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
	temporary := fitToSnap(&options)
	var unusable error
	for try := 1; ; try++ {
		p, err := openProfile(options.Profile, temporary, unusable)
		if err != nil {
			return nil, verify.Errorf(browserFailed, "cannot prepare the browser's profile: %v; check that --home can be written", err)
		}
		i, err := spawn(ctx, options, p)
		if !errors.Is(err, errProfileBusy) && !errors.Is(err, errProfileUnwritable) {
			return i, err
		}
		if errors.Is(err, errProfileUnwritable) || try == profileTries {
			unusable = err
			continue
		}
		select {
		case <-time.After(profilePause):
		case <-ctx.Done():
			return nil, verify.Errorf(browserFailed, "%v: %s", err, p.dir)
		}
	}
}

// spawn starts the browser on a profile, which it releases on failure.
func spawn(ctx context.Context, options Options, p *profile) (*instance, error) {
	began := time.Now()
	i := &instance{profile: p, state: State{Headless: options.Headless, Path: options.Path, Profile: p.dir, Notice: p.notice}}
	var err error
	if options.Downloads, err = filepath.Abs(cmp.Or(options.Downloads, filepath.Join(p.dir, "Downloads"))); err == nil {
		i.process, err = startProcess(command(options, p.dir))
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
	i.state.notify(b.options.Notice)
	version, err := call(ctx, b.root, cdpbrowser.GetVersion, protocol.Empty{})
	if err != nil {
		return err
	}
	i.state.Running, i.state.Version = true, version.Product
	if err := checkVersion(version.Product); err != nil {
		i.state.notify(err.Error() + ".")
	}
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

// stop ends the browser cleanly, if it still runs, and cleans up.
func (i *instance) stop() {
	ctx, cancel := context.WithTimeout(context.Background(), exitWait)
	defer cancel()
	b := i.browser
	b.abortHeldIn(ctx, func(*Tab) bool { return true })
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
