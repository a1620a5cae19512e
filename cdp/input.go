package cdp

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/chromedp/cdproto"
	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"

	"tabproof/snippet"
	"tabproof/verify"
)

var (
	modifierBits = map[string]int64{"Alt": 1, "Control": 2, "Meta": 4, "Shift": 8}
	modifierKeys = map[string]int64{"Alt": 18, "Control": 17, "Meta": 91, "Shift": 16}
	buttonBits   = map[string]int64{"left": 1, "right": 2, "middle": 4}
)

// pressure is what a mouse without a sensor reports while a button is down.
const pressure = 0.5

type (
	mouseEvent = input.DispatchMouseEventParams
	keyEvent   = input.DispatchKeyEventParams
)

// dispatch sends input events back to back, and waits until the page has taken
// them. Awaiting each in turn would cost a frame for every mouse move.
func dispatch[P any](ctx context.Context, t *Tab, command protocol.Command[P, protocol.Empty], events ...P) error {
	ctx, stop := t.unlessDialog(ctx)
	defer stop(nil)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	events, err := allowForPanning(ctx, t, events)
	if err != nil {
		return cause(ctx, err)
	}
	sent := make([]*future[protocol.Empty], len(events))
	for i, event := range events {
		sent[i] = begin(t.session, command, event)
	}
	var first error
	for _, f := range sent {
		_, err := f.wait(ctx)
		first = cmp.Or(first, err)
	}
	// A closing tab may reject its input just before the browser says that it has gone.
	if _, rejected := errors.AsType[*cdproto.Error](first); rejected {
		select {
		case <-t.done:
			return snippet.ErrClosed
		case <-time.After(exitNotice):
		}
	}
	return cause(ctx, first)
}

type click struct {
	at   snippet.Point
	page *document
}

func move(to snippet.Point) mouseEvent { return mouseEvent{Type: "mouseMoved", X: to.X, Y: to.Y} }

// Click moves to a point, and presses and releases a button count times.
func (t *Tab) Click(ctx context.Context, at snippet.Point, button string, count int, modifiers []string) error {
	button = cmp.Or(button, "left")
	if buttonBits[button] == 0 {
		return verify.Errorf(verify.BadArgument, "%q is not a button; use left, right or middle", button)
	}
	modifiers, _ = t.systemModifiers(ctx, modifiers)
	down, up, held := hold(modifiers)
	var events []mouseEvent
	// Skip the move if the pointer is already there from the last click on this
	// document: Chrome handles a move only at its next frame, up to 16 ms later.
	page, _ := t.document("") // With no document, the input fails by itself.
	if last := t.clicked.Swap(&click{at, page}); last == nil || *last != (click{at, page}) {
		events = append(events, mouseEvent{Type: "mouseMoved", X: at.X, Y: at.Y, Modifiers: held})
	}
	for n := range max(count, 1) {
		release := mouseEvent{Type: "mouseReleased", X: at.X, Y: at.Y, Modifiers: held, Button: input.MouseButton(button), ClickCount: int64(n + 1)}
		press := release
		press.Type, press.Buttons, press.Force = "mousePressed", buttonBits[button], pressure
		events = append(events, press, release)
	}
	if held == 0 {
		return dispatch(ctx, t, input.DispatchMouseEvent, events...)
	}
	// Chrome queues keys and mouse events apart. Without waiting between them, the
	// page could get a Shift+click's mousedown before the keydown of Shift.
	err := dispatch(ctx, t, input.DispatchKeyEvent, down...)
	if err == nil {
		err = dispatch(ctx, t, input.DispatchMouseEvent, events...)
	}
	if err == nil {
		return dispatch(ctx, t, input.DispatchKeyEvent, up...)
	}
	for _, event := range up {
		post(t.session, input.DispatchKeyEvent, event)
	}
	return err
}

// Hover moves the mouse to a point.
func (t *Tab) Hover(ctx context.Context, at snippet.Point) error {
	t.clicked.Store(nil)
	return dispatch(ctx, t, input.DispatchMouseEvent, move(at))
}

// Wheel turns the wheel over a point, by CSS pixels.
func (t *Tab) Wheel(ctx context.Context, at snippet.Point, dx, dy float64) error {
	t.clicked.Store(nil)
	// Chrome wants both deltas, and cdproto's type leaves out a zero.
	type event struct {
		Type   string  `json:"type"`
		X      float64 `json:"x"`
		Y      float64 `json:"y"`
		DeltaX float64 `json:"deltaX"`
		DeltaY float64 `json:"deltaY"`
	}
	command := protocol.Command[event, protocol.Empty]{Method: input.CommandDispatchMouseEvent}
	return dispatch(ctx, t, command, event{Type: "mouseMoved", X: at.X, Y: at.Y}, event{"mouseWheel", at.X, at.Y, dx, dy})
}

// hold returns the events that press and release modifiers, and their bits.
func hold(modifiers []string) (down, up []keyEvent, held int64) {
	for _, name := range modifiers {
		event := keyEvent{Type: "keyUp", Key: name, Code: name + "Left", WindowsVirtualKeyCode: modifierKeys[name], Location: 1, Modifiers: held}
		up = append(up, event)
		held |= modifierBits[name]
		event.Type, event.Modifiers = "rawKeyDown", held
		down = append(down, event)
	}
	slices.Reverse(up)
	return down, up, held
}

// stroke returns the press and the release of a chord's own key.
func stroke(chord verify.Chord, held int64) []keyEvent {
	up := keyEvent{Type: "keyUp", Key: chord.Key, Code: chord.Code, WindowsVirtualKeyCode: int64(chord.KeyCode), Modifiers: held}
	down := up
	down.Type, down.Modifiers = "rawKeyDown", held|modifierBits[chord.Key]
	if chord.Text != "" {
		down.Type, down.Text, down.UnmodifiedText = "keyDown", chord.Text, chord.Text
	}
	return []keyEvent{down, up}
}

// Press presses and releases a key, with its modifiers around it.
func (t *Tab) Press(ctx context.Context, chord verify.Chord) error {
	modifiers, mac := t.systemModifiers(ctx, chord.Modifiers)
	down, up, held := hold(modifiers)
	key := stroke(chord, held)
	if mac {
		key[0].Commands = macCommand(modifiers, chord.Key)
	}
	return dispatch(ctx, t, input.DispatchKeyEvent, slices.Concat(down, key, up)...)
}

// Type sends a key for each character. It waits for each, so that a page that
// moves the focus or reformats as one types can keep up.
func (t *Tab) Type(ctx context.Context, text string) error {
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		var err error
		switch {
		case unicode.IsControl(r) && r != '\n' && r != '\r':
			err = t.InsertText(ctx, string(r)) // The Tab key would move the focus.
		case r >= 'A' && r <= 'Z', strings.ContainsRune(`~!@#$%^&*()_+{}|:"<>?`, r):
			err = dispatch(ctx, t, input.DispatchKeyEvent, stroke(verify.KeyFor(r), modifierBits["Shift"])...)
		default:
			err = dispatch(ctx, t, input.DispatchKeyEvent, stroke(verify.KeyFor(r), 0)...)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// InsertText puts text in at once, as an input method does.
func (t *Tab) InsertText(ctx context.Context, text string) error {
	return dispatch(ctx, t, input.InsertText, input.InsertTextParams{Text: text})
}
