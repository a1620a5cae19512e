package page

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"tabproof/internal/outline"
	"tabproof/internal/page/merge"
	"tabproof/internal/page/wire"
	"tabproof/internal/setup"
	"tabproof/internal/step"
	"tabproof/internal/traffic"
	"tabproof/snippet"
	"tabproof/verify"
)

const (
	// callTimeout bounds a read whose caller set no earlier deadline.
	callTimeout  = 10 * time.Second
	titleTimeout = 300 * time.Millisecond
)

// Options configure a Tab. The zero value is the safe one.
type Options struct {
	// AllowEval permits js: and fetch: reads.
	AllowEval bool
	// TabID turns the connection's ID of a new tab into the one that callers use.
	TabID func(connID string) string
	// Redactor shortens addresses, and finds secrets: to hide one that a cut would
	// split, and to keep it from other origins.
	Redactor verify.Redactor
	// Secrets finds those that a page spreads over several texts, or shows in a picture. Nil knows none.
	Secrets Secrets
	// Origins says which sites' frames may be read.
	Origins verify.Origins
	// Pressed, if set, is told of each button that a person presses on the tab's badge. It must not block.
	Pressed func(tab, button string)
}

// Tab is a browser tab of any kind. It implements step.Tab, and is safe for
// concurrent use. What its reads return is not masked: see step.Guard. Their
// errors are a *verify.Error, a missing target and a frozen page included.
type Tab struct {
	id   string
	conn Conn
	browser
	options Options
	refs    outline.Refs[handle]
	traffic traffic.Log

	mu sync.Mutex // guards the rest, and the state of every watch
	// changed is closed, and replaced, whenever guarded state has changed.
	changed    chan struct{}
	tree       frameTree
	url, title string
	memory     merge.Memory
	watch      *watch
	watches    int
	// loadFailure is that of the top frame's last request, if it failed.
	loadFailure string
	posted      postedPages
	fields      traffic.Fields
	// scripts holds the ids of the scripts that the top document is fetching.
	scripts map[string]bool
	// missedAt is when input last landed on another element than its target.
	missedAt   time.Time
	conditions setup.Conditions
	// lifted says that the person's stop has ended the conditions, and that the caller has yet to be told.
	lifted bool
}

// New starts listening to conn. The tab ends with its connection.
func New(id string, conn Conn, options Options) *Tab {
	t := &Tab{id: id, conn: conn, browser: browserOf(conn), options: options, changed: make(chan struct{}), scripts: map[string]bool{},
		tree: frameTree{documents: map[string]document{}, links: map[string]link{}}}
	if browser, able := conn.(recorder); able {
		browser.Record(t.recorded)
	}
	conn.Listen(t.hear)
	return t
}

// Can says what the tab can do.
func (t *Tab) Can() Abilities { return t.can }

// ID names the tab in replies.
func (t *Tab) ID() string { return t.id }

// URL is the tab's whole address, as last heard.
func (t *Tab) URL() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.url
}

// Title asks the page for its title, and gives the last one known if the page is slow.
func (t *Tab) Title(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, titleTimeout)
	defer cancel()
	reply, err := wire.Title.Call(ctx, t.agent(""), wire.Nothing{})
	t.mu.Lock()
	defer t.mu.Unlock()
	if err == nil {
		t.title = reply.Title
	}
	return t.title
}

// Supports implements step.Tab.
func (t *Tab) Supports(plan *verify.Plan) error {
	switch traits := plan.Traits(); {
	case !traits.InBrowser && !traits.OnDesktop:
		return verify.Errorf(verify.BadArgument, "action %q is not known", plan.Action)
	case !traits.InBrowser || slices.ContainsFunc(plan.Target, func(p verify.Part) bool { return p.Kind == "at" }):
		return verify.Errorf(verify.BadArgument, "activate and at= are for desktop programs; in a tab, name an element, or use browser_tabs focus")
	case plan.Input == "trusted" && !t.can.TrustedInput:
		return step.ErrNeedsTrusted
	case plan.Action == verify.ActionOpen && strings.HasPrefix(plan.Value, "file:") && !t.opensFiles():
		return verify.Errorf(verify.Unsupported, "only a Chrome that tabproof started opens file: pages; "+
			"use browser_open with new_tab and no via, or serve the folder over http")
	}
	for _, event := range plan.Events() {
		if (event == "download" || event == "new_tab") && !t.can.Navigation {
			return unsupported("see a " + strings.ReplaceAll(event, "_", " "))
		}
	}
	return nil
}

func (t *Tab) opensFiles() bool {
	conn, asked := t.conn.(interface{ OpensFiles() bool })
	return asked && conn.OpensFiles()
}

func unsupported(what string) error {
	return verify.Errorf(verify.Unsupported, "a pasted tab cannot %s; share the tab through the extension "+
		"(tabproof extension DIR), or open the page in managed Chrome with browser_open and new_tab", what)
}

// Downloads lists the tab's most recent finished downloads, oldest first.
func (t *Tab) Downloads() []verify.Download {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.memory.Downloads()
}

// Call is a wire.Caller for the top document's agent, and waits for one if the page
// is between documents. The method must be safe to repeat in the next document.
func (t *Tab) Call(ctx context.Context, method string, params, result any) error {
	_, err := t.callPatiently(ctx, "", method, params, result)
	return explain(err)
}

// agent calls the agent that a frame has now, once.
func (t *Tab) agent(frame string) wire.Caller {
	return func(ctx context.Context, method string, params, result any) error {
		return t.conn.Call(ctx, frame, method, params, result)
	}
}

// ask is Call for any frame, and also returns the document that answered.
func ask[P, R any](ctx context.Context, t *Tab, frame string, method wire.Method[P, R], params P) (result R, doc document, err error) {
	doc, err = t.callPatiently(ctx, frame, method.Name, params, &result)
	return result, doc, err
}

func (t *Tab) callPatiently(ctx context.Context, frame, method string, params, result any) (document, error) {
	if _, bounded := ctx.Deadline(); !bounded {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, callTimeout)
		defer cancel()
	}
	var dead document
	for {
		var doc document
		err := t.await(ctx, func() bool {
			doc = t.tree.documents[frame]
			return doc.id != "" && doc != dead
		})
		if errors.Is(err, context.DeadlineExceeded) {
			return doc, errNoDocument
		}
		if err == nil {
			err = t.conn.Call(ctx, frame, method, params, result)
		}
		if !errors.Is(err, snippet.ErrNoAgent) {
			return doc, err
		}
		dead = doc
	}
}

var errNoDocument = &verify.Error{Reason: "no_document",
	Hint: "the page is still loading, or is not one that scripts run in (a PDF, a browser page); wait, or open another"}

// explain turns a connection's error into one that says what to do next.
func explain(err error) error {
	refusal, refused := errors.AsType[*verify.Refusal](err)
	switch {
	case refused:
		return &verify.Error{Reason: refusal.Reason, Hint: refusal.Hint}
	case errors.Is(err, snippet.ErrClosed):
		return verify.Errorf(verify.TabLost, "the tab closed, crashed or lost its connection; open or attach it again")
	case errors.Is(err, context.DeadlineExceeded):
		return verify.Errorf(verify.PageUnresponsive, "the page did not answer in time, and nothing was done to it; "+
			"it may be frozen or waiting for its server, so try again, or close the tab and open another")
	}
	return err
}

// await returns once ready, which runs under the lock, reports true.
func (t *Tab) await(ctx context.Context, ready func() bool) error {
	for {
		t.mu.Lock()
		ok, changed := ready(), t.changed
		t.mu.Unlock()
		if ok {
			return nil
		}
		select {
		case <-changed:
		case <-t.conn.Done():
			return snippet.ErrClosed
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// update changes guarded state, and wakes those who await it.
func (t *Tab) update(change func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change()
	close(t.changed)
	t.changed = make(chan struct{})
}

// pause waits, unless ctx ends first.
func pause(ctx context.Context, d time.Duration) {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-ctx.Done():
	}
}
