package page

import (
	"context"

	"tabproof/cdp"
)

// refuser is a Conn whose browser can keep every write from the server. A page's own
// script cannot, since forms, frames and workers send theirs without it.
type refuser interface {
	RefuseWrites(ctx context.Context) (*cdp.WriteRefusal, error)
}

var _ refuser = (*cdp.Tab)(nil)

// RefuseWrites has the browser answer 500 to the tab's writes, until the caller ends the refusal.
func (t *Tab) RefuseWrites(ctx context.Context) (*cdp.WriteRefusal, error) {
	browser, able := t.conn.(refuser)
	if !able {
		return nil, unsupported("keep its writes from the server, so nothing was clicked")
	}
	refusal, err := browser.RefuseWrites(ctx)
	return refusal, explain(err)
}
