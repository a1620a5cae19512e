package desktop

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// The coordinate systems of the Component interface.
const (
	onScreen uint32 = 0
	inWindow uint32 = 1
)

// detail asks for what the cache lacks. Each call costs as much as ten cached
// objects, so each role gets only what an outline or a check can use.
func (r *reader) detail(n, parent *Node) {
	n.Role = refineRole(n, parent.ID == r.app.root)
	if n.Popup = n.role == rolePopup && n.Name == ""; parent.ID == r.app.root || n.Role == "canvas" {
		r.call(n.ID, atspi+"Component.GetExtents", func(answer any) { n.Box = asBox(answer) }, r.app.coordinates())
	}
	switch n.Role {
	case "text", "heading", "log", "textbox", "spinbutton":
		r.readText(n)
	case "slider", "progressbar", "meter", "scrollbar":
		r.get(n.ID, "Value", "CurrentValue", func(value any) { n.Value = strconv.FormatFloat(as[float64](value), 'g', 12, 64) })
	case "combobox":
		r.readChoice(n)
	case "table", "treegrid":
		r.get(n.ID, "Table", "NColumns", func(value any) { n.Columns = int(as[int32](value)) })
	case "cell", "button":
		r.refineToggle(n)
	case "tab":
		r.hideUnselectedPage(n)
	}
	if isField(n) && (n.Name == "" || n.Role == "combobox") {
		r.readLabel(n)
	}
}

// refineRole tells apart what AT-SPI gives one role to.
func refineRole(n *Node, topLevel bool) string {
	switch {
	case topLevel && n.Role == "alert":
		return "alertdialog"
	case topLevel && n.Role != "dialog" && n.Role != "tooltip" && n.Role != "menu":
		return "window"
	case !topLevel && (n.Role == "dialog" || n.Role == "window"): // a file chooser inside its dialog, or a frame
		return "group"
	case !topLevel && n.Role == "menu" && n.Name != "": // the item that opens a menu
		return "menuitem"
	case n.role == roleLayeredPane && n.Selects(): // a view of icons
		return "listbox"
	case n.role == roleIcon && n.Is(selectable):
		return "listitem"
	case n.role == roleIcon && n.ifaces&hasAction != 0: // an icon in an entry
		return "button"
	}
	return n.Role
}

func isField(n *Node) bool {
	switch n.Role {
	case "textbox", "spinbutton", "combobox", "slider", "switch", "checkbox", "table", "treegrid", "listbox", "grid":
		return true
	}
	return false
}

func (r *reader) readText(n *Node) {
	if n.ifaces&hasText == 0 {
		return
	}
	read := func(end int32) {
		r.call(n.ID, atspi+"Text.GetText", func(answer any) {
			text := as[string](answer)
			if limit := max(0, min(4*maxText, r.textBudget)); len(text) > limit {
				text, n.Cut = strings.ToValidUTF8(strings.Clone(text[:limit]), ""), true
			}
			n.Text, n.Length = text, max(n.Length, utf8.RuneCountInString(text))
			r.textBudget -= len(text)
			if text == "" && n.Role == "textbox" {
				r.readPlaceholder(n)
			}
		}, int32(0), end)
	}
	switch {
	case n.Password:
		// GTK 4 would hand over the password itself, so it is never asked for.
		r.get(n.ID, "Text", "CharacterCount", func(value any) {
			n.Length = int(max(0, min(as[int32](value), maxText)))
			n.Text = strings.Repeat("•", min(n.Length, maxName))
		})
		r.readPlaceholder(n)
	// Ask for the length first: the text may be huge, and GTK 4 takes an end of -1, which means
	// "all", for 0.
	case n.Role == "log" || n.Role == "textbox" && n.Is(MultiLine) || r.app.isGTK4() && n.Writable():
		r.get(n.ID, "Text", "CharacterCount", func(value any) {
			n.Length = int(as[int32](value))
			n.Cut = n.Cut || n.Length > maxText
			read(min(as[int32](value), maxText))
		})
	default:
		read(-1)
	}
	if n.Is(Focused) {
		r.get(n.ID, "Text", "CaretOffset", func(value any) { n.Caret[0] = int(as[int32](value)) })
		r.callAll(n.ID, atspi+"Text.GetSelection", func(ends []any) {
			if len(ends) == 2 && as[int32](ends[0]) != as[int32](ends[1]) {
				n.Caret[1], n.Caret[2] = int(as[int32](ends[0])), int(as[int32](ends[1]))
			}
		}, int32(0))
	}
}

func (r *reader) readPlaceholder(n *Node) {
	r.call(n.ID, atspi+"Accessible.GetAttributes", func(answer any) {
		n.Placeholder = asName(as[map[string]string](answer)["placeholder-text"])
	})
}

// readChoice finds a combo box's chosen option. The box's name usually repeats it, but is the
// icon's name if the row has an icon, so the selected child is asked where possible.
func (r *reader) readChoice(n *Node) {
	if !n.Selects() {
		n.Value = n.Name
		return
	}
	r.call(n.ID, atspi+"Selection.GetSelectedChild", func(answer any) {
		if id, ok := asID(answer); ok {
			r.nameOf(id, func(name string) { n.Value = name })
		}
	}, int32(0))
}

// refineToggle recognises GTK 3's switches and a table's check boxes, which
// only their action tells from a button and a cell.
func (r *reader) refineToggle(n *Node) {
	if n.ifaces&(hasAction|hasText|hasImage) != hasAction || n.role != roleCell && n.role != roleToggle {
		return
	}
	known := r.facts(n.ID)
	apply := func() {
		switch {
		case !*known.toggles:
		case n.role == roleCell:
			n.Role = "checkbox"
		default:
			n.Role = "switch"
		}
	}
	if known.toggles != nil {
		apply()
		return
	}
	r.call(n.ID, atspi+"Action.GetName", func(answer any) {
		known.toggles = new(as[string](answer) == "toggle")
		apply()
	}, int32(0))
}

func (r *reader) readLabel(n *Node) {
	const labelledBy = 2
	r.related(n, labelledBy, func(id ID) { r.nameOf(id, func(name string) { n.Label = name }) })
}

// hideUnselectedPage makes up for GTK 4, which calls every page of a stack visible.
func (r *reader) hideUnselectedPage(tab *Node) {
	const controllerFor = 3
	if r.app.isGTK4() && !tab.Is(Selected) {
		r.related(tab, controllerFor, func(page ID) { r.hidden[page] = true })
	}
}

// related finds the object, if any, that n has a relation of some kind to.
func (r *reader) related(n *Node, kind uint32, then func(ID)) {
	known := r.facts(n.ID)
	apply := func() {
		for _, id := range *known.related {
			then(id)
		}
	}
	if known.related != nil {
		apply()
		return
	}
	r.call(n.ID, atspi+"Accessible.GetRelationSet", func(answer any) {
		known.related = new([]ID)
		for _, relation := range as[[][]any](answer) {
			if len(relation) == 2 && as[uint32](relation[0]) == kind {
				*known.related = asIDs(relation[1], 1)
			}
		}
		apply()
	})
}

func (r *reader) nameOf(id ID, then func(string)) {
	if it := r.items[id]; it != nil {
		then(it.name)
		return
	}
	r.get(id, "Accessible", "Name", func(value any) { then(asName(value)) })
}
