package verify

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Chord is one key with its modifiers, on a US keyboard.
type Chord struct {
	// Modifiers holds Alt, Control, Meta, Mod and Shift.
	Modifiers []string `json:"modifiers,omitempty"`
	// Key, Code and KeyCode are those of a KeyboardEvent. A character that the
	// keyboard lacks has only Key and Text.
	Key     string `json:"key"`
	Code    string `json:"code,omitempty"`
	KeyCode int    `json:"key_code,omitempty"`
	// Text is what the chord types, if anything.
	Text string `json:"text,omitempty"`
}

// Mod is the modifier of a system's shortcuts: Meta on macOS, and Control elsewhere.
// It stays unresolved in a Chord, since only the browser knows which system it is on.
const Mod = "Mod"

var modifierNames = map[string]string{
	"mod": Mod, "controlormeta": Mod, "cmdorctrl": Mod, "commandorcontrol": Mod,
	"alt": "Alt", "option": "Alt", "opt": "Alt", "shift": "Shift",
	"control": "Control", "ctrl": "Control", "ctl": "Control",
	"meta": "Meta", "cmd": "Meta", "command": "Meta", "super": "Meta", "win": "Meta",
}

var keyCodes = map[string]int{
	"Backspace": 8, "Tab": 9, "Enter": 13, "Shift": 16, "Control": 17, "Alt": 18, "Pause": 19,
	"CapsLock": 20, "Escape": 27, "PageUp": 33, "PageDown": 34, "End": 35, "Home": 36,
	"ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40, "Insert": 45,
	"Delete": 46, "Meta": 91, "ContextMenu": 93,
}

var keyAliases = map[string]string{
	"return": "enter", "esc": "escape", "del": "delete", "ins": "insert", "bksp": "backspace",
	"left": "arrowleft", "up": "arrowup", "right": "arrowright", "down": "arrowdown",
	"pgup": "pageup", "pgdn": "pagedown", "pgdown": "pagedown", "menu": "contextmenu",
	"space": " ", "spacebar": " ", "plus": "+",
}

// symbolKeys lists the keys that are not letters: plain, then shifted.
var symbolKeys = []struct {
	chars, code string
	keyCode     int
}{
	{"  ", "Space", 32}, {"0)", "Digit0", 48}, {"1!", "Digit1", 49}, {"2@", "Digit2", 50},
	{"3#", "Digit3", 51}, {"4$", "Digit4", 52}, {"5%", "Digit5", 53}, {"6^", "Digit6", 54},
	{"7&", "Digit7", 55}, {"8*", "Digit8", 56}, {"9(", "Digit9", 57}, {";:", "Semicolon", 186},
	{"=+", "Equal", 187}, {",<", "Comma", 188}, {"-_", "Minus", 189}, {".>", "Period", 190},
	{"/?", "Slash", 191}, {"`~", "Backquote", 192}, {"[{", "BracketLeft", 219},
	{`\|`, "Backslash", 220}, {"]}", "BracketRight", 221}, {`'"`, "Quote", 222},
}

// ParseChord parses a key such as "Enter", "ctrl+a", "ctrl-a" or "Shift+Tab". Names
// ignore case, and so does a letter that is held with a modifier.
func ParseChord(source string) (Chord, error) {
	name, held := source, []string(nil)
	if len(source) > 1 {
		name = withPluses(strings.TrimSpace(source))
		if i := strings.LastIndex(strings.TrimSuffix(name, "+"), "+"); i > 0 {
			name, held = strings.TrimSpace(name[i+1:]), strings.Split(name[:i], "+")
		}
	}
	modifiers, err := parseModifiers(held)
	if err != nil {
		return Chord{}, err
	}
	chord, ok := namedKey(name, modifiers)
	if !ok {
		return Chord{}, Errorf(BadArgument, "%q is not a key; press takes one key or chord, such as "+
			"Enter, ArrowDown or Mod+A, and the action type enters text", source)
	}
	chord.Modifiers = modifiers
	if slices.ContainsFunc(modifiers, func(m string) bool { return m != "Shift" }) {
		chord.Text = ""
	}
	return chord, nil
}

// withPluses turns the hyphen after each modifier into a plus. In "ctrl--", the second is the key.
func withPluses(chord string) string {
	i := strings.IndexAny(chord, "+-")
	if i < 0 || i == len(chord)-1 || modifierNames[strings.ToLower(strings.TrimSpace(chord[:i]))] == "" {
		return chord
	}
	return chord[:i] + "+" + withPluses(chord[i+1:])
}

func namedKey(name string, modifiers []string) (Chord, bool) {
	if utf8.RuneCountInString(name) != 1 {
		name = strings.ToLower(strings.NewReplacer("_", "", " ", "").Replace(name))
		if alias, ok := keyAliases[name]; ok {
			name = alias
		} else if modifier, ok := modifierNames[name]; ok && modifier != Mod {
			return Chord{Key: modifier, Code: modifier + "Left", KeyCode: keyCodes[modifier]}, true
		}
	}
	if r, size := utf8.DecodeRuneInString(name); size > 0 && size == len(name) {
		if slices.Contains(modifiers, "Shift") {
			r = shifted(r)
		} else if len(modifiers) > 0 {
			r = unicode.ToLower(r)
		}
		return KeyFor(r), true
	}
	if name == "enter" {
		return KeyFor('\n'), true
	}
	for key, keyCode := range keyCodes {
		if strings.EqualFold(key, name) {
			return Chord{Key: key, Code: key, KeyCode: keyCode}, true
		}
	}
	for n := 1; n <= 24; n++ {
		if key := "F" + strconv.Itoa(n); strings.EqualFold(key, name) {
			return Chord{Key: key, Code: key, KeyCode: 111 + n}, true
		}
	}
	for _, key := range symbolKeys {
		if strings.EqualFold(key.code, name) {
			return namedKey(key.chars[:1], modifiers)
		}
	}
	if letter, ok := strings.CutPrefix(name, "key"); ok && len(letter) == 1 {
		return namedKey(letter, modifiers)
	}
	return Chord{}, false
}

func shifted(r rune) rune {
	for _, key := range symbolKeys {
		if rune(key.chars[0]) == r {
			return rune(key.chars[1])
		}
	}
	return unicode.ToUpper(r)
}

// KeyFor returns the key that types r.
func KeyFor(r rune) Chord {
	chord := Chord{Key: string(r), Text: string(r)}
	switch upper := unicode.ToUpper(r); {
	case r == '\n' || r == '\r':
		return Chord{Key: "Enter", Code: "Enter", KeyCode: 13, Text: "\r"}
	case r < utf8.RuneSelf && upper >= 'A' && upper <= 'Z':
		chord.Code, chord.KeyCode = "Key"+string(upper), int(upper)
	default:
		for _, key := range symbolKeys {
			if strings.ContainsRune(key.chars, r) {
				chord.Code, chord.KeyCode = key.code, key.keyCode
			}
		}
	}
	return chord
}

func parseModifiers(names []string) ([]string, error) {
	var modifiers []string
	for _, name := range names {
		modifier, ok := modifierNames[strings.ToLower(strings.TrimSpace(name))]
		if !ok {
			return nil, Errorf(BadArgument, "%q is not a modifier; use Mod, Control, Shift, Alt or Meta", name)
		}
		modifiers = append(modifiers, modifier)
	}
	slices.Sort(modifiers)
	return slices.Compact(modifiers), nil
}
