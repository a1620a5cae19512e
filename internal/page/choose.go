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

// popupPatience is how long a combobox may take to list an option before it is typed into.
const popupPatience = 300 * time.Millisecond

// choose picks an option of an ARIA combobox as a person does: open it, type if
// the option does not show, and click the option.
func (s *sender) choose(ctx context.Context) error {
	id := s.watch.stepID()
	a, err := call(ctx, s, wire.Option, wire.OptionParams{StepID: id})
	if closed := a.Refusal == nil || len(a.Refusal.Candidates) == 0; absent(err) && closed {
		if err := s.click(ctx, s.aim.At); err != nil {
			return err
		}
		s.partlySent = true
	}
	deadline, _ := ctx.Deadline()
	typeAt, giveUp := time.Now().Add(min(popupPatience, time.Until(deadline)/4)), deadline.Add(-time.Until(deadline)/8)
	var last *snippet.Point
	// A popup that a script places may still be moving, so the option must be seen twice in one place.
	for typed := false; err != nil || last == nil || a.At == nil || *last != *a.At; {
		if now := time.Now(); err != nil && !absent(err) || now.After(giveUp) {
			return s.abandon(ctx, err)
		} else if err != nil && !typed && now.After(typeAt) {
			typed, s.partlySent = true, true
			if filter, err := call(ctx, s, wire.Filter, id); err == nil && !filter.Done && !s.watch.synthetic() {
				_ = s.tab.input.InsertText(ctx, s.plan.Value) // The next look tells how it went.
			}
		}
		last = a.At
		pause(ctx, lookAgain)
		a, err = call(ctx, s, wire.Option, wire.OptionParams{StepID: id, Opened: true})
	}
	switch found, err := s.watch.toViewport(ctx, s.aim.frame, a.At); {
	case err != nil:
		return maybeSent(err)
	case found.refusal != nil:
		return s.abandon(ctx, found.refusal)
	}
	return s.click(ctx, a.At)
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
	if s.partlySent {
		r.Hint += " The list was opened, and may have been typed into, but nothing was chosen."
	}
	r.Acted = true
	// Escape with no popup open would close the dialog around the combobox.
	if len(r.Candidates) > 0 || r.Reason != verify.NotFound {
		_, _ = call(ctx, s, wire.Escape, s.watch.stepID())
	}
	return r
}

func (s *sender) click(ctx context.Context, at *snippet.Point) error {
	if s.watch.synthetic() || at == nil {
		_, err := call(ctx, s, wire.Tap, s.watch.stepID())
		return err
	}
	return maybeSent(s.tab.input.Click(ctx, *at, "left", 1, nil))
}
