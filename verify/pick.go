package verify

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// This file holds the rule for which of a pattern's matches a save keeps. On a list of orders the
// first match is an old order, and a flow that went on with that would pass on the wrong record.

// The values of a save's pick. Both keep only a value that was not there before the step. Of several
// such, PickNew keeps none, and PickHighest the one with the highest number.
const (
	PickNew     = "new"
	PickHighest = "highest"
)

// Highest returns the value with the highest number, as in 17 or ORD-17, or "" if one of them has none.
func Highest(values []string) (highest string) {
	var most uint64
	for _, value := range values {
		n, err := strconv.ParseUint(strings.TrimLeftFunc(value, func(r rune) bool { return !unicode.IsDigit(r) }), 10, 64)
		if err != nil {
			return ""
		}
		if n >= most {
			highest, most = value, n
		}
	}
	return highest
}

// Pick returns the value that pick keeps of those that are there now, or else why it keeps none.
func Pick(pick string, before, now []SavedValue) (value SavedValue, cause string) {
	var fresh []string
	for _, v := range now {
		if !slices.Contains(fresh, v.Text) && !slices.ContainsFunc(before, func(old SavedValue) bool { return old.Text == v.Text }) {
			fresh = append(fresh, v.Text)
		}
	}
	if highest := Highest(fresh); pick == PickHighest && highest != "" {
		fresh = []string{highest}
	}
	switch len(fresh) {
	case 0:
		return value, "each match was on the page before the step, so the step may have made nothing"
	case 1:
		return now[slices.IndexFunc(now, func(v SavedValue) bool { return v.Text == fresh[0] })], ""
	}
	return value, fmt.Sprintf("%d matches are new, and any of them may be the step's; narrow the save's of or matches", len(fresh))
}

// WithoutPick returns the result of a step that passed, after Pick kept no value for name.
func (r Result) WithoutPick(name, cause string) Result {
	r.Verdict, r.Reason, r.Hint = Fail, NothingToSave, fmt.Sprintf("there was nothing to save as %s: %s", name, cause)
	return r
}
