package jsonfile

import (
	"fmt"
	"unicode"
)

// EscapeControls returns the same JSON with \uXXXX for each character that a terminal would obey.
// encoding/json leaves DEL, the C1 controls and the direction controls as they are, so a page
// that logs "\x9b2J" would clear the screen of whoever prints the report.
func EscapeControls(data []byte) []byte {
	escaped := make([]byte, 0, len(data))
	for _, r := range string(data) {
		// Below a space there is only the layout: inside strings those are escaped already.
		if r > ' ' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			escaped = fmt.Appendf(escaped, `\u%04x`, r)
		} else {
			escaped = append(escaped, string(r)...)
		}
	}
	return escaped
}
