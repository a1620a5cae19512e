package guard

import (
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func masking(secrets ...string) *Guard {
	g := &Guard{}
	for _, s := range secrets {
		g.Remember(s)
	}
	return g
}

func TestMask(t *testing.T) {
	for _, c := range []struct{ secret, text, want string }{
		{"hunter2", "a hunter2, xhunter2x", "a ***, x***x"},
		{"p@ss w/rd&1", "?pw=p%40ss+w%2Frd%261&x", "?pw=***&x"},
		{"p@ss w/rd&1", "/p@ss%20w/rd&1", "/***"},
		{"p@ss w/rd&1", "next=p%2540ss%2bw%252frd%25261", "next=***"},
		{"p@ss w/rd&1", `"p@ss w\/rd\u0026amp;1"`, `"***"`},
		{`a"b\c<d`, `"{\"v\":\"a\\\"b\\\\c\\u003cd\"}"`, `"{\"v\":\"***\"}"`},
		{"it's<me>", "it&#x27;s&lt;me&gt; it&#39;s&#60;me>", "*** ***"},
		{"密码😀abc", `\u5bc6\u7801\ud83d\ude00abc %E5%AF%86%E7%A0%81%F0%9F%98%80abc`, "*** ***"},
		{"thé vert/密", "th%E9%20vert/%u5BC6", "***"},
		{"two  words\n", "two words, two\n\t words", "***, ***"},
		{"s3cret-token", "S3CRET-TOKEN", "***"},
		{"password", `textbox "Password" password`, `textbox "Password" ***`},
		{"correct-horse", `"you typed correct-ho…"`, `"you typed ***…"`},
		{"correct-horse", "…ct-horse is wrong", "…*** is wrong"},
		{"abcd@efg", "pw=abcd%4…", "pw=***…"},
		{"correct-horse", "cor… correct", "cor… correct"},
		{"12", "pin 12, ref e12, 120", "pin ***, ref e12, 120"},
		{"abab", "ababab", "***"},
		{" ", "a b", "a b"},
		{"4242424242424242", "4242 4242 4242 4242, or 4242-4242-4242-4242", "***, or ***"},
		{"4242 4242 4242 4242", "card=4242424242424242&end=4242", "card=***&end=4242"},
		{"4000056655665556", "<b>4000</b><b>0566</b>&nbsp;5566%205556.", "<b>***."},
		{"sk-live-9f8e7d6c5b4a39281716", "[sk-live-9f8e7d6c] or [5B4A39281716] [sk-live]", "[***] or [***] [sk-live]"},
		{"correct-horse-battery", "CorrectHorseBat, correct horse", "***, ***"},
		{"Tr@v!s#%", "T r @ v ! s # %", "***"},
		{"Summer2024!", "Summer 2025, summer 2024", "Summer 2025, ***"},
		{"Welcome2024!", "Welcome, it is 2024", "Welcome, it is 2024"},
		{"ann@wholesale-teapots.example", "https://wholesale-teapots.example/", "https://wholesale-teapots.example/"},
		{"https://hooks.teapots.example/T0KEN4711", "https://hooks.teapots.example/ and T0KEN4711", "https://hooks.teapots.example/ and ***"},
	} {
		if got := masking(c.secret).Mask(c.text); got != c.want {
			t.Errorf("with secret %q, Mask(%q) = %q, want %q", c.secret, c.text, got, c.want)
		}
	}
}

func TestOverlappingSecretsLeaveNothing(t *testing.T) {
	if got := masking("abcdef", "defghi", "abcd").Mask("-abcdefghi-"); got != "-***-" {
		t.Errorf("got %q", got)
	}
}

func TestEveryEncodingIsMasked(t *testing.T) {
	unquoted := func(s string) string { return s[1 : len(s)-1] }
	encodings := []func(string) string{
		func(s string) string { return s }, url.QueryEscape, url.PathEscape, html.EscapeString,
		func(s string) string { return url.QueryEscape(url.QueryEscape(s)) },
		func(s string) string { return unquoted(strconv.Quote(s)) },
		func(s string) string { return unquoted(strconv.QuoteToASCII(s)) },
		func(s string) string { data, _ := json.Marshal(s); return unquoted(string(data)) },
	}
	rapid.Check(t, func(t *rapid.T) {
		secret := "k" + rapid.StringOfN(rapid.RuneFrom([]rune("ab25un%&;#\\\"'<+/= \n\té密😀")), 2, 20, -1).Draw(t, "secret") + "zz"
		for _, encode := range encodings {
			if got := masking(secret).Mask("[" + encode(secret) + "]"); got != "[***]" {
				t.Fatalf("%q as %q gave %q", secret, encode(secret), got)
			}
		}
	})
}

func TestMaskTakesAnyText(t *testing.T) {
	g := masking("a%41&b", "é\\u")
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom([]string{"%", "%E5", "%25", "\\", "\\u", "\\ud83d", "&", "&#", ";", "…", "\xff", "x"})).Draw(t, "parts"), "")
		if got := g.Mask(text); got != text {
			t.Fatalf("Mask(%q) = %q", text, got)
		}
	})
}

func TestOnlyRememberedValuesAreForgotten(t *testing.T) {
	g := masking("first-typed")
	g.add("from-the-file", true)
	for i := range maxRemembered {
		g.Remember(fmt.Sprint("value-", i))
	}
	if got := g.Mask("first-typed from-the-file"); got != "first-typed ***" {
		t.Errorf("got %q", got)
	}
}

func BenchmarkMask(b *testing.B) {
	text := strings.Repeat(`button "Add to cart" [e12] in "Trail shoes…"`+"\n", 80)
	for name, g := range map[string]*Guard{"none": masking(), "three": masking("hunter2", "tok_4f9a8b7c6d5e", "p@ss w/rd")} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				g.Mask(text)
			}
		})
	}
}
