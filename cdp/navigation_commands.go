package cdp

import (
	"context"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/page"

	"tabproof/snippet"
)

// Navigate asks for url, and does not wait for the page. Like Reload and Traverse
// it reports Requested before it returns; the navigation's course and its failure
// come as later events. A move within the document ends as Abandoned.
func (t *Tab) Navigate(ctx context.Context, url string) error {
	if isFile(url) && t.OpensFiles() {
		if err := t.browser.guardFiles(ctx); err != nil {
			return err
		}
	}
	return t.navigate(ctx, url, page.CommandNavigate, page.NavigateParams{URL: url})
}

// Reload asks for the current page again.
func (t *Tab) Reload(ctx context.Context) error {
	return t.navigate(ctx, "", page.CommandReload, page.ReloadParams{})
}

// Traverse moves by delta in the history, and reports false if there is no
// such entry. The blank page that a tab starts with does not count as one.
func (t *Tab) Traverse(ctx context.Context, delta int) (bool, error) {
	history, err := call(ctx, t.session, page.GetNavigationHistory, protocol.Empty{})
	if err != nil {
		return false, err
	}
	i := int(history.CurrentIndex) + delta
	if i < 0 || i >= len(history.Entries) || (i == 0 && history.Entries[0].URL == blankURL) {
		return false, nil
	}
	entry := history.Entries[i]
	return true, t.navigate(ctx, entry.URL, page.CommandNavigateToHistoryEntry, page.NavigateToHistoryEntryParams{EntryID: entry.ID})
}

// navigate does not wait for the reply, which may come only with the new document.
func (t *Tab) navigate(ctx context.Context, url, method string, params any) error {
	ctx, stop := t.unlessDialog(ctx)
	defer stop(nil)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if closed(t.done) {
		return snippet.ErrClosed
	}
	t.session.conn.inTurn(func() {
		f := t.navigating(t.top(), url)
		// A page from the history may come out of a cache, with no request to stop.
		if url != "" && !t.allows(url) {
			t.report(f, snippet.Navigation{Stage: snippet.Blocked, URL: url})
			if f.request == nil {
				t.abandon(f)
			}
			return
		}
		t.confirmLater(f)
		t.session.send(method, params, func(_ jsonv2.Value, err error) {
			if err != nil && f.pending && f.request == nil {
				t.report(f, snippet.Navigation{Stage: snippet.Failed, URL: url, Failure: err.Error()})
				t.abandon(f)
			}
		})
	})
	return nil
}
