package tabs

import (
	"context"
	"sync"
	"time"

	"tabproof/cdp"
	"tabproof/internal/page"
	"tabproof/verify"
)

// Kind is how a tab is reached.
type Kind string

// The kinds of tab.
const (
	Managed   Kind = "managed"
	Snippet   Kind = "snippet"
	Extension Kind = "extension"
)

// commandWait bounds a request to the browser that no page takes part in.
const commandWait = 10 * time.Second

// Tab is an open tab. Its fields never change.
type Tab struct {
	*page.Tab
	Kind Kind
	// Personal marks a person's own tab: pasted, shared, or opened by such a one.
	Personal bool
	// Opener is the id of the tab whose page opened this one, if any.
	Opener string
	Conn   page.Conn
	// Context is the throw-away context that the tab is in, if any. It ends
	// with its last tab, or sooner by its own Close.
	Context *cdp.Context
	// Session is the name of the session whose cookies and storage the tab has, or "" for the profile's.
	Session string

	// connID is the browser's name for the tab, which its events use. A pasted tab has none.
	connID string
	// end closes the tab or its connection. unshare, if set, gives the tab back to its person.
	end     func(context.Context) error
	unshare func()
}

// What a connection may be able to do besides reaching the page agent. One that
// has only the page's own script to work with, as a pasted tab does, can do neither.
type (
	focuser interface {
		Focus(ctx context.Context) error
	}
	resizer interface {
		Resize(ctx context.Context, width, height int) error
	}
)

var (
	_ focuser = (*cdp.Tab)(nil)
	_ resizer = (*cdp.Tab)(nil)
)

// overCDP describes a tab of managed Chrome or of the extension.
func overCDP(kind Kind, conn *cdp.Tab) *Tab {
	tab := &Tab{Kind: kind, Conn: conn, connID: conn.ID(), end: conn.Close}
	conn.HeedTouches()
	if kind == Extension {
		tab.unshare = conn.Detach
	}
	return tab
}

func (t *Tab) gone() bool {
	select {
	case <-t.Conn.Done():
		return true
	default:
		return false
	}
}

// Close closes the tab. A pasted tab is only detached.
func (t *Tab) Close(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, commandWait)
	defer cancel()
	if err := t.end(ctx); err != nil && !t.gone() {
		return err
	}
	select {
	case <-t.Conn.Done():
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Unshare stops driving a tab that the extension shares, and leaves it open. For
// any other tab it does nothing, and reports false.
func (t *Tab) Unshare() bool {
	if t.unshare != nil {
		t.unshare()
	}
	return t.unshare != nil
}

// Focus brings the tab to the front, and raises its window.
func (t *Tab) Focus(ctx context.Context) error {
	conn, able := t.Conn.(focuser)
	if !able {
		return verify.Errorf(verify.Unsupported, "a page cannot raise its own tab; ask the person to switch to %s", t.ID())
	}
	ctx, cancel := context.WithTimeout(ctx, commandWait)
	defer cancel()
	return conn.Focus(ctx)
}

// Resize sets the viewport, in CSS pixels.
func (t *Tab) Resize(ctx context.Context, width, height int) error {
	conn, able := t.Conn.(resizer)
	if !able {
		return verify.Errorf(verify.Unsupported, "a pasted tab cannot be resized; ask the person, or use browser_open for a managed tab")
	}
	ctx, cancel := context.WithTimeout(ctx, commandWait)
	defer cancel()
	return conn.Resize(ctx, width, height)
}

// Info describes a tab. Its URL is whole, and nothing in it is masked.
type Info struct {
	ID      string `json:"id"`
	Kind    Kind   `json:"kind"`
	Session string `json:"session,omitempty"`
	URL     string `json:"url,omitempty"`
	Title   string `json:"title,omitempty"`
}

// Describe lists the open tabs. A frozen page delays it by a second at most.
func (r *Registry) Describe(ctx context.Context) []Info {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	open := r.List()
	infos := make([]Info, len(open))
	var wg sync.WaitGroup
	for i, tab := range open {
		wg.Go(func() {
			infos[i] = Info{ID: tab.ID(), Kind: tab.Kind, Session: tab.Session, Title: tab.Title(ctx), URL: tab.URL()}
		})
	}
	wg.Wait()
	return infos
}
