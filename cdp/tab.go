package cdp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/chromedp/cdproto"
	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/inspector"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"
	"github.com/hashicorp/golang-lru/v2/simplelru"

	"tabproof/snippet"
	"tabproof/verify"
)

const (
	// maxBacklog bounds the events kept for a listener that is not yet set.
	maxBacklog = 1000

	defaultWidth, defaultHeight = 1280, 800
)

// Tab is a connection to one tab and the page agents in its frames. It is safe
// for concurrent use.
//
// A method returns when its context ends, and sends nothing twice. Once Done is
// closed, it fails with snippet.ErrClosed. A frame is named as in a
// snippet.Event, where "" is the top frame. Input methods return once the page
// has taken their last event; points are CSS pixels in the top frame's
// viewport, and modifiers are those of a verify.Chord. What the page then does
// comes as events: see Listen.
type Tab struct {
	browser *browser
	session *session
	id      target.ID
	// context is the browser context as commands name it: "" for the default one.
	// realContext is as events name it. They give the default context an id too,
	// but commands such as Target.createTarget reject that id.
	context, realContext protocol.BrowserContextID
	shared               bool
	ready, done          chan struct{}

	// Guarded by the turn.
	frames        map[protocol.FrameID]*frame
	scripts       map[string]*document // loads in flight, by request
	writes        []verify.Request     // the page's fetches that have no status yet
	popup         *popup               // set during the first load of a tab that a page opened
	stub          *interceptor         // set while pages are answered empty, without the network
	confinement   *confinement         // set in the copy of a page
	refusal       *WriteRefusal        // set while its writes are refused
	flights       *simplelru.LRU[string, *flight]
	conditions    Conditions
	changes       int      // how often the conditions have been set
	granted       []string // the origins that have the conditions' permissions
	screencasting bool
	closing       bool
	awaited       map[cdproto.MethodType]chan occurrence

	// clicked is where the last click left the pointer, or nil if it has moved since.
	clicked atomic.Pointer[click]
	record  atomic.Pointer[func(Exchange)]
	// mobile says that the conditions have a phone or a tablet.
	mobile atomic.Bool
	// size is the viewport that Resize last set.
	size atomic.Pointer[emulation.SetDeviceMetricsOverrideParams]

	mu        sync.Mutex // guards documents, dialogs and badge; writing documents also needs the turn
	documents map[protocol.FrameID]*document
	dialogs   dialogs
	badge     badge

	listening sync.Mutex // guards listener and backlog, and is held while the listener runs
	listener  func(snippet.Event)
	backlog   []snippet.Event
}

// adopt makes a Tab of an attached page, and lets it run. It needs the turn.
func (b *browser) adopt(a attachment, in protocol.BrowserContextID) *Tab {
	t := &Tab{
		browser: b, id: a.Target.ID, context: in, realContext: a.Target.Context, shared: a.Shared,
		ready: make(chan struct{}), done: make(chan struct{}),
		frames:    map[protocol.FrameID]*frame{},
		scripts:   map[string]*document{},
		awaited:   map[cdproto.MethodType]chan occurrence{},
		documents: map[protocol.FrameID]*document{},
	}
	b.tabs[t.id] = t
	s := t.addSession(b.root, a.SessionID)
	t.session = s
	// Without this a tab in the background gets no frames, and slow timers and input.
	post(s, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	b.keepDrawing(t)
	// With <script type="speculationrules">, a click could swap in a prerendered
	// page, which is another target that this Tab is not attached to.
	post(s, page.SetPrerenderingAllowed, page.SetPrerenderingAllowedParams{})
	if metrics := t.metrics(); metrics.Width > 0 {
		post(s, emulation.SetDeviceMetricsOverride, metrics)
	}
	if b.options.Allow != nil && !b.blocksOrigins {
		s.intercept(b.originBlock(), func(err error) {
			if err != nil {
				b.options.Log.Debug("a tab was given up, since its origins cannot be restricted", "tab", t.id, "error", err)
				t.discard()
			}
		})
	}
	t.instrument(s, func() { close(t.ready) })
	return t
}

func (t *Tab) addSession(parent *session, id target.SessionID) *session {
	s := &session{conn: parent.conn, id: id, parent: parent, onEvent: t.onEvent, onEnd: t.onSessionEnd}
	s.conn.sessions[id] = s
	return s
}

// instrument puts the agent in the documents of a page or of a cross-site
// frame, now and to come, and resumes it. A paused target may answer nothing
// until it is resumed, so no command here is awaited.
func (t *Tab) instrument(s *session, then func()) {
	post(s, inspector.Enable, protocol.Empty{})
	post(s, page.Enable, page.EnableParams{})
	post(s, runtime.Enable, protocol.Empty{})
	post(s, runtime.AddBinding, runtime.AddBindingParams{Name: snippet.Binding})
	post(s, network.Enable, boundedBodies)
	post(s, target.SetAutoAttach, target.SetAutoAttachParams{AutoAttach: true, WaitForDebuggerOnStart: true, Flatten: new(true)})
	script := page.AddScriptToEvaluateOnNewDocumentParams{Source: t.browser.agent, RunImmediately: new(true)}
	s.send(page.CommandAddScriptToEvaluateOnNewDocument, script, func(_ jsonv2.Value, err error) {
		if err != nil {
			t.browser.options.Log.Debug("the agent was not injected", "tab", t.id, "error", err)
		}
		then()
	})
	t.impose(s, Conditions{})
	t.refusal.cover(s)
	if t.confinement != nil {
		t.confine(s, func(error) {})
	}
	post(s, runtime.RunIfWaitingForDebugger, protocol.Empty{})
}

func (t *Tab) onEvent(s *session, method cdproto.MethodType, params jsonv2.Value) error {
	switch method {
	case "Runtime.bindingCalled":
		return on(params, func(e bindingCall) { t.onPush(s, e) })
	case "Runtime.executionContextCreated":
		return on(params, func(e contextCreation) { t.onDocument(s, e) })
	case "Runtime.executionContextDestroyed":
		return on(params, func(e contextDestruction) {
			t.dropDocuments(func(d *document) bool { return d.uniqueID == e.UniqueID })
		})
	case "Runtime.executionContextsCleared":
		t.dropDocumentsOf(s)
	case "Target.attachedToTarget":
		return on(params, func(a attachment) { t.onChild(s, a) })
	case "Target.detachedFromTarget":
		return on(params, t.browser.onDetached)
	case "Inspector.targetCrashed":
		t.onCrash(s)
	case "Page.javascriptDialogOpening":
		return on(params, func(e dialogOpening) { t.onDialog(s, e) })
	case "Page.javascriptDialogClosed":
		return on(params, t.onDialogClosed)
	case "Page.windowOpen":
		if t.confinement != nil {
			return nil
		}
		return on(params, func(e page.EventWindowOpen) { t.expectPopup(e.URL) })
	case "Input.dragIntercepted", "Page.fileChooserOpened":
		t.deliver(s, method, params)
	default:
		t.onTraffic(s, method, params)
		return t.onLoadEvent(method, params)
	}
	return nil
}

func (t *Tab) onChild(parent *session, a attachment) {
	switch a.Target.Type {
	case "iframe":
		t.instrument(t.addSession(parent, a.SessionID), func() {})
	case "worker", "service_worker":
		t.adoptWorker(parent, a)
	default:
		release(parent, a.SessionID)
	}
}

func (t *Tab) onCrash(s *session) {
	t.browser.options.Log.Debug("a renderer crashed", "tab", t.id, "top", s == t.session)
	if s == t.session {
		t.discard()
		return
	}
	for id, d := range t.documents {
		if d.session == s && d.pushed {
			t.emit(snippet.Event{Frame: t.frameName(id), Crashed: true})
		}
	}
	// The session comes back if the frame is loaded again.
	t.dropDocumentsOf(s)
	s.failPending()
}

func (t *Tab) onSessionEnd(s *session) {
	if s != t.session {
		t.dropDocumentsOf(s)
		return
	}
	delete(t.browser.tabs, t.id)
	t.revokePermissions()
	close(t.done)
	for _, f := range t.frames {
		f.stopConfirming()
	}
	t.popup.endFirstRequest()
	t.browser.dropOpenings(t)
}

// discard ends the tab at once, and closes it unless it is a person's. It needs the turn.
func (t *Tab) discard() {
	if closed(t.done) {
		return
	}
	if t.shared {
		t.detach()
		return
	}
	t.browser.keepWindow(t)
	t.abortHeld()
	post(t.browser.root, target.CloseTarget, target.CloseTargetParams{TargetID: t.id})
	t.session.end()
}

func (t *Tab) detach() {
	t.abortHeld()
	post(t.browser.root, target.DetachFromTarget, target.DetachFromTargetParams{SessionID: t.session.id})
	t.session.end()
}

// Detach stops driving the tab, and leaves it open. A shared tab is unshared.
func (t *Tab) Detach() { t.session.conn.inTurn(t.detach) }

// ID is the name that NewTab events give to the tab.
func (t *Tab) ID() string { return string(t.id) }

// Done is closed when the tab has closed, crashed or lost its connection.
func (t *Tab) Done() <-chan struct{} { return t.done }

// Listen sets the one listener, and replays the latest events to it. It is
// called in order, one event at a time, and must not block or call the tab.
func (t *Tab) Listen(listener func(snippet.Event)) {
	t.listening.Lock()
	defer t.listening.Unlock()
	for _, event := range t.backlog {
		listener(event)
	}
	t.listener, t.backlog = listener, nil
}

func (t *Tab) emit(event snippet.Event) {
	if closed(t.done) {
		return
	}
	t.listening.Lock()
	defer t.listening.Unlock()
	if t.listener != nil {
		t.listener(event)
		return
	}
	if len(t.backlog) == maxBacklog {
		t.backlog = slices.Delete(t.backlog, 0, maxBacklog/2)
	}
	t.backlog = append(t.backlog, event)
}

// await waits for signal, for the end of the tab or for the end of ctx.
func (t *Tab) await(ctx context.Context, signal <-chan struct{}) error {
	select {
	case <-signal:
	case <-t.done:
	case <-ctx.Done():
		return ctx.Err()
	}
	if closed(t.done) {
		return snippet.ErrClosed
	}
	return nil
}

// Focus selects the tab, raises its window, and gives the page the keyboard.
func (t *Tab) Focus(ctx context.Context) error {
	if closed(t.done) {
		return snippet.ErrClosed
	}
	t.session.conn.inTurn(func() { t.browser.keepDrawing(t) })
	if err := run(ctx, t.browser.root, target.ActivateTarget, target.ActivateTargetParams{TargetID: t.id}); err != nil {
		return err
	}
	// A tab that began blank has the focus in its address bar, which sends what is typed to a search engine.
	return run(ctx, t.session, page.BringToFront, protocol.Empty{})
}

// Resize sets the size of the viewport, in CSS pixels. The window keeps its own.
func (t *Tab) Resize(ctx context.Context, width, height int) error {
	t.size.Store(new(viewport(width, height)))
	return run(ctx, t.session, emulation.SetDeviceMetricsOverride, viewport(width, height))
}

func viewport(width, height int) emulation.SetDeviceMetricsOverrideParams {
	return emulation.SetDeviceMetricsOverrideParams{Width: int64(width), Height: int64(height)}
}

// Close closes the tab without asking its page, which may be frozen.
func (t *Tab) Close(ctx context.Context) error {
	if closed(t.done) {
		return nil
	}
	t.browser.dropIfHung()
	t.browser.abortHeldIn(ctx, func(other *Tab) bool { return other == t })
	var closing *future[protocol.Empty]
	t.session.conn.inTurn(func() {
		t.browser.keepWindow(t)
		t.closing = true
		closing = begin(t.browser.root, target.CloseTarget, target.CloseTargetParams{TargetID: t.id})
	})
	_, err := closing.wait(ctx)
	if err != nil && !closed(t.done) && !errors.Is(err, snippet.ErrClosed) {
		return fmt.Errorf("close the tab: %w", err)
	}
	t.session.conn.inTurn(t.session.end)
	return nil
}

// occurrence is an event, and the session that it came on.
type occurrence struct {
	session *session
	params  jsonv2.Value
}

// expect gives the next event of a method, until stop is called.
func (t *Tab) expect(method cdproto.MethodType) (next <-chan occurrence, stop func()) {
	c := make(chan occurrence, 1)
	t.session.conn.inTurn(func() { t.awaited[method] = c })
	return c, func() { t.session.conn.inTurn(func() { delete(t.awaited, method) }) }
}

func (t *Tab) deliver(s *session, method cdproto.MethodType, params jsonv2.Value) {
	select {
	case t.awaited[method] <- occurrence{s, params}:
	default:
	}
}
