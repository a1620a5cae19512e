// Package page drives any browser tab through the page agent, over a connection.
// It does the I/O of a step: package wire defines the messages, and package merge
// makes observations of them.
package page

import (
	"context"

	"tabproof/snippet"
	"tabproof/verify"
)

// Conn takes messages to and from the agents of one tab. Its methods are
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

// Abilities say what a tab can do beyond what its agent does. A Conn has each
// by implementing one of the interfaces below; a pasted tab's has none.
type Abilities struct {
	// TrustedInput is that of Input. Without it the agent makes synthetic events.
	TrustedInput bool
	// Navigation is that of Navigator. Without it the agent navigates, and no download or new tab is seen.
	Navigation bool
	// Dialogs is that of DialogAnswerer. Without it the agent answers them.
	Dialogs bool
	// Frames is that of FrameFinder. Without it other sites' frames are out of reach.
	Frames bool
	// Screenshots is that of Camera.
	Screenshots bool
}

// Input sends trusted input. Each method returns once the page has taken the
// last event. Modifiers are those of a verify.Chord.
type Input interface {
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
}

// Navigator moves a tab, and reports every navigation, download and new tab as
// events. Its methods return once the navigation has been asked for.
type Navigator interface {
	Navigate(ctx context.Context, url string) error
	Reload(ctx context.Context) error
	// Traverse moves by delta in the history, and reports false if there is no such entry.
	Traverse(ctx context.Context, delta int) (bool, error)
}

// DialogAnswerer answers alert, confirm, prompt and beforeunload from outside the page.
type DialogAnswerer interface {
	// AnswerDialogs answers every dialog as given, until the returned function
	// is called; text gives the answer to a frame's prompt. Each is reported as
	// an event, whoever answers it.
	AnswerDialogs(accept bool, text func(frame string) string) (stop func())
}

// FrameFinder reaches the agents of other sites' frames.
type FrameFinder interface {
	// ChildFrame returns the frame of the iframe behind an agent's handle.
	ChildFrame(ctx context.Context, frame string, handle int) (string, error)
}

// Camera takes screenshots.
type Camera interface {
	// Screenshot returns a PNG of the viewport, of clip, or of the whole page.
	Screenshot(ctx context.Context, clip *snippet.Rect, fullPage bool) ([]byte, error)
}

// Browser is a Conn with every ability, as managed Chrome and the extension have.
type Browser interface {
	Conn
	Input
	Navigator
	DialogAnswerer
	FrameFinder
	Camera
}

// browser holds a Conn as each of those interfaces. A field is set where can says so.
type browser struct {
	can       Abilities
	input     Input
	navigator Navigator
	dialogs   DialogAnswerer
	frames    FrameFinder
	camera    Camera
}

func browserOf(conn Conn) (b browser) {
	b.input, b.can.TrustedInput = conn.(Input)
	b.navigator, b.can.Navigation = conn.(Navigator)
	b.dialogs, b.can.Dialogs = conn.(DialogAnswerer)
	b.frames, b.can.Frames = conn.(FrameFinder)
	b.camera, b.can.Screenshots = conn.(Camera)
	return b
}
