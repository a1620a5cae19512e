package carry

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"tabproof/cdp"
	"tabproof/internal/page/wire"
	"tabproof/internal/tabs"
	"tabproof/snippet"
)

// maxStateBytes is well above what a browser lets one origin keep in web storage.
const maxStateBytes = 64 << 20

// read fetches the state in chunks, as storage can outgrow a message.
func read(ctx context.Context, tab *tabs.Tab) (s wire.CarriedState, err error) {
	var encoded []byte
	for {
		part, err := wire.CarryRead.Call(ctx, tab.Call, wire.CarryReadParams{Offset: len(encoded)})
		if err != nil {
			return s, fmt.Errorf("read the tab's state: %w", err)
		}
		if part.Total > maxStateBytes {
			return s, refuse("the page holds over %d MiB of storage and form values, too much to copy", maxStateBytes>>20)
		}
		if encoded = append(encoded, part.Chunk...); len(encoded) >= part.Total || part.Chunk == "" {
			break
		}
	}
	if err := json.Unmarshal(encoded, &s); err != nil {
		return s, refuse("the page changed while its state was being read")
	}
	return s, nil
}

func storage(items []wire.StorageItem) (converted []cdp.Item) {
	for _, item := range items {
		converted = append(converted, cdp.Item(item))
	}
	return converted
}

// isTransient reports whether a call failed only because it fell between two documents.
func isTransient(err error) bool { return errors.Is(err, snippet.ErrNoAgent) }

// cookies parses document.cookie. That gives no cookie's domain or path, so each
// is set for the whole host. Of two with one name the first is kept, since
// browsers list the one with the longer path first.
func cookies(header string, address *url.URL) []cdp.Cookie {
	var found []cdp.Cookie
	seen := map[string]bool{}
	for pair := range strings.SplitSeq(header, ";") {
		name, value, named := strings.Cut(strings.TrimSpace(pair), "=")
		if !named || name == "" || seen[name] {
			continue
		}
		seen[name] = true
		// A browser takes a cookie with one of these prefixes only if it is secure.
		secure := address.Scheme == "https" || strings.HasPrefix(name, "__Host-") || strings.HasPrefix(name, "__Secure-")
		found = append(found, cdp.Cookie{Name: name, Value: value, URL: originOf(address) + "/", Path: "/", Secure: secure})
	}
	return found
}
