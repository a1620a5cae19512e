package desktop

import (
	"context"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/godbus/dbus/v5"

	"tabproof/verify"
)

const (
	// answerPatience is how long an action's answer is awaited. A handler
	// that opens a dialog answers only once the dialog has closed.
	answerPatience = 300 * time.Millisecond
	maxActions     = 32
)

// send makes a call that runs the program's own handlers. An error means that
// the program did not take the call; its effect is for the caller to observe.
//
// A GTK 3 handler that runs a modal dialog blocks the connection that the call
// came on until the dialog closes. So each call gets a connection of its own
// where the program offers one, and the shared one stays free to read the dialog.
func (a *App) send(ctx context.Context, id ID, method string, args ...any) error {
	conn := a.bus.conn
	if a.direct != "" && id.bus == a.root.bus {
		// A sandboxed program's socket cannot be reached, and then the call goes over the shared
		// bus.
		if direct, err := dbus.Dial(a.direct); err == nil && greet(ctx, direct, false) == nil {
			defer hangUp(direct)
			conn = direct
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), answerPatience)
	defer cancel()
	switch err := call(ctx, conn, id, method, args...).Err; errorName(err) {
	case "", daemonName + ".Error.NoReply":
		return nil // the handler may have ended the program
	case daemonName + ".Error.ServiceUnknown":
		return ErrGone
	default:
		return verify.Errorf(verify.Unsupported, "the program refused %s (%s); try a key, or a click with input trusted",
			strings.TrimPrefix(method, atspi), errorName(err))
	}
}

// Actions returns the names of a node's actions, in lower case and by index.
func (a *App) Actions(ctx context.Context, n *Node) ([]string, error) {
	if n.ifaces&hasAction == 0 {
		return nil, nil
	}
	var names []string
	calls := a.batch()
	// GetActions would be one call, but it gives the translated names.
	calls.get(n.ID, "Action", "NActions", func(value any) {
		names = make([]string, max(0, min(as[int32](value), maxActions)))
		for i := range names {
			calls.call(n.ID, atspi+"Action.GetName", func(answer any) { names[i] = strings.ToLower(asName(answer)) }, int32(i))
		}
	})
	err := calls.run(ctx)
	return names, err
}

// Do runs the action at an index of Actions.
func (a *App) Do(ctx context.Context, n *Node, index int) error {
	return a.send(ctx, n.ID, atspi+"Action.DoAction", int32(index))
}

// Focus gives a node the keyboard, and raises its window.
func (a *App) Focus(ctx context.Context, n *Node) error {
	return a.send(ctx, n.ID, atspi+"Component.GrabFocus")
}

// SetText replaces a field's text.
func (a *App) SetText(ctx context.Context, n *Node, text string) error {
	return a.send(ctx, n.ID, atspi+"EditableText.SetTextContents", text)
}

// InsertText puts text in place of the characters from start to end, and the
// caret after it. Unlike keys, it takes any script whatever the keyboard layout.
func (a *App) InsertText(ctx context.Context, n *Node, start, end int, text string) error {
	if start != end {
		if err := a.send(ctx, n.ID, atspi+"EditableText.DeleteText", int32(start), int32(end)); err != nil {
			return err
		}
	}
	runes, length := []rune(text), len(text)
	if strings.HasPrefix(a.toolkit, "qt") {
		length = len(utf16.Encode(runes))
	}
	if err := a.send(ctx, n.ID, atspi+"EditableText.InsertText", int32(start), text, int32(length)); err != nil {
		return err
	}
	// The text is in by now, and an error would tell the caller that nothing was sent.
	_ = a.MoveCaret(ctx, n, start+len(runes))
	return nil
}

// MoveCaret puts the caret after offset characters, and drops the selection.
func (a *App) MoveCaret(ctx context.Context, n *Node, offset int) error {
	return a.send(ctx, n.ID, atspi+"Text.SetCaretOffset", int32(offset))
}

// SetValue sets the number of a slider, a spin button or a scroll bar.
func (a *App) SetValue(ctx context.Context, n *Node, value float64) error {
	return a.send(ctx, n.ID, daemonName+".Properties.Set", atspi+"Value", "CurrentValue", dbus.MakeVariant(value))
}

// SelectChild selects the child at index: a tab, an item or an option.
func (a *App) SelectChild(ctx context.Context, n *Node, index int) error {
	return a.send(ctx, n.ID, atspi+"Selection.SelectChild", int32(index))
}

// Options returns a combo box's options, by index. They are in a list or menu
// that is hidden while the box is closed.
func (a *App) Options(ctx context.Context, n *Node) ([]string, error) {
	const maxOptions, maxParts = 2000, 4
	var names []string
	calls := a.batch()
	children := func(parent ID, limit int32, sized func(int32), then func(int32, ID)) {
		calls.get(parent, "Accessible", "ChildCount", func(value any) {
			count := max(0, min(as[int32](value), limit))
			sized(count)
			for i := range count {
				calls.call(parent, atspi+"Accessible.GetChildAtIndex", func(answer any) {
					if id, ok := asID(answer); ok {
						then(i, id)
					}
				}, i)
			}
		})
	}
	found := false
	children(n.ID, maxParts, func(int32) {}, func(_ int32, part ID) {
		calls.call(part, atspi+"Accessible.GetRole", func(answer any) {
			if role := webRoles[as[uint32](answer)]; found || role != "menu" && role != "list" && role != "listbox" {
				return
			}
			found = true
			children(part, maxOptions, func(count int32) { names = make([]string, count) }, func(i int32, option ID) {
				calls.get(option, "Accessible", "Name", func(value any) { names[i] = asName(value) })
			})
		})
	})
	err := calls.run(ctx)
	return names, err
}

// Locate returns where a node is, in the terms of Node.Box.
func (a *App) Locate(ctx context.Context, n *Node) (box Box, err error) {
	calls := a.batch()
	calls.call(n.ID, atspi+"Component.GetExtents", func(answer any) { box = asBox(answer) }, a.coordinates())
	err = calls.run(ctx)
	return box, err
}

// KnowsScreen reports whether the program's positions are those of the screen.
// Those of GTK 4 are counted from the corner of their window.
func (a *App) KnowsScreen() bool { return !a.isGTK4() }

func (a *App) coordinates() uint32 {
	if a.KnowsScreen() {
		return onScreen
	}
	return inWindow
}
