package outline

import (
	"regexp"
	"slices"
	"strings"
)

var refInLine = regexp.MustCompile(` \[e\d+\]`)

// Gist picks the most telling of a step's change lines, for a report that is read
// later. Of `- button "Save"` and `+ button "Saved" [e7]` it gives `+ button "Saved"`:
// what appeared says more than what went, and the ref would be stale by then.
func Gist(changes []string) string {
	if len(changes) == 0 {
		return ""
	}
	stays := slices.IndexFunc(changes, func(line string) bool { return !strings.HasPrefix(line, "-") })
	return refInLine.ReplaceAllString(changes[max(0, stays)], "")
}
