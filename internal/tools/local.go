package tools

import (
	"context"
	"strings"

	"tabproof/verify"
)

// admitAddress refuses a step that opens a file: address outside --files, or else the client's roots.
func (c *call) admitAddress(ctx context.Context, s verify.Step) (err error) {
	if s.Action != verify.ActionOpen || s.Value == nil || !strings.HasPrefix(strings.ToLower(strings.TrimSpace(*s.Value)), "file:") {
		return nil
	}
	roots := c.app.Settings.Get().Files
	if len(roots) == 0 {
		if roots, err = c.clientRoots(ctx); err != nil {
			return err
		}
	}
	return c.app.AdmitFile(c.client, *s.Value, roots)
}
