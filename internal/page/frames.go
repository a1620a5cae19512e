package page

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"tabproof/internal/outline"
	"tabproof/internal/page/wire"
	"tabproof/snippet"
	"tabproof/verify"
)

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
	if err = cmp.Or(err, outline.Misnamed(target[0], t.refs.Line(target[0].N))); err != nil {
		return place{}, err
	}
	at := place{frame: h.frame, target: slices.Clone(target)}
	at.target[0] = verify.Part{Kind: "ref", Value: h.document, N: h.n}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.tree.documents[h.frame].id != h.document {
		// The ref's document has gone, and perhaps its frame. The top agent will call the handle stale.
		at.frame = ""
	}
	return at, nil
}

// number turns the handle in an agent's line into a ref.
func (t *Tab) number(frame string, doc document, line outline.Line) outline.Line {
	if line.Ref != 0 {
		line.Ref = t.refs.Number(handle{frame, doc.id, line.Ref}, time.Now())
		t.refs.Note(line)
	}
	return line
}

// enter returns the frame that an iframe element holds.
func (t *Tab) enter(ctx context.Context, holder handle, prefix string) (string, error) {
	if !t.can.Frames {
		return "", unsupported("reach into another site's frame")
	}
	t.mu.Lock()
	child, known := t.tree.child(holder)
	t.mu.Unlock()
	if !known {
		var err error
		if child, err = t.frames.ChildFrame(ctx, holder.frame, holder.n); err != nil {
			return "", err
		}
	}
	t.update(func() { t.tree.link(child, holder, prefix) })
	return child, nil
}

// originBehind returns the frame that an iframe holds, if it can be found, and the origin of its
// document. For one that has no agent, such as a PDF, only the address that the iframe asked for is known.
func (t *Tab) originBehind(ctx context.Context, holder handle, address string) (frame, origin string) {
	brief, cancel := context.WithTimeout(ctx, foreignPatience)
	defer cancel()
	frame, err := t.enter(brief, holder, "")
	if err == nil {
		origin = t.documentOf(frame).origin
	}
	if origin == "" && strings.HasPrefix(address, "http") {
		origin = address
	}
	return frame, cmp.Or(origin, "null")
}

func (t *Tab) documentOf(frame string) document {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.tree.documents[frame]
}

func (t *Tab) holders(frame string) (chain []handle, prefix string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.tree.holders(frame)
}

// crashedLocked takes the death of a frame's process. Its document goes as if the page had
// removed it, but what it had done and not yet reported is lost, such as a write.
func (w *watch) crashedLocked(frame string) {
	if w.prober.agents[frame] != nil {
		home := w.prober.home
		w.emitLocked(verify.Observation{Crashed: true, Lost: frame == home || w.tab.tree.surrounds(frame, home)})
	}
}

// descending is a result by which an agent can pass a call on to another frame's.
type descending interface{ Next() []wire.Descent }

// seek calls the agent of the frame in which the target source ends. params builds
// the call for the part of the target that is left.
func seek[P any, R descending](ctx context.Context, t *Tab, source string, method wire.Method[P, R],
	params func(verify.Target) P) (result R, frame string, doc document, err error) {
	var target verify.Target
	var none R
	if source != "" {
		if target, err = verify.ParseTarget(source); err != nil {
			return none, "", doc, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	at, err := t.locate(target)
	if err == nil {
		result, frame, doc, err = descend(ctx, t, at, method, params)
	}
	if e, ok := errors.AsType[*verify.Error](err); ok && e.Reason == verify.NotFound && len(target) == 1 && target[0].Kind == "ref" {
		err = outline.Stale(target[0].N, "has left the page, or is hidden")
	}
	if errors.Is(err, snippet.ErrNoAgent) {
		err = errNoDocument
	}
	return result, frame, doc, t.namingCandidates(ctx, explain(err), target)
}

// descend calls the agent of at's frame, and then that of each frame into which the target leads.
func descend[P any, R descending](ctx context.Context, t *Tab, at place, method wire.Method[P, R],
	params func(verify.Target) P) (result R, frame string, doc document, err error) {
	var none R
	for depth := 0; err == nil; depth++ {
		result, doc, err = ask(ctx, t, at.frame, method, params(at.target))
		if at.frame != "" && !t.options.Origins.AllowsFrame(doc.origin) {
			return none, "", doc, verify.Errorf(verify.OriginBlocked, "that is in a frame of %s, which tabproof may not use", doc.origin)
		}
		into := result.Next()
		if err != nil || len(into) == 0 {
			break
		}
		if depth == maxFrameDepth {
			return none, "", doc, verify.Errorf(verify.NotFound, "its frames are nested over %d deep", maxFrameDepth)
		}
		at.target = into[0].Of
		at.frame, err = t.enter(ctx, handle{at.frame, doc.id, into[0].Handle}, into[0].Prefix)
	}
	return result, at.frame, doc, err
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
		reply, err := wire.Durable.Call(ctx, t.Call, at.target[0])
		if err != nil {
			return err
		}
		durable, err := verify.ParseTarget(reply.Target)
		if err != nil {
			return outline.Stale(ref.N, staleness[reply.Stale])
		}
		*target = slices.Concat(durable, (*target)[1:])
	}
	return nil
}
