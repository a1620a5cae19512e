package desktop

import "strings"

// Node is one object that a person can see, or scroll to in a table.
type Node struct {
	ID ID
	// Role is the web's name for it, and "" for mere layout.
	Role string
	// Name is its own. Label is the text that labels a field.
	Name, Label, Description, Placeholder string
	// Text is its content. A password is one "•" for each character.
	Text     string
	Password bool
	// Length counts the characters of its content, past any cut.
	Length int
	// Value is the number of a slider, spin button or bar, or a combo box's choice.
	Value string
	// Caret holds the caret and the selection's ends, in the focused text.
	Caret [3]int
	// Columns is the width of a table whose children are its cells.
	Columns int
	// Index is its place among all of its parent's children.
	Index int
	// Box is the place of a window or a canvas: see App.KnowsScreen.
	Box Box
	// Popup marks a window that is only a menu or the like.
	Popup bool
	// Cut marks a node whose text or children were too many to read in full.
	Cut      bool
	Children []*Node

	states State
	ifaces iface
	role   uint32
	// sampled marks a node with too many children, and all below it.
	sampled bool
	place   Box // in its window, where layout had to be consulted
}

// Is reports whether the node has any of the states.
func (n *Node) Is(states State) bool { return n.states&states != 0 }

// Numeric reports whether SetValue applies to the node.
func (n *Node) Numeric() bool { return n.ifaces&hasValue != 0 }

// Writable reports whether SetText and InsertText apply to the node.
func (n *Node) Writable() bool { return n.ifaces&hasEditableText != 0 }

// Selects reports whether SelectChild applies to the node.
func (n *Node) Selects() bool { return n.ifaces&hasSelection != 0 }

// Box is a rectangle, in pixels.
type Box struct{ X, Y, Width, Height int }

// Holds reports whether the point is inside.
func (b Box) Holds(x, y int) bool {
	return x >= b.X && y >= b.Y && x < b.X+b.Width && y < b.Y+b.Height
}

func asBox(answer any) Box {
	f := as[[]any](answer)
	if len(f) != 4 {
		return Box{}
	}
	return Box{int(as[int32](f[0])), int(as[int32](f[1])), int(as[int32](f[2])), int(as[int32](f[3]))}
}

// State is a set of AT-SPI states, at the bits that the protocol gives them.
type State uint64

// The states that matter here.
const (
	Active     State = 1 << 1
	Checked    State = 1<<4 | 1<<20 // toggle buttons say checked or pressed
	Editable   State = 1 << 7
	Enabled    State = 1<<8 | 1<<24 // GTK 4 says only sensitive
	Expandable State = 1 << 9
	Expanded   State = 1 << 10
	Focused    State = 1 << 12
	Modal      State = 1 << 16
	MultiLine  State = 1 << 17
	Selected   State = 1 << 23
	Showing    State = 1 << 25
	Vertical   State = 1 << 29
	Mixed      State = 1 << 32
	Required   State = 1 << 33
	Invalid    State = 1 << 36

	defunct    State = 1 << 6
	selectable State = 1 << 22
	visible    State = 1 << 30
)

func asState(answer any) State {
	words := as[[]uint32](answer)
	if len(words) < 2 {
		return 0
	}
	return State(words[0]) | State(words[1])<<32
}

// iface is a set of AT-SPI interfaces.
type iface uint8

const (
	hasAction iface = 1 << iota
	hasText
	hasEditableText
	hasValue
	hasSelection
	hasTable
	hasImage
)

var ifaceNames = map[string]iface{
	atspi + "Action": hasAction, atspi + "Text": hasText, atspi + "EditableText": hasEditableText,
	atspi + "Value": hasValue, atspi + "Selection": hasSelection, atspi + "Table": hasTable, atspi + "Image": hasImage,
}

func asIfaces(answer any) (set iface) {
	for _, name := range as[[]string](answer) {
		set |= ifaceNames[name]
	}
	return set
}

// The AT-SPI roles that are treated specially.
const (
	roleIcon         = 26
	roleLayeredPane  = 30
	rolePopup        = 69
	rolePassword     = 40
	roleCell         = 56
	roleColumnHeader = 57
	roleToggle       = 62
)

// webRoles translates AtspiRole. What is missing is layout.
var webRoles = map[uint32]string{
	1: "text", 2: "alert", 5: "grid", 6: "canvas", 7: "checkbox", 8: "menuitemcheckbox", 9: "dialog",
	10: "columnheader", 11: "combobox", 15: "slider", 16: "dialog", 18: "canvas", 19: "dialog", 22: "dialog",
	23: "window", 26: "img", 27: "img", 29: "text", 31: "list", 32: "listitem", 33: "menu", 34: "menubar",
	35: "menuitem", 37: "tab", 38: "tablist", 39: "group", rolePassword: "textbox", 41: "menu", 42: "progressbar",
	43: "button", 44: "radio", 45: "menuitemradio", 47: "rowheader", 48: "scrollbar", 51: "slider",
	52: "spinbutton", 54: "status", 55: "table", roleCell: "cell", roleColumnHeader: "columnheader", 58: "rowheader",
	60: "log", 61: "textbox", roleToggle: "button", 63: "toolbar", 64: "tooltip", 65: "tree", 66: "treegrid",
	69: "window", 73: "text", 77: "textbox", 79: "textbox", 81: "text", 82: "document", 83: "heading",
	85: "text", 87: "form", 88: "link", 90: "row", 91: "treeitem", 92: "document", 93: "document",
	94: "document", 95: "document", 96: "document", 98: "listbox", 99: "group", 101: "alert", 102: "alert",
	103: "meter", 111: "log", 115: "timer", 116: "text", 129: "button", 130: "switch",
}

const (
	maxName = 1000   // bytes
	maxText = 20_000 // characters of one object
)

// asName bounds a name. The copy lets go of the answer's memory.
func asName(answer any) string {
	name := as[string](answer)
	if len(name) > maxName {
		name = strings.ToValidUTF8(strings.Clone(name[:maxName]), "")
	}
	return name
}
