package args

import (
	"slices"
	"strings"
)

// Misspelt reports whether name is known with a slip of the finger, as emial is email. It is
// stricter than Suggest, for names that may well be meant: "case" is no slip for "name", nor item2 for item1.
func Misspelt(name, known string) bool {
	const shortest, long = 4, 8
	letters := func(text string) []rune { return slices.Sorted(slices.Values([]rune(text))) }
	stem := func(text string) string { return strings.TrimRight(text, "0123456789") }
	if max(len(name), len(known)) < shortest || stem(name) == stem(known) {
		return false
	}
	edits := distance(name, known)
	return edits == 1 || edits == 2 && (min(len(name), len(known)) >= long || slices.Equal(letters(name), letters(known)))
}
