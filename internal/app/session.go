package app

import (
	"context"

	"tabproof/internal/tabs"
)

// NewTabInSession opens a blank managed tab with the cookies and storage of the session of that name.
func (a *App) NewTabInSession(ctx context.Context, name string) (*tabs.Tab, error) {
	ctx, cancel := context.WithTimeout(ctx, OpenTimeout)
	defer cancel()
	return a.Tabs.OpenInSession(ctx, a.Chrome, name)
}
