package page

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"tabproof/internal/outline"
	"tabproof/internal/step"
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
	// AllowEval permits js: and fetch: reads. FullURLs keeps queries and fragments.
	AllowEval, FullURLs bool
	// TabID turns the connection's ID of a new tab into the one that callers use.
	TabID func(connID string) string
	// Mask finds secrets: to hide one that a cut would split, and to keep it from other origins.
	Mask func(string) string
	// Allows reports whether a frame of that origin may be read.
	Allows func(origin string) bool
}

// Tab is a browser tab of any kind. It implements step.Tab, and is safe for
// concurrent use. What its reads return is not masked: see step.Guard. Their
// errors are a *verify.Error, a missing target and a frozen page included.
type Tab struct {
	id      string
	conn    Conn
	browser Browser // nil for a pasted tab
	options Options
	refs    outline.Refs[handle]

	mu sync.Mutex // guards the rest, and the state of every watch
	// changed is closed, and replaced, whenever guarded state has changed.
	changed    chan struct{}
	documents  map[string]document // by frame
	frames     map[string]link     // by child frame
	url, title string
	memory     memory
	watch      *watch
	watches    int
	// missedAt is when input last went astray.
	missedAt time.Time
}

// document is what has an agent in a frame.
type document struct {
	id, origin string
	born       time.Time
}

// handle is an element, as the agent of one document knows it.
type handle struct {
	frame, document string
	n               int
}

// New starts listening to conn. The tab ends with its connection.
func New(id string, conn Conn, options Options) *Tab {
	if options.Mask == nil {
		options.Mask = func(text string) string { return text }
	}
	t := &Tab{id: id, conn: conn, options: options, changed: make(chan struct{}),
		documents: map[string]document{}, frames: map[string]link{}}
	t.browser, _ = conn.(Browser)
	conn.Listen(t.hear)
	return t
}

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
	var reply struct {
		Title string `json:"title"`
	}
	err := t.conn.Call(ctx, "", "title", nil, &reply)
	t.mu.Lock()
	defer t.mu.Unlock()
	if err == nil {
		t.title = reply.Title
	}
	return t.title
}

// Supports implements step.Tab.
func (t *Tab) Supports(plan *verify.Plan) error {
	if plan.Action == "activate" || slices.ContainsFunc(plan.Target, func(p verify.Part) bool { return p.Kind == "at" }) {
		return verify.Errorf(verify.BadArgument, "activate and at= are for desktop programs; in a tab, name an element, or use browser_tabs focus")
	}
	if t.browser != nil {
		return nil
	}
	if plan.Input == "trusted" {
		return step.ErrNeedsTrusted
	}
	for _, event := range plan.Events() {
		if event == "download" || event == "new_tab" {
			return unsupported("see a " + strings.ReplaceAll(event, "_", " "))
		}
	}
	return nil
}

func unsupported(what string) error {
	return verify.Errorf("unsupported", "a pasted tab cannot %s; share the tab through the extension "+
		"(tabproof extension DIR), or open the page in managed Chrome with browser_open and new_tab", what)
}

// Downloads lists the tab's most recent finished downloads, oldest first.
func (t *Tab) Downloads() []verify.Download {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(t.memory.downloads), func(d verify.Download) bool { return !d.Done || d.Failure != "" })
}

// Call runs a method of the top document's agent, waiting for one if the page
// is between documents. The method must be safe to repeat in the next document.
func (t *Tab) Call(ctx context.Context, method string, params, result any) error {
	_, err := t.ask(ctx, "", method, params, result)
	return explain(err)
}

// ask calls the agent of a frame, and returns the document that answered.
func (t *Tab) ask(ctx context.Context, frame, method string, params, result any) (document, error) {
	if _, bounded := ctx.Deadline(); !bounded {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, callTimeout)
		defer cancel()
	}
	var dead document
	for {
		var doc document
		err := t.await(ctx, func() bool {
			doc = t.documents[frame]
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
		return verify.Errorf("tab_lost", "the tab closed, crashed or lost its connection; open or attach it again")
	case errors.Is(err, context.DeadlineExceeded):
		return verify.Errorf("page_unresponsive", "the page did not answer in time, and nothing was done to it; "+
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
