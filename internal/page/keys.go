package page

import (
	"context"
	"errors"
	"strings"
	"time"

	"tabproof/internal/page/wire"
	"tabproof/internal/step"
	"tabproof/snippet"
	"tabproof/verify"
)

// replyMargin lets an agent that stops typing at its limit say how far it came.
const replyMargin = time.Second

const errStrayed = step.CutShort("The page moved the focus to where the text must not go, so some of the keys were stopped.")

// actThenPress has the agent do its share of the action, and unless that is all of it, sends the key or the text.
func (s *sender) actThenPress(ctx context.Context) (done bool, err error) {
	lower := func() bool { return false }
	if s.aim.Input == wire.ByKeys {
		lower = s.shield(ctx)
		defer lower()
	}
	switch a, err := s.actInPage(ctx); {
	case a.Unsent > 0:
		return false, step.CutShort("The list moves only by the wheel, and had not come to its end when the time ran out.")
	case err != nil || a.Done || s.watch.synthetic():
		return err == nil, err
	}
	switch input, plan := s.tab.input, s.plan; {
	case plan.Action == verify.ActionPress:
		err = input.Press(ctx, plan.Chord)
	case plan.Value == "": // The agent has selected the field's text.
		err = input.Press(ctx, verify.Chord{Key: "Backspace", Code: "Backspace", KeyCode: 8})
	default:
		err = input.InsertText(ctx, plan.Value)
	}
	if lower() {
		// Another frame stopped a key, but the person may have typed that one. Report a miss, which sends ours again,
		// only if the target's frame confirms that ours did not arrive.
		if a, _ := wire.Strayed.Call(ctx, s.tab.agent(s.aim.frame), s.watch.stepID()); a.Missed {
			return false, step.ErrMissed
		}
	}
	return false, maybeSent(err)
}

// typeText sends the keys of a type. ctx bounds only the typing: the step's timeout runs from the last key.
func (s *sender) typeText(ctx context.Context) error {
	keys := []rune(strings.ReplaceAll(s.plan.Value, "\r\n", "\n"))
	deadline, _ := ctx.Deadline()
	lower := s.shield(ctx)
	defer lower()
	params := s.actParams()
	params.LimitMS = max(1, (time.Until(deadline) - replyMargin).Milliseconds())
	a, err := call(ctx, s, wire.Act, params)
	uncertain, sent := errors.AsType[uncertainError](err)
	switch {
	case err != nil && !sent:
		return err
	case err != nil && s.watch.synthetic() && errors.Is(uncertain.cause, snippet.ErrNoAgent):
		err = nil // A page that leaves in answer to a key breaks off the call that sent it.
	case err != nil && s.watch.synthetic():
		err = step.CutShort("The page stopped answering, so it is not known how many of the keys were sent.")
	case err != nil:
		err = step.KeysCutShort(0, len(keys))
	case a.Unsent > 0:
		err = step.KeysCutShort(len(keys)-a.Unsent, len(keys))
	case !a.Done && !s.watch.synthetic():
		err = s.pressEach(ctx, keys)
	}
	if (lower() || a.Strayed) && err == nil {
		err = errStrayed
	}
	s.watch.restartTimeout()
	if !a.Done {
		s.askForMark()
	}
	return err
}

func (s *sender) pressEach(ctx context.Context, keys []rune) error {
	for i, key := range keys {
		if ctx.Err() != nil {
			return step.KeysCutShort(i, len(keys))
		}
		// A key whose call fails has been sent all the same, and a busy page will yet take it.
		switch err := s.tab.input.Type(ctx, string(key)); {
		case errors.Is(err, snippet.ErrClosed):
			return err
		case err != nil && i+1 < len(keys):
			return step.KeysCutShort(i+1, len(keys))
		case err != nil:
			return maybeSent(err)
		}
	}
	return nil
}

// restartTimeout gives the step its whole timeout again, from now.
func (w *watch) restartTimeout() {
	deadline := time.Now().Add(w.timeout)
	w.tab.update(func() { w.deadline = deadline })
	ctx, cancel := context.WithDeadline(w.life, deadline)
	defer cancel()
	w.answerDialogs(ctx)
}
