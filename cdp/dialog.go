package cdp

import (
	"cmp"
	"context"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"

	"tabproof/snippet"
	"tabproof/verify"
)

const beforeUnload = "beforeunload"

// dialogs is how a tab deals with alert, confirm, prompt and beforeunload.
type dialogs struct {
	answer *dialogAnswer
	// touched says that a person has clicked or typed in the tab since the last step.
	// It stays false unless heedsTouches.
	touched, heedsTouches bool
	// open is a dialog that was left to the person. It freezes the page.
	open *dialogOpening
	// waiting holds the calls that such a dialog would hang.
	waiting map[context.Context]context.CancelCauseFunc
}

type dialogAnswer struct {
	accept bool
	text   func(frame string) string
}

type dialogOpening struct {
	FrameID protocol.FrameID `json:"frameId"`
	Type    string           `json:"type"`
	Message string           `json:"message"`
	Default string           `json:"defaultPrompt"`
}

// AnswerDialogs answers every dialog as given, until stop is called. text
// gives the answer to a frame's prompt, and "" keeps its default. At other times
// a dialog is dismissed and beforeunload is accepted, unless a person is using
// the tab: then they answer.
func (t *Tab) AnswerDialogs(accept bool, text func(frame string) string) (stop func()) {
	answer := &dialogAnswer{accept, text}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.dialogs.answer, t.dialogs.touched = answer, false
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.dialogs.answer == answer {
			t.dialogs.answer = nil
		}
	}
}

// HeedTouches leaves the dialogs to a person who has clicked or typed in the tab, until the next
// AnswerDialogs. It is for a caller that sends input only under AnswerDialogs: any other counts as a person's.
func (t *Tab) HeedTouches() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.dialogs.heedsTouches = t.HasWindow()
}

func (t *Tab) onTouched() {
	t.mu.Lock()
	defer t.mu.Unlock()
	// Ignore touches during a step: a frame that is not watching the step reports our own input as a person's.
	if t.dialogs.answer == nil && t.dialogs.heedsTouches {
		t.dialogs.touched = true
	}
}

// attendedLocked reports whether a person is using the tab. A window alone is no sign
// of that, and an alert that nobody answers would hold up the agent for good.
func (t *Tab) attendedLocked() bool {
	shown := t.badge.shown
	return t.shared || t.dialogs.touched || shown != nil && (shown.Stop != "" || shown.Request != "")
}

func (t *Tab) onDialog(s *session, e dialogOpening) {
	t.mu.Lock()
	given := t.dialogs.answer
	if given == nil && t.attendedLocked() {
		t.dialogs.open = &e
		for _, cancel := range t.dialogs.waiting {
			cancel(e.blocks())
		}
		t.mu.Unlock()
		return
	}
	t.mu.Unlock()
	accept, text := e.Type == beforeUnload, ""
	if given != nil {
		accept, text = given.accept, given.text(t.asker(e))
	}
	post(s, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: accept, PromptText: cmp.Or(text, e.Default)})
	t.reportDialog(e, accept)
}

func (t *Tab) onDialogClosed(e page.EventJavascriptDialogClosed) {
	t.mu.Lock()
	open := t.dialogs.open
	t.dialogs.open = nil
	t.mu.Unlock()
	if open != nil {
		t.reportDialog(*open, e.Result)
	}
}

func (t *Tab) reportDialog(e dialogOpening, accepted bool) {
	t.emit(snippet.Event{Frame: t.frameName(e.FrameID), Dialog: &verify.Dialog{Type: e.Type, Message: e.Message, Accepted: accepted}})
}

func (e *dialogOpening) blocks() error {
	return verify.Errorf(verify.DialogOpen, "the page is showing a dialog (%s) to the person who is using the tab; ask them to answer it, then try again", e.Type)
}

// unlessDialog returns a context that also ends while a dialog waits for the person.
func (t *Tab) unlessDialog(ctx context.Context) (context.Context, context.CancelCauseFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	if !t.HasWindow() {
		return ctx, cancel
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.dialogs.open != nil {
		cancel(t.dialogs.open.blocks())
	}
	if t.dialogs.waiting == nil {
		t.dialogs.waiting = map[context.Context]context.CancelCauseFunc{}
	}
	t.dialogs.waiting[ctx] = cancel
	return ctx, func(why error) {
		cancel(why)
		t.mu.Lock()
		defer t.mu.Unlock()
		delete(t.dialogs.waiting, ctx)
	}
}

// cause replaces the error of an ended context by the reason that it ended.
func cause(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
