package verify

import (
	"iter"
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"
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

// urlContains reports whether address holds pattern, and not as part of a longer word: /orders/1
// is not in /orders/17, nor /api/save in /api/save-draft. The query counts only if
// the pattern has "?" or "=", so /login?next=/orders does not hold /orders.
func urlContains(address, pattern string) bool {
	if !strings.ContainsAny(pattern, "?=") {
		address = queryPattern.ReplaceAllString(address, "")
	}
	return pattern == "" || standsInURL(address, pattern) || standsInURL(unescaped(address), pattern)
}

// standsInURL asks for an edge only beside a letter or digit of the pattern, so "/invoice-" and "?id=" are open-ended.
func standsInURL(address, pattern string) bool {
	alphanumeric := func(r rune) bool { return unicode.In(r, unicode.L, unicode.M, unicode.Nd) }
	joins := func(own, next rune) bool {
		return alphanumeric(own) && (alphanumeric(next) || next == '-' || next == '_')
	}
	first, _ := utf8.DecodeRuneInString(unescaped(pattern))
	last, _ := utf8.DecodeLastRuneInString(unescaped(pattern))
	for at := range indexes(address, pattern) {
		// The neighbours are decoded, or /caf would end at the "%" of /caf%C3%A9.
		before, _ := utf8.DecodeLastRuneInString(unescaped(address[:at]))
		after, _ := utf8.DecodeRuneInString(unescaped(address[at+len(pattern):]))
		if !joins(first, before) && !joins(last, after) {
			return true
		}
	}
	return false
}

func unescaped(address string) string {
	if decoded, err := url.PathUnescape(address); err == nil {
		return decoded
	}
	return address
}

// indexes yields each place where part, which must not be empty, begins in text.
func indexes(text, part string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for at := 0; ; at++ {
			i := strings.Index(text[at:], part)
			if at += i; i < 0 || !yield(at) {
				return
			}
		}
	}
}

var (
	queryPattern       = lazily(`\?[^#]*`)
	credentialsPattern = lazily(`^(\w+://)[^/?#]*@`)
	urlPattern         = lazily(`\b(?:https?|wss?)://[^\s"'<>)\\]+|\B/[\w./%-]*\?[\w%.-]+=[^\s"'<>)\\]*`)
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
