package page

import (
	"maps"
	"slices"
)

const (
	maxDocuments = 200
	// maxFrameDepth bounds a descent through frames of other origins.
	maxFrameDepth = 6
)

// frameTree holds the frames of a tab that have an agent of their own: the top
// one, which is "", and those of other origins. It is guarded by the tab's lock.
type frameTree struct {
	documents map[string]document // by frame
	links     map[string]link     // by child frame
	// arrivals counts the documents so far.
	arrivals int
}

// document is the page that a frame shows now. Each has its own agent.
type document struct {
	id, origin string
	// arrival is its place among the tab's documents, by which a step knows those that came after its action.
	arrival int
}

// handle is an element, as the agent of one document knows it.
type handle struct {
	frame, document string
	n               int
}

// link ties a frame to the iframe element that holds it.
type link struct {
	holder handle
	// prefix is a durable target for the holder, if one is known.
	prefix string
}

func (f *frameTree) has(frame string) bool { return f.documents[frame].id != "" }

func (f *frameTree) add(frame, id, origin string) {
	if f.has(frame) || len(f.documents) < maxDocuments {
		f.arrivals++
		f.documents[frame] = document{id, origin, f.arrivals}
	}
}

func (f *frameTree) remove(frame string) {
	delete(f.documents, frame)
	maps.DeleteFunc(f.links, func(_ string, l link) bool { return l.holder.frame == frame })
}

func (f *frameTree) child(holder handle) (string, bool) {
	for frame, l := range f.links {
		if l.holder == holder {
			return frame, true
		}
	}
	return "", false
}

func (f *frameTree) link(child string, holder handle, prefix string) {
	if prefix == "" {
		prefix = f.links[child].prefix
	}
	if len(f.links) == maxDocuments {
		maps.DeleteFunc(f.links, func(frame string, _ link) bool { return !f.has(frame) })
	}
	if _, had := f.links[child]; had || len(f.links) < maxDocuments {
		f.links[child] = link{holder, prefix}
	}
}

// holders lists the iframes around a frame, from the nearest outwards, and a
// durable target for them all, such as "#shop >> iframe >> ".
func (f *frameTree) holders(frame string) (chain []handle, prefix string) {
	for l, ok := f.links[frame]; ok && len(chain) < maxFrameDepth; l, ok = f.links[l.holder.frame] {
		chain = append(chain, l.holder)
		if l.prefix == "" {
			l.prefix = "iframe"
		}
		prefix = l.prefix + " >> " + prefix
	}
	return chain, prefix
}

// surrounds reports whether outer is the top frame, or another that holds inner.
func (f *frameTree) surrounds(outer, inner string) bool {
	chain, _ := f.holders(inner)
	return outer == "" || slices.ContainsFunc(chain, func(holder handle) bool { return holder.frame == outer })
}
