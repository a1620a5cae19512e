package verify

import (
	"net/url"
	"regexp"
	"strings"
	"unicode"
)

// maxActual bounds, in characters, a value that a reply quotes.
const maxActual = 160

// squeeze collapses white space, since spacing never counts in a text check.
func squeeze(s string) string { return strings.Join(strings.Fields(s), " ") }

// Clip cuts s to limit characters, and marks the cut.
func Clip(s string, limit int) string {
	count := 0
	for i := range s {
		if count++; count > limit {
			return s[:i] + "…"
		}
	}
	return s
}

// Printable turns into spaces the characters by which a page's text could drive
// a terminal or reorder a line. Line ends stay.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			return ' '
		}
		return r
	}, text)
}

// urlContains reports whether address holds pattern. The query counts only if
// the pattern has "?" or "=", so /login?next=/orders does not hold /orders.
func urlContains(address, pattern string) bool {
	if !strings.ContainsAny(pattern, "?=") {
		address = queryPattern.ReplaceAllString(address, "")
	}
	decoded, err := url.PathUnescape(address)
	return strings.Contains(address, pattern) || err == nil && strings.Contains(decoded, pattern)
}

var (
	queryPattern       = regexp.MustCompile(`\?[^#]*`)
	credentialsPattern = regexp.MustCompile(`^(\w+://)[^/?#]*@`)
	urlPattern         = regexp.MustCompile(`\b(?:https?|wss?)://[^\s"'<>)\\]+|\B/[\w./%-]*\?[\w%.-]+=[^\s"'<>)\\]*`)
)

// ShortURL drops a URL's credentials and, unless full, its query and fragment,
// where tokens live. A "#/route" stays.
func ShortURL(address string, full bool) string {
	address = credentialsPattern.ReplaceAllString(address, "$1")
	if full {
		return address
	}
	base, fragment, _ := strings.Cut(queryPattern.ReplaceAllString(address, ""), "#")
	if strings.HasPrefix(fragment, "/") || strings.HasPrefix(fragment, "!/") {
		route, _, _ := strings.Cut(fragment, "#")
		return base + "#" + route
	}
	return base
}

// ShortURLsIn applies ShortURL to each URL, and each path with a query, inside text, such as an error message.
func ShortURLsIn(text string, full bool) string {
	if !strings.Contains(text, "://") && !strings.Contains(text, "?") {
		return text
	}
	return urlPattern.ReplaceAllStringFunc(text, func(address string) string { return ShortURL(address, full) })
}
