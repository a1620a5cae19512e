package tabs

import (
	"tabproof/cdp"
	"tabproof/relay"
	"tabproof/snippet"
)

type (
	badged interface {
		ShowBadge(snippet.Badge)
	}
	// windowed is a connection whose browser may be headless. A pasted tab's never is.
	windowed interface {
		HasWindow() bool
	}
)

var (
	_ badged   = (*cdp.Tab)(nil)
	_ badged   = (*relay.Session)(nil)
	_ windowed = (*cdp.Tab)(nil)
)

// ShowBadge sets what the tab's badge shows, in this document and those to come. It does not block.
func (t *Tab) ShowBadge(badge snippet.Badge) {
	if conn, able := t.Conn.(badged); able {
		conn.ShowBadge(badge)
	}
}

// HasWindow reports whether a person could see the tab.
func (t *Tab) HasWindow() bool {
	conn, asked := t.Conn.(windowed)
	return !asked || conn.HasWindow()
}
