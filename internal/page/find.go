package page

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"tabproof/internal/outline"
	"tabproof/internal/page/wire"
	"tabproof/internal/step"
	"tabproof/snippet"
	"tabproof/verify"
)

const (
	// lookAgain is the least time between two looks for a target: about a frame.
	lookAgain = 20 * time.Millisecond
	// frameSettle lets the compositor learn where another process's frame is after
	// a scroll. Until then it sends input to the frame that used to be there.
	frameSettle = 60 * time.Millisecond
	// anchorPatience is how long a flow's target may be late before its anchors are tried.
	// While the page waits for a request, it gets half the timeout.
	anchorPatience = time.Second
	maxCandidates  = 20
)

// aim is a target that is fit to act on: the agent's answer, with its points in the top viewport.
type aim struct {
	wire.Answer
	frame   string
	subject step.Subject
}

// finder looks for a step's target.
type finder struct {
	watch *watch
	// recovery lists what it took to find it, for the result's fallback.
	recovery []string
}

// sighting is the outcome of one look. With no refusal, the step is armed at aim.
type sighting struct {
	aim     aim
	refusal *verify.Refusal
	// final and fetching are those of wire.Answer.
	final, fetching bool
	// again, if not nil, asks for another look after a frame, even in a strict step.
	again *string
}

// find looks for the target until it is fit to act on, or ctx ends. Questions
// to the page last as long as patient.
func (f *finder) find(ctx, patient context.Context) (aim, error) {
	plan := f.watch.plan
	found, err := f.await(ctx, patient)
	forField := plan.Traits().Edits || plan.Action == verify.ActionSelect
	return found, f.watch.tab.withCandidates(patient, err, forField, plan.Target, plan.To)
}

func (f *finder) await(ctx, patient context.Context) (aim, error) {
	t, plan := f.watch.tab, f.watch.plan
	start := time.Now()
	deadline, _ := ctx.Deadline()
	anchorsFrom := start.Add(min(anchorPatience, deadline.Sub(start)/3))
	t.mu.Lock()
	justMissed := start.Sub(t.missedAt) < frameSettle
	t.mu.Unlock()
	if justMissed {
		pause(ctx, frameSettle)
	}
	for {
		looked := time.Now()
		found, err := f.look(patient, plan.Target)
		lost := found.refusal != nil && (found.refusal.Reason == verify.NotFound || found.refusal.Reason == verify.MultipleMatches)
		overdue := looked.After(anchorsFrom) && (!found.fetching || looked.Sub(start) > deadline.Sub(looked))
		if err == nil && lost && !plan.Strict && (found.final || overdue) {
			found, err = f.lookForAnchors(patient, found)
		}
		switch {
		case err != nil || found.refusal == nil:
			found.aim.subject.Fallback = f.recovery
			return found.aim, err
		case found.again != nil && patient.Err() == nil:
			f.recovered(*found.again)
			rest := lookAgain
			if found.aim.frame != "" {
				rest = frameSettle
			}
			if pause(patient, rest); patient.Err() != nil {
				return aim{}, found.refusal
			}
		case found.final || plan.Strict || ctx.Err() != nil:
			return aim{}, found.refusal
		default:
			// Looking is costly on a long page, and must leave the page time to change.
			pause(ctx, max(lookAgain, 2*time.Since(looked)))
			f.recovered(waits[found.refusal.Reason])
		}
	}
}

var waits = map[string]string{
	verify.NotFound: "waited for it to appear", verify.Disabled: "waited for it to be enabled",
	verify.Covered: "waited for it to be uncovered", verify.NotEditable: "waited for it to be editable",
}

func (f *finder) recovered(how string) {
	if how != "" && !slices.Contains(f.recovery, how) {
		f.recovery = append(f.recovery, how)
	}
}

func (f *finder) lookForAnchors(ctx context.Context, primary sighting) (sighting, error) {
	for _, anchor := range f.watch.plan.Anchors {
		found, err := f.look(ctx, anchor.Target)
		if err != nil || found.again != nil {
			return found, err
		}
		if found.refusal == nil {
			f.recovered("anchor " + anchor.Source)
			found.aim.subject.Anchor = anchor.Source
			return found, nil
		}
	}
	return primary, nil
}

func notFound(hint string) sighting {
	return sighting{refusal: &verify.Refusal{Reason: verify.NotFound, Hint: hint}}
}

// look arms the step in the frame where target ends. A trusted click on <div><iframe></div> lands
// inside the frame, as do keys for it. Only that frame's agent would see them, so there the step is armed.
func (f *finder) look(ctx context.Context, target verify.Target) (sighting, error) {
	w := f.watch
	follows := w.plan.Action == verify.ActionClick || w.plan.Action == verify.ActionUpload || w.plan.Traits().Keys
	return f.lookIn(ctx, target, follows && w.tab.can.Frames && !w.synthetic())
}

// lookIn is look, which with follow goes on into the frame that the input would land in.
func (f *finder) lookIn(ctx context.Context, target verify.Target, follow bool) (sighting, error) {
	w, t := f.watch, f.watch.tab
	at, err := t.locate(target)
	if err != nil {
		return sighting{}, err
	}
	to, err := t.locate(w.plan.To)
	if err != nil {
		return sighting{}, err
	}
	var prefix verify.Target
	var landing *snippet.Point
	followed := false
	for range maxFrameDepth {
		params, loaded := f.aimAt(at.frame)
		if !loaded && followed {
			break
		} else if !loaded {
			return notFound("Its frame has not loaded, or runs no scripts."), nil
		}
		params.Target, params.To, params.Follow, params.At = at.target, trimPrefix(to.target, prefix), follow, landing
		a, doc, err := ask(ctx, t, at.frame, wire.Arm, params)
		switch {
		case err != nil:
			return sighting{}, err
		case a.Descend == nil && w.plan.Action == verify.ActionSelect && params.Value != w.plan.Value:
			return sighting{refusal: step.ForeignSecret(w.plan.SecretOrigin, doc.origin)}, nil
		case a.Refusal != nil && a.Refusal.Stale != nil:
			return sighting{refusal: staleRef(*a.Refusal.Stale, target, w.plan.To), final: true}, nil
		case a.Descend == nil:
			return f.sighted(ctx, at.frame, doc, params.Probes, a)
		}
		prefix = append(prefix, at.target[:max(0, len(at.target)-len(a.Descend.Of))]...)
		at.target, landing = a.Descend.Of, a.Descend.At
		followed = follow && len(at.target) == 0
		if at.frame, err = t.enter(ctx, handle{at.frame, doc.id, a.Descend.Handle}, a.Descend.Prefix); errors.Is(err, snippet.ErrNoAgent) {
			break
		} else if err != nil {
			return sighting{}, err
		}
	}
	if followed { // A frame with no agent, such as a PDF, can still be given input.
		return f.lookIn(ctx, target, false)
	}
	return notFound("Its frame could not be entered."), nil
}

// aimAt makes frame the step's home, and returns what its agent must be told, apart
// from the targets. The top frame counts as loaded, since a call waits for its next document.
func (f *finder) aimAt(frame string) (params wire.ArmParams, loaded bool) {
	w, plan := f.watch, f.watch.plan
	params = wire.ArmParams{Chord: plan.Chord, Button: plan.Button, Count: plan.Count, Modifiers: plan.Modifiers,
		Strict: plan.Strict, Synthetic: w.synthetic(), Offset: plan.At, ToOffset: plan.ToAt}
	// A line break in typed text is Enter, and the guard must know if that submits a form.
	if plan.Action == verify.ActionType && strings.ContainsAny(plan.Value, "\r\n") {
		params.Chord = verify.KeyFor('\n')
	}
	w.tab.update(func() {
		w.prober.home = frame
		clear(w.prober.agents)
		w.evidence.Aim(frame)
		params.WatchParams, loaded = w.paramsLocked(frame, w.prober.assign()), frame == "" || w.tab.tree.has(frame)
		if plan.Action == verify.ActionSelect || plan.Action == verify.ActionScroll {
			if params.Value = w.prober.told(frame, plan.Value); params.Value == plan.Value {
				params.Values = plan.Values
			}
		}
	})
	return params, loaded
}

// trimPrefix drops from a drag's destination the frames that it shares with its source.
func trimPrefix(target, prefix verify.Target) verify.Target {
	same := func(a, b verify.Part) bool { return a.Kind == b.Kind && a.Value == b.Value && a.N == b.N }
	if len(target) > len(prefix) && slices.EqualFunc(target[:len(prefix)], prefix, same) {
		return target[len(prefix):]
	}
	return target
}

// sighted takes the answer of the agent in whose document the target ends.
func (f *finder) sighted(ctx context.Context, frame string, doc document, probes []*verify.Probe, a wire.Answer) (sighting, error) {
	w, t := f.watch, f.watch.tab
	found := t.sightingOf(frame, doc, a)
	found.aim.frame = frame
	if found.refusal != nil {
		return found, nil
	}
	t.update(func() {
		w.prober.installed(frame, doc, probes)
		switch agent := w.prober.agents[frame]; {
		case agent == nil || a.Report == nil:
		case !w.evidence.Reported(frame):
			w.reportLocked(frame, a.Report)
		case agent.readings == nil && len(a.Report.Samples) > 0:
			// A pushed report overtook this reply. It holds only the readings that changed since, so take the full
			// set from here.
			agent.readings = a.Report.Samples[0].Readings
		}
	})
	points := []*snippet.Point{a.At}
	if a.Input != wire.ByWheel { // A wheel's To is a distance.
		points = append(points, a.To)
	}
	for _, point := range points {
		if outer, err := w.toViewport(ctx, frame, point); err != nil || outer.refusal != nil {
			outer.aim.frame = frame
			return outer, err
		}
	}
	_, prefix := t.holders(frame)
	s := a.Subject
	for i := range s.Durable {
		s.Durable[i] = prefix + s.Durable[i]
	}
	found.aim.Answer = a
	found.aim.subject = step.Subject{Role: s.Role, Name: s.Name, Alias: s.Alias, Origin: doc.origin, Href: s.Href,
		Row: s.Row, RowKey: s.RowKey, Mod: a.Mod,
		Password: s.Password, Submits: s.Submits, Durable: s.Durable}
	if s.Field != nil {
		found.aim.subject.Field = step.Field(*s.Field)
	}
	if s.InRow != nil && prefix == "" {
		found.aim.subject.InRow = step.InRow(*s.InRow)
	}
	if s.Foreign != nil {
		_, found.aim.subject.Foreign = t.originBehind(ctx, handle{frame, doc.id, s.Foreign.Handle}, s.Foreign.Address)
	}
	return found, nil
}

// sightingOf has a refusal if the answer is one, or asks for another look.
func (t *Tab) sightingOf(frame string, doc document, a wire.Answer) sighting {
	switch {
	case a.Again != nil:
		return sighting{again: a.Again, refusal: &verify.Refusal{Reason: verify.Covered, Hint: "It did not hold still."}}
	case a.Refusal == nil:
		return sighting{}
	}
	r := &verify.Refusal{Reason: a.Refusal.Reason, Hint: a.Refusal.Hint}
	for _, line := range a.Refusal.Candidates[:min(len(a.Refusal.Candidates), maxCandidates)] {
		r.Candidates = append(r.Candidates, t.number(frame, doc, line).String())
	}
	return sighting{refusal: r, final: a.Final, fetching: a.Fetching}
}

// staleness continues the sentence "e12 …".
var staleness = map[wire.Staleness]string{
	wire.EarlierPage: "is of an earlier page", wire.Removed: "has left the page", wire.Hidden: "is hidden now",
	wire.Renamed: "has been renamed", wire.OtherRow: "is in another row now",
}

// staleRef names the ref that an agent found stale, where it can only be one.
func staleRef(stale wire.StaleRef, target, to verify.Target) *verify.Refusal {
	if stale.Of == wire.OfDestination {
		target = to
	}
	if stale.Of == wire.OfCheck || len(target) == 0 {
		return &verify.Refusal{Reason: verify.StaleRef, Hint: "a check's ref " + staleness[stale.Why] + "; take a new snapshot"}
	}
	return outline.Stale(target[0].N, staleness[stale.Why])
}

// toViewport moves a point of a frame into the top viewport, where trusted input is
// aimed. Each frame on the way out may refuse, because something covers the point there.
func (w *watch) toViewport(ctx context.Context, frame string, point *snippet.Point) (sighting, error) {
	if point == nil || w.synthetic() {
		return sighting{}, nil
	}
	chain, _ := w.tab.holders(frame)
	for _, holder := range chain {
		a, doc, err := ask(ctx, w.tab, holder.frame, wire.Through, wire.ThroughParams{Handle: holder.n, At: *point})
		if found := w.tab.sightingOf(holder.frame, doc, a); err != nil || found.refusal != nil {
			return found, err
		}
		if a.At != nil {
			*point = *a.At
		}
	}
	return sighting{}, nil
}
