package tabs

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"tabproof/cdp"
	"tabproof/snippet"
	"tabproof/verify"
)

const (
	maxSessions     = 16
	tooManySessions = "too_many_sessions"
)

// sessions are the browser contexts that have a name. One outlives its tabs, so
// that a crashed or frozen tab can be replaced without losing its login.
type sessions struct {
	// mu is held while a tab opens, so that two calls with one new name share a context.
	mu    sync.Mutex
	named []session // the one that last opened a tab is last
}

type session struct {
	name    string
	context *cdp.Context
}

// OpenInSession adds a blank managed tab to the session of that name, which starts empty on first use.
func (r *Registry) OpenInSession(ctx context.Context, chrome *cdp.Chrome, name string) (*Tab, error) {
	r.sessions.mu.Lock()
	defer r.sessions.mu.Unlock()
	conn, err := r.newTabLocked(ctx, chrome, name)
	if errors.Is(err, snippet.ErrClosed) { // Its browser has ended, and every session with it.
		r.sessions.named = slices.DeleteFunc(r.sessions.named, func(s session) bool { return s.name == name })
		conn, err = r.newTabLocked(ctx, chrome, name)
	}
	if err != nil {
		return nil, err
	}
	tab := overCDP(Managed, conn)
	tab.Session = name
	return r.add(tab), nil
}

func (r *Registry) newTabLocked(ctx context.Context, chrome *cdp.Chrome, name string) (*cdp.Tab, error) {
	s := &r.sessions
	used := session{name: name}
	if i := slices.IndexFunc(s.named, func(s session) bool { return s.name == name }); i >= 0 {
		used = s.named[i]
		s.named = slices.Delete(s.named, i, i+1)
	} else {
		err := r.makeRoomLocked()
		if err == nil {
			used.context, err = chrome.NewContext(ctx, nil)
		}
		if err != nil {
			return nil, err
		}
	}
	s.named = append(s.named, used)
	return used.context.NewTab(ctx)
}

// makeRoomLocked ends the oldest session that has no tab, if there are as many as there may be.
func (r *Registry) makeRoomLocked() error {
	s := &r.sessions
	if len(s.named) < maxSessions {
		return nil
	}
	var inUse []string
	for i, old := range s.named {
		if r.InSession(old.name) == nil {
			closeContext(old.context)
			s.named = slices.Delete(s.named, i, i+1)
			return nil
		}
		inUse = append(inUse, old.name)
	}
	return verify.Errorf(tooManySessions, "%d sessions have tabs open, which is the most; use one of %s, or close all the tabs of one",
		maxSessions, strings.Join(inUse, ", "))
}

// InSession returns the oldest open tab of the session of that name, or nil.
func (r *Registry) InSession(name string) *Tab {
	for _, tab := range r.List() {
		if tab.Session == name {
			return tab
		}
	}
	return nil
}
