package cdp

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"

	"github.com/chromedp/cdproto"
	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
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
	// agent and badgeScript are the scripts that go into its pages.
	agent, badgeScript string
	// owned says that we started the browser, so its downloads are ours to place.
	owned bool
	// tunnelled says that it is reached through the extension, which has no session of the browser's own.
	tunnelled bool
	// windowed says that a person may be looking: the browser is not headless.
	windowed atomic.Bool

	// The rest is guarded by the turn.
	tabs map[target.ID]*Tab
	// blocksOrigins says that the root session enforces Allow for every tab. The
	// extension has no such session, so there each tab's own session does.
	blocksOrigins bool
	// creating counts the Target.createTarget commands in flight. A new target
	// attaches before the reply gives its id, so until then it cannot be told
	// from a tab that a person opened, and it waits in unclaimed.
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
	// Shared is not Chrome's: the extension adds it for a tab that a person shared.
	Shared bool `json:"shared"`
}

func newBrowser(transport chromedp.Transport, options Options, owned bool) (*browser, error) {
	agent, agentErr := snippet.Agent()
	badgeScript, badgeErr := snippet.BadgeScript()
	if err := errors.Join(agentErr, badgeErr); err != nil {
		_ = transport.Close()
		return nil, err
	}
	if options.Log == nil {
		options.Log = slog.New(slog.DiscardHandler)
	}
	b := &browser{
		conn: newConn(transport, options.Log), options: options, agent: agent, badgeScript: badgeScript, owned: owned,
		tabs:      map[target.ID]*Tab{},
		unclaimed: map[target.ID]attachment{},
		downloads: map[string]*download{},
		origins:   map[protocol.BrowserContextID]map[string]bool{},
	}
	b.windowed.Store(!owned || !options.Headless)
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
		if err := b.conn.awaitInterception(ctx, func(then func(error)) { b.root.intercept(b.originBlock(), then) }); err != nil {
			return err
		}
		b.conn.inTurn(func() { b.blocksOrigins = true })
	}
	return run(ctx, b.root, target.SetAutoAttach, target.SetAutoAttachParams{
		AutoAttach: true, WaitForDebuggerOnStart: true, Flatten: new(true), Filter: target.Filter{{Type: "page"}},
	})
}

func (b *browser) onEvent(_ *session, method cdproto.MethodType, params jsonv2.Value) error {
	switch method {
	case "Target.attachedToTarget":
		return on(params, b.onAttached)
	case "Target.detachedFromTarget":
		return on(params, b.onDetached)
	case "Browser.downloadWillBegin":
		return on(params, b.onDownloadBegun)
	case "Browser.downloadProgress":
		return on(params, b.onDownloadProgress)
	case "Tabproof.stopped", "Tabproof.resumed": // These are the extension's own.
		if b.options.OnStop != nil {
			b.options.OnStop(method == "Tabproof.stopped")
		}
	}
	return nil
}

func (b *browser) onAttached(a attachment) {
	switch opener := b.tabs[a.Target.OpenerID]; {
	case a.Target.Type != "page" || a.Target.Subtype != "" || b.tabs[a.Target.ID] != nil:
		release(b.root, a.SessionID)
	case opener != nil && opener.confinement != nil:
		post(b.root, target.CloseTarget, target.CloseTargetParams{TargetID: a.Target.ID})
	case opener != nil:
		b.adoptPopup(a, opener)
	case a.Shared:
		b.announce(b.adopt(a, a.Target.Context), nil)
	case b.creating > 0:
		b.unclaimed[a.Target.ID] = a
	default:
		b.onForeignTab(a)
	}
}

// onForeignTab takes a tab that we did not create and that names no opener. One
// of our pages may have asked for it, by a middle click; else it is a person's.
func (b *browser) onForeignTab(a attachment) {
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
	foreign := &session{conn: parent.conn, id: id, parent: parent, onEnd: func(*session) {}}
	foreign.onEvent = func(*session, cdproto.MethodType, jsonv2.Value) error { return nil }
	parent.conn.sessions[id] = foreign
	// A service worker stays paused if it is detached before it has answered.
	foreign.send(runtime.CommandRunIfWaitingForDebugger, protocol.Empty{}, func(jsonv2.Value, error) {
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
		// The reply may be handled at this very moment. Once we have the turn, either
		// it has set tab, or it will see that ctx has ended and discard the tab itself.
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
		var created target.CreateTargetResult
		if err == nil {
			err = decode(reply, &created)
		}
		then(b.claim(created.TargetID, params.BrowserContextID), err)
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

// claim ends one Target.createTarget, and adopts the target that it made, if any.
func (b *browser) claim(created target.ID, in protocol.BrowserContextID) (tab *Tab) {
	if a, ok := b.unclaimed[created]; ok {
		delete(b.unclaimed, created)
		tab = b.adopt(a, in)
	}
	if b.creating--; b.creating == 0 {
		for id, a := range b.unclaimed {
			delete(b.unclaimed, id)
			b.onForeignTab(a)
		}
	}
	return tab
}
