package program

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"tabproof/desktop"
	"tabproof/internal/step"
	"tabproof/verify"
)

// anchorDelay is how long a flow's target may take to appear before its anchors are tried.
const anchorDelay = 500 * time.Millisecond

// Arm implements step.Tab.
func (p *Program) Arm(ctx context.Context, plan *verify.Plan, observe func(verify.Observation)) (step.Watch, error) {
	if deadline, ok := ctx.Deadline(); ok && needsBackground(plan) {
		p.learn(ctx, time.Until(deadline)/2)
	}
	w := &watch{program: p, plan: plan, probes: plan.Probes, observe: observe}
	start := time.Now()
	var refusal *verify.Refusal
	for {
		p.takeWake()
		began := time.Now()
		v, err := p.read(ctx)
		w.readTime = time.Since(began)
		if errors.Is(err, desktop.ErrGone) && plan.OnlyWaits() && !p.app.Killed(ctx) {
			v, err = &view{}, nil
		}
		if err == nil {
			err = w.aim(ctx, v, time.Since(start) >= anchorDelay && !plan.Strict)
		}
		if err == nil {
			if refusal != nil && w.subject.Fallback == nil {
				w.subject.Fallback = []string{fmt.Sprintf("waited %d ms (%s)", began.Sub(start).Milliseconds(), refusal.Reason)}
			}
			w.open(ctx, v)
			return w, nil
		}
		latest, refused := errors.AsType[*verify.Refusal](err)
		switch {
		case errors.Is(err, desktop.ErrGone):
			return nil, step.ErrLost
		case !refused && refusal != nil && errors.Is(err, context.DeadlineExceeded):
			return nil, refusal
		case !refused:
			return nil, p.explain(err)
		case plan.Strict || !worthWaiting(latest, len(plan.Anchors) > 0):
			return nil, latest
		}
		refusal = latest
		select {
		case <-p.wake:
			pause(ctx, readGap)
		case <-time.After(pollInterval):
		case <-ctx.Done():
		}
	}
}

// worthWaiting reports whether waiting could end a refusal.
func worthWaiting(refusal *verify.Refusal, anchored bool) bool {
	return slices.Contains([]string{verify.NotFound, verify.Disabled, verify.Covered}, refusal.Reason) || anchored && refusal.Reason == verify.MultipleMatches
}

// aim finds the target and chooses how the action will be sent.
func (w *watch) aim(ctx context.Context, v *view, useAnchors bool) error {
	p, plan := w.program, w.plan
	for _, probe := range w.probes {
		// A stale ref reads as missing, which would satisfy a check of absence.
		if err := p.checkRef(v, probe.Of); err != nil {
			return err
		}
	}
	w.subject = step.Subject{Origin: "app:" + p.Name()}
	if plan.OnlyWaits() {
		return nil
	}
	e, err := w.locate(v, plan.Target)
	for _, anchor := range plan.Anchors {
		if err == nil || !useAnchors {
			break
		}
		if found, missed := w.locate(v, anchor.Target); missed == nil {
			e, err, w.subject.Anchor, w.subject.Fallback = found, nil, anchor.Source, []string{"anchor " + anchor.Source}
		}
	}
	if err != nil {
		return err
	}
	if plan.Action == verify.ActionActivate {
		e = e.window
	}
	if err := w.fit(v, e); err != nil {
		return err
	}
	if w.method, err = w.choose(ctx, e); err != nil {
		return err
	}
	if w.target = e.ID; setsTarget(plan) {
		w.own = e.field().ID
	}
	w.describe(v, e)
	return nil
}

// locate returns the element that an action goes to. For at=X,Y, and for keys while nothing has
// the focus, that is a window.
func (w *watch) locate(v *view, target verify.Target) (*element, error) {
	if len(target) == 1 && target[0].Kind == "at" {
		x, y, err := parsePoint(target[0].Value)
		under := filter(v.windows(), func(window *element) bool { return window.Box.Holds(x, y) })
		if err != nil || len(under) == 0 {
			return nil, cmp.Or[error](err, &verify.Refusal{Reason: verify.NotFound, Candidates: w.windowLines(v),
				Hint: "That position is outside the program's windows; count from the at= of a window."})
		}
		under = prefer(prefer(under, (*element).popup), func(window *element) bool { return window == v.front() })
		return under[len(under)-1], nil
	}
	if target != nil {
		return w.program.findOne(v, target, w.plan.Action)
	}
	if e := v.focused(); e != nil && v.coveredBy(e) == nil && w.plan.Action != verify.ActionScroll {
		return e, nil
	}
	if front := v.front(); front != nil {
		return front, nil
	}
	return nil, &verify.Refusal{Reason: verify.NotFound, Hint: "The program shows no window."}
}

func (w *watch) windowLines(v *view) []string {
	var lines []string
	for _, window := range filter(v.windows(), (*element).listed) {
		line := w.program.line(window)
		line.States = window.outlineStates()
		lines = append(lines, line.String())
	}
	return lines[:min(len(lines), maxCandidates)]
}

// fit refuses what a person could not do. Programs obey actions that come
// through AT-SPI even from behind a modal dialog.
func (w *watch) fit(v *view, e *element) error {
	if modal := v.coveredBy(e); modal != nil {
		return &verify.Refusal{Reason: verify.Covered, Hint: fmt.Sprintf("%s is behind the modal %s; answer that first.", e.bareLine(), w.program.line(modal))}
	}
	if e.parent != nil && !e.Is(desktop.Enabled) && w.plan.Action != verify.ActionScroll {
		return &verify.Refusal{Reason: verify.Disabled, Hint: fmt.Sprintf("%s cannot be used; do what enables it first.", w.program.line(e))}
	}
	return nil
}

func (w *watch) describe(v *view, e *element) {
	s, plan := &w.subject, w.plan
	s.Role, s.Name, s.Password, s.Input = e.Role, cmp.Or(e.name, e.text), e.Password, w.method.input
	if plan.Target == nil && e.parent == nil {
		// Until the window is active, it does not say which field the keys will reach.
		s.Password = slices.ContainsFunc(e.inside, func(e *element) bool { return e.Password })
	}
	enters := plan.Action == verify.ActionPress && plan.Chord.Key == "Enter" || plan.Action == verify.ActionType && strings.Contains(plan.Value, "\n")
	s.Submits = enters && !e.Is(desktop.MultiLine)
	if plan.Target != nil && plan.Target[0].Kind != "at" {
		s.Durable = w.program.durable(v, e)
	}
}
