package cdp

import (
	"context"
	"errors"
	"fmt"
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

// The reasons of the errors about an upload.
const (
	noFileChooser = "no_file_chooser"
	uploadFailed  = "upload_failed"
)

// SetFiles gives files to the input behind an agent's handle. If the browser
// rejects them, it fails with a *verify.Error whose reason is upload_failed.
func (t *Tab) SetFiles(ctx context.Context, frame string, handle int, paths []string) error {
	return t.withElement(ctx, frame, handle, func(s *session, element runtime.RemoteObjectID) error {
		return setFiles(ctx, s, dom.SetFileInputFilesParams{Files: paths, ObjectID: element})
	})
}

// ChooseFiles gives files to the file chooser that open causes, in any frame.
// It fails with a *verify.Error if none opens (no_file_chooser), if the chooser
// takes only one file (bad_argument), or as SetFiles does. open has run by then.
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
		if err := decode(chooser.params, &e); err != nil {
			return fmt.Errorf("decode the file chooser: %w", err)
		}
		if e.BackendNodeID == 0 {
			return verify.Errorf(noFileChooser, "the page asks for files with showOpenFilePicker(), which no program can answer; "+
				"upload to a file input if it has one, or ask the person to choose the file")
		}
		if e.Mode == "selectSingle" && len(paths) > 1 {
			return verify.Errorf(verify.BadArgument, "this file chooser takes one file, not %d", len(paths))
		}
		return setFiles(ctx, chooser.session, dom.SetFileInputFilesParams{Files: paths, BackendNodeID: e.BackendNodeID})
	case <-time.After(chooserWait):
		return verify.Errorf(noFileChooser, "the target was clicked and opened no file chooser; upload to the file input, or to the control that opens it")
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
	if rejection, ok := errors.AsType[*cdproto.Error](err); ok {
		return verify.Errorf(uploadFailed, "the browser refused the files (%s); the target must be a file input, "+
			`and the extension needs "Allow access to file URLs"`, rejection.Message)
	}
	return err
}
