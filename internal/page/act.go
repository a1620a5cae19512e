package page

import (
	"context"
	"errors"
	"mime"
	"os"
	"path/filepath"
	"strings"
	"time"

	"tabproof/internal/page/merge"
	"tabproof/internal/page/wire"
	"tabproof/internal/step"
	"tabproof/snippet"
	"tabproof/verify"
)

const (
	// selfMarkPatience is how long a click's own report may take before the page is asked for one.
	selfMarkPatience = 20 * time.Millisecond
	// maxPastedUpload bounds the files that travel to a pasted tab in one message.
	maxPastedUpload = 20 << 20
)

// sender sends the input of a step that is armed.
type sender struct {
	watch *watch
	tab   *Tab
	plan  *verify.Plan
	aim   aim
	// partlySent says that a combobox has had input, and chosen counts the options that were clicked.
	partlySent bool
	chosen     int
}

// Act implements step.Watch.
func (w *watch) Act(ctx context.Context) error {
	t := w.tab
	w.answerDialogs(ctx)
	var left bool
	t.update(func() {
		left = w.prober.agents[w.aim.frame] == nil && !w.plan.Navigates()
		w.runLocked()
		t.memory.Acting()
	})
	if left {
		return step.ErrMissed
	}
	s := sender{watch: w, tab: t, plan: w.plan, aim: w.aim}
	switch err := s.send(ctx); {
	case errors.Is(err, snippet.ErrClosed):
		return step.ErrLost
	case errors.Is(err, step.ErrMissed):
		t.update(func() { t.missedAt = time.Now() })
		if s.partlySent {
			return errors.Join(err, step.ErrPartlySent)
		}
		return err
	default:
		return err
	}
}

// answerDialogs answers as the step asks until ctx's deadline, or Close. A step
// that is still watched after that must leave a person's dialogs to them.
func (w *watch) answerDialogs(ctx context.Context) {
	t := w.tab
	if !t.can.Dialogs {
		return
	}
	deadline, _ := ctx.Deadline()
	stop := t.dialogs.AnswerDialogs(w.plan.Accept, func(frame string) string {
		t.mu.Lock()
		defer t.mu.Unlock()
		return w.prober.told(frame, w.plan.DialogText)
	})
	expiry := time.AfterFunc(time.Until(deadline), stop)
	var stopEarlier func()
	t.update(func() { stopEarlier, w.stopDialogs = w.stopDialogs, func() { expiry.Stop(); stop() } })
	stopEarlier()
}

func (s *sender) send(ctx context.Context) error {
	var err error
	switch method := s.aim.Input; {
	case s.plan.Navigates():
		return s.navigate(ctx)
	case s.plan.Action == verify.ActionType:
		return s.typeText(ctx)
	case method == wire.ByOptions:
		err = s.choose(ctx)
	case method == wire.InPage || method == wire.ByKeys || s.watch.synthetic():
		var done bool
		if done, err = s.actThenPress(ctx); done {
			return nil // The agent has marked the end itself.
		}
	case method == wire.ByFiles:
		// The browser either takes the files or says why not, so its own errors mean that nothing happened.
		err = s.tab.input.SetFiles(ctx, s.aim.frame, s.aim.Handle, s.plan.Files)
		if _, explained := errors.AsType[*verify.Error](err); !explained {
			err = maybeSent(err)
		}
	default:
		err = s.point(ctx)
	}
	uncertain, sent := errors.AsType[uncertainError](err)
	if err != nil && !sent {
		return err
	}
	// Even after an error the page must report, or the step could not be judged.
	markErr := s.mark(ctx, s.aim.Input == wire.ByPointer && s.plan.Traits().Clicks)
	// A drag, or a click with a key held, is sent in stages, each after the page has taken the last.
	staged := s.plan.Action == verify.ActionDrag || s.plan.Traits().Clicks && len(s.plan.Modifiers) > 0
	switch {
	case sent && staged && ctx.Err() != nil && !s.watch.synthetic() && !errors.Is(markErr, step.ErrMissed):
		return step.CutShort("Time ran out in the middle of the " + s.plan.Action + ".")
	case markErr != nil || errors.Is(uncertain.cause, snippet.ErrNoAgent):
		// A page that leaves in answer to the input breaks off the call that sent it.
		return markErr
	}
	return err
}

// point sends the trusted input of an action that is aimed at a place.
func (s *sender) point(ctx context.Context) error {
	input, plan, at, to := s.tab.input, s.plan, s.aim.At, s.aim.To
	wheel := s.aim.Input == wire.ByWheel
	switch {
	case at == nil || to == nil && (wheel || plan.Action == verify.ActionDrag):
		return verify.Errorf("agent_error", "the page gave no place to point at; nothing was sent, so reload it and try again")
	case wheel:
		return maybeSent(input.Wheel(ctx, *at, to.X, to.Y))
	case plan.Traits().Clicks:
		return maybeSent(input.Click(ctx, *at, plan.Button, plan.Count, plan.Modifiers))
	case plan.Action == verify.ActionHover:
		return maybeSent(input.Hover(ctx, *at))
	case plan.Action == verify.ActionDrag:
		return maybeSent(input.Drag(ctx, *at, *to))
	case plan.Action == verify.ActionUpload:
		return maybeSent(input.ChooseFiles(ctx, plan.Files, func() error { return input.Click(ctx, *at, "left", 1, nil) }))
	}
	return verify.Errorf(verify.Unsupported, "%s has no pointer input, so nothing was sent", plan.Action)
}

// uncertainError is the error of input that may have reached the page. It does not
// unwrap, since a *verify.Error inside it would tell the loop that nothing was sent.
type uncertainError struct{ cause error }

func (e uncertainError) Error() string { return e.cause.Error() }

func maybeSent(err error) error {
	if err == nil || errors.Is(err, snippet.ErrClosed) {
		return err
	}
	return uncertainError{err}
}

// call runs a method of the home frame's agent, and turns its answer into the loop's errors.
func call[P any](ctx context.Context, s *sender, method wire.Method[P, wire.Answer], params P) (wire.Answer, error) {
	t, frame := s.tab, s.aim.frame
	a, err := method.Call(ctx, t.agent(frame), params)
	if e, ok := errors.AsType[*verify.Error](err); ok && (e.Reason == wire.NoWatch || e.Reason == verify.ConnectionDropped) {
		return a, step.ErrMissed
	}
	if found := t.sightingOf(frame, t.documentOf(frame), a); found.refusal != nil {
		return a, found.refusal
	}
	if a.Missed {
		return a, step.ErrMissed
	}
	return a, maybeSent(err)
}

func (s *sender) actParams() wire.ActParams {
	text := s.plan.Value
	return wire.ActParams{StepID: s.watch.stepID(), Text: text, NoReload: s.whyNoReload(),
		Secret: text != verify.Masked && strings.TrimSpace(s.tab.options.Redactor.Secrets(text)) == verify.Masked}
}

func (s *sender) actInPage(ctx context.Context) (wire.Answer, error) {
	params, room := s.actParams(), int64(maxPastedUpload)
	for _, path := range s.plan.Files {
		info, err := os.Stat(path)
		if err == nil && info.Size() > room {
			return wire.Answer{}, unsupported("take over 20 MiB of files at once")
		}
		content, err := os.ReadFile(path)
		if err != nil {
			return wire.Answer{}, verify.Errorf(verify.BadArgument, "the file cannot be read: %v", err)
		}
		room -= int64(len(content))
		kind, _, _ := mime.ParseMediaType(mime.TypeByExtension(filepath.Ext(path))) // An unknown type is "".
		params.Files = append(params.Files, wire.File{Name: filepath.Base(path), Type: kind, Content: content})
	}
	return call(ctx, s, wire.Act, params)
}

// mark tells the page that the input is over, and waits to hear whether it
// arrived. The page marks the end of a click itself, which saves a round trip.
func (s *sender) mark(ctx context.Context, clicked bool) error {
	w, t := s.watch, s.tab
	chain, _ := t.holders(s.aim.frame)
	for _, holder := range chain {
		// A press that was meant for a frame can land on the page around it.
		brief, cancel := context.WithTimeout(ctx, foreignPatience)
		a, err := wire.Mark.Call(brief, t.agent(holder.frame), w.stepID())
		cancel()
		if err == nil && a.Missed {
			return step.ErrMissed
		}
	}
	var delivery merge.Delivery
	heard := func() bool {
		delivery = w.evidence.Delivery()
		return delivery != merge.Unconfirmed
	}
	if clicked {
		soon, cancel := context.WithTimeout(ctx, selfMarkPatience)
		defer cancel()
		_ = t.await(soon, heard) // If it has not come, it is asked for below.
	}
	s.askForMark()
	err := t.await(ctx, heard)
	if delivery == merge.Missed {
		return step.ErrMissed
	}
	return err
}

// askForMark has the home frame's agent mark the end of the input, unless it has.
func (s *sender) askForMark() {
	w, t := s.watch, s.tab
	t.update(func() {
		if now := w.evidence.Delivery(); now == merge.Unconfirmed || now == merge.Leaving {
			// In the background, since Chrome holds this call for as long as a navigation waits for its server.
			var a wire.Answer
			w.callLocked(wholeStep, func(ctx context.Context) { a, _ = wire.Mark.Call(ctx, t.agent(s.aim.frame), w.stepID()) }, func() {
				if a.Strayed && !a.Missed {
					w.emitLocked(verify.Observation{CutShort: errStrayed.Error()})
				}
			})
		}
	})
}

func (s *sender) navigate(ctx context.Context) error {
	w, t := s.watch, s.tab
	if hint := s.whyNoReload(); hint != "" && s.plan.Action == verify.ActionReload {
		return &verify.Refusal{Reason: verify.Blocked, Hint: hint}
	}
	moved := true
	var err error
	delta := map[string]int{verify.ActionBack: -1, verify.ActionForward: 1}[s.plan.Action]
	switch {
	case !t.can.Navigation:
		moved, err = wire.Navigate.Call(ctx, t.agent(""), wire.NavigateParams{StepID: w.stepID(), URL: s.plan.Value, Delta: delta})
	case delta != 0:
		moved, err = t.navigator.Traverse(ctx, delta)
	case s.plan.Action == verify.ActionOpen:
		err = t.navigator.Navigate(ctx, s.plan.Value)
	default:
		err = t.navigator.Reload(ctx)
	}
	if err == nil && !moved {
		return &verify.Refusal{Reason: verify.NotFound, Hint: "The tab has no page to go " + s.plan.Action + " to."}
	}
	t.update(func() {
		w.evidence.Deliver()
		w.emitLocked(verify.Observation{URL: t.url})
	})
	if errors.Is(err, snippet.ErrNoAgent) {
		return nil // The page left before it could answer.
	}
	return err
}
