package main

import (
	"cmp"
	"context"
	"time"

	"tabproof/internal/app"
	"tabproof/internal/flow"
	"tabproof/internal/settings"
	"tabproof/internal/step"
	"tabproof/internal/tabs"
	"tabproof/verify"
)

// loginWait is how long a person has to sign in.
const loginWait = 30 * time.Minute

type loginCommand struct {
	URL   string `arg:"" help:"The page to sign in on."`
	File  string `arg:"" help:"Where to save the cookies and local storage, readable only by you."`
	Until string `placeholder:"TEXT" help:"Save as soon as the page shows this text, without waiting for Enter."`
}

func (c loginCommand) Run(ctx context.Context, env *environment) error {
	if _, _, err := flow.SplitAddress(c.URL); err != nil {
		return err
	}
	values := env.Settings.Get()
	if _, source := env.Settings.Lookup("headless"); values.Headless && values.CDPURL == "" && source != settings.FromFlag {
		return verify.Errorf(verify.BadArgument, "signing in needs a window; run this where there is a display, with --no-headless, and copy the file")
	}
	a, done, err := env.open(app.Options{Command: "login", TemporaryProfile: true})
	if err != nil {
		return err
	}
	defer done()
	tab, err := a.NewTabApart(ctx)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, loginWait)
	defer cancel()
	open := verify.Step{Action: "open", Value: &c.URL, TimeoutMS: int(app.OpenTimeout.Milliseconds())}
	// A sign-in page may well answer 401, so only a page that never came is a failure.
	if result, err := a.Runner.Do(ctx, tab.Tab, open, step.Options{Source: "login"}); err != nil {
		return err
	} else if result.Verdict == verify.Fail && result.Status == 0 {
		return verify.Errorf(result.Reason, "%s did not open: %s", a.ShortURL(c.URL), result.Hint)
	}
	if c.Until == "" {
		sayf(env.Stderr, "Sign in in the browser's window, leave it open, and press Enter here.")
		err = awaitEnter(ctx, tab)
	} else {
		sayf(env.Stderr, "Sign in in the browser's window. Waiting for %q.", c.Until)
		err = c.awaitText(ctx, a, tab)
	}
	if err != nil {
		return err
	}
	storage, err := tab.Context.Storage(ctx)
	if err == nil {
		err = storage.Write(c.File)
	}
	if err == nil {
		sayf(env.Stdout, "Saved %d cookies and the storage of %d origins. Use it with --storage-state %s, and keep it as you would a password.",
			len(storage.Cookies), len(storage.Origins), c.File)
	}
	return err
}

var errWindowClosed = verify.Errorf("tab_lost", "the window was closed, and nothing is saved; leave it open until the file is written")

func awaitEnter(ctx context.Context, tab *tabs.Tab) error {
	select {
	case _, pressed := <-inputLines():
		if !pressed {
			return verify.Errorf(verify.BadArgument, "standard input ended before Enter was pressed; run this in a terminal, or give --until")
		}
		return nil
	case <-tab.Conn.Done():
		return errWindowClosed
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c loginCommand) awaitText(ctx context.Context, a *app.App, tab *tabs.Tab) error {
	for {
		result, err := a.Runner.Expect(ctx, tab.Tab, []verify.Check{{Text: &c.Until}}, verify.MaxTimeoutMS, step.Options{Source: "login"})
		switch {
		case err != nil || result.Verdict == verify.Pass:
			return cmp.Or(err, ctx.Err())
		case result.Reason == "tab_lost":
			return errWindowClosed
		case result.Reason != "unmet":
			return verify.Errorf(result.Reason, "nothing is saved: %s", result.Hint)
		}
	}
}
