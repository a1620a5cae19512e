package args

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"tabproof/verify"
)

type call struct {
	verify.Step
	Steps  []verify.Step     `json:"steps,omitempty"`
	Params map[string]string `json:"params,omitempty"`
}

func TestDecodeForgivesPlainSlips(t *testing.T) {
	for _, c := range [][2]string{
		{``, `{"action":""}`},
		{`{"value":1.50}`, `{"action":"","value":"1.50"}`},
		{`{"value":12345678901234567890}`, `{"action":"","value":"12345678901234567890"}`},
		{`{"value":false}`, `{"action":"","value":"false"}`},
		{`{"value":""}`, `{"action":"","value":""}`},
		{`{"value":"[1]"}`, `{"action":"","value":"[1]"}`},
		{`{"value":null,"expect":null}`, `{"action":""}`},
		{`{"timeout_ms":"500","count":2.0,"strict":"true"}`, `{"action":"","timeout_ms":500,"count":2,"strict":true}`},
		{`{"expect":{"text":5}}`, `{"action":"","expect":[{"text":"5"}]}`},
		{`{"expect":"[{\"text\":\"a\"}]"}`, `{"action":"","expect":[{"text":"a"}]}`},
		{`{"expect":"{\"exists\":\"false\"}"}`, `{"action":"","expect":[{"exists":false}]}`},
		{`{"expect":["{\"text\":\"a\"}"]}`, `{"action":"","expect":[{"text":"a"}]}`},
		{`{"files":"a.txt"}`, `{"action":"","files":["a.txt"]}`},
		{`{"files":"[draft] a.txt"}`, `{"action":"","files":["[draft] a.txt"]}`},
		{`{"files":"[\"a\",\"b\"]"}`, `{"action":"","files":["a","b"]}`},
		{`{"params":[{"name":"N","value":3},{"name":"E","value":""},{"name":"","value":""}]}`, `{"action":"","params":{"E":"","N":"3"}}`},
		{`{"params":"{\"N\":3,\"GONE\":null}"}`, `{"action":"","params":{"N":"3"}}`},
	} {
		var into call
		err := Decode([]byte(c[0]), &into)
		if got, _ := json.Marshal(into); err != nil || string(got) != c[1] {
			t.Errorf("%s: got %s, %v; want %s", c[0], got, err, c[1])
		}
	}
}

func TestDecodeNamesThePlaceAndTheFix(t *testing.T) {
	for _, c := range [][2]string{
		{`{"expects":[]}`, `unknown field "expects"; did you mean "expect"?`},
		{`{"Expect":[]}`, `did you mean "expect"?`},
		{`{"expcet":null}`, `did you mean "expect"?`},
		{`{"timeoutMs":1}`, `did you mean "timeout_ms"?`},
		{`{"timeout":1}`, `did you mean "timeout_ms"?`},
		{`{"selector":"a"}`, `did you mean "target"?`},
		{`{"xq":1}`, `use action, at, button, count`},
		{`{"zzzzzzzz":1}`, `use action, at, button, count`},
		{`{"steps":[{},{"expect":{"txt":"a"}}]}`, `steps[1].expect[0]: unknown field "txt"; did you mean "text"?`},
		{`{"expect":"Saved"}`, `expect[0]: give an object such as {"text":…}, not "Saved"`},
		{`{"expect":"[{\"text\":"}`, `expect: line 1, column 10: the JSON ends too early`},
		{`{"params":[{"name":"N","valeu":"3"}]}`, `params[0]: unknown field "valeu"; did you mean "value"?`},
		{`{"params":[{"name":"N","value":"3"},{"name":"N","value":"4"}]}`, `params[1]: "N" is named twice`},
		{`{"params":[{"value":"3"}]}`, `params[0]: give name`},
		{`{"params":["N=3"]}`, `params[0]: give an object such as {"name"`},
		{`{"count":1.5}`, `count: give a whole number, not 1.5`},
		{`{"count":"NaN"}`, `count: give a number`},
		{`{"strict":"maybe"}`, `strict: give true or false`},
		{`{"value":["a"]}`, `value: give a string, not a list`},
		{"{\n\"a\": 1,\n}", `line 3, column 1: not valid JSON`},
		{`{} {}`, `text follows the end`},
		{`[]`, `give an object such as {"action":…}, not a list`},
	} {
		err := Decode([]byte(c[0]), &call{})
		if problem, ok := errors.AsType[*verify.Error](err); !ok || !strings.Contains(problem.Hint, c[1]) {
			t.Errorf("%s: got %v; want an error with %s", c[0], err, c[1])
		}
	}
}

func TestDecodeAgreesWithEncodingJSON(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		written := call{Step: verify.Step{
			Action: rapid.String().Draw(t, "action"), Value: rapid.Ptr(rapid.String(), true).Draw(t, "value"),
			Files: rapid.SliceOf(rapid.String()).Draw(t, "files"), Count: int(rapid.Int32().Draw(t, "count")),
			Expect: []verify.Check{{Eq: rapid.Ptr(rapid.String(), true).Draw(t, "eq"), Exists: rapid.Ptr(rapid.Bool(), true).Draw(t, "exists")}},
		}}
		data, _ := json.Marshal(written)
		var got, want call
		if err := errors.Join(Decode(data, &got), json.Unmarshal(data, &want)); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%s: got %+v, %v; want %+v", data, got, err, want)
		}
		if cut := data[:rapid.IntRange(1, len(data)-1).Draw(t, "cut")]; Decode(cut, &call{}) == nil {
			t.Fatalf("%s was accepted", cut)
		}
	})
}
