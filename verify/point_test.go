package verify

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestPointsAndValuesThatMakeNoSenseAreRefused(t *testing.T) {
	for want, s := range map[string]Step{
		`at is "10"`:        {Action: ActionClick, At: "10"},
		`at is "-1,5"`:      {Action: ActionClick, At: "-1,5"},
		`at is "NaN,1"`:     {Action: ActionHover, At: "NaN,1"},
		`to_at is "1,2,3"`:  {Action: ActionDrag, At: "1,2", ToAt: "1,2,3"},
		"fill takes no at":  {Action: ActionFill, Target: "#a", Value: new("a"), At: "1,2"},
		"takes no to_at":    {Action: ActionClick, Target: "#a", ToAt: "1,2"},
		"at needs a value":  {Action: ActionScroll, Target: "#a", At: "1,2"},
		"takes no values":   {Action: ActionFill, Target: "#a", Values: []string{"a"}},
		"not both":          {Action: ActionSelect, Target: "#a", Value: new("a"), Values: []string{"b"}},
		"to empty a field,": {Action: ActionPaste, Value: new("")},
	} {
		if _, err := Compile(s); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestAPointComesBackAsItWasWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pixels := rapid.IntRange(0, 99_999)
		want := Offset{float64(pixels.Draw(t, "x")) / 4, float64(pixels.Draw(t, "y")) / 4}
		source := fmt.Sprintf(rapid.SampledFrom([]string{"%v,%v", " %v , %v ", "%vpx,%vpx"}).Draw(t, "form"), want.X, want.Y)
		if got, err := parseOffset("at", source); err != nil || *got != want {
			t.Fatalf("%q: got %v, %v", source, got, err)
		}
	})
}
