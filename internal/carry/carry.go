// Package carry copies a pasted tab into managed Chrome, for a step that needs trusted input.
package carry

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"tabproof/cdp"
	"tabproof/internal/origin"
	"tabproof/internal/page/wire"
	"tabproof/internal/setup"
	"tabproof/internal/step"
	"tabproof/internal/tabs"
	"tabproof/verify"
)

const (
	// copyWait covers a launch of Chrome and the page's load.
	copyWait = 30 * time.Second
	// fieldsWait is how long a loaded page gets to draw the fields that the original has.
	fieldsWait = 2 * time.Second
	lookEvery  = 25 * time.Millisecond
)

const useExtension = "for trusted input in the person's own tab, they can install the extension (tabproof extension DIR)"

// Copier makes the copies.
type Copier struct {
	Tabs   *tabs.Registry
	Chrome *cdp.Chrome
}

// Copy opens the tab's address in a throw-away context, with its storage,
// readable cookies and form values. It fits step.Config.Trusted. A page that
// cannot be reached that way gives a *verify.Refusal, and leaves no tab.
func (c Copier) Copy(ctx context.Context, from step.Tab) (step.Tab, error) {
	ctx, cancel := context.WithTimeout(ctx, copyWait)
	defer cancel()
	original, err := c.Tabs.Get(from.ID())
	if err != nil {
		return nil, step.ErrLost
	}
	s, err := read(ctx, original)
	if err != nil {
		return nil, err
	}
	address, err := url.Parse(s.URL)
	// s.URL comes from the page's script, and the handshake's origin from the browser. Without
	// this test, evil.example could claim to be bank.example, and plant its cookies in a copy of that.
	if err != nil || originOf(address) != handshakeOrigin(original) || !strings.HasPrefix(address.Scheme, "http") {
		return nil, refuse("this tab has no http or https address of its own to open in managed Chrome")
	}
	tab, err := c.Tabs.OpenApart(ctx, c.Chrome, &cdp.Storage{Cookies: cookies(s.Cookie, address)})
	if err != nil {
		return nil, err
	}
	if err := fill(ctx, tab, s, address, original.Conditions()); err != nil {
		_ = tab.Close(context.WithoutCancel(ctx)) // The first error is the one to report.
		return nil, err
	}
	return tab.Tab, nil
}

func handshakeOrigin(tab *tabs.Tab) string {
	if conn, ok := tab.Conn.(interface{ Origin() string }); ok {
		return conn.Origin()
	}
	return ""
}

func originOf(address *url.URL) string { return origin.Of(address.String()) }

func refuse(format string, args ...any) error {
	return &verify.Refusal{Reason: verify.NeedsTrustedInput, Hint: fmt.Sprintf(format, args...) + "; " + useExtension}
}

// seeder is a connection that can start a blank tab from copied storage.
type seeder interface {
	Seed(ctx context.Context, origin string, local, session []cdp.Item) error
	Navigate(ctx context.Context, url string) error
}

func fill(ctx context.Context, tab *tabs.Tab, s wire.CarriedState, address *url.URL, conditions setup.Conditions) error {
	conn, able := tab.Conn.(seeder)
	if !able {
		return fmt.Errorf("copy the tab's storage: a %s tab cannot take it", tab.Kind)
	}
	if err := conn.Seed(ctx, originOf(address), storage(s.Local), storage(s.Session)); err != nil {
		return fmt.Errorf("copy the tab's storage: %w", err)
	}
	// Without the mocks, a write that was meant for one would reach the server.
	if err := tab.SetConditions(ctx, conditions, true); err != nil {
		return fmt.Errorf("copy the tab's mocks: %w", err)
	}
	if err := conn.Navigate(ctx, s.URL); err != nil {
		return fmt.Errorf("open the copy: %w", err)
	}
	var loaded time.Time
	for fields := s.Fields; ; {
		progress, err := wire.CarryRestore.Call(ctx, tab.Call, wire.CarryRestoreParams{Origin: originOf(address), Fields: fields})
		switch failure := tab.LoadFailure(); {
		case strings.HasPrefix(failure, "net::ERR_CERT_"):
			return refuse("managed Chrome does not trust the site's certificate (%s), and an exception made in the person's browser "+
				"does not carry over; add the certificate to those that the system trusts, or start tabproof with --ignore-https-errors", failure)
		case failure != "":
			return refuse("managed Chrome could not load the page (%s)", failure)
		case ctx.Err() != nil:
			return gaveUp(ctx)
		case err != nil && !isTransient(err):
			return fmt.Errorf("copy the form's values: %w", err)
		case err == nil && progress.Loaded:
			// Without its HttpOnly cookie the copy is sent to /login, where the step's
			// target, such as text=Continue, may well match another button.
			if landed, err := url.Parse(progress.URL); err != nil || !samePage(landed, address) {
				return refuse("managed Chrome did not get the same page, as happens with an HttpOnly login, " +
					"which script cannot copy")
			}
			if loaded.IsZero() {
				loaded = time.Now()
			}
			if fields = progress.Missing; len(fields) == 0 || time.Since(loaded) > fieldsWait {
				return nil
			}
		}
		select {
		case <-ctx.Done():
			return gaveUp(ctx)
		case <-time.After(lookEvery):
		}
	}
}

func gaveUp(ctx context.Context) error {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return refuse("the page did not finish loading in managed Chrome")
	}
	return ctx.Err()
}

func samePage(a, b *url.URL) bool {
	return originOf(a) == originOf(b) && strings.TrimSuffix(a.Path, "/") == strings.TrimSuffix(b.Path, "/") &&
		verify.ShortURL("#"+a.Fragment, false) == verify.ShortURL("#"+b.Fragment, false)
}
