package page

import (
	"context"
	"fmt"
	"strings"

	"tabproof/cdp"
	"tabproof/internal/page/wire"
	"tabproof/internal/traffic"
	"tabproof/verify"
)

// cookieJar is a Conn that also knows the cookies which are kept from scripts.
type cookieJar interface {
	Identity(ctx context.Context, url string) (cookie, userAgent string, err error)
}

var _ cookieJar = (*cdp.Tab)(nil)

// readStorage gives the names of the page's cookies, and a line for each entry of its storage.
func (t *Tab) readStorage(ctx context.Context, offset, limit int) (Value, error) {
	if !t.options.AllowEval {
		return Value{}, verify.Errorf("eval_not_allowed", "storage may hold a login, so reading it needs tabproof to be started with --allow-eval")
	}
	stored, err := wire.Storage.Call(ctx, t.Call, wire.Nothing{})
	if err != nil {
		return Value{}, err
	}
	lines := []string{"Cookies (a pasted tab cannot see those that are HttpOnly):"}
	header := stored.Cookie
	if jar, able := t.conn.(cookieJar); able {
		if header, _, err = jar.Identity(ctx, t.URL()); err != nil {
			return Value{}, explain(err)
		}
		lines[0] = "Cookies:"
	}
	for pair := range strings.SplitSeq(header, "; ") {
		// A cookie with no name is sent as its value alone.
		if name, _, named := strings.Cut(pair, "="); named && strings.Contains("; "+stored.Cookie, "; "+name+"=") {
			lines = append(lines, name)
		} else if named {
			lines = append(lines, name+" (HttpOnly)")
		}
	}
	for i, entries := range [][]wire.Named{stored.Local, stored.Session} {
		lines = append(lines, "", []string{"Local storage:", "Session storage:"}[i])
		for _, entry := range entries {
			lines = append(lines, entry.Name+" = "+traffic.StoredValue(entry.Name, entry.Text, header, t.options.Redactor))
		}
	}
	if stored.Omitted > 0 {
		lines = append(lines, "", fmt.Sprintf("(%d more entries did not fit; read them with js:)", stored.Omitted))
	}
	return pageOfText(t.options.Redactor.Secrets(strings.Join(lines, "\n")), offset, limit), nil
}
