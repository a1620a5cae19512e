package settings

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// Resolved gives each setting by its meaning, so that two processes can compare theirs: --files .
// is a whole path, 1 and yes are "true", and what is off or empty is "".
func (s *Settings) Resolved() map[string]string {
	resolved := map[string]string{}
	for _, setting := range table {
		items, _ := s.pick(setting, s.current.Load().file)
		var meanings []string
		for _, item := range items {
			if meaning := setting.meaning(item); meaning != nil {
				meanings = append(meanings, fmt.Sprint(meaning))
			}
		}
		slices.Sort(meanings)
		resolved[setting.name] = strings.Join(slices.Compact(meanings), ",")
	}
	return resolved
}

// Flags returns the flags that give the same settings to a process that inherits this one's
// variables, but starts in another folder: those that were given, and every path made whole.
func (s *Settings) Flags() Given {
	flags := Given{"home": {s.home}}
	for _, setting := range table {
		items, source := s.pick(setting, s.current.Load().file)
		whole := slices.Clone(items)
		for i, item := range items {
			if text, ok := setting.meaning(item).(string); ok {
				whole[i] = text
			}
		}
		if source == FromFlag || !slices.Equal(whole, items) {
			flags[setting.name] = whole
		}
	}
	return flags
}

// meaning is what one valid item puts in Values, or nil if it leaves them at zero.
func (s setting) meaning(item string) any {
	var values Values
	if item = strings.TrimSpace(item); item == "" || s.apply(&values, item) != nil {
		return nil
	}
	for _, field := range reflect.ValueOf(values).Fields() {
		if field.Kind() == reflect.Slice && field.Len() > 0 {
			return field.Index(0).Interface()
		} else if !field.IsZero() {
			return field.Interface()
		}
	}
	return nil
}
