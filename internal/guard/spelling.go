package guard

import (
	"html"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// spelling is one way to read a character of a text, and where it then ends.
type spelling struct {
	r   rune
	end int
}

// maxSpellings is room for a character as itself and under three layers of escapes.
const maxSpellings = 4

// spellings appends each character that text[at:] could begin with.
func spellings(found []spelling, text string, at int) []spelling {
	if at >= len(text) {
		return found
	}
	r, size := utf8.DecodeRuneInString(text[at:])
	found = append(found, spelling{r, at + size})
	// An escape's own first character is escaped in turn when a URL goes inside
	// a URL (%2540), a quote inside a quote (\\\") or HTML inside JSON (\u0026lt;).
	for range maxSpellings - 1 {
		last := found[len(found)-1]
		r, size := unescape(last.r, text[last.end:])
		if size < 0 {
			break
		}
		found = append(found, spelling{r, last.end + size})
	}
	return found
}

// unescape reads the rest of the escape that lead begins. Size is negative if
// there is none.
func unescape(lead rune, rest string) (r rune, size int) {
	switch lead {
	case '+':
		return ' ', 0
	case '%':
		return unescapePercent(rest)
	case '\\':
		return unescapeBackslash(rest)
	case '&':
		const longestEntity = 10
		if end := strings.IndexByte(rest[:min(len(rest), longestEntity)], ';'); end > 0 {
			if decoded := []rune(html.UnescapeString("&" + rest[:end+1])); len(decoded) == 1 {
				return decoded[0], end + 1
			}
		}
	}
	return 0, -1
}

// unescapePercent reads UTF-8, or else the Latin-1 and %uXXXX of JavaScript's escape().
func unescapePercent(rest string) (r rune, size int) {
	if r, size = unescapeUTF8(rest); size >= 0 && r != utf8.RuneError {
		return r, size
	}
	if r, ok := hex(rest, 2); ok {
		return r, 2
	}
	if strings.HasPrefix(rest, "u") {
		return unescapeBackslash(rest)
	}
	return 0, -1
}

func unescapeUTF8(rest string) (r rune, size int) {
	var encoded []byte
	for {
		b, ok := hex(rest[size:], 2)
		if !ok {
			return 0, -1
		}
		encoded, size = append(encoded, byte(b&0xff)), size+2
		switch {
		case utf8.FullRune(encoded):
			r, _ = utf8.DecodeRune(encoded)
			return r, size
		// 0x25 cannot continue a character, so this is a twice-encoded one.
		case strings.HasPrefix(rest[size:], "%25"):
			size += len("%25")
		case strings.HasPrefix(rest[size:], "%"):
			size++
		default:
			return 0, -1
		}
	}
}

var (
	hexDigits    = map[byte]int{'x': 2, 'u': 4, 'U': 8}
	controlNames = map[byte]rune{'a': '\a', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t', 'v': '\v'}
)

func unescapeBackslash(rest string) (r rune, size int) {
	if rest == "" {
		return 0, -1
	}
	if digits, ok := hexDigits[rest[0]]; ok {
		if r, ok = hex(rest[1:], digits); !ok {
			return 0, -1
		}
		size = 1 + digits
		if second, paired := strings.CutPrefix(strings.TrimLeft(rest[size:], `\`), "u"); paired && utf16.IsSurrogate(r) {
			if low, ok := hex(second, 4); ok {
				return utf16.DecodeRune(r, low), len(rest) - len(second) + 4
			}
		}
		return r, size
	}
	if r, ok := controlNames[rest[0]]; ok {
		return r, 1
	}
	return utf8.DecodeRuneInString(rest)
}

func hex(text string, digits int) (rune, bool) {
	if len(text) < digits {
		return 0, false
	}
	n, err := strconv.ParseUint(text[:digits], 16, 31)
	return rune(n), err == nil
}
