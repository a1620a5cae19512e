package web

import (
	"context"
	"crypto/sha256"
	"encoding/hex"

	"tabproof/internal/step"
	"tabproof/verify"
)

const reasonTabMoved = "tab_moved"

// pageOf stands for the whole address of a tab. The address that is shown lacks its query, so
// it does not tell /order?id=1 from /order?id=2.
func (d *dashboard) pageOf(address string) string {
	sum := sha256.Sum256([]byte(d.instance + address))
	return hex.EncodeToString(sum[:8])
}

// holdAt takes a tab's turn, and fails if the tab has left the page that the person saw when they
// clicked: an agent can move it at any time. For the page "" it takes the tab wherever it is.
func (d *dashboard) holdAt(ctx context.Context, tab step.Tab, page string) (held context.Context, release func(), err error) {
	if held, release, err = d.app.Runner.Hold(ctx, tab); err != nil {
		return ctx, func() {}, err
	}
	if address := tab.URL(); page != "" && page != d.pageOf(address) {
		err = verify.Errorf(reasonTabMoved, "Nothing was done, since %s has moved to %s. Start again from the page that you mean.", tab.ID(), address)
	}
	return held, release, err
}
