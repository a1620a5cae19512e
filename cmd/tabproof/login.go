package main

import (
	"context"

	"tabproof/cdp"
	"tabproof/internal/app"
	"tabproof/internal/flow"
	"tabproof/internal/login"
	"tabproof/internal/settings"
	"tabproof/verify"
)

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
	a, done, err := env.open(app.Options{Command: "login", TemporaryProfile: true, Undriven: true})
	if err != nil {
		return err
	}
	defer done()
	tab, err := a.NewTabApart(ctx)
	if err != nil {
		return err
	}
	session := login.Session{Steps: a.Runner, Tab: tab, Redact: a.Redact}
	if err := session.Open(ctx, c.URL, app.OpenTimeout); err != nil {
		return err
	}
	var storage *cdp.Storage
	if c.Until == "" {
		sayf(env.Stderr, "Sign in in the browser's window, leave it open, and press Enter here.")
		storage, err = session.AwaitEnter(ctx, inputLines(), func(line string) { sayf(env.Stderr, "%s", line) })
	} else {
		sayf(env.Stderr, "Sign in in the browser's window. Waiting for %q.", c.Until)
		storage, err = session.AwaitText(ctx, c.Until)
	}
	if err != nil {
		return err
	}
	if err = storage.Write(c.File); err == nil {
		sayf(env.Stdout, "Saved %d cookies and the storage of %d origins. Use it with --storage-state %s, and keep it as you would a password.",
			len(storage.Cookies), len(storage.Origins), c.File)
	}
	return err
}
