package page

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"tabproof/internal/outline"
	"tabproof/internal/step"
	"tabproof/snippet"
	"tabproof/verify"
)

const (
	// answerGrace lets a page answer a question that was asked just before the deadline.
	answerGrace = 500 * time.Millisecond
	// lookAgain is the least time between two looks for a target: about a frame.
	lookAgain = 20 * time.Millisecond
	// frameSettle lets the compositor learn where another process's frame now is.
	frameSettle = 60 * time.Millisecond
	// anchorPatience is how long a flow's target may be late before its anchors are tried.
	// While the page waits for a request, it gets half the timeout.
	anchorPatience = time.Second
)

// Arm implements step.Tab.
func (t *Tab) Arm(ctx context.Context, plan *verify.Plan, observe func(verify.Observation)) (step.Watch, error) {
	w := t.newWatch(ctx, plan, observe)
	patient, cancel := withGrace(ctx)
	defer cancel()
	err := w.route(plan.Probes)
	if err == nil {
		if plan.Action == "" || plan.Navigates() {
			err = w.armPage(patient)
		} else {
			err = w.armTarget(ctx, patient)
		}
	}
	if err == nil {
		err = w.prime(patient)
	}
	if err == nil {
		return w, nil
	}
	w.Close()
	if _, refused := errors.AsType[*verify.Refusal](err); refused {
		return nil, err
	}
	if errors.Is(err, snippet.ErrClosed) {
		return nil, step.ErrLost
	}
	return nil, explain(err)
}

// withGrace outlasts ctx's deadline a little, but not its cancellation.
func withGrace(ctx context.Context) (context.Context, context.CancelFunc) {
	deadline, ok := ctx.Deadline()
	if !ok {
		return context.WithTimeout(ctx, callTimeout)
	}
	patient, cancel := context.WithDeadline(context.WithoutCancel(ctx), deadline.Add(answerGrace))
	stop := context.AfterFunc(ctx, func() {
		if errors.Is(ctx.Err(), context.Canceled) {
			cancel()
		}
	})
	return patient, func() { stop(); cancel() }
}

// armPage arms a step that has no target. A page that is about to be replaced
// is not asked, so that a frozen one cannot hold up the next.
func (w *watch) armPage(ctx context.Context) error {
	t := w.tab
	address, _, _ := strings.Cut(t.URL(), "#")
	mayStay := w.plan.Action != "reload" && (w.plan.Action != "open" || strings.HasPrefix(w.plan.Value, address+"#"))
	var params terms
	var hasAgent bool
	t.update(func() {
		params, hasAgent = w.termsLocked(""), t.documents[""].id != ""
		w.subject = step.Subject{Origin: t.documents[""].origin, Input: w.input()}
	})
	if w.plan.Action == "open" {
		w.subject.Href = w.plan.Value
	}
	if t.browser != nil && w.plan.Action != "" && (!mayStay || !hasAgent) {
		return nil
	}
	doc, err := t.ask(ctx, "", "watch", params, nil)
	if err == nil {
		t.update(func() { w.installedLocked("", doc, params.Probes) })
	}
	return err
}

// armTarget looks for the target until it is fit to act on, or ctx ends.
// Questions to the page last as long as patient.
func (w *watch) armTarget(ctx, patient context.Context) error {
	start := time.Now()
	anchorsFrom := start.Add(min(anchorPatience, w.deadline.Sub(start)/3))
	w.tab.mu.Lock()
	astray := start.Sub(w.tab.missedAt) < frameSettle
	w.tab.mu.Unlock()
	if astray {
		pause(ctx, frameSettle)
	}
	for {
		looked := time.Now()
		found, err := w.look(patient, w.plan.Target)
		lost := found.refusal != nil && (found.refusal.Reason == "not_found" || found.refusal.Reason == "multiple_matches")
		overdue := looked.After(anchorsFrom) && (!found.fetching || looked.Sub(start) > w.deadline.Sub(looked))
		if err == nil && lost && !w.plan.Strict && (found.final || overdue) {
			found, err = w.lookForAnchors(patient, found)
		}
		switch {
		case err != nil || found.refusal == nil:
			return err
		case found.again && patient.Err() == nil:
			pause(patient, found.rest)
			if patient.Err() != nil {
				return found.refusal
			}
		case found.final || w.plan.Strict || ctx.Err() != nil:
			return found.refusal
		default:
			// Looking is costly on a long page, and must leave the page time to change.
			pause(ctx, max(lookAgain, 2*time.Since(looked)))
			w.recovered(waits[found.refusal.Reason])
		}
	}
}

var waits = map[string]string{
	"not_found": "waited for it to appear", "disabled": "waited for it to be enabled",
	"covered": "waited for it to be uncovered", "not_editable": "waited for it to be editable",
}

func (w *watch) recovered(how string) {
	if how != "" && !slices.Contains(w.subject.Fallback, how) {
		w.subject.Fallback = append(w.subject.Fallback, how)
	}
}

func (w *watch) lookForAnchors(ctx context.Context, primary sighting) (sighting, error) {
	for _, anchor := range w.plan.Anchors {
		found, err := w.look(ctx, anchor.Target)
		if err != nil || found.again {
			return found, err
		}
		if found.refusal == nil {
			w.recovered("anchor " + anchor.Source)
			w.subject.Anchor = anchor.Source
			return found, nil
		}
	}
	return primary, nil
}

// sighting is the outcome of one look. With no refusal, the step is armed.
type sighting struct {
	refusal         *verify.Refusal
	final, fetching bool
	// again asks for another look after rest, even in a strict step.
	again bool
	rest  time.Duration
}

// look arms the step in the frame where target ends.
func (w *watch) look(ctx context.Context, target verify.Target) (sighting, error) {
	t := w.tab
	at, err := t.locate(target)
	if err != nil {
		return sighting{}, err
	}
	to, err := t.locate(w.plan.To)
	if err != nil {
		return sighting{}, err
	}
	var prefix verify.Target
	for range maxFrameDepth {
		var params terms
		var value string
		t.update(func() {
			w.home, w.parts = at.frame, map[string]*part{}
			params, value = w.termsLocked(at.frame), w.toldLocked(at.frame, w.plan.Value)
		})
		params.Target, params.To = at.target, trimPrefix(to.target, prefix)
		params.Chord, params.Strict, params.Synthetic = w.plan.Chord, w.plan.Strict, w.input() == "synthetic"
		// Text to type may be a secret, so it travels only once the loop has seen where it would go.
		switch w.plan.Action {
		case "select", "scroll":
			params.Value = value
		case "type":
			if strings.ContainsAny(w.plan.Value, "\r\n") {
				params.Chord = verify.KeyFor('\n')
			}
		}
		params.Button, params.Count, params.Modifiers = w.plan.Button, w.plan.Count, w.plan.Modifiers
		var a answer
		doc, err := w.askSoon(ctx, at.frame, params, &a)
		if err != nil {
			return sighting{}, err
		}
		if a.Descend == nil && w.plan.Action == "select" && value != w.plan.Value {
			return sighting{refusal: step.ForeignSecret(w.plan.SecretOrigin, doc.origin)}, nil
		} else if a.Descend == nil {
			return w.sighted(ctx, at.frame, doc, params, a, target)
		}
		prefix = append(prefix, at.target[:max(0, len(at.target)-len(a.Descend.Of))]...)
		at.target = a.Descend.Of
		if at.frame, err = t.enter(ctx, handle{at.frame, doc.id, a.Descend.Handle}, a.Descend.Prefix); errors.Is(err, snippet.ErrNoAgent) {
			break
		} else if err != nil {
			return sighting{}, err
		}
	}
	return sighting{refusal: &verify.Refusal{Reason: "not_found", Hint: "Its frame could not be entered."}}, nil
}

// askSoon calls arm. A frame that has no document yet is a target that is not there yet.
func (w *watch) askSoon(ctx context.Context, frame string, params terms, a *answer) (document, error) {
	w.tab.mu.Lock()
	_, loaded := w.tab.documents[frame]
	w.tab.mu.Unlock()
	if frame != "" && !loaded {
		a.Refusal = &refusal{Reason: "not_found", Hint: "Its frame has not loaded, or runs no scripts."}
		return document{}, nil
	}
	return w.tab.ask(ctx, frame, "arm", params, a)
}

// trimPrefix drops from a drag's destination the frames that it shares with its source.
func trimPrefix(target, prefix verify.Target) verify.Target {
	same := func(a, b verify.Part) bool { return a.Kind == b.Kind && a.Value == b.Value && a.N == b.N }
	if len(target) > len(prefix) && slices.EqualFunc(target[:len(prefix)], prefix, same) {
		return target[len(prefix):]
	}
	return target
}

func (w *watch) sighted(ctx context.Context, frame string, doc document, params terms, a answer, target verify.Target) (sighting, error) {
	t := w.tab
	if a.Refusal != nil && a.Refusal.Reason == "stale_ref" {
		return sighting{refusal: staleRef(a.Refusal.Hint, target, w.plan.To), final: true}, nil
	}
	if found, unfit := w.unfit(frame, doc, a); unfit {
		return found, nil
	}
	t.update(func() {
		w.installedLocked(frame, doc, params.Probes)
		if p := w.parts[frame]; p != nil && a.Report != nil {
			// A later report may have been heard first. It has the newer state, but perhaps no readings.
			if !p.reported {
				w.reportLocked(frame, *a.Report)
			} else if p.readings == nil && len(a.Report.Samples) > 0 {
				p.readings = a.Report.Samples[0].Readings
			}
		}
	})
	points := []*snippet.Point{a.At}
	if a.How != "wheel" {
		points = append(points, a.To)
	}
	for _, point := range points {
		if found, err := w.carryOut(ctx, point); err != nil || found.refusal != nil {
			return found, err
		}
	}
	_, prefix := t.holders(frame)
	s := a.Subject
	for i := range s.Durable {
		s.Durable[i] = prefix + s.Durable[i]
	}
	w.way = a
	w.subject = step.Subject{Role: s.Role, Name: s.Name, Alias: s.Alias, Origin: doc.origin, Href: s.Href, Password: s.Password,
		Submits: s.Submits, Durable: s.Durable, Input: w.input(), Fallback: w.subject.Fallback}
	return sighting{}, nil
}

// staleRef names the ref that an agent found stale, where it can only be one.
func staleRef(why string, target, to verify.Target) *verify.Refusal {
	if reason, ok := strings.CutPrefix(why, "to: "); ok {
		target, why = to, reason
	}
	if len(target) > 0 && target[0].Kind == "ref" && !strings.HasPrefix(why, "a check") {
		return outline.Stale(target[0].N, why)
	}
	return &verify.Refusal{Reason: "stale_ref", Hint: why + "; take a new snapshot"}
}

// unfit reports an answer that is a refusal, or asks for another look.
func (w *watch) unfit(frame string, doc document, a answer) (sighting, bool) {
	if a.Again != nil {
		w.recovered(*a.Again)
		found := sighting{again: true, rest: lookAgain, refusal: &verify.Refusal{Reason: "covered", Hint: "It did not hold still."}}
		if w.home != "" {
			found.rest = frameSettle
		}
		return found, true
	}
	if a.Refusal == nil {
		return sighting{}, false
	}
	r := &verify.Refusal{Reason: a.Refusal.Reason, Hint: a.Refusal.Hint}
	for _, line := range a.Refusal.Candidates[:min(len(a.Refusal.Candidates), maxRemembered)] {
		r.Candidates = append(r.Candidates, w.tab.number(frame, doc, line).String())
	}
	return sighting{refusal: r, final: a.Final, fetching: a.Fetching}, true
}

// carryOut moves a point of the subject's frame into the top viewport.
func (w *watch) carryOut(ctx context.Context, point *snippet.Point) (sighting, error) {
	if point == nil || w.input() == "synthetic" {
		return sighting{}, nil
	}
	chain, _ := w.tab.holders(w.home)
	for _, holder := range chain {
		var a answer
		doc, err := w.tab.ask(ctx, holder.frame, "through", object{"handle": holder.n, "at": point}, &a)
		if found, unfit := w.unfit(holder.frame, doc, a); err != nil || unfit {
			return found, err
		}
		if a.At != nil {
			*point = *a.At
		}
	}
	return sighting{}, nil
}
