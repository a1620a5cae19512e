package verify

import (
	"strings"
	"testing"
)

func TestNormalize(t *testing.T) {
	for text, want := range map[string]string{
		"Ver\u00adtrag":                   "Vertrag",
		"with \u2068Omar\u2069 \u200f ok": "with Omar ok",
		"couldn’t “save”":                 `couldn't "save"`,
		"Cafe\u0301":                      "Café",
		"e\u00ad\u0301":                   "é",
		" 1\u202f000\u00a0€\n":            "1 000 €",
		"Saving…":                         "Saving...",
		"e\u2011mail ✔\ufe0f":             "e-mail ✔",
	} {
		if got := Normalize(text); got != want || Normalize(got) != got {
			t.Errorf("Normalize(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestWordEdges(t *testing.T) {
	for marked, want := range map[string]bool{
		"не[активен]": false, "не [активен]": true, "[активен]ый": false, "αν[ενεργό]": false, "لا[سلكي]": false, "अ[सफल]": false,
		"[क]ि": false, "1.[3] items": false, "[3],5": false, "[3]. Next": true, "订单[已保存]成功": true, "ユーザー[ID]を": true,
		"[저장]되었습니다": true, "주문[완료]": true, "비[활성]": false, "[17]개": true, "บันทึก[แล้ว]": true, "[Saved]": true,
	} {
		start, end := strings.Index(marked, "["), strings.Index(marked, "]")-1
		if begins, ends := WordEdges(strings.NewReplacer("[", "", "]", "").Replace(marked), start, end); (begins && ends) != want {
			t.Errorf("%s: begins %v, ends %v", marked, begins, ends)
		}
	}
}

func TestURLEdges(t *testing.T) {
	for _, c := range []struct {
		address, pattern string
		want             bool
	}{
		{"/orders/17", "/orders/1", false}, {"/orders/1/edit", "/orders/1", true}, {"/orders/1.json", "/orders/1", true},
		{"/orders/17/copy/orders/1", "/orders/1", true}, {"/orders-old", "/orders", false}, {"/my_orders", "orders", false},
		{"/orders/17", "/orders/", true}, {"/invoice-17", "/invoice-", true}, {"/post-edit", "-edit", true}, {"/a.csv", ".csv", true},
		{"/s?id=17", "id=", true}, {"/s?id=17", "id=1", false}, {"/s?uid=1", "id=1", false}, {"/s?id=1&x=2", "?id=1", true},
		{"/s?q=red%20shoes", "q=red shoes", true}, {"/red%20shoes", "shoes", true}, {"/#/orders", "#/orders", true},
		{"/caf%C3%A9", "/caf", false}, {"/caf%C3%A9", "/café", true}, {"/caf%C3%A9s", "/caf%C3%A9", false}, {"/100%", "/100", true},
		{"/", "shop.test", true}, {"/", "hop.test", false}, {"/", "shop.test:300", false}, {"/", "", true},
	} {
		if got := urlContains("http://shop.test:3000"+c.address, c.pattern); got != c.want {
			t.Errorf("%s holds %s: got %v", c.address, c.pattern, got)
		}
	}
}

func TestComparisonsAreNormalised(t *testing.T) {
	for _, c := range []struct {
		check, value string
		want         bool
	}{
		{`"eq":"It's done"`, "It’s\u00a0done", true},
		{`"not_contains":"couldn't"`, "We couldn’t", false},
		{`"matches":"^It's"`, "It’s done", true},
		{`"matches":"^It’s"`, "It’s done", true},
		{`"read":"attr:aria-label","eq":"Don't"`, "Don’t", true},
		{`"read":"value","eq":"It's"`, "It’s", false},
	} {
		s := tell(t, `{"action":"click","target":"#b","expect":[{`+c.check+`}]}`, Reading{Value: c.value})
		if s.holds() != c.want {
			t.Errorf("%s of %q: got %v", c.check, c.value, !c.want)
		}
	}
}
