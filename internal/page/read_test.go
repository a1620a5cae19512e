package page

import (
	"strings"
	"testing"

	"tabproof/internal/guard"
	"tabproof/internal/page/wire"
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

func TestAnAddressCutByTheAgentRevealsNoSecret(t *testing.T) {
	g, _ := guard.New(guard.Options{})
	g.Remember("abCD1234?efGH")
	g.Remember("me@hunter2")
	for text, want := range map[string]string{
		`<a href="/p/abCD1234` + wire.Dropped + `">`: `<a href="/p/***">`,
		`https://` + wire.Dropped + `hunter2/x`:      `https://***/x`,
		`<a href="/list` + wire.Dropped + `">`:       `<a href="/list">`,
	} {
		if got := maskCuts(wire.ReadResult{}, text, g.Mask); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
