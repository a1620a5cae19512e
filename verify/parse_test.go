package verify

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

func TestChecks(t *testing.T) {
	value := func(v string) Reading { return Reading{Value: v, Count: 1} }
	list := Reading{Values: []string{"Tea", "Green  tea"}, Count: 2}
	missing := Reading{Missing: true}
	for _, c := range []struct {
		check   string
		reading Reading
		want    bool
	}{
		{`{"url":"/orders"}`, value("http://a.test/login?next=/orders"), false},
		{`{"url":"next=/orders"}`, value("http://a.test/login?next=%2Forders"), true},
		{`{"url":"#/cart"}`, value("http://a.test/?a=1#/cart"), true},
		{`{"eq":"a b"}`, value(" a\n b "), true},
		{`{"read":"value","eq":"a b"}`, value("a  b"), false},
		{`{"gte":"1250"}`, value("$1,250.00"), true},
		{`{"lt":"0"}`, value("−$5"), true},
		{`{"gt":"100"}`, value("1,25 €"), false},
		{`{"gt":"1"}`, value("2 of 10"), false},
		{`{"matches":"^#\\d+$"}`, value("#42"), true},
		{`{"read":"texts","contains":"Green tea"}`, list, true},
		{`{"read":"texts","not_contains":"Tea"}`, list, false},
		{`{"read":"texts","eq":"[\"Tea\",\"Green tea\"]"}`, list, true},
		{`{"read":"checked"}`, value("true"), true},
		{`{"neq":"x"}`, missing, false},
		{`{"not_contains":"x"}`, missing, false},
		{`{"read":"enabled","eq":"false"}`, missing, false},
		{`{"no_text":"x","of":"#a"}`, missing, false},
		{`{"exists":false}`, missing, true},
		{`{"read":"visible","eq":"false"}`, missing, true},
		{`{"read":"count","eq":"0"}`, missing, true},
		{`{"neq":"x"}`, Reading{Count: 2, Problem: "2 elements match"}, false},
		{`{"exists":false}`, Reading{Problem: "its frame has not loaded"}, false},
	} {
		plan, err := compileJSON(`{"action":"click","target":"#b","expect":[` + c.check + `]}`)
		if err != nil || plan.checks[0].holds(c.reading) != c.want {
			t.Errorf("%s of %+v: want %v (error %v)", c.check, c.reading, c.want, err)
		}
	}
}

func TestBadSteps(t *testing.T) {
	const click = `{"action":"click","target":"#b","expect":[`
	for source, want := range map[string]string{
		`{"action":"tap"}`:                                    "not known",
		`{"action":"click"}`:                                  "needs a target",
		`{"action":"fill","target":"#i"}`:                     "needs a value",
		`{"action":"press","value":"ctrl+nope"}`:              "is not a key",
		`{"action":"press","value":"hyper+a"}`:                "is not a modifier",
		`{"action":"scroll","value":"far"}`:                   "pixels",
		`{"action":"open","value":"file:hosts"}`:              "http or https",
		`{"action":"open","value":"javascript:alert(1)"}`:     "http or https",
		`{"action":"click","target":"link=a"}`:                "link= is not known",
		`{"action":"click","target":"li >>"}`:                 "empty",
		`{"action":"click","target":"a","timeout_ms":120001}`: "timeout_ms",
		click + `{}]}`:                                        "empty",
		click + `{"text":" "}]}`:                              "empty",
		click + `{"of":"#a"}]}`:                               "operator",
		click + `{"matches":"("}]}`:                           "RE2",
		click + `{"gt":"many"}]}`:                             "number",
		click + `{"read":"colour","eq":"red"}]}`:              "not known",
		click + `{"status":200}]}`:                            "goes with request",
	} {
		_, err := compileJSON(source)
		if e, ok := errors.AsType[*Error](err); !ok || e.Reason != BadArgument || !strings.Contains(e.Hint, want) {
			t.Errorf("%s: got %v, want a hint with %q", source, err, want)
		}
	}
}

func TestTargets(t *testing.T) {
	for source, want := range map[string]string{
		`[e12]`:                       `[{"kind":"ref","n":12}]`,
		`#f >> text=Don't go`:         `[{"kind":"css","value":"#f"},{"kind":"text","value":"Don't go"}]`,
		`text="Next >>" >> nth=-1`:    `[{"kind":"text","value":"Next \u003e\u003e","exact":true},{"kind":"nth","n":-1}]`,
		`role=button[name="A \"b\""]`: `[{"kind":"role","value":"button","name":"A \"b\""}]`,
		`input[name=q]`:               `[{"kind":"css","value":"input[name=q]"}]`,
	} {
		target, err := ParseTarget(source)
		if got, _ := json.Marshal(target); err != nil || string(got) != want {
			t.Errorf("%s: got %s, %v; want %s", source, got, err, want)
		}
	}
}

func TestChords(t *testing.T) {
	selectAll := Chord{Modifiers: []string{"Control"}, Key: "a", Code: "KeyA", KeyCode: 65}
	for source, want := range map[string]Chord{
		"ctrl+a": selectAll, "Control+A": selectAll, "Ctrl + KeyA": selectAll, "ctrl-a": selectAll,
		"ControlOrMeta-shift-z": {Modifiers: []string{Mod, "Shift"}, Key: "Z", Code: "KeyZ", KeyCode: 90},
		"mod--":                 {Modifiers: []string{Mod}, Key: "-", Code: "Minus", KeyCode: 189},
		"RETURN":                {Key: "Enter", Code: "Enter", KeyCode: 13, Text: "\r"},
		"page up":               {Key: "PageUp", Code: "PageUp", KeyCode: 33},
		"shift+1":               {Modifiers: []string{"Shift"}, Key: "!", Code: "Digit1", KeyCode: 49, Text: "!"},
		"cmd++":                 {Modifiers: []string{"Meta"}, Key: "+", Code: "Equal", KeyCode: 187},
		"é":                     {Key: "é", Text: "é"},
	} {
		if got, err := ParseChord(source); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v; want %+v", source, got, err, want)
		}
	}
}

func TestShortURL(t *testing.T) {
	for address, want := range map[string]string{
		"https://ada:pw@a.test/x?token=1#key=2": "https://a.test/x",
		"https://a.test/?a=1#/orders?token=2":   "https://a.test/#/orders",
	} {
		if got := ShortURL(address, false); got != want {
			t.Errorf("%s: got %s, want %s", address, got, want)
		}
	}
}

// TestParsersTakeAnything feeds the parsers random strings of their own syntax.
func TestParsersTakeAnything(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pieces := []string{">>", " ", `"`, "'", `\`, "=", "+", "-", "[", "]", "text", "role", "name", "nth", "e1", "ctrl", "é", "\xff", "0"}
	for range 20_000 {
		var b strings.Builder
		for range random.IntN(8) {
			b.WriteString(pieces[random.IntN(len(pieces))])
		}
		source := b.String()
		if target, err := ParseTarget(source); (err == nil) == (len(target) == 0) {
			t.Fatalf("target %q: got %v and %v", source, target, err)
		}
		if chord, err := ParseChord(source); (err == nil) == (chord.Key == "") {
			t.Fatalf("chord %q: got %v and %v", source, chord, err)
		}
		// Any text, once quoted, comes back whole.
		quoted := `text="` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace("x"+source) + `"`
		if target, err := ParseTarget(quoted); err != nil || len(target) != 1 || target[0].Value != "x"+source {
			t.Fatalf("%s: got %v, %v", quoted, target, err)
		}
	}
}
