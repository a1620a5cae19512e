// Package page drives any browser tab through the page agent, over a connection.
package page

import (
	"context"

	"tabproof/snippet"
	"tabproof/verify"
)

// Conn carries messages to and from the agents of one tab. Its methods are
// safe for concurrent use, and return when their context ends.
type Conn interface {
	// Call runs a method of a frame's agent; "" is the top frame. It fails with
	// snippet.ErrClosed, snippet.ErrNoAgent, the agent's *verify.Error or the
	// error of ctx, and never sends a call twice.
	Call(ctx context.Context, frame, method string, params, result any) error
	// Listen sets the one listener, and replays the (bounded) events so far. It
	// is called in order, one event at a time, and never blocks. A push that
	// the agent made before a reply is delivered before that Call returns.
	Listen(func(snippet.Event))
	// Done is closed when the tab has gone for good.
	Done() <-chan struct{}
}

// Browser is a Conn that also has the browser's help: managed Chrome or the
// extension. Input methods return once the page has taken the last event.
// Modifiers are those of a verify.Chord.
type Browser interface {
	Conn
	// Navigate, Reload and Traverse return once the navigation has been asked
	// for; its course and its failure come as events. Traverse moves by delta
	// in the history, and reports false if there is no such entry.
	Navigate(ctx context.Context, url string) error
	Reload(ctx context.Context) error
	Traverse(ctx context.Context, delta int) (bool, error)

	// Click sends the move and count presses and releases without waiting between.
	Click(ctx context.Context, at snippet.Point, button string, count int, modifiers []string) error
	Hover(ctx context.Context, at snippet.Point) error
	// Drag serves both HTML drag and drop and pointer-driven lists.
	Drag(ctx context.Context, from, to snippet.Point) error
	Wheel(ctx context.Context, at snippet.Point, dx, dy float64) error
	Press(ctx context.Context, chord verify.Chord) error
	// Type sends a key for each character; InsertText puts text in at once.
	Type(ctx context.Context, text string) error
	InsertText(ctx context.Context, text string) error
	// SetFiles gives files to the input behind an agent's handle. ChooseFiles
	// gives them to the file chooser that open causes.
	SetFiles(ctx context.Context, frame string, handle int, paths []string) error
	ChooseFiles(ctx context.Context, paths []string, open func() error) error

	// AnswerDialogs answers every dialog as given, until the returned function
	// is called; text gives the answer to a frame's prompt. Each is reported as
	// an event, whoever answers it.
	AnswerDialogs(accept bool, text func(frame string) string) (stop func())
	// ChildFrame returns the frame of the iframe behind an agent's handle.
	ChildFrame(ctx context.Context, frame string, handle int) (string, error)
	// Screenshot returns a PNG of the viewport, of clip, or of the whole page.
	Screenshot(ctx context.Context, clip *snippet.Rect, fullPage bool) ([]byte, error)
}
