package desktop

import (
	"testing"

	"tabproof/verify"
)

func TestKeysym(t *testing.T) {
	for source, want := range map[string]int32{
		"Enter": 0xff0d, "esc": 0xff1b, "F1": 0xffbe, "f12": 0xffc9, "F": 'F', "ctrl+F": 'f', "space": ' ',
		"é": 0xe9, "日": 0x10065e5, "PageDown": 0xff56, "del": 0xffff,
	} {
		chord, err := verify.ParseChord(source)
		if got := keysym(chord.Key); err != nil || got != want {
			t.Errorf("%s: got %#x (%v), want %#x", source, got, err, want)
		}
	}
}
