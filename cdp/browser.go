package cdp

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/chromedp/cdproto"
	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"

	"tabproof/snippet"
)

const blankURL = "about:blank"

// browser is one connection to a running browser, and the tabs that we drive in it.
type browser struct {
	conn    *conn
	root    *session
	options Options
	agent   string
	// owned says that we started the browser, so its downloads are ours to place.
	owned bool

	// The rest is guarded by the turn.
	tabs map[target.ID]*Tab
	// pausesPages says that Allow is enforced here, and not tab by tab.
	pausesPages bool
	// A target attaches before the command that created it says its id, so
	// those without an opener stay unclaimed while any is being created.
	creating  int
	unclaimed map[target.ID]attachment
	openings  []*opening
	spare     *Tab // see keepWindow
	downloads map[string]*download
	// origins holds, for each context, the origins that may have local storage.
	origins map[protocol.BrowserContextID]map[string]bool
}

// attachment is the event Target.attachedToTarget.
type attachment struct {
	SessionID target.SessionID `json:"sessionId"`
	Target    struct {
		ID       target.ID                 `json:"targetId"`
		Type     string                    `json:"type"`
		Subtype  string                    `json:"subtype"`
		URL      string                    `json:"url"`
		OpenerID target.ID                 `json:"openerId"`
		Context  protocol.BrowserContextID `json:"browserContextId"`
	} `json:"targetInfo"`
	Waiting bool `json:"waitingForDebugger"`
	// Shared is the extension's word for a tab that is a person's own.
	Shared bool `json:"shared"`
}

func newBrowser(transport chromedp.Transport, options Options, owned bool) (*browser, error) {
	agent, err := snippet.Agent()
	if err != nil {
		_ = transport.Close()
		return nil, err
	}
	if options.Log == nil {
		options.Log = slog.New(slog.DiscardHandler)
	}
	b := &browser{
		conn: newConn(transport), options: options, agent: agent, owned: owned,
		tabs:      map[target.ID]*Tab{},
		unclaimed: map[target.ID]attachment{},
		downloads: map[string]*download{},
		origins:   map[protocol.BrowserContextID]map[string]bool{},
	}
	b.root = &session{conn: b.conn, onEvent: b.onEvent, onEnd: func(*session) {}}
	b.conn.sessions[""] = b.root
	b.conn.start()
	return b, nil
}

// watchTabs has every new tab wait for us before it runs a script.
func (b *browser) watchTabs(ctx context.Context) error {
	// A middle click's request leaves before its tab attaches, so only the
	// browser's own session can stop it.
	if b.options.Allow != nil {
		if err := run(ctx, b.root, fetch.Enable, pausePages); err != nil {
			return err
		}
		b.conn.inTurn(func() { b.pausesPages = true })
	}
	return run(ctx, b.root, target.SetAutoAttach, target.SetAutoAttachParams{
		AutoAttach: true, WaitForDebuggerOnStart: true, Flatten: new(true), Filter: target.Filter{{Type: "page"}},
	})
}

func (b *browser) onEvent(_ *session, method cdproto.MethodType, params jsonv2.Value) {
	switch method {
	case "Target.attachedToTarget":
		on(params, b.onAttached)
	case "Target.detachedFromTarget":
		on(params, b.onDetached)
	case "Fetch.requestPaused":
		on(params, func(e loadEvent) { b.onPagePaused(b.root, e) })
	case "Browser.downloadWillBegin":
		on(params, b.onDownloadBegun)
	case "Browser.downloadProgress":
		on(params, b.onDownloadProgress)
	}
}

func (b *browser) onAttached(a attachment) {
	switch opener := b.tabs[a.Target.OpenerID]; {
	case a.Target.Type != "page" || a.Target.Subtype != "" || b.tabs[a.Target.ID] != nil:
		release(b.root, a.SessionID)
	case opener != nil:
		b.adoptPopup(a, opener)
	case a.Shared:
		b.announce(b.adopt(a, a.Target.Context), nil)
	case b.creating > 0:
		b.unclaimed[a.Target.ID] = a
	default:
		b.onStranger(a)
	}
}

// onStranger takes a tab that we did not create and that names no opener. One
// of our pages may have asked for it, by a middle click; else it is a person's.
func (b *browser) onStranger(a attachment) {
	if a.Waiting && a.Target.OpenerID == "" {
		for _, o := range b.openings {
			if o.opener.realContext == a.Target.Context {
				b.adoptPopup(a, o.opener)
				return
			}
		}
	}
	release(b.root, a.SessionID)
}

func (b *browser) onDetached(e target.EventDetachedFromTarget) {
	if s := b.conn.sessions[e.SessionID]; s != nil && s != b.root {
		s.end()
	}
}

func (b *browser) announce(t, opener *Tab) {
	if b.options.OnTab != nil {
		b.options.OnTab(t, opener)
	}
}

// release lets a target that is none of our business run, and detaches from it.
func release(parent *session, id target.SessionID) {
	stranger := &session{conn: parent.conn, id: id, parent: parent, onEnd: func(*session) {}}
	stranger.onEvent = func(*session, cdproto.MethodType, jsonv2.Value) {}
	parent.conn.sessions[id] = stranger
	// A service worker stays paused if it is detached before it has answered.
	stranger.send(runtime.CommandRunIfWaitingForDebugger, protocol.Empty{}, func(jsonv2.Value, error) {
		post(parent, target.DetachFromTarget, target.DetachFromTargetParams{SessionID: id})
	})
}

// newTab creates a blank tab in a context ("" is the default one), and returns
// once its agent runs.
func (b *browser) newTab(ctx context.Context, in protocol.BrowserContextID, background bool) (*Tab, error) {
	var (
		tab     *Tab
		failure error
		created = make(chan struct{})
	)
	params := target.CreateTargetParams{URL: blankURL, BrowserContextID: in}
	if background {
		params.Background = new(true)
	}
	b.conn.inTurn(func() {
		if in == "" && b.spare != nil && !closed(b.spare.done) {
			tab, b.spare = b.spare, nil
			close(created)
			return
		}
		b.create(params, func(t *Tab, err error) {
			defer close(created)
			if tab, failure = t, err; tab != nil && ctx.Err() != nil {
				tab.discard()
			}
		})
	})
	select {
	case <-created:
	case <-ctx.Done():
		// Taking the turn settles the race with the reply.
		b.conn.inTurn(func() {
			if tab != nil {
				tab.discard()
			}
		})
		return nil, ctx.Err()
	}
	if tab == nil {
		if failure == nil {
			failure = snippet.ErrClosed
		}
		return nil, fmt.Errorf("open a tab: %w", failure)
	}
	if err := tab.await(ctx, tab.ready); err != nil {
		b.conn.inTurn(tab.discard)
		return nil, fmt.Errorf("open a tab: %w", err)
	}
	return tab, nil
}

// create needs the turn, and calls then in turn.
func (b *browser) create(params target.CreateTargetParams, then func(*Tab, error)) {
	b.creating++
	b.root.send(target.CommandCreateTarget, params, func(reply jsonv2.Value, err error) {
		then(b.claim(reply, params.BrowserContextID), err)
	})
}

// keepWindow opens a spare tab, which the next newTab takes, if the tab about
// to close is the profile's last. Chrome forgets session cookies, and with
// them many logins, when its last window closes.
func (b *browser) keepWindow(closing *Tab) {
	if !b.owned || closing.context != "" || closing == b.spare {
		return
	}
	for _, t := range b.tabs {
		if t != closing && t.context == "" && !t.closing {
			return
		}
	}
	b.create(target.CreateTargetParams{URL: blankURL}, func(spare *Tab, _ error) {
		if b.spare != nil && spare != nil && !closed(b.spare.done) {
			spare.discard()
		} else if spare != nil {
			b.spare = spare
		}
	})
}

// claim adopts the target that a Target.createTarget reply names, if any.
func (b *browser) claim(reply jsonv2.Value, in protocol.BrowserContextID) (tab *Tab) {
	on(reply, func(created target.CreateTargetResult) {
		if a, ok := b.unclaimed[created.TargetID]; ok {
			delete(b.unclaimed, created.TargetID)
			tab = b.adopt(a, in)
		}
	})
	if b.creating--; b.creating == 0 {
		for id, a := range b.unclaimed {
			delete(b.unclaimed, id)
			b.onStranger(a)
		}
	}
	return tab
}
