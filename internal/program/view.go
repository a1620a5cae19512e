package program

import (
	"cmp"
	"slices"
	"strings"

	"tabproof/desktop"
	"tabproof/verify"
)

// view is a program at one moment. It does not change once made.
type view struct {
	// elements holds every object, parents first, in reading order.
	elements []*element
	byID     map[desktop.ID]*element
	// cut is set when some window could not be read at all.
	cut bool
}

// element is an object and what follows from its place in the tree.
type element struct {
	*desktop.Node
	parent, window *element
	// inside holds its descendants.
	inside []*element
	// name is what an outline calls it, and text what a person reads on it.
	name, text string
	// row is the text of the table row or list item that it is in.
	row string
	// control is the button, item or cell that it lies in, if it is only a part of one, such as a
	// label.
	control *element
}

// roleTraits describes the roles that an outline lists.
var roleTraits = map[string]trait{
	"window": isWindow | readsName, "dialog": isWindow | readsName, "alertdialog": isWindow | readsName,
	"button": isPress, "link": isPress, "columnheader": isPress, "rowheader": isPress,
	"checkbox": isPress | isToggle, "radio": isPress | isToggle, "switch": isPress | isToggle,
	"cell": isPress, "listitem": isPress, "treeitem": isControl | readsName, "tab": isControl | readsName,
	"menuitem": isControl | readsName, "menuitemcheckbox": isControl | readsName | isToggle,
	"menuitemradio": isControl | readsName | isToggle,
	"textbox":       isControl | isField, "spinbutton": isControl | isField, "combobox": isControl | isField,
	"slider": isControl | isField, "table": isControl, "treegrid": isControl, "tree": isControl, "listbox": isControl,
	"grid": isControl, "canvas": isControl, "log": isControl,
	"text": readsName, "heading": readsName, "status": readsName, "tooltip": readsName, "timer": readsName,
	"alert": isContext, "progressbar": isContext, "meter": isContext, "menubar": isContext, "tablist": isContext,
}

type trait uint8

const (
	isWindow trait = 1 << iota
	isControl
	isField
	isToggle
	isContext
	readsName // its name is on the screen
	wraps     // the text inside it is its name

	isPress = isControl | readsName | wraps
)

func (e *element) has(t trait) bool { return roleTraits[e.Role]&t != 0 }

func newView(root *desktop.Node) *view {
	v := &view{byID: map[desktop.ID]*element{}, cut: root.Cut}
	var ends []int
	var add func(n *desktop.Node, parent *element)
	add = func(n *desktop.Node, parent *element) {
		e, at := newElement(n, parent), len(v.elements)
		v.elements, v.byID[n.ID], ends = append(v.elements, e), e, append(ends, 0)
		for _, child := range n.Children {
			add(child, e)
		}
		ends[at] = len(v.elements)
	}
	for _, window := range root.Children {
		add(window, nil)
	}
	for i, e := range v.elements {
		e.inside = v.elements[i+1 : ends[i] : ends[i]]
	}
	for _, e := range v.elements {
		if e.has(wraps) && e.name == "" {
			e.name = e.content()
		}
	}
	for _, e := range v.elements {
		e.nameRows()
	}
	return v
}

func newElement(n *desktop.Node, parent *element) *element {
	e := &element{Node: n, parent: parent, name: squeeze(cmp.Or(n.Name, n.Label))}
	if e.window = e; parent != nil {
		e.window, e.control = parent.window, parent.control
		if parent.has(wraps) && (parent.Role != "button" || !parent.Is(desktop.Expandable)) || parent.Role == "combobox" {
			e.control = cmp.Or(parent.control, parent)
		}
	}
	switch {
	case n.Role == "combobox":
		if e.text, e.name = squeeze(n.Value), squeeze(n.Label); e.name == "" && n.Name != n.Value && n.Value == "" {
			e.name = squeeze(n.Name)
		}
	case n.Role == "tablist":
		e.name = "" // Qt repeats the selected tab
	case n.Role == "textbox" && parent.Role == "combobox":
		e.name = cmp.Or(e.name, parent.name)
	case n.Role == "textbox", n.Role == "log":
		if !n.Password && !n.Is(desktop.Editable) {
			e.text = squeeze(n.Text)
		}
	case e.has(readsName):
		e.text = squeeze(cmp.Or(n.Text, n.Name))
	}
	// A label that repeats its button or tab is not read twice.
	if n.Role == "text" && e.control != nil && e.control.text == e.text {
		e.text = ""
	}
	return e
}

// nameRows gives the parts of a table row or a list item that row's text.
func (e *element) nameRows() {
	switch {
	case e.parent == nil:
		return
	case e.parent.Role == "listitem":
		e.row = e.parent.name
	case e.row == "":
		e.row = e.parent.row
	}
	if e.Role == "checkbox" && e.name == "" {
		e.name = e.row
	}
	if e.Columns <= 0 {
		return
	}
	cells := filter(e.inside, func(cell *element) bool { return cell.parent == e && cell.Role != "columnheader" })
	texts := map[int][]string{}
	for _, cell := range cells {
		if cell.name != "" {
			texts[cell.Index/e.Columns] = append(texts[cell.Index/e.Columns], cell.name)
		}
	}
	for _, cell := range cells {
		cell.row = strings.Join(texts[cell.Index/e.Columns], " ")
	}
}

// tree is the element and all inside it.
func (e *element) tree() []*element { return append([]*element{e}, e.inside...) }

// content is the text that a person reads on and in the element.
func (e *element) content() string {
	var texts []string
	for _, part := range e.tree() {
		if part.text != "" {
			texts = append(texts, part.text)
		}
	}
	return strings.Join(texts, " ")
}

func (e *element) holdsFocus() bool {
	return slices.ContainsFunc(e.tree(), func(part *element) bool { return part.Is(desktop.Focused) })
}

func (e *element) holdsText() bool { return e.Role == "textbox" || e.Role == "spinbutton" }

// field is the element that takes text for e: an editable combo box has one inside.
func (e *element) field() *element {
	if i := slices.IndexFunc(e.inside, (*element).holdsText); i >= 0 && e.Role == "combobox" {
		return e.inside[i]
	}
	return e
}

func (v *view) windows() []*element {
	return filter(v.elements, func(e *element) bool { return e.parent == nil })
}

// popup reports whether a window is only an open menu or a tooltip.
func (e *element) popup() bool { return e.Popup || e.Role == "tooltip" || e.Role == "menu" }

// front is the window that a person would be working in, or nil.
func (v *view) front() *element {
	windows := filter(v.windows(), func(w *element) bool { return !w.popup() })
	for _, state := range []desktop.State{desktop.Modal, desktop.Active} {
		windows = prefer(windows, func(w *element) bool { return w.Is(state) })
	}
	if len(windows) == 0 {
		return nil
	}
	return windows[len(windows)-1]
}

// coveredBy returns the modal window that keeps input from e, or nil.
func (v *view) coveredBy(e *element) *element {
	if front := v.front(); front != nil && front.Is(desktop.Modal) && e.window != front && !e.window.popup() {
		return front
	}
	return nil
}

// focused returns the element that has the keyboard, or nil. The innermost wins.
func (v *view) focused() *element {
	for _, e := range slices.Backward(v.elements) {
		if e.Is(desktop.Focused) && e.parent != nil {
			return e
		}
	}
	return nil
}

// menuOpen reports whether a menu holds the keyboard and the pointer.
func (v *view) menuOpen() bool {
	return slices.ContainsFunc(v.elements, func(e *element) bool {
		return strings.HasPrefix(e.Role, "menuitem") && e.parent.Role != "menubar" || e.Role == "combobox" && e.Is(desktop.Expanded)
	})
}

func squeeze(s string) string { return strings.Join(strings.Fields(s), " ") }

func containsFold(s, part string) bool {
	return strings.Contains(strings.ToLower(s), strings.ToLower(part))
}

// clip bounds text that a reply quotes.
func clip(s string) string { return verify.Clip(s, 160) }
