package desktop

import (
	"slices"
	"testing"
)

func TestLabelsByPosition(t *testing.T) {
	label := func(name string, x, y int) *Node {
		return &Node{Role: "text", Name: name, place: Box{x, y + 2, 90, 16}}
	}
	field := func(x, y int) *Node { return &Node{Role: "textbox", place: Box{x, y, 90, 20}} }
	for name, test := range map[string]struct {
		children []*Node
		want     []string
	}{
		"beside, listed backwards": {[]*Node{field(100, 30), label("B", 0, 30), field(100, 0), label("A", 0, 0)}, []string{"A", "B"}},
		"above, in two columns":    {[]*Node{label("A", 0, 0), field(0, 30), label("B", 100, 0), field(100, 30)}, []string{"A", "B"}},
		"one label for two fields": {[]*Node{label("A", 0, 0), field(100, 0), field(200, 0)}, []string{"A", ""}},
		"a label below":            {[]*Node{field(0, 0), label("A", 0, 30)}, []string{""}},
	} {
		form := &Node{Children: test.children}
		labelForms(form)
		var got []string
		for _, n := range form.Children {
			if n.Role == "textbox" {
				got = append(got, n.Label)
			}
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
