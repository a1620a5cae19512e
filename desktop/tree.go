package desktop

import (
	"cmp"
	"context"
	"regexp"
	"slices"
)

// Bounds on one read. Past them a node is marked as Cut.
const (
	maxNodes    = 5000
	maxChildren = 600
	maxDepth    = 100
	maxTreeText = 4 << 20 // bytes
)

// item is what a program's cache says about an object.
type item struct {
	id                ID
	name, description string
	index, children   int // -1 when not known
	role              uint32
	states            State
	ifaces            iface
}

// facts are what is asked only once about an object.
type facts struct {
	// item is set for a part of a table, whose role and children are fixed.
	item *item
	// toggles says whether its first action is "toggle".
	toggles *bool
	// related holds a field's label or a tab's page, or nothing.
	related *[]ID
}

// reader holds the state of one Read.
type reader struct {
	*batch
	app *App

	items    map[ID]*item
	byParent map[ID][]*item
	seen     map[ID]bool
	hidden   map[ID]bool
	// recalled is App.memory from the last read, and memory what it will be after this one.
	recalled, memory map[ID]*facts
	budget           int // nodes that may still be asked about
	textBudget       int
}

// Read returns the program's tree as it is now: the root's children are its
// windows. It fails with ErrGone, a *verify.Error or the error of ctx.
//
// One call fetches the program's cache, which has most objects. The holes in
// it, such as table cells, are filled by asking for each.
func (a *App) Read(ctx context.Context) (*Node, error) {
	r := &reader{batch: a.batch(), app: a, items: map[ID]*item{}, byParent: map[ID][]*item{},
		seen: map[ID]bool{a.root: true}, hidden: map[ID]bool{}, memory: map[ID]*facts{}, budget: maxNodes, textBudget: maxTreeText}
	if recalled := a.memory.Load(); recalled != nil {
		r.recalled = *recalled
	}
	r.call(ID{a.root.bus, "/org/a11y/atspi/cache"}, atspi+"Cache.GetItems", r.index)
	if err := r.run(ctx); err != nil {
		return nil, err
	}
	root := &Node{ID: a.root}
	r.askChildren(root, -1, 0)
	if err := r.run(ctx); err != nil {
		return nil, err
	}
	r.compact(root)
	r.measureForms(root)
	if err := r.run(ctx); err != nil {
		return nil, err
	}
	labelForms(root)
	a.memory.Store(&r.memory)
	return root, nil
}

func (r *reader) index(answer any) {
	for _, f := range as[[][]any](answer) {
		if len(f) != 10 {
			// This is the older format of the cache, which Qt sends with nothing in it.
			return
		}
		id, ok := asID(f[0])
		if !ok {
			continue
		}
		it := &item{id: id, index: int(as[int32](f[3])), children: int(as[int32](f[4])), ifaces: asIfaces(f[5]),
			name: asName(f[6]), role: as[uint32](f[7]), description: asName(f[8]), states: asState(f[9])}
		parent, _ := asID(f[2])
		r.items[id], r.byParent[parent] = it, append(r.byParent[parent], it)
	}
}

// facts returns this read's own copy of what is known about an object.
func (r *reader) facts(id ID) *facts {
	if r.memory[id] == nil {
		r.memory[id] = new(*cmp.Or(r.recalled[id], &facts{}))
	}
	return r.memory[id]
}

// shown reports whether an object belongs in the tree.
func (r *reader) shown(it *item, parent *Node) bool {
	switch {
	case it.states&defunct != 0:
		return false
	// Qt gives the options of a closed combo box the state Showing.
	case parent.Role == "combobox" && webRoles[it.role] == "list" && !parent.Is(Expanded):
		return false
	case parent.role == roleCell:
		return it.states&(visible|Showing) != 0
	// GTK 4 gives the state Showing only to windows. A cell that is scrolled out of view lacks it
	// too, but can still be acted on.
	case r.app.isGTK4() && parent.ID != r.app.root, it.role == roleCell:
		return it.states&visible != 0
	}
	return it.states&Showing != 0
}

// expand finds a node's children: in the cache, if it has them all in order.
func (r *reader) expand(n *Node, count, depth int) {
	cached := r.byParent[n.ID]
	if count == 0 {
		return
	}
	if len(cached) == count {
		cached = slices.DeleteFunc(slices.Clone(cached), func(it *item) bool { return !r.shown(it, n) })
		slices.SortFunc(cached, func(a, b *item) int { return cmp.Compare(a.index, b.index) })
		distinct := slices.CompactFunc(slices.Clone(cached), func(a, b *item) bool { return a.index == b.index })
		if len(cached) == 0 || cached[0].index >= 0 && len(distinct) == len(cached) {
			n.Children = make([]*Node, len(cached))
			for slot, it := range cached {
				r.adopt(n, slot, it.index, it.id, depth)
			}
			return
		}
	}
	r.askChildren(n, count, depth)
}

// askChildren never asks for all children before it knows how many there are:
// a spreadsheet claims 2^30, and would try to make them.
func (r *reader) askChildren(n *Node, count, depth int) {
	switch {
	case count < 0:
		r.get(n.ID, "Accessible", "ChildCount", func(value any) { r.askChildren(n, max(0, int(as[int32](value))), depth) })
	case count > maxChildren && n.sampled:
		n.Cut = true
	case count > min(maxChildren, r.budget):
		n.Cut, n.sampled = true, true
		r.askNearView(n, count, depth)
	case count > 0:
		r.call(n.ID, atspi+"Accessible.GetChildren", func(answer any) {
			ids := asIDs(answer, maxChildren)
			n.Children = make([]*Node, len(ids))
			for i, id := range ids {
				r.adopt(n, i, i, id, depth)
			}
		})
	}
}

// askNearView reads some of too many children: those around the one in the
// middle of the parent, which a person sees.
func (r *reader) askNearView(n *Node, count, depth int) {
	size := max(0, min(maxChildren, r.budget))
	r.budget -= size
	middle := 0
	ask := func() {
		first := max(0, min(middle-size/2, count-size))
		n.Children = make([]*Node, size)
		for slot := range size {
			r.call(n.ID, atspi+"Accessible.GetChildAtIndex", func(answer any) {
				if id, ok := asID(answer); ok {
					r.budget++
					r.adopt(n, slot, first+slot, id, depth)
				}
			}, int32(first+slot))
		}
	}
	r.call(n.ID, atspi+"Component.GetExtents", func(answer any) {
		box := asBox(answer)
		r.call(n.ID, atspi+"Component.GetAccessibleAtPoint", func(answer any) {
			if id, ok := asID(answer); ok {
				r.call(id, atspi+"Accessible.GetIndexInParent", func(answer any) { middle = int(as[int32](answer)) })
			}
		}, int32(box.X+box.Width/2), int32(box.Y+box.Height/2), inWindow)
	}, inWindow)
	r.later(ask)
}

// adopt puts the object id in a slot of parent's children, if it is shown.
func (r *reader) adopt(parent *Node, slot, index int, id ID, depth int) {
	if r.seen[id] {
		return // an open menu has two parents, and a broken tree may loop
	}
	if r.budget <= 0 || depth >= maxDepth {
		parent.Cut = true
		return
	}
	r.seen[id] = true
	r.budget--
	r.describe(id, func(it *item) {
		if !r.shown(it, parent) {
			delete(r.seen, id)
			return
		}
		n := r.node(it)
		n.Index, parent.Children[slot], n.sampled = index, n, parent.sampled
		r.detail(n, parent)
		r.expand(n, it.children, depth+1)
	})
}

// describe gets an object's item, from the cache or else from the object.
func (r *reader) describe(id ID, then func(*item)) {
	if it := r.items[id]; it != nil {
		then(it)
		return
	}
	it, fixed := item{id: id}, r.facts(id)
	known := fixed.item != nil
	if known {
		it = *fixed.item
	}
	missing := 0
	expect := func(store func(any)) func(any) {
		missing++
		return func(answer any) {
			store(answer)
			if missing--; missing > 0 {
				return
			}
			if it.role == roleCell || it.role == roleColumnHeader {
				fixed.item = &it
			}
			then(&it)
		}
	}
	r.get(id, "Accessible", "Name", expect(func(v any) { it.name = asName(v) }))
	r.call(id, atspi+"Accessible.GetState", expect(func(v any) { it.states = asState(v) }))
	if !known {
		r.get(id, "Accessible", "ChildCount", expect(func(v any) { it.children = int(as[int32](v)) }))
		r.call(id, atspi+"Accessible.GetRole", expect(func(v any) { it.role = as[uint32](v) }))
		r.call(id, atspi+"Accessible.GetInterfaces", expect(func(v any) { it.ifaces = asIfaces(v) }))
	}
}

// className matches what GTK 4 calls a widget that has no name.
var className = regexp.MustCompile(`^(Gtk|Adw)[A-Z]\w+$`)

func (r *reader) node(it *item) *Node {
	n := &Node{ID: it.id, Role: webRoles[it.role], Name: it.name, Description: it.description,
		Password: it.role == rolePassword, states: it.states, ifaces: it.ifaces, role: it.role}
	if r.app.isGTK4() && className.MatchString(n.Name) {
		n.Name = ""
	}
	return n
}

// compact drops the slots of children that were hidden or did not answer.
func (r *reader) compact(n *Node) {
	n.Children = slices.DeleteFunc(n.Children, func(child *Node) bool { return child == nil || r.hidden[child.ID] })
	for _, child := range n.Children {
		r.compact(child)
	}
}
