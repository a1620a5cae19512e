// Package tabs keeps the open tabs of every kind, and the current tab of each client.
package tabs

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"tabproof/cdp"
	"tabproof/internal/page"
	"tabproof/verify"
)

// The reasons of the errors that choosing a tab gives.
const (
	NoTab       = "no_tab"       // none is open
	UnknownTab  = "unknown_tab"  // the one named is not open
	TabRequired = "tab_required" // several are open, and none was named
)

// maxClients bounds the current tabs that are remembered: an HTTP client can leave without a word.
const maxClients = 1024

// Options configure a Registry.
type Options struct {
	// Page configures every tab. Its TabID is the registry's to set.
	Page page.Options
	// Added, if set, is told of each tab before it is listed. It must not block.
	Added func(*Tab)
	// Gone, if set, is told the id of each tab that has gone.
	Gone func(id string)
}

// Registry numbers tabs t1, t2 and so on, and never reuses a number. A tab
// leaves it when its connection ends. It is safe for concurrent use.
type Registry struct {
	options  Options
	stop     chan struct{}
	wg       sync.WaitGroup
	sessions sessions

	mu      sync.Mutex // guards the rest; no connection is called under it
	closed  bool
	last    int
	tabs    []*Tab
	lost    *Tab                           // the last that has gone
	ids     map[string]string              // by the ID of a cdp connection
	current *simplelru.LRU[string, string] // tab ids, by client
	// confined has the session of each client that keeps to one.
	confined *simplelru.LRU[string, string]
}

// New returns an empty Registry.
func New(options Options) *Registry {
	r := &Registry{options: options, stop: make(chan struct{}), ids: map[string]string{}}
	r.options.Page.TabID = r.idOf
	// NewLRU fails only for a size below one.
	r.current, _ = simplelru.NewLRU[string, string](maxClients, nil)
	r.confined, _ = simplelru.NewLRU[string, string](maxClients, nil)
	return r
}

// Opener makes blank tabs: managed Chrome, one of its contexts, or the extension.
type Opener interface {
	NewTab(ctx context.Context) (*cdp.Tab, error)
}

// Open adds a blank tab.
func (r *Registry) Open(ctx context.Context, kind Kind, opener Opener) (*Tab, error) {
	conn, err := opener.NewTab(ctx)
	if err != nil {
		return nil, err
	}
	return r.add(overCDP(kind, conn)), nil
}

// Adopt adds a tab that a page opened or, with no opener, one that a person
// shared. It does not block.
func (r *Registry) Adopt(kind Kind, conn, opener *cdp.Tab) *Tab {
	tab := overCDP(kind, conn)
	tab.Personal = opener == nil
	if opener != nil {
		if parent, err := r.Get(r.idOf(opener.ID())); err == nil {
			tab.Opener, tab.Personal, tab.Context, tab.Session = parent.ID(), parent.Personal, parent.Context, parent.Session
		}
	}
	return r.add(tab)
}

// Attach adds a pasted tab, whose connection detach ends.
func (r *Registry) Attach(conn page.Conn, detach func()) *Tab {
	end := func(context.Context) error { detach(); return nil }
	return r.add(&Tab{Kind: Snippet, Personal: true, Conn: conn, end: end})
}

func (r *Registry) add(tab *Tab) *Tab {
	r.mu.Lock()
	r.last++
	id := fmt.Sprint("t", r.last)
	if tab.connID != "" {
		r.ids[tab.connID] = id
	}
	r.mu.Unlock()

	// The connection replays its events here, and they may ask for idOf.
	tab.Tab = page.New(id, tab.Conn, r.options.Page)
	if r.options.Added != nil {
		r.options.Added(tab)
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.closed {
		r.tabs = append(r.tabs, tab)
		r.wg.Go(func() { r.removeWhenGone(tab) })
	}
	return tab
}

func (r *Registry) removeWhenGone(tab *Tab) {
	select {
	case <-r.stop:
		return
	case <-tab.Conn.Done():
	}
	r.mu.Lock()
	r.tabs = slices.DeleteFunc(r.tabs, func(t *Tab) bool { return t == tab })
	r.lost = tab
	if r.ids[tab.connID] == tab.ID() {
		delete(r.ids, tab.connID)
	}
	r.mu.Unlock()
	if r.options.Gone != nil {
		r.options.Gone(tab.ID())
	}
	if tab.Context != nil {
		r.closeIfEmpty(tab.Context)
	}
}

func (r *Registry) idOf(connID string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.ids[connID]
}

// List returns the open tabs, oldest first.
func (r *Registry) List() []*Tab {
	r.mu.Lock()
	all := slices.Clone(r.tabs)
	r.mu.Unlock()
	return slices.DeleteFunc(all, (*Tab).gone)
}

// Get returns the tab with that id, or an UnknownTab error.
func (r *Registry) Get(id string) (*Tab, error) {
	open := r.List()
	if i := slices.IndexFunc(open, func(t *Tab) bool { return t.ID() == id }); i >= 0 {
		return open[i], nil
	}
	if len(open) == 0 {
		return nil, verify.Errorf(UnknownTab, "tab %.20q is not open, nor is any other; call browser_open without tab%s", id, r.lostNote(id))
	}
	return nil, verify.Errorf(UnknownTab, "tab %.20q is not open; use %s%s", id, names(open), r.lostNote(id))
}

// Current returns the tab that client used last, or nil if that has gone.
func (r *Registry) Current(client string) *Tab {
	r.mu.Lock()
	id, _ := r.current.Get(client)
	r.mu.Unlock()
	tab, _ := r.Get(id)
	return tab
}

// Use makes the tab with that id the client's current one.
func (r *Registry) Use(client, id string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.current.Add(client, id)
}

// Pick returns the tab with that id or, for "", the client's current tab, else
// the only one; and makes it current. It launches nothing. Its errors are a
// *verify.Error, with one of this package's reasons.
func (r *Registry) Pick(client, id string) (*Tab, error) {
	if id == "" {
		if tab := r.Current(client); tab != nil {
			return tab, nil
		}
		switch open := r.defaultsFor(client); len(open) {
		case 0:
			return nil, verify.Errorf(NoTab, "no tab is open; call browser_open, or browser_tabs with action attach for a person's own tab%s", r.lostNote(""))
		case 1:
			id = open[0].ID()
		default:
			return nil, verify.Errorf(TabRequired, "several tabs are open; give tab: %s", names(open))
		}
	}
	tab, err := r.Get(id)
	if err == nil {
		r.Use(client, id)
	}
	return tab, err
}

func names(tabs []*Tab) string {
	ids := make([]string, len(tabs))
	for i, tab := range tabs {
		ids[i] = tab.ID()
	}
	return strings.Join(ids, " or ")
}

// Close stops watching the tabs. Their connections are their makers' to end.
func (r *Registry) Close() {
	r.mu.Lock()
	if !r.closed {
		r.closed = true
		close(r.stop)
	}
	r.mu.Unlock()
	r.wg.Wait()
}
