package desktop

import (
	"cmp"
	"slices"
)

// Many programs lay a label beside a field without saying that the two belong
// together, and a GTK 3 grid lists its children backwards. For such a form,
// position gives both the labels and the order.

// maxFormSize bounds the children of a container whose layout is consulted.
const maxFormSize = 100

// unlabelled returns the field without a label that n is, or only wraps.
func unlabelled(n *Node) *Node {
	if isField(n) {
		if n.Label == "" && (n.Name == "" || n.Role == "combobox") {
			return n
		}
		return nil
	}
	content := slices.DeleteFunc(slices.Clone(n.Children), func(c *Node) bool { return c.Role == "scrollbar" })
	if len(content) == 1 && (n.Role == "" || n.Role == "group") {
		return unlabelled(content[0])
	}
	return nil
}

func isLabel(n *Node) bool { return n.Role == "text" && n.Name != "" }

func isForm(n *Node) bool {
	return (n.Role == "" || n.Role == "group") && len(n.Children) <= maxFormSize && slices.ContainsFunc(n.Children, isLabel) &&
		slices.ContainsFunc(n.Children, func(c *Node) bool { return isField(c) || unlabelled(c) != nil })
}

func (r *reader) measureForms(n *Node) {
	form := isForm(n)
	for _, child := range n.Children {
		if form {
			r.call(child.ID, atspi+"Component.GetExtents", func(answer any) { child.place = asBox(answer) }, inWindow)
		}
		r.measureForms(child)
	}
}

func labelForms(n *Node) {
	for _, child := range n.Children {
		labelForms(child)
	}
	for i := 1; i < len(n.Children); i++ {
		pairColumns(n.Children[i-1].Children, n.Children[i].Children)
	}
	if !isForm(n) || slices.ContainsFunc(n.Children, func(c *Node) bool { return c.place == Box{} }) {
		return
	}
	n.Children = readingOrder(n.Children)
	for i, child := range n.Children {
		if field := unlabelled(child); field != nil {
			field.Label = labelFor(child, n.Children[:i])
		}
	}
}

// pairColumns labels a column of fields by the column of labels before it.
func pairColumns(labels, fields []*Node) {
	if len(labels) < 2 || len(labels) != len(fields) || slices.ContainsFunc(labels, func(n *Node) bool { return !isLabel(n) }) ||
		slices.ContainsFunc(fields, func(n *Node) bool { return unlabelled(n) == nil }) {
		return
	}
	for i, field := range fields {
		unlabelled(field).Label = labels[i].Name
	}
}

// readingOrder sorts nodes into rows, and each row from the left.
func readingOrder(nodes []*Node) []*Node {
	slices.SortStableFunc(nodes, func(a, b *Node) int { return cmp.Compare(a.place.Y, b.place.Y) })
	for rest := nodes; len(rest) > 0; {
		size := 1
		for size < len(rest) && sameRow(rest[0].place, rest[size].place) {
			size++
		}
		slices.SortStableFunc(rest[:size], func(a, b *Node) int { return cmp.Compare(a.place.X, b.place.X) })
		rest = rest[size:]
	}
	return nodes
}

func sameRow(a, b Box) bool { return a.Y < b.Y+b.Height && b.Y < a.Y+a.Height }

// labelFor picks the label just left of a field, else the one just above it.
func labelFor(field *Node, before []*Node) string {
	f := field.place
	left := func(o Box) bool { return sameRow(o, f) }
	above := func(o Box) bool { return !sameRow(o, f) && o.X < f.X+f.Width && f.X < o.X+o.Width }
	for _, lies := range []func(Box) bool{left, above} {
		for _, other := range slices.Backward(before) {
			if !lies(other.place) {
				continue
			}
			if isLabel(other) {
				return other.Name
			}
			break // a label beyond another control is that one's
		}
	}
	return ""
}
