package program

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestWordIndexes(t *testing.T) {
	for _, test := range []struct {
		text, want string
		count      int
	}{
		{"Saved. Saved!", "Saved", 2},
		{"saved", "Saved", 0},
		{"Unsaved changes", "saved", 0},
		{"Déjà vu", "Dé", 0},
		{"12 items", "2 items", 0},
		{"1.5 kg", "5 kg", 0},
		{"Total 1,000", "Total 1", 0},
		{"Step 1. Done", "Step 1", 1},
		{"已保存文件", "保存", 1},
		{"(ok)", "(ok", 1},
	} {
		if got := len(wordIndexes(test.text, test.want)); got != test.count {
			t.Errorf("%q occurs %d times in %q, want %d", test.want, got, test.text, test.count)
		}
	}
}

func TestWordIndexesFindWhatStandsAlone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.StringN(1, 8, -1).Draw(t, "want")
		text := rapid.String().Draw(t, "before") + " " + want + " " + rapid.String().Draw(t, "after")
		found := wordIndexes(text, want)
		if len(found) == 0 {
			t.Fatalf("%q is not found in %q", want, text)
		}
		for _, at := range found {
			if !strings.HasPrefix(text[at:], want) {
				t.Fatalf("%q is not at %d of %q", want, at, text)
			}
		}
	})
}
