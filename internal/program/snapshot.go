package program

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"tabproof/desktop"
	"tabproof/internal/outline"
	"tabproof/verify"
)

// refKey is what a ref is bound to. If any of it changes, the ref is stale.
type refKey struct {
	id              desktop.ID
	role, name, row string
}

func (e *element) key() refKey { return refKey{e.ID, e.Role, e.name, e.row} }

// Snapshot returns the outline.
func (p *Program) Snapshot(ctx context.Context, options outline.Options) (string, error) {
	if err := options.Normalize(); err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, readPatience)
	defer cancel()
	v, err := p.read(ctx)
	if err != nil {
		return "", p.explain(err)
	}
	scope, err := p.region(v, options.Target)
	if err != nil {
		return "", err
	}
	labels := map[string]bool{}
	for _, e := range scope {
		labels[squeeze(e.Label)] = e.listed()
	}
	listed := filter(scope, func(e *element) bool {
		return e.listed() && (e.Role != "text" || !labels[e.text]) &&
			(options.Mode != "form" || e.has(isWindow|isField|isToggle) || e.Role == "button") &&
			(options.Query == "" || containsFold(e.Role+" "+e.name+" "+e.text+" "+e.row+" "+e.Placeholder, options.Query))
	})
	// List a dialog first. It comes last in the tree, where the limit on lines could cut it off.
	if front := v.front(); front != nil && (front.Is(desktop.Modal) || front.Role != "window") {
		behind := func(e *element) bool { return e.window != front }
		listed = append(filter(listed, func(e *element) bool { return !behind(e) }), filter(listed, behind)...)
	}
	var lines []outline.Line
	for _, e := range page(listed, options) {
		line := p.line(e)
		line.States, line.Depth = append(line.States, e.outlineStates()...), e.depth()
		lines = append(lines, line)
	}
	header := fmt.Sprintf("app %q pid=%d", clip(p.Name()), p.listing.PID)
	if !slices.ContainsFunc(v.elements, func(e *element) bool { return e.parent != nil && e.listed() }) {
		header += " (it describes no controls: use press, type, or click with the target at=X,Y)"
	}
	return outline.Write(header, lines, options.Offset, len(listed)), nil
}

func (p *Program) region(v *view, source string) ([]*element, error) {
	if source == "" {
		return v.elements, nil
	}
	target, err := verify.ParseTarget(source)
	if err = cmp.Or(err, checkTargets(target)); err != nil {
		return nil, err
	}
	e, err := p.findOne(v, target, verify.ActionWait)
	if refusal, refused := errors.AsType[*verify.Refusal](err); refused {
		return nil, verify.Errorf(refusal.Reason, "%s", refusal.Hint)
	}
	return e.tree(), nil
}

func page[T any](all []T, options outline.Options) []T {
	rest := all[min(options.Offset, len(all)):]
	return rest[:min(options.Limit, len(rest))]
}

// listed reports whether the element has a line in an outline.
func (e *element) listed() bool {
	switch {
	case e.parent == nil:
		return !e.popup() || e.Role == "tooltip"
	case e.Role == "cell":
		return e.name != "" && e.control == nil
	case e.Role == "button" && e.control != nil && e.control.Role == "combobox":
		return false
	case e.has(isControl | isContext | isWindow):
		return true
	}
	return e.text != "" && e.control == nil
}

func (e *element) depth() (depth int) {
	for above := e.parent; above != nil; above = above.parent {
		if above.listed() {
			depth++
		}
	}
	return depth
}

// line describes an element, with a ref if it can be acted on.
func (p *Program) line(e *element) outline.Line {
	line := e.bareLine()
	if e.has(isControl | isWindow) {
		line.Ref = p.refs.Number(e.key(), time.Now())
	}
	return line
}

func (e *element) bareLine() outline.Line {
	line := outline.Line{Role: cmp.Or(e.Role, "group"), Name: clip(e.name), States: e.states()}
	if !e.has(isControl) {
		line.Name = clip(cmp.Or(e.text, e.name))
	} else if e.control != nil && e.row != e.name {
		line.Row = clip(e.row)
	}
	return line
}

// states lists what an action could change about the element.
func (e *element) states() []string {
	var states []string
	add := func(holds bool, state string) {
		if holds {
			states = append(states, state)
		}
	}
	add(e.has(isControl) && !e.Is(desktop.Enabled), "disabled")
	add(e.Is(desktop.Checked) && e.has(isToggle), "checked")
	add(e.Is(desktop.Checked) && e.Role == "button", "pressed")
	add(e.Is(desktop.Mixed) && e.has(isToggle), "mixed")
	add(e.Is(desktop.Selected), "selected")
	add(e.Is(desktop.Expanded), "expanded")
	add(e.Is(desktop.Required), "required")
	add(e.Is(desktop.Invalid), "invalid")
	add(e.Password, "password")
	add(e.Role == "textbox" && !e.Is(desktop.Editable), "readonly")
	add(e.holdsText() && e.Text != "" && e.text == "", "has-value")
	add((e.has(isField) || e.Role == "log") && e.text != "", "value="+strconv.Quote(clip(e.text)))
	add(e.Role != "combobox" && e.Value != "", "value="+e.Value)
	return states
}

// outlineStates lists the states that only an outline shows. A change in one, such as a window
// that moves, is no effect of an action.
func (e *element) outlineStates() []string {
	var states []string
	add := func(holds bool, state string) {
		if holds {
			states = append(states, state)
		}
	}
	add(e.Placeholder != "", "placeholder="+strconv.Quote(clip(e.Placeholder)))
	add(e.name == "" && squeeze(e.Description) != "", "description="+strconv.Quote(clip(e.Description)))
	add(e.Is(desktop.Focused), "focused")
	add(e.parent == nil && e.Is(desktop.Active), "active")
	add(e.parent == nil && e.Is(desktop.Modal), "modal")
	add(e.Box.Width > 0, fmt.Sprintf("at=%d,%d size=%dx%d", e.Box.X, e.Box.Y, e.Box.Width, e.Box.Height))
	add(e.Cut, "partly-read")
	return states
}
