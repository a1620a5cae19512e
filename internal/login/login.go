// Package login lets a person sign in by hand, and saves the result as a
// storage state that later runs can start from.
package login

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"tabproof/cdp"
	"tabproof/internal/step"
	"tabproof/internal/tabs"
	"tabproof/verify"
)

const (
	// personWait is how long a person has to sign in.
	personWait = 30 * time.Minute
	// saveWait covers a visit to each origin whose storage is read.
	saveWait = 5 * time.Minute
	// dialogPause is the time between looks at a page whose dialog the person has yet to answer.
	dialogPause = 200 * time.Millisecond
)

var (
	stepOptions     = step.Options{Source: "login"}
	errWindowClosed = verify.Errorf(verify.TabLost, "the window was closed, and nothing is saved; leave it open until the file is written")
)

// Session is one sign-in.
type Session struct {
	Steps *step.Runner
	// Tab is blank, and in a browser context of its own.
	Tab    *tabs.Tab
	Redact verify.Redactor

	// signedOut is what the site stores for anyone who opens its sign-in page.
	signedOut *cdp.Storage
}

// Open shows the page to sign in on, and gives it the keyboard.
func (s *Session) Open(ctx context.Context, address string, timeout time.Duration) error {
	// This comes first: a person starts to type as soon as they see a field, which is before the page has loaded.
	if err := s.Tab.Focus(ctx); err != nil {
		return err
	}
	open := verify.Step{Action: verify.ActionOpen, Value: &address, TimeoutMS: int(timeout.Milliseconds())}
	result, err := s.Steps.Do(ctx, s.Tab.Tab, open, stepOptions)
	if err != nil {
		return err
	}
	// A sign-in page may well answer 401, so only a page that never came is a failure.
	if result.Verdict == verify.Fail && result.Status == 0 {
		return verify.Errorf(result.Reason, "%s did not open: %s", s.Redact.URL(address), result.Hint)
	}
	s.Steps.Abandon(s.Tab.ID())
	s.signedOut, err = s.storage(ctx)
	return err
}

// AwaitEnter returns the state to save, once the person presses Enter. If they do not seem to
// be signed in, say tells them why, and they can go on, or have it saved all the same.
func (s *Session) AwaitEnter(ctx context.Context, lines <-chan string, say func(string)) (*cdp.Storage, error) {
	ctx, cancel := context.WithTimeout(ctx, personWait)
	defer cancel()
	ended := verify.Errorf(verify.BadArgument, "standard input ended before Enter was pressed; run this in a terminal, or give --until")
	for {
		var line string
		var pressed bool
		select {
		case line, pressed = <-lines:
		case <-s.Tab.Conn.Done():
			return nil, errWindowClosed
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		if !pressed {
			return nil, ended
		}
		state, err := s.storage(ctx)
		if err != nil {
			return nil, err
		}
		doubt := cmp.Or(emptiness(state), s.pageDoubt(ctx), s.sameness(state))
		if doubt == "" || strings.EqualFold(line, "save") && emptiness(state) == "" {
			return state, nil
		}
		ended = notSignedIn(doubt)
		if say("Not saved: " + doubt + ". Finish signing in, and press Enter again."); emptiness(state) == "" {
			say(`If you are signed in, type "save" and press Enter.`)
		}
	}
}

// AwaitText returns the state to save, once the page shows text.
func (s *Session) AwaitText(ctx context.Context, text string) (*cdp.Storage, error) {
	if err := s.awaitText(ctx, text); err != nil {
		return nil, err
	}
	state, err := s.storage(ctx)
	if err != nil {
		return nil, err
	}
	doubt := emptiness(state)
	// The text is the person's word for it, so one sign against it is not enough. Both
	// together are what --until Welcome gives on a page that says "Welcome, please sign in".
	if doubt == "" && s.sameness(state) != "" {
		doubt = s.pageDoubt(ctx)
	}
	if doubt != "" {
		return nil, notSignedIn(fmt.Sprintf("the page shows %q, but %s", text, doubt))
	}
	return state, nil
}

func (s *Session) awaitText(ctx context.Context, text string) error {
	ctx, cancel := context.WithTimeout(ctx, personWait)
	defer cancel()
	// One step waits for two minutes at most, and a person may take longer.
	for {
		result, err := s.Steps.Expect(ctx, s.Tab.Tab, []verify.Check{{Text: &text}}, verify.MaxTimeoutMS, stepOptions)
		problem, _ := errors.AsType[*verify.Error](err)
		switch {
		case problem != nil && problem.Reason == verify.DialogOpen && ctx.Err() == nil:
			time.Sleep(dialogPause)
		case err != nil || result.Verdict == verify.Pass:
			return cmp.Or(err, ctx.Err())
		case result.Reason == verify.TabLost:
			return errWindowClosed
		case !result.NotYet():
			return verify.Errorf(result.Reason, "nothing is saved: %s", result.Hint)
		}
	}
}

func (s *Session) storage(ctx context.Context) (*cdp.Storage, error) {
	ctx, cancel := context.WithTimeout(ctx, saveWait)
	defer cancel()
	return s.Tab.Context.Storage(ctx)
}
