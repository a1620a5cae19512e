package page

import (
	"context"
	"errors"
	"time"

	"tabproof/internal/page/wire"
	"tabproof/internal/step"
	"tabproof/snippet"
	"tabproof/verify"
)

const (
	// popupPatience is how long a combobox may take to list an option before it is typed into.
	popupPatience = 300 * time.Millisecond
	// maxCleared bounds the options that are clicked to clear them.
	maxCleared = 100
)

// choose picks the step's options from an ARIA combobox or listbox. With several, it then
// clears those that were chosen before, and closes the popup, which such a list leaves open.
func (s *sender) choose(ctx context.Context) error {
	values := s.plan.Values
	if values == nil {
		_, err := s.chooseOne(ctx, 0, s.plan.Value)
		return err
	}
	for i := range len(values) + maxCleared {
		value := ""
		if i < len(values) {
			value = values[i]
		}
		clicked, err := s.chooseOne(ctx, i, value)
		if err != nil {
			return err
		}
		if !clicked && i >= len(values) {
			break
		}
		pause(ctx, lookAgain)
	}
	_, err := call(ctx, s, wire.Escape, s.watch.stepID())
	return err
}

// chooseOne picks an option as a person does: open the list, type if the option
// does not show, and click the option. index is that of wire.OptionParams.
func (s *sender) chooseOne(ctx context.Context, index int, value string) (clicked bool, err error) {
	params := wire.OptionParams{StepID: s.watch.stepID(), Index: index}
	a, err := call(ctx, s, wire.Option, params)
	if closed := a.Refusal == nil || len(a.Refusal.Candidates) == 0; absent(err) && closed {
		if err := s.open(ctx, a); err != nil {
			return false, err
		}
	}
	deadline, _ := ctx.Deadline()
	typeAt, giveUp := time.Now().Add(min(popupPatience, time.Until(deadline)/4)), deadline.Add(-time.Until(deadline)/8)
	var last *snippet.Point
	params.Opened = true
	// A popup that a script places may still be moving, so the option must be seen twice in one place.
	for typed := false; err != nil || last == nil || a.At == nil || *last != *a.At; {
		switch now := time.Now(); {
		case err == nil && a.Done:
			return false, nil
		case err != nil && !absent(err) || now.After(giveUp):
			return false, s.abandon(ctx, err)
		case err != nil && !typed && value != "" && now.After(typeAt):
			typed, s.partlySent = true, true
			if filter, err := call(ctx, s, wire.Filter, params.StepID); err == nil && !filter.Done && !s.watch.synthetic() {
				_ = s.tab.input.InsertText(ctx, value) // The next look tells how it went.
			}
		}
		last = a.At
		pause(ctx, lookAgain)
		a, err = call(ctx, s, wire.Option, params)
	}
	if err := s.click(ctx, a.At, a.Modifiers); err != nil {
		return false, err
	}
	s.partlySent = true
	s.chosen++
	return true, nil
}

// open clicks a closed combobox. Once it shows a choice, the point that the step was
// armed with may be that choice's Remove button, so the agent has aimed again.
func (s *sender) open(ctx context.Context, a wire.Answer) (err error) {
	switch {
	case a.To != nil:
		err = s.click(ctx, a.To, nil)
	case s.chosen == 0:
		err = s.tap(ctx, s.aim.At, nil)
	}
	s.partlySent = s.partlySent || err == nil
	return err
}

// click clicks a point of the step's frame.
func (s *sender) click(ctx context.Context, at *snippet.Point, modifiers []string) error {
	switch found, err := s.watch.toViewport(ctx, s.aim.frame, at); {
	case err != nil:
		return maybeSent(err)
	case found.refusal != nil:
		return s.abandon(ctx, found.refusal)
	}
	return s.tap(ctx, at, modifiers)
}

// absent reports whether the option is not there yet, and so is worth waiting for.
func absent(err error) bool {
	r, refused := errors.AsType[*verify.Refusal](err)
	return refused && r.Reason != verify.Disabled || errors.Is(err, step.ErrMissed)
}

// abandon closes the popup of a combobox that has no option to give.
func (s *sender) abandon(ctx context.Context, why error) error {
	r, refused := errors.AsType[*verify.Refusal](why)
	if why != nil && !refused && !errors.Is(why, step.ErrMissed) {
		return why
	}
	if r == nil {
		r = &verify.Refusal{Reason: verify.Covered, Hint: "The option did not hold still."}
	}
	if s.chosen > 0 {
		r.Hint += " The options before it in values were chosen, and stay so."
	} else if s.partlySent {
		r.Hint += " The list was opened, and may have been typed into, but nothing was chosen."
	}
	r.Acted = true
	// Escape with no popup open would close the dialog around the combobox.
	if len(r.Candidates) > 0 || r.Reason != verify.NotFound {
		_, _ = call(ctx, s, wire.Escape, s.watch.stepID())
	}
	return r
}

// tap clicks a point of the top viewport, or with synthetic input the last that the agent aimed at.
func (s *sender) tap(ctx context.Context, at *snippet.Point, modifiers []string) error {
	if s.watch.synthetic() || at == nil {
		_, err := call(ctx, s, wire.Tap, s.watch.stepID())
		return err
	}
	return maybeSent(s.tab.input.Click(ctx, *at, "left", 1, modifiers))
}
