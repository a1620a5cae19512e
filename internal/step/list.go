package step

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"tabproof/verify"
)

// maxAccumulated bounds each list that a result takes over from earlier steps.
const maxAccumulated = 10

// Summary is the line that stands for a step in a list, such as
// `2. click text=Pay: pass expected`. It never holds a typed value.
func Summary(number int, s verify.Step, result verify.Result) string {
	what := strings.TrimSpace(cmp.Or(s.Action, "expect") + " " + s.Target)
	line := fmt.Sprintf("%d. %s: %s %s", number, what, result.Verdict, result.Reason)
	if len(result.Fallback) > 0 {
		line += " (" + strings.Join(result.Fallback, "; ") + ")"
	}
	if slices.ContainsFunc(result.Requests, func(r verify.RequestResult) bool { return r.Mocked }) {
		line += "; mocked:true"
	}
	if len(result.Late) > 0 {
		line += "; late: " + strings.Join(result.Late, "; ")
	}
	return line
}

// Accumulate adds to the result of a step in a list its line, and what the earlier
// steps reported that the caller could learn nowhere else.
func Accumulate(earlier, result verify.Result, line string) verify.Result {
	result.Steps, result.Omitted = slices.Concat(earlier.Steps, []string{line}), maps.Clone(result.Omitted)
	omit := func(name string, had int) {
		if left := earlier.Omitted[name] + max(0, had-maxAccumulated); left > 0 {
			if result.Omitted == nil {
				result.Omitted = map[string]int{}
			}
			result.Omitted[name] += left
		}
	}
	omit("late", len(earlier.Late))
	omit("new_tabs", len(earlier.NewTabs))
	omit("downloads", len(earlier.Downloads))
	result.Late = newest(earlier.Late, result.Late)
	result.NewTabs = newest(earlier.NewTabs, result.NewTabs)
	result.Downloads = newest(earlier.Downloads, result.Downloads)
	if result.URL == "" && result.Tab == earlier.Tab {
		result.URL = earlier.URL
	}
	return result
}

func newest[T any](earlier, later []T) []T {
	return slices.Concat(earlier[max(0, len(earlier)-maxAccumulated):], later)
}
