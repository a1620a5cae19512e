package page

import (
	"context"
	"errors"
	"mime"
	"os"
	"path/filepath"
	"time"

	"tabproof/internal/step"
	"tabproof/snippet"
	"tabproof/verify"
)

const (
	// selfMarkPatience is how long a click's own report may take before the page is asked for one.
	selfMarkPatience = 20 * time.Millisecond
	// popupPatience is how long a combobox may take to list an option before it is typed into.
	popupPatience = 300 * time.Millisecond
	// maxPastedUpload bounds the files that travel to a pasted tab in one message.
	maxPastedUpload = 20 << 20
)

// Act implements step.Watch.
func (w *watch) Act(ctx context.Context) error {
	t := w.tab
	w.answerDialogs(ctx)
	var left bool
	t.update(func() {
		left = w.parts[w.home] == nil && !w.plan.Navigates()
		w.begun, w.begunAt = true, time.Now()
		t.memory.recent = verify.Observation{}
	})
	if left {
		return step.ErrMissed
	}
	err := w.send(ctx)
	if errors.Is(err, step.ErrMissed) {
		t.update(func() { t.missedAt = time.Now() })
	}
	if errors.Is(err, snippet.ErrClosed) {
		return step.ErrLost
	}
	return err
}

// answerDialogs answers as the step asks until ctx's deadline, or Close. A step
// that is still watched after that must leave a person's dialogs to them.
func (w *watch) answerDialogs(ctx context.Context) {
	t := w.tab
	if t.browser == nil {
		return
	}
	deadline, _ := ctx.Deadline()
	stop := t.browser.AnswerDialogs(w.plan.Accept, func(frame string) string {
		t.mu.Lock()
		defer t.mu.Unlock()
		return w.toldLocked(frame, w.plan.DialogText)
	})
	expiry := time.AfterFunc(time.Until(deadline), stop)
	t.update(func() { w.stopDialogs = func() { expiry.Stop(); stop() } })
}

func (w *watch) send(ctx context.Context) error {
	b, plan, way := w.tab.browser, w.plan, w.way
	var err error
	switch {
	case plan.Navigates():
		return w.navigate(ctx)
	case way.How == "options":
		err = w.choose(ctx)
	case way.How == "self" || way.How == "keys" || b == nil:
		var a answer
		if a, err = w.actInPage(ctx); err != nil || a.Done || b == nil {
			return err
		}
		err = sent(w.typeKeys(ctx))
	case way.How == "files":
		err = b.SetFiles(ctx, w.home, way.Handle, plan.Files)
	case way.At == nil || way.To == nil && (plan.Action == "drag" || way.How == "wheel"):
		return verify.Errorf("agent_error", "the page gave no place to point at; reload it and try again")
	case way.How == "wheel":
		err = sent(b.Wheel(ctx, *way.At, way.To.X, way.To.Y))
	case plan.Action == "hover":
		err = sent(b.Hover(ctx, *way.At))
	case plan.Action == "drag":
		err = sent(b.Drag(ctx, *way.At, *way.To))
	case plan.Action == "upload":
		// If no chooser opens, the click has still been made, and the evidence must say what it did.
		err = sent(b.ChooseFiles(ctx, plan.Files, func() error { return b.Click(ctx, *way.At, "left", 1, nil) }))
		if err != nil && ctx.Err() == nil {
			err = nil
		}
	default:
		err = sent(b.Click(ctx, *way.At, plan.Button, plan.Count, plan.Modifiers))
	}
	if err != nil && !errors.Is(err, errUnsure) {
		return err
	}
	return w.mark(ctx, way.How == "pointer" && plan.Action != "hover" && plan.Action != "drag" && plan.Action != "upload")
}

var errUnsure = errors.New("the input may have reached the page")

// sent strips from the error of input that may have been delivered any claim that it was not.
func sent(err error) error {
	if err == nil || errors.Is(err, snippet.ErrClosed) {
		return err
	}
	return errUnsure
}

// call runs one of the agent's methods for this step, and turns its answer into the loop's errors.
func (w *watch) call(ctx context.Context, method string, params object) (answer, error) {
	var a answer
	params["watch"] = w.id
	err := w.tab.conn.Call(ctx, w.home, method, params, &a)
	if e, ok := errors.AsType[*verify.Error](err); ok && (e.Reason == "no_watch" || e.Reason == "connection_dropped") {
		return a, step.ErrMissed
	}
	w.tab.mu.Lock()
	doc := w.tab.documents[w.home]
	w.tab.mu.Unlock()
	if found, refused := w.unfit(w.home, doc, a); refused {
		return a, found.refusal
	}
	if a.Missed {
		return a, step.ErrMissed
	}
	return a, sent(err)
}

func (w *watch) actInPage(ctx context.Context) (answer, error) {
	type upload struct {
		Name   string `json:"name"`
		Type   string `json:"type"`
		Base64 []byte `json:"base64"`
	}
	files, room := []upload{}, int64(maxPastedUpload)
	for _, path := range w.plan.Files {
		info, err := os.Stat(path)
		if err == nil && info.Size() > room {
			return answer{}, unsupported("take over 20 MiB of files at once")
		}
		content, err := os.ReadFile(path)
		if err != nil {
			return answer{}, verify.Errorf(verify.BadArgument, "the file cannot be read: %v", err)
		}
		room -= int64(len(content))
		kind, _, _ := mime.ParseMediaType(mime.TypeByExtension(filepath.Ext(path))) // An unknown type is "".
		files = append(files, upload{filepath.Base(path), kind, content})
	}
	a, err := w.call(ctx, "act", object{"files": files, "text": w.plan.Value})
	if errors.Is(err, errUnsure) {
		// No keys may follow a focus that is in doubt, but the page must still report.
		return answer{Done: true}, w.mark(ctx, false)
	}
	return a, err
}

func (w *watch) typeKeys(ctx context.Context) error {
	b, plan := w.tab.browser, w.plan
	switch {
	case plan.Action == "press":
		return b.Press(ctx, plan.Chord)
	case plan.Action == "type":
		return b.Type(ctx, plan.Value)
	case plan.Value == "":
		return b.Press(ctx, verify.Chord{Key: "Backspace", Code: "Backspace", KeyCode: 8})
	}
	return b.InsertText(ctx, plan.Value)
}

// mark tells the page that the input is over, and waits to hear whether it
// arrived. The page marks the end of a click itself, which saves a round trip.
func (w *watch) mark(ctx context.Context, clicked bool) error {
	t := w.tab
	var missed bool
	heard := func() bool {
		missed = w.missed
		return w.delivered || w.missed || len(w.journey.underway) > 0
	}
	chain, _ := t.holders(w.home)
	for _, holder := range chain {
		var a answer
		guarding, cancel := context.WithTimeout(ctx, foreignPatience)
		err := t.conn.Call(guarding, holder.frame, "mark", object{"watch": w.id}, &a)
		cancel()
		if err == nil && a.Missed {
			return step.ErrMissed
		}
	}
	if clicked {
		soon, cancel := context.WithTimeout(ctx, selfMarkPatience)
		defer cancel()
		_ = t.await(soon, heard) // If it has not come, it is asked for below.
	}
	t.update(func() {
		if frame := w.home; !w.delivered && !w.missed {
			// Chrome holds this call for as long as a navigation waits for its server.
			w.callLocked(verify.MaxTimeoutMS*time.Millisecond, func(ctx context.Context) {
				_ = t.conn.Call(ctx, frame, "mark", object{"watch": w.id}, nil)
			}, nil)
		}
	})
	err := t.await(ctx, heard)
	if missed {
		return step.ErrMissed
	}
	return err
}

func (w *watch) navigate(ctx context.Context) error {
	t := w.tab
	moved := true
	var err error
	delta := map[string]int{"back": -1, "forward": 1}[w.plan.Action]
	switch {
	case t.browser == nil:
		err = t.conn.Call(ctx, "", "navigate", object{"watch": w.id, "url": w.plan.Value, "delta": delta}, &moved)
	case w.plan.Action == "open":
		err = t.browser.Navigate(ctx, w.plan.Value)
	case w.plan.Action == "reload":
		err = t.browser.Reload(ctx)
	default:
		moved, err = t.browser.Traverse(ctx, delta)
	}
	if err == nil && !moved {
		return &verify.Refusal{Reason: "not_found", Hint: "The tab has no page to go " + w.plan.Action + " to."}
	}
	t.update(func() {
		w.delivered = true
		w.emitLocked(verify.Observation{URL: t.url})
	})
	return err
}

// choose picks an option of an ARIA combobox as a person does: open it, type if
// the option does not show, and click the option.
func (w *watch) choose(ctx context.Context) error {
	a, err := w.call(ctx, "option", object{"opened": false})
	if absent(err) && (a.Refusal == nil || len(a.Refusal.Candidates) == 0) {
		if err := w.click(ctx, w.way.At); err != nil {
			return err
		}
	}
	deadline, _ := ctx.Deadline()
	typeAt, giveUp := time.Now().Add(min(popupPatience, time.Until(deadline)/4)), deadline.Add(-time.Until(deadline)/8)
	var last *snippet.Point
	// A popup that a script places may still be moving, so the option must be seen twice in one place.
	for typed := false; err != nil || last == nil || a.At == nil || *last != *a.At; {
		if now := time.Now(); err != nil && !absent(err) || now.After(giveUp) {
			return w.abandon(ctx, err)
		} else if err != nil && !typed && now.After(typeAt) {
			typed = true
			if filter, err := w.call(ctx, "filter", object{}); err == nil && !filter.Done && w.tab.browser != nil {
				_ = w.tab.browser.InsertText(ctx, w.plan.Value) // The next look tells how it went.
			}
		}
		last = a.At
		pause(ctx, lookAgain)
		a, err = w.call(ctx, "option", object{"opened": true})
	}
	if found, err := w.carryOut(ctx, a.At); err != nil || found.refusal != nil {
		return w.abandon(ctx, found.refusal)
	}
	return w.click(ctx, a.At)
}

func absent(err error) bool {
	r, refused := errors.AsType[*verify.Refusal](err)
	return refused && r.Reason != "disabled" || errors.Is(err, step.ErrMissed)
}

// abandon closes the popup of a combobox that has no option to give.
func (w *watch) abandon(ctx context.Context, why error) error {
	r, refused := errors.AsType[*verify.Refusal](why)
	if why != nil && !refused && !errors.Is(why, step.ErrMissed) {
		return why
	}
	if r == nil {
		r = &verify.Refusal{Reason: "covered", Hint: "The option did not hold still."}
	}
	r.Hint += " The list was opened, and may have been typed into, but nothing was chosen."
	// Escape with no popup open would close the dialog around the combobox.
	if len(r.Candidates) > 0 || r.Reason != "not_found" {
		_, _ = w.call(ctx, "escape", object{})
	}
	return r
}

func (w *watch) click(ctx context.Context, at *snippet.Point) error {
	if w.input() == "synthetic" || at == nil {
		_, err := w.call(ctx, "tap", object{})
		return err
	}
	return sent(w.tab.browser.Click(ctx, *at, "left", 1, nil))
}
