package args

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// fieldCache maps a struct's reflect.Type to the result of fieldsOf.
var fieldCache sync.Map

// fieldsOf maps the JSON names of a struct's fields to their indexes. As in
// encoding/json, an outer field hides an embedded one of the same name.
func fieldsOf(t reflect.Type) map[string][]int {
	cached, _ := fieldCache.Load(t)
	if fields, ok := cached.(map[string][]int); ok {
		return fields
	}
	fields := map[string][]int{}
	for _, field := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" || name == "-" || !field.IsExported() {
			continue
		}
		if other, taken := fields[name]; !taken || len(field.Index) < len(other) {
			fields[name] = field.Index
		}
	}
	fieldCache.Store(t, fields)
	return fields
}

// example shows the shape of an object by its first field.
func example(t reflect.Type) string {
	if t.Kind() != reflect.Struct || len(fieldsOf(t)) == 0 {
		return "an object"
	}
	fields := fieldsOf(t)
	first := slices.MinFunc(slices.Collect(maps.Keys(fields)), func(a, b string) int { return slices.Compare(fields[a], fields[b]) })
	return fmt.Sprintf("an object such as {%q:…}", first)
}

// habits maps the field names of other browser tools, which models tend to use, to ours.
var habits = map[string][]string{
	"selector": {"target", "of"}, "ref": {"target", "of"}, "element": {"target", "of"}, "uid": {"target"},
	"target": {"of"}, "text": {"value"}, "key": {"value"}, "url": {"value"}, "value": {"eq"}, "equals": {"eq"},
	"assert": {"expect"}, "checks": {"expect"}, "verify": {"expect"}, "regex": {"matches"}, "type": {"action"},
}

// Suggest ends an error about an unknown name: it asks after the nearest known
// one, or lists them all when none is near.
func Suggest(name string, known []string) string {
	const maxName, minPrefix = 64, 4
	if len(known) == 0 {
		return "none is taken here"
	}
	plain := strings.ToLower(name[:min(len(name), maxName)])
	apart := func(other string) int { return distance(plain, strings.ToLower(other)) }
	nearest := slices.MinFunc(known, func(a, b string) int { return apart(a) - apart(b) })
	if i := slices.IndexFunc(habits[plain], func(h string) bool { return slices.Contains(known, h) }); i >= 0 {
		nearest = habits[plain][i]
	} else if apart(nearest) > min(max(2, len(plain)/3), len(plain)-1) {
		i := slices.IndexFunc(known, func(k string) bool {
			return min(len(k), len(plain)) >= minPrefix && (strings.HasPrefix(plain, k) || strings.HasPrefix(k, plain))
		})
		if i < 0 {
			return "use " + strings.Join(known, ", ")
		}
		nearest = known[i]
	}
	return fmt.Sprintf("did you mean %q?", nearest)
}

// distance counts the single-byte edits that turn a into b.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
