package program

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"strings"
	"time"
	"unicode/utf8"

	"tabproof/desktop"
	"tabproof/internal/step"
	"tabproof/verify"
)

// Keys and pointer clicks go through the X server, to whichever window is in front. So none is
// sent until the program reports that its own window is the active one.

const (
	// focusPatience is how long a window may take to come to the front.
	focusPatience = 1500 * time.Millisecond
	// maxKeys bounds the text that is typed key by key.
	maxKeys = 1000
)

// await reads until ready holds for the target, and refuses if it never does.
func (w *watch) await(ctx context.Context, ready func(*element) bool) (*view, error) {
	for start := time.Now(); ; {
		v, err := w.program.read(ctx)
		if err != nil {
			return nil, err
		}
		e := v.byID[w.target]
		if e == nil {
			return nil, step.ErrMissed
		}
		if ready(e) {
			return v, nil
		}
		if time.Since(start) > focusPatience || !pause(ctx, readGap) {
			return nil, &verify.Refusal{Reason: verify.Covered, Hint: fmt.Sprintf("%s did not take the focus, so the input would have gone "+
				"elsewhere and was not sent. Raising a window needs DISPLAY; under Wayland only a person can.", w.program.line(e))}
		}
	}
}

// takeKeyboard gives the keyboard to the target, or to its window.
func (w *watch) takeKeyboard(ctx context.Context, v *view, e *element) (*view, error) {
	ready := func(e *element) bool {
		holder := e.field()
		if e.Role == "cell" {
			holder = e.parent
		}
		focused := e.parent == nil || w.plan.Target == nil || holder.holdsFocus()
		return e.window.Is(desktop.Active) && focused
	}
	if v.menuOpen() && w.plan.Target == nil || ready(e) && e.Role != "cell" {
		return v, nil
	}
	if !e.window.Is(desktop.Active) {
		if err := w.program.app.Raise(ctx, e.window.Node); err != nil {
			return nil, err
		}
	}
	if e.parent != nil && w.plan.Target != nil && !e.field().Is(desktop.Focused) {
		if err := w.focusAtEnd(ctx, e.field()); err != nil {
			return nil, err
		}
	}
	return w.await(ctx, ready)
}

// focusAtEnd focuses e with the caret at its end. GTK selects all of an entry's text when it gets
// the focus, and the next key would replace it.
func (w *watch) focusAtEnd(ctx context.Context, e *element) error {
	app := w.program.app
	if err := app.Focus(ctx, e.Node); err != nil || !e.holdsText() || e.Is(desktop.MultiLine) {
		return err
	}
	return app.MoveCaret(ctx, e.Node, e.Length)
}

func (w *watch) pressing() method {
	return method{input: byDevice, prepare: w.takeKeyboard, send: func(ctx context.Context, _ *view, _ *element) error {
		return w.program.app.Press(ctx, w.plan.Chord)
	}}
}

// typing inserts text where the field allows that, and else presses keys.
func (w *watch) typing(e *element) (method, error) {
	value, field := w.plan.Value, e.field()
	switch {
	case strings.ContainsRune(value, 0):
		return method{}, errNUL
	case field.holdsText() && !field.Is(desktop.Editable), w.plan.Target != nil && e.Role == "text":
		return method{}, w.notEditable(e, "takes no text; aim at a field, as with label=")
	}
	// split returns the start of the text that can be inserted, and the rest.
	split := func(field *element) (inserted, keys string) {
		stops := "\t\r\n"
		if field.Is(desktop.MultiLine) {
			stops = ""
		}
		switch i := strings.IndexAny(value, stops); {
		case !field.Writable() || w.plan.Input == "trusted":
			return "", value
		case i >= 0:
			return value[:i], value[i:]
		}
		return value, ""
	}
	inserted, keys := split(field)
	if utf8.RuneCountInString(keys) > maxKeys {
		return method{}, verify.Errorf(verify.BadArgument, "at most %d characters are typed key by key; use fill, or several steps", maxKeys)
	}
	m := method{input: byInterface, prepare: w.takeKeyboard}
	switch {
	case inserted == "":
		m.input = byDevice
	case keys == "":
		// Inserting needs no keyboard, so it works even where a window cannot be raised.
		m.prepare = nil
	}
	m.send = func(ctx context.Context, v *view, e *element) error {
		if e = e.field(); e.parent == nil && v.focused() != nil {
			e = v.focused()
		}
		inserted, keys := split(e)
		if inserted != "" {
			if err := w.insert(ctx, e, inserted); err != nil {
				return err
			}
		}
		return w.pressAll(ctx, keys, inserted)
	}
	return m, nil
}

// insert types at the caret, or at the end of a field that lacks the focus.
func (w *watch) insert(ctx context.Context, e *element, text string) error {
	start, end := e.Caret[0], e.Caret[0]
	switch {
	case !e.Is(desktop.Focused):
		// The text goes in without the focus too, and GTK 4 rejects the call.
		_ = w.program.app.Focus(ctx, e.Node)
		start, end = e.Length, e.Length
	case e.Caret[1] != e.Caret[2]:
		start, end = min(e.Caret[1], e.Caret[2]), max(e.Caret[1], e.Caret[2])
	}
	return w.program.app.InsertText(ctx, e.Node, start, end, text)
}

// pressAll types keys. It stops if an Enter closes the program's window, since the rest would be
// typed into another program. inserted is the text that is in already.
func (w *watch) pressAll(ctx context.Context, keys, inserted string) error {
	keys = strings.ReplaceAll(keys, "\r\n", "\n")
	cutAt := func(i int) error {
		return step.KeysCutShort(utf8.RuneCountInString(inserted+keys[:i]), utf8.RuneCountInString(inserted+keys))
	}
	for i, r := range keys {
		if i > 0 && keys[i-1] == '\n' {
			pause(ctx, pollInterval)
			if v, err := w.program.read(ctx); err != nil || v.front() == nil || !v.front().Is(desktop.Active) {
				return cutAt(i)
			}
		}
		if err := w.program.app.Press(ctx, verify.KeyFor(r)); err != nil && (inserted != "" || i > 0) {
			return cutAt(i)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// pointing clicks with the pointer: at the plan's position, or in the middle of the target.
func (w *watch) pointing() method {
	app, plan := w.program.app, w.plan
	var aim image.Point
	prepare := func(ctx context.Context, v *view, e *element) (_ *view, err error) {
		// Raising a window would close an open menu.
		if !v.menuOpen() && !e.window.popup() {
			if err = app.Raise(ctx, e.window.Node); err != nil {
				return nil, err
			}
			if v, err = w.await(ctx, func(e *element) bool { return e.window.Is(desktop.Active) }); err != nil {
				return nil, err
			}
		}
		var at image.Point
		if plan.Target[0].Kind == "at" {
			at.X, at.Y, err = parsePoint(plan.Target[0].Value)
		} else {
			var box desktop.Box
			box, err = app.Locate(ctx, e.Node)
			at = image.Pt(box.X+box.Width/2, box.Y+box.Height/2)
		}
		if err != nil {
			return nil, err
		}
		window := v.byID[e.window.ID]
		if window.popup() {
			window = cmp.Or(v.front(), window)
		}
		var open bool
		if aim, open = app.Aim(ctx, window.Node, at); !open {
			return nil, &verify.Refusal{Reason: verify.Covered, Hint: fmt.Sprintf("That point of %s is out of view, or under "+
				"another program's window; scroll to it or move that window.", w.program.line(e))}
		}
		return v, nil
	}
	return method{input: byDevice, prepare: prepare, send: func(ctx context.Context, _ *view, _ *element) error {
		return app.Click(ctx, aim.X, aim.Y, plan.Button, plan.Count, plan.Modifiers)
	}}
}
