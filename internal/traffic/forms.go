package traffic

import (
	"slices"
	"strings"
)

const (
	// maxFields bounds the names of each kind that a tab remembers, and maxFieldName their length.
	maxFields, maxFieldName = 500, 100
)

// Fields are the names of a tab's inputs that a person cannot read. They are kept because a form has gone by the
// time that its post is read, and <input type=password name=x> is not named like a secret.
type Fields struct{ Hidden, Passwords []string }

// With returns the fields with more added. The oldest make room.
func (f Fields) With(more Fields) Fields {
	return Fields{latestNames(f.Hidden, more.Hidden), latestNames(f.Passwords, more.Passwords)}
}

func latestNames(names, more []string) []string {
	more = more[:min(len(more), maxFields)]
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(more, name) })
	names = slices.DeleteFunc(append(names, more...), func(name string) bool { return len(name) > maxFieldName })
	return names[max(0, len(names)-maxFields):]
}

// hides reports whether the value that was sent for a field is to be masked. A hidden action=save, id=7 or
// next=/orders/17 is no secret, and may be the bug.
func (f Fields) hides(name, value string) bool {
	if slices.Contains(f.Passwords, name) {
		return true
	}
	number := strings.Trim(value, "0123456789") == "" && len(value) < 20
	address := strings.HasPrefix(value, "/") && len(value) < 40 && !strings.Contains(value, "=")
	return slices.Contains(f.Hidden, name) && len(value) >= shortestToken && looksRandom(value) && !number && !address
}
