package page

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"tabproof/internal/outline"
	"tabproof/snippet"
	"tabproof/verify"
)

// maxFrameDepth bounds a descent through frames of other origins.
const maxFrameDepth = 6

// link ties a frame that has its own agent to the element that holds it.
type link struct {
	holder handle
	// prefix is a durable target for the holder, if one is known.
	prefix string
}

// place is a target inside one frame.
type place struct {
	frame  string
	target verify.Target
}

// locate finds the frame in which a target starts, and turns its ref into a handle.
func (t *Tab) locate(target verify.Target) (place, error) {
	if len(target) == 0 || target[0].Kind != "ref" {
		return place{target: target}, nil
	}
	h, err := t.refs.Key(target[0].N, time.Now())
	if err != nil {
		return place{}, err
	}
	at := place{frame: h.frame, target: slices.Clone(target)}
	at.target[0] = verify.Part{Kind: "ref", Value: h.document, N: h.n}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.documents[h.frame].id != h.document {
		// The top agent finds nothing for another document's handle.
		at.frame = ""
	}
	return at, nil
}

// number turns the handle in an agent's line into a ref.
func (t *Tab) number(frame string, doc document, line outline.Line) outline.Line {
	if line.Ref != 0 {
		line.Ref = t.refs.Number(handle{frame, doc.id, line.Ref}, time.Now())
	}
	return line
}

func (t *Tab) childLocked(holder handle) (string, bool) {
	for frame, l := range t.frames {
		if l.holder == holder {
			return frame, true
		}
	}
	return "", false
}

func (t *Tab) forgetFramesLocked(parent string) {
	for frame, l := range t.frames {
		if l.holder.frame == parent {
			delete(t.frames, frame)
		}
	}
}

// enter returns the frame that an iframe element holds.
func (t *Tab) enter(ctx context.Context, holder handle, prefix string) (string, error) {
	if t.browser == nil {
		return "", unsupported("reach into another site's frame")
	}
	t.mu.Lock()
	child, known := t.childLocked(holder)
	t.mu.Unlock()
	if !known {
		var err error
		if child, err = t.browser.ChildFrame(ctx, holder.frame, holder.n); err != nil {
			return "", err
		}
	}
	t.update(func() {
		if prefix == "" {
			prefix = t.frames[child].prefix
		}
		if len(t.frames) == maxDocuments {
			maps.DeleteFunc(t.frames, func(frame string, _ link) bool { return t.documents[frame].id == "" })
		}
		if _, had := t.frames[child]; had || len(t.frames) < maxDocuments {
			t.frames[child] = link{holder, prefix}
		}
	})
	return child, nil
}

// holders lists the iframes around a frame, from the nearest outwards, and a
// durable target for them all.
func (t *Tab) holders(frame string) (chain []handle, prefix string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for l, ok := t.frames[frame]; ok && len(chain) < maxFrameDepth; l, ok = t.frames[l.holder.frame] {
		chain = append(chain, l.holder)
		if l.prefix == "" {
			l.prefix = "iframe"
		}
		prefix = l.prefix + " >> " + prefix
	}
	return chain, prefix
}

// descending is the part of a reply by which an agent passes a call on.
type descending struct {
	Into []descent `json:"into"`
}

func (d *descending) descents() *[]descent { return &d.Into }

// seek calls the agent of the frame in which target ends. params builds the
// call for the part of the target that is left.
func (t *Tab) seek(ctx context.Context, source, method string, params func(verify.Target) any,
	reply interface{ descents() *[]descent }) (frame string, doc document, err error) {
	var target verify.Target
	if source != "" {
		if target, err = verify.ParseTarget(source); err != nil {
			return "", doc, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	at, err := t.locate(target)
	for depth := 0; err == nil; depth++ {
		*reply.descents() = nil
		doc, err = t.ask(ctx, at.frame, method, params(at.target), reply)
		if allows := t.options.Allows; at.frame != "" && strings.HasPrefix(doc.origin, "http") && allows != nil && !allows(doc.origin) {
			return "", doc, verify.Errorf("origin_blocked", "that is in a frame of %s, which tabproof may not use", doc.origin)
		}
		into := *reply.descents()
		if err != nil || len(into) == 0 {
			break
		}
		if depth == maxFrameDepth {
			return "", doc, verify.Errorf("not_found", "its frames are nested over %d deep", maxFrameDepth)
		}
		at.target = into[0].Of
		at.frame, err = t.enter(ctx, handle{at.frame, doc.id, into[0].Handle}, into[0].Prefix)
	}
	if e, ok := errors.AsType[*verify.Error](err); ok && e.Reason == "not_found" && len(target) == 1 && target[0].Kind == "ref" {
		err = outline.Stale(target[0].N, "has left the page, or is hidden")
	}
	if errors.Is(err, snippet.ErrNoAgent) {
		err = errNoDocument
	}
	return at.frame, doc, explain(err)
}

// WithoutRefs turns the plan's refs into targets that hold in a copy of the page.
func (t *Tab) WithoutRefs(ctx context.Context, plan *verify.Plan) error {
	targets := []*verify.Target{&plan.Target, &plan.To}
	plan.Probes = slices.Clone(plan.Probes)
	for i := range plan.Probes {
		targets = append(targets, &plan.Probes[i].Of)
	}
	for _, target := range targets {
		if len(*target) == 0 || (*target)[0].Kind != "ref" {
			continue
		}
		ref := (*target)[0]
		at, err := t.locate(verify.Target{ref})
		if err != nil {
			return err
		}
		var reply struct {
			Target string `json:"target"`
			Stale  string `json:"stale"`
		}
		if err := t.Call(ctx, "durable", at.target[0], &reply); err != nil {
			return err
		}
		durable, err := verify.ParseTarget(reply.Target)
		if err != nil {
			return outline.Stale(ref.N, reply.Stale)
		}
		*target = slices.Concat(durable, (*target)[1:])
	}
	return nil
}
