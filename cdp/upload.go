package cdp

import (
	"context"
	"errors"
	"time"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"tabproof/snippet"
	"tabproof/verify"
)

// chooserWait is how long a click may take to open a file chooser.
const chooserWait = 2 * time.Second

// SetFiles gives files to the input behind an agent's handle.
func (t *Tab) SetFiles(ctx context.Context, frame string, handle int, paths []string) error {
	return t.withElement(ctx, frame, handle, func(s *session, element runtime.RemoteObjectID) error {
		return setFiles(ctx, s, dom.SetFileInputFilesParams{Files: paths, ObjectID: element})
	})
}

// ChooseFiles gives files to the file chooser that open causes, in any frame.
// If none opens, it fails with the reason no_file_chooser.
func (t *Tab) ChooseFiles(ctx context.Context, paths []string, open func() error) error {
	opened, stop := t.expect("Page.fileChooserOpened")
	defer stop()
	for s := range t.sessions() {
		defer post(s, page.SetInterceptFileChooserDialog, page.SetInterceptFileChooserDialogParams{})
		err := run(ctx, s, page.SetInterceptFileChooserDialog, page.SetInterceptFileChooserDialogParams{Enabled: true})
		if err != nil && s == t.session {
			return err
		}
	}
	if err := open(); err != nil {
		return err
	}
	select {
	case chooser := <-opened:
		var e page.EventFileChooserOpened
		on(chooser.params, func(decoded page.EventFileChooserOpened) { e = decoded })
		if e.Mode == "selectSingle" && len(paths) > 1 {
			return verify.Errorf(verify.BadArgument, "this file chooser takes one file, not %d", len(paths))
		}
		return setFiles(ctx, chooser.session, dom.SetFileInputFilesParams{Files: paths, BackendNodeID: e.BackendNodeID})
	case <-time.After(chooserWait):
		return verify.Errorf("no_file_chooser", "the target was clicked and opened no file chooser; upload to the file input, or to the control that opens it")
	case <-t.done:
		return snippet.ErrClosed
	case <-ctx.Done():
		return ctx.Err()
	}
}

// sessions returns the tab's own session and those of its cross-site frames.
func (t *Tab) sessions() map[*session]bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	all := map[*session]bool{t.session: true}
	for _, d := range t.documents {
		all[d.session] = true
	}
	return all
}

func setFiles(ctx context.Context, s *session, params dom.SetFileInputFilesParams) error {
	err := run(ctx, s, dom.SetFileInputFiles, params)
	if refusal, ok := errors.AsType[*cdproto.Error](err); ok {
		return verify.Errorf("upload_failed", "the browser refused the files (%s); the target must be a file input, "+
			`and the extension needs "Allow access to file URLs"`, refusal.Message)
	}
	return err
}
