package carry

import (
	"context"
	"fmt"

	"tabproof/cdp"
	"tabproof/internal/tabs"
)

// Apart is a tab in a context of its own. Some sites keep a login in session storage, which
// belongs to the tab, so the context's storage alone would not carry it over.
type Apart struct {
	*cdp.Context
	Tab *tabs.Tab
}

// Session returns the session storage of the page that the tab shows.
func (a Apart) Session(ctx context.Context) ([]cdp.Item, error) {
	s, err := read(ctx, a.Tab)
	return storage(s.Session), err
}

// SeedSession adds to the tab's session storage for origin, and leaves the tab blank.
func (a Apart) SeedSession(ctx context.Context, origin string, items []cdp.Item) error {
	conn, able := a.Tab.Conn.(seeder)
	if !able {
		return fmt.Errorf("a %s tab cannot take session storage", a.Tab.Kind)
	}
	return conn.Seed(ctx, origin, nil, items)
}
