package page

import (
	"html"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"tabproof/internal/guard"
	"tabproof/internal/page/wire"
)

func knowing(secrets ...string) *Tab {
	g, _ := guard.New(guard.Options{})
	for _, secret := range secrets {
		g.Remember(secret)
	}
	return &Tab{options: Options{Secrets: g}}
}

// The secrets are made of characters that nothing around them has, so one of those in a page is a leak.
func TestNoPageOfATextRevealsPartOfASecret(t *testing.T) {
	const margin = 256 // less than the agent sends
	leak := regexp.MustCompile(`(?i)[qzxjk7-9]`)
	rapid.Check(t, func(t *rapid.T) {
		secret := rapid.StringMatching(`[QZXJKqzxjk7-9]{12,400}`).Draw(t, "secret")
		from := rapid.IntRange(0, len(secret)-12).Draw(t, "from")
		shown := secret[from:rapid.IntRange(from+12, len(secret)).Draw(t, "to")]
		gap := rapid.SampledFrom([]string{"", " ", "-", "\n", "\u00a0", " | ", "&nbsp;", "%20", "</b><b>"}).Draw(t, "gap")
		group := regexp.MustCompile(`.{1,` + rapid.SampledFrom([]string{"1", "4", "5", "64"}).Draw(t, "group") + `}`)
		recase := rapid.SampledFrom([]func(string) string{strings.Clone, strings.ToUpper, strings.ToLower}).Draw(t, "case")
		shown = strings.Join(group.FindAllString(recase(shown), -1), gap)
		if !strings.ContainsAny(gap, "&%<\u00a0|") {
			shown = rapid.SampledFrom([]func(string) string{strings.Clone, url.QueryEscape, html.EscapeString}).Draw(t, "escape")(shown)
		}
		whole, tab := []rune("the total, é: "+shown+" and no more"), knowing(secret)
		size := rapid.IntRange(1, 300).Draw(t, "page")
		var seen strings.Builder
		for start := 0; start < len(whole); start += size {
			end := min(start+size, len(whole))
			around := wire.ReadResult{Before: string(whole[max(0, start-margin):start]), After: string(whole[end:min(len(whole), end+margin)])}
			seen.WriteString(tab.maskCuts(around, string(whole[start:end])))
		}
		if got := seen.String(); leak.MatchString(got) || !strings.HasPrefix(got, "the total, é: *") || !strings.HasSuffix(got, "* and no more") {
			t.Fatalf("the pages of %q join to %q", string(whole), got)
		}
	})
}

func TestASecretOverSeveralTextsIsMaskedInEach(t *testing.T) {
	got := knowing("4000056655665556").maskPieces([]string{"Card 4000", "0566", "", "5566", "5556 ends", "4000"}, " ")
	if want := "Card ***|***||***|*** ends|4000"; strings.Join(got, "|") != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnAddressCutByTheAgentRevealsNoSecret(t *testing.T) {
	tab := knowing("abCD1234?efGH", "me@hunter2")
	for text, want := range map[string]string{
		`<a href="/p/abCD1234` + wire.Dropped + `">`: `<a href="/p/***">`,
		`https://` + wire.Dropped + `hunter2/x`:      `https://***/x`,
		`<a href="/list` + wire.Dropped + `">`:       `<a href="/list">`,
	} {
		if got := tab.maskCuts(wire.ReadResult{}, text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
