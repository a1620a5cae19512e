package program

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"tabproof/desktop"
	"tabproof/verify"
)

// The input methods, as a result's input field names them.
const (
	byInterface = "accessibility"
	byDevice    = "trusted"
)

// method is how an action will be sent. Its functions get the target as last read.
type method struct {
	input string
	// prepare, if set, readies the target and returns the view after that.
	prepare func(ctx context.Context, v *view, e *element) (*view, error)
	send    func(ctx context.Context, v *view, e *element) error
}

func through(send func(ctx context.Context, e *element) error) method {
	return method{input: byInterface, send: func(ctx context.Context, _ *view, e *element) error { return send(ctx, e) }}
}

// choose decides how to do the plan's action to e, or refuses it.
func (w *watch) choose(ctx context.Context, e *element) (method, error) {
	switch w.plan.Action {
	case verify.ActionActivate:
		return through(func(ctx context.Context, e *element) error { return w.program.app.Raise(ctx, e.Node) }), nil
	case verify.ActionFocus:
		return w.focusing(), nil
	case verify.ActionFill, verify.ActionClear:
		return w.filling(e)
	case verify.ActionType:
		return w.typing(e)
	case verify.ActionPress:
		return w.pressing(), nil
	case verify.ActionSelect:
		return w.selecting(ctx, e)
	case verify.ActionScroll:
		return w.scrolling(e)
	case verify.ActionClick:
		return w.clicking(ctx, e)
	case verify.ActionCheck, verify.ActionUncheck:
		if !e.has(isToggle) && e.Role != "button" {
			return method{}, w.notEditable(e, "cannot be checked; aim at a checkbox, radio or switch")
		}
		return w.clicking(ctx, e)
	}
	return method{}, unsupportedAction(w.plan.Action)
}

func (w *watch) notEditable(e *element, why string) error {
	return &verify.Refusal{Reason: verify.NotEditable, Hint: fmt.Sprintf("%s %s.", w.program.line(e), why)}
}

func (w *watch) focusing() method {
	return through(func(ctx context.Context, e *element) error { return w.program.app.Focus(ctx, e.field().Node) })
}

// clickNames are the names that toolkits give to the AT-SPI action that clicks, best first. Taking
// action 0 instead would be wrong: in a GTK 4 text view it deletes a line.
var clickNames = []string{"click", "press", "toggle", "jump", "showmenu", "check", "uncheck", "activate"}

func (w *watch) clicking(ctx context.Context, e *element) (method, error) {
	app, plan := w.program.app, w.plan
	switch {
	case e.parent == nil, plan.Input == "trusted", plan.Button != "left", plan.Count > 1, len(plan.Modifiers) > 0,
		e.holdsText() && !app.KnowsScreen(): // GTK 4 refuses to move the focus
		return w.pointing(), nil
	// An entry's own action acts as Enter, and a cell's as a double click. A plain click only
	// focuses them.
	case e.holdsText() || e.Role == "cell":
		return w.focusing(), nil
	}
	names, err := app.Actions(ctx, e.Node)
	if err != nil {
		return method{}, err
	}
	for _, name := range clickNames {
		if i := slices.Index(names, name); i >= 0 {
			return through(func(ctx context.Context, e *element) error { return app.Do(ctx, e.Node, i) }), nil
		}
	}
	if e.Role == "tab" && e.parent.Selects() {
		return through(w.pick), nil
	}
	return w.pointing(), nil
}

// pick selects a tab, an item or a cell's row.
func (w *watch) pick(ctx context.Context, e *element) error {
	if e.Role == "cell" || !e.parent.Selects() {
		return w.program.app.Focus(ctx, e.Node)
	}
	return w.program.app.SelectChild(ctx, e.parent.Node, e.Index)
}

func (w *watch) filling(e *element) (method, error) {
	app, value := w.program.app, w.plan.Value
	number, err := strconv.ParseFloat(strings.TrimSpace(value), 64)
	numeric := e.Numeric() && err == nil && !math.IsNaN(number) && !math.IsInf(number, 0)
	switch field := e.field(); {
	case strings.ContainsRune(value, 0):
		return method{}, errNUL
	case e.Role == "slider" && !numeric:
		return method{}, verify.Errorf(verify.BadArgument, "a slider takes a number")
	case e.Role == "combobox" && field == e:
		return method{}, w.notEditable(e, "takes no text; use select")
	// Qt does not call a spin button editable.
	case (!numeric || !e.has(isField)) && (!field.Writable() || !field.Is(desktop.Editable)):
		return method{}, w.notEditable(e, "takes no text; aim at a field, as with label=")
	}
	return through(func(ctx context.Context, e *element) error {
		// The focus only helps a key that a later step may press, so it is no error that GTK 4
		// rejects the call.
		if e = e.field(); !e.Is(desktop.Focused) {
			_ = app.Focus(ctx, e.Node)
		}
		// Text in a spin button is not its value until the focus leaves.
		if numeric {
			return app.SetValue(ctx, e.Node, number)
		}
		if err := app.SetText(ctx, e.Node, value); err != nil {
			return err
		}
		// The text is in by now, and an error would tell the caller that nothing was sent.
		_ = app.MoveCaret(ctx, e.Node, len([]rune(value)))
		return nil
	}), nil
}

var errNUL = verify.Errorf(verify.BadArgument, "the value holds a NUL character, which D-Bus cannot send; take it out")

func (w *watch) selecting(ctx context.Context, e *element) (method, error) {
	app, want := w.program.app, verify.Normalize(w.plan.Value)
	var names []string
	items := filter(e.inside, func(item *element) bool {
		return item.name != "" && slices.Contains([]string{"cell", "listitem", "treeitem", "tab"}, item.Role) && item.listed()
	})
	switch {
	case e.Role == "combobox" && !e.Selects():
		return method{}, verify.Errorf(verify.Unsupported, "%s cannot be set directly; click it, press ArrowDown or ArrowUp and then Enter, and check its value", w.program.line(e))
	case e.Role == "combobox":
		var err error
		if names, err = app.Options(ctx, e.Node); err != nil {
			return method{}, err
		}
	case e.Selects():
		for _, item := range items {
			names = append(names, item.name)
		}
	default:
		return method{}, w.notEditable(e, "has no options; aim at a combobox, list, table or tablist")
	}
	i := slices.IndexFunc(names, func(name string) bool { return verify.Normalize(name) == want })
	if i < 0 {
		i = slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(verify.Normalize(name), want) })
	}
	if i < 0 {
		refusal := &verify.Refusal{Reason: verify.NotFound, Hint: fmt.Sprintf("%s has no option %q among its %d.", w.program.line(e), w.plan.Value, len(names))}
		for _, name := range names[:min(len(names), 2*maxCandidates)] {
			refusal.Candidates = append(refusal.Candidates, "option "+strconv.Quote(clip(name)))
		}
		return method{}, refusal
	}
	return through(func(ctx context.Context, e *element) error {
		if e.Role == "combobox" {
			return app.SelectChild(ctx, e.Node, i)
		}
		return w.pick(ctx, items[i])
	}), nil
}

// scrolling moves the scroll bar nearest to e.
func (w *watch) scrolling(e *element) (method, error) {
	app, value := w.program.app, w.plan.Value
	if value == "" {
		return method{}, verify.Errorf(verify.BadArgument, "scroll needs a value here: up, down, left, right, top, bottom or pixels")
	}
	vertical := value != "left" && value != "right"
	fits := func(bar *element) bool { return bar.Role == "scrollbar" && bar.Is(desktop.Vertical) == vertical }
	bars := filter(e.inside, fits)
	for around := e.parent; len(bars) == 0 && around != nil; around = around.parent {
		bars = filter(around.inside, func(bar *element) bool { return bar.parent == around && fits(bar) })
	}
	if len(bars) == 0 {
		return method{}, &verify.Refusal{Reason: verify.NotFound, Hint: fmt.Sprintf("%s has no scroll bar in that direction.", w.program.line(e))}
	}
	bar := bars[0]
	return through(func(ctx context.Context, _ *element) error {
		box, err := app.Locate(ctx, bar.parent.Node)
		if err != nil {
			return w.program.explain(err)
		}
		const screenful, far = 0.8, math.MaxInt32 // the bar stops at its ends
		down, right := screenful*float64(box.Height), screenful*float64(box.Width)
		by, named := map[string]float64{"up": -down, "down": down, "left": -right, "right": right, "top": -far, "bottom": far}[value]
		if !named {
			by, _ = strconv.ParseFloat(value, 64) // Compile has checked it
		}
		at, _ := strconv.ParseFloat(bar.Value, 64)
		return app.SetValue(ctx, bar.Node, max(0, at+by))
	}), nil
}
