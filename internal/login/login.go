// Package login lets a person sign in by hand, and saves the result as a
// storage state that later runs can start from.
package login

import (
	"cmp"
	"context"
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
}

// Open shows the page to sign in on.
func (s Session) Open(ctx context.Context, address string, timeout time.Duration) error {
	open := verify.Step{Action: verify.ActionOpen, Value: &address, TimeoutMS: int(timeout.Milliseconds())}
	result, err := s.Steps.Do(ctx, s.Tab.Tab, open, stepOptions)
	// A sign-in page may well answer 401, so only a page that never came is a failure.
	if err == nil && result.Verdict == verify.Fail && result.Status == 0 {
		return verify.Errorf(result.Reason, "%s did not open: %s", s.Redact.URL(address), result.Hint)
	}
	return err
}

// AwaitEnter waits for a line from the person's keyboard.
func (s Session) AwaitEnter(ctx context.Context, lines <-chan string) error {
	ctx, cancel := context.WithTimeout(ctx, personWait)
	defer cancel()
	select {
	case _, pressed := <-lines:
		if !pressed {
			return verify.Errorf(verify.BadArgument, "standard input ended before Enter was pressed; run this in a terminal, or give --until")
		}
		return nil
	case <-s.Tab.Conn.Done():
		return errWindowClosed
	case <-ctx.Done():
		return ctx.Err()
	}
}

// AwaitText waits until the page shows text.
func (s Session) AwaitText(ctx context.Context, text string) error {
	ctx, cancel := context.WithTimeout(ctx, personWait)
	defer cancel()
	// One step waits for two minutes at most, and a person may take longer.
	for {
		result, err := s.Steps.Expect(ctx, s.Tab.Tab, []verify.Check{{Text: &text}}, verify.MaxTimeoutMS, stepOptions)
		switch {
		case err != nil || result.Verdict == verify.Pass:
			return cmp.Or(err, ctx.Err())
		case result.Reason == verify.TabLost:
			return errWindowClosed
		case !result.NotYet():
			return verify.Errorf(result.Reason, "nothing is saved: %s", result.Hint)
		}
	}
}

// Save writes the context's cookies and local storage to file, and returns them.
func (s Session) Save(ctx context.Context, file string) (*cdp.Storage, error) {
	ctx, cancel := context.WithTimeout(ctx, saveWait)
	defer cancel()
	storage, err := s.Tab.Context.Storage(ctx)
	if err != nil {
		return nil, err
	}
	return storage, storage.Write(file)
}
