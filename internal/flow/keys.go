package flow

import (
	"slices"
	"strings"

	"tabproof/verify"
)

// portableKeys writes Mod for the key that Mod was where the step ran, which is mod.
// Meta+A from a Mac would otherwise select nothing on Linux.
func portableKeys(s verify.Step, mod string) verify.Step {
	if mod == "" {
		return s
	}
	rename := func(modifiers []string) []string {
		modifiers = slices.Clone(modifiers)
		for i, name := range modifiers {
			if key, err := verify.ParseChord(name); err == nil && key.Key == mod {
				modifiers[i] = verify.Mod
			}
		}
		return modifiers
	}
	s.Modifiers = rename(s.Modifiers)
	if s.Action != verify.ActionPress || s.Value == nil {
		return s
	}
	if chord, err := verify.ParseChord(*s.Value); err == nil && slices.Contains(chord.Modifiers, mod) {
		key := chord.Key
		if key == " " {
			key = "Space"
		}
		s.Value = new(strings.Join(append(rename(chord.Modifiers), key), "+"))
	}
	return s
}
