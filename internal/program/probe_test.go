package program

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"tabproof/desktop"
	"tabproof/verify"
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

func TestOccurrencesTellWhatStandsInTheirOwnLabel(t *testing.T) {
	label := func(text string) *element { return &element{Node: &desktop.Node{Role: "text"}, text: text} }
	got := occurrences([]*element{label("No"), label("saved"), label("It wasn’t saved yet")}, nil, "saved", false).Found
	if want := []verify.Occurrence{{}, {Before: "It wasn't ", After: " yet"}}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAPartialNameBeginsAWord(t *testing.T) {
	for _, test := range []struct {
		text, part string
		want       bool
	}{
		{"Save all", "sav", true}, {"Unsubscribe", "Subscribe", false}, {"Неактивен", "активен", false},
		{"Order 17", "Order 1", false}, {"Order 17, Order 1", "Order 1", true},
	} {
		if got := beginsWordIn(test.text, test.part); got != test.want {
			t.Errorf("%q in %q: got %v", test.part, test.text, got)
		}
	}
}
