package tabs

import (
	"context"
	"slices"

	"tabproof/cdp"
)

// OpenApart adds a blank managed tab in a throw-away context that starts from
// storage, which may be nil. The tabs that its page opens join that context.
func (r *Registry) OpenApart(ctx context.Context, chrome *cdp.Chrome, storage *cdp.Storage) (*Tab, error) {
	browser, err := chrome.NewContext(ctx, storage)
	if err != nil {
		return nil, err
	}
	conn, err := browser.NewTab(ctx)
	if err != nil {
		closeContext(browser)
		return nil, err
	}
	tab := overCDP(Managed, conn)
	tab.Context = browser
	return r.add(tab), nil
}

// closeIfEmpty ends a throw-away context once its last tab has gone.
func (r *Registry) closeIfEmpty(browser *cdp.Context) {
	if !slices.ContainsFunc(r.List(), func(t *Tab) bool { return t.Context == browser }) {
		closeContext(browser)
	}
}

func closeContext(browser *cdp.Context) {
	ctx, cancel := context.WithTimeout(context.Background(), commandWait)
	defer cancel()
	// It fails only if the context has gone already, by itself or with its browser.
	_ = browser.Close(ctx)
}
