package page

import (
	"strings"
	"testing"
)

func TestNoCutRevealsPartOfASecret(t *testing.T) {
	const whole = "the key is ZYXWVU, é and no more than that"
	mask := strings.NewReplacer("ZYXWVU", "***").Replace
	for start := range whole {
		for end := range whole[start:] {
			end += start
			got := mask(maskEdges(whole[:start], whole[start:end], whole[end:], mask))
			if strings.ContainsAny(got, "ZYXWVU") || !strings.ContainsAny(whole[start:end], "ZYXWVU") && got != whole[start:end] {
				t.Fatalf("[%d:%d]: got %q", start, end, got)
			}
		}
	}
}
