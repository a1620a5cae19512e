package settings

import (
	"maps"
	"strings"
)

// Preview validates changes as Save does, and returns the values that saving
// them would give. It changes nothing.
func (s *Settings) Preview(changes map[string]string) (Values, error) {
	if invalid := check(changes); len(invalid) > 0 {
		return Values{}, invalid
	}
	file := maps.Clone(s.current.Load().file)
	for name, text := range changes {
		file[name] = []string{strings.TrimSpace(text)}
	}
	next, err := s.resolve(file)
	if err != nil {
		return Values{}, err
	}
	return next.values, nil
}
