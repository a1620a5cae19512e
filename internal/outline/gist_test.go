package outline

import "testing"

func TestGist(t *testing.T) {
	gone, added := Line{Role: "button", Name: "Save"}, Line{Role: "button", Name: "Saved", Ref: 7, States: []string{"disabled"}}
	for want, changes := range map[string][]string{
		``:                          nil,
		`- button "Save"`:           {"- " + gone.String()},
		`+ button "Saved" disabled`: {"- " + gone.String(), "+ " + added.String()},
	} {
		if got := Gist(changes); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
