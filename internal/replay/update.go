package replay

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"tabproof/internal/flow"
)

// updateAdvice ends the line of a step that was healed.
const updateAdvice = "; update its target"

// heal is a step of the flow in that has anchors, and what found its element. Anchor is "" if its own target did.
type heal struct {
	in *flow.Entry
	flow.Heal
}

// healingAnchor returns the anchor that found the element of the step s, as the flow has it written, or "".
func (p *player) healingAnchor(f *part, s flow.Step, done *played) string {
	if i := slices.IndexFunc(s.Anchors, func(anchor string) bool { return p.runner.Guard.Mask(anchor) == done.Anchor }); i >= 0 {
		return f.steps[f.next].Anchors[i]
	}
	return ""
}

func (p *player) noteHeal(f *part, s flow.Step, done *played) {
	if len(s.Anchors) == 0 || done.Anchor == "" && !done.Acted {
		return
	}
	h := heal{new(f.Entry), flow.Heal{Finally: f.inFinally(), Index: f.next, Target: f.steps[f.next].Target, Anchor: p.healingAnchor(f, s, done)}}
	if h.Finally {
		h.Index -= len(f.Flow.Steps)
	}
	where, root := f.StepName(f.next), p.parts[0]
	if f != root {
		where += " of " + f.Label()
	}
	if p.heals = append(p.heals, h); done.Anchor != "" {
		done.note += ", healed"
		root.healed = append(root.healed, fmt.Sprintf("%s was healed by anchor %s%s", where, done.Anchor, updateAdvice))
	}
}

// healedStep is what all the runs of a suite saw of one step that has anchors.
type healedStep struct {
	// heal has the anchor that a run which passed found it by, if any did.
	heal
	// foundBy holds the anchors that found it in any run, and "" for its own target.
	foundBy map[string]bool
}

// obstacle returns why the step is not to be rewritten, or nil.
func (s *healedStep) obstacle() error {
	switch {
	case s.Anchor == "":
		return errors.New("its flow did not pass")
	case len(s.foundBy) > 1:
		return errors.New("in another row or flow its own target, or another anchor, found the element")
	}
	return s.Check()
}

// healedSteps gathers the steps that were healed. A used flow's are gathered across the flows that use it.
func healedSteps(flows []FlowReport) (healed []*healedStep) {
	failed := map[string]bool{} // by key, so that one row which fails counts against all
	for _, f := range flows {
		failed[f.key] = failed[f.key] || f.Failed()
	}
	steps := map[string]*healedStep{}
	for _, f := range flows {
		for _, h := range f.heals {
			id := h.in.Identity() + " " + h.Step()
			if steps[id] == nil {
				steps[id] = &healedStep{heal: h, foundBy: map[string]bool{}}
				steps[id].Anchor = ""
			}
			s := steps[id]
			if s.foundBy[h.Anchor] = true; h.Anchor == "" {
				continue
			}
			if !slices.Contains(healed, s) {
				healed = append(healed, s)
			}
			if !failed[f.key] {
				s.Anchor = h.Anchor
			}
		}
	}
	return healed
}

// Update makes the anchor that healed a step its target, in the flows of the report that passed,
// and adds to the report what it did. It comes after the whole suite, so that each file is written
// once and no flow reads one that is being changed. The error names the flows that could not be written.
func (r *Runner) Update(ctx context.Context, report *Report) error {
	var flows []*flow.Entry
	heals := map[string][]flow.Heal{} // by identity
	for _, s := range healedSteps(report.Flows) {
		if err := s.obstacle(); err != nil {
			report.Notes = append(report.Notes, fmt.Sprintf("%s: %s is not updated: %v", s.in.Label(), s.Step(), err))
			continue
		}
		id := s.in.Identity()
		if heals[id] = append(heals[id], s.Heal); len(heals[id]) == 1 {
			flows = append(flows, s.in)
		}
	}
	var faults []error
	for _, f := range flows {
		where, next, err := r.writeHeals(ctx, f, heals[f.Identity()])
		if err != nil {
			faults = append(faults, errors.New(f.Label()+" is not updated: "+err.Error())) // Not wrapped: it is no bad input.
			continue
		}
		for _, h := range heals[f.Identity()] {
			report.Updated = append(report.Updated, r.Guard.Mask(fmt.Sprintf("%s: %s now has the target %s, and the anchor %s%s", where, h.Step(), h.Anchor, h.Target, next)))
		}
	}
	for _, f := range report.Flows {
		for i, line := range f.Healed {
			f.Healed[i] = strings.TrimSuffix(line, updateAdvice)
		}
	}
	return errors.Join(faults...)
}

// writeHeals returns where the heals went, and what a person has yet to do.
func (r *Runner) writeHeals(ctx context.Context, f *flow.Entry, heals []flow.Heal) (where, next string, err error) {
	if f.File != "" {
		return f.File, "", flow.WriteHeals(f.File, heals)
	}
	draft, err := r.Flows.SaveHeals(ctx, f.ID, heals)
	return draft.ID, "; it is a draft until: tabproof flow enable " + draft.ID, err
}
