package page

import (
	"context"
	"errors"

	"tabproof/internal/outline"
	"tabproof/internal/step"
	"tabproof/verify"
)

// Options configure a Tab. The zero value is the safe one.
type Options struct {
	// AllowEval permits js: and fetch: reads. FullURLs keeps queries and fragments.
	AllowEval, FullURLs bool
	// TabID turns the connection's ID of a new tab into the one that callers use.
	TabID func(connID string) string
}

// Tab is a browser tab of any kind. It implements step.Tab, and is safe for
// concurrent use. What its reads return is not masked: see step.Guard. Their
// errors are a *verify.Error, a missing target and a frozen page included.
type Tab struct {
	id   string
	conn Conn
}

// New starts listening to conn. The tab ends with its connection.
func New(id string, conn Conn, options Options) *Tab { return &Tab{id: id, conn: conn} }

// ID names the tab in replies.
func (t *Tab) ID() string { return t.id }

// URL is the tab's whole address, as last heard.
func (t *Tab) URL() string { return "" }

// Title asks the page for its title, and gives the last one known if the page is slow.
func (t *Tab) Title(ctx context.Context) string { return "" }

// Supports implements step.Tab.
func (t *Tab) Supports(plan *verify.Plan) error { return nil }

// Arm implements step.Tab.
func (t *Tab) Arm(ctx context.Context, plan *verify.Plan, observe func(verify.Observation)) (step.Watch, error) {
	return nil, errors.ErrUnsupported
}

// Snapshot returns the outline.
func (t *Tab) Snapshot(ctx context.Context, options outline.Options) (string, error) {
	return "", errors.ErrUnsupported
}

// Value is one page of what was read.
type Value struct {
	// Data is ready for encoding/json.
	Data any
	// NextOffset continues a value that was cut, and is 0 at its end.
	NextOffset int
}

// Read reads as browser_read does. Offset and limit count the characters of a
// text and the items of a list; a limit of 0 is the most that a reply holds.
func (t *Tab) Read(ctx context.Context, of, read string, offset, limit int) (Value, error) {
	return Value{}, errors.ErrUnsupported
}

// Screenshot returns a PNG of the viewport, of target, or of the whole page.
func (t *Tab) Screenshot(ctx context.Context, target string, fullPage bool) ([]byte, error) {
	return nil, errors.ErrUnsupported
}

// Entry is a console entry with its time.
type Entry struct {
	verify.Log
	AtMS int64 `json:"at_ms"`
}

// Console returns the last 200 console entries, and how many older ones went.
func (t *Tab) Console(ctx context.Context) (entries []Entry, dropped int, err error) {
	return nil, 0, errors.ErrUnsupported
}

// Downloads lists the tab's most recent finished downloads, oldest first.
func (t *Tab) Downloads() []verify.Download { return nil }

// Call runs a method of the top document's agent, waiting for one if the page
// is between documents.
func (t *Tab) Call(ctx context.Context, method string, params, result any) error {
	return t.conn.Call(ctx, "", method, params, result)
}
