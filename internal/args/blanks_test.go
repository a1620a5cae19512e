package args

import (
	"encoding/json"
	"strings"
	"testing"

	"tabproof/verify"
)

const blankCheck = `{"text":"","no_text":"","url":"","of":"","read":"","eq":"","neq":"","contains":"","not_contains":"","matches":"",
	"gt":"","gte":"","lt":"","lte":"","exists":false,"request":"","status":0,"dialog":"","download":"","new_tab":"","stored":""}`

// dropped gives what is left of a check that has the members of each of layers, or else the error.
func dropped(t *testing.T, layers ...string) string {
	t.Helper()
	var into call
	into.Steps = []verify.Step{{Expect: make([]verify.Check, 1)}}
	for _, layer := range layers {
		if err := Decode([]byte(layer), &into.Steps[0].Expect[0]); err != nil {
			t.Fatal(err)
		}
	}
	if err := DropBlanks(&into); err != nil {
		return err.Error()
	}
	if err := new(verify.Plan).AddChecks(into.Steps[0].Expect); err != nil && len(layers) > 1 {
		return err.Error()
	}
	left, _ := json.Marshal(into.Steps[0].Expect[0])
	return string(left)
}

func TestBlanksAroundACheckAreDropped(t *testing.T) {
	for _, check := range []string{
		`{"text":"Saved"}`, `{"no_text":"Milk","of":"#list"}`, `{"url":"/cart"}`, `{"request":"POST /a","status":201}`,
		`{"of":"#sum","read":"text","eq":"12"}`, `{"of":"li","read":"count","eq":"0"}`, `{"of":"#sum","contains":"2"}`,
		`{"of":"#sum","exists":true}`, `{"text":"Tea","stored":"/list"}`, `{"dialog":"Sure?"}`,
	} {
		if got := dropped(t, blankCheck, check); got != check {
			t.Errorf("%s: got %s", check, got)
		}
	}
}

func TestBlanksThatMeanSomethingStay(t *testing.T) {
	for _, c := range [][2]string{
		{`{"exists":false}`}, {`{"text":"Deleted","exists":false}`}, {`{"of":"#f","read":"value","eq":""}`}, {`{"dialog":""}`},
		{`{"text":""}`},
		{`{"text":"","url":"","of":"#row","exists":false}`, `{"of":"#row","exists":false}`},
		{`{"text":"","of":"#f","read":"value","eq":"","exists":true}`, `{"of":"#f","read":"value","eq":"","exists":true}`},
	} {
		if got := dropped(t, c[0]); got != c[1] && (c[1] != "" || got != c[0]) {
			t.Errorf("%s: got %s", c[0], got)
		}
	}
}

// To drop these would leave a step that checks less than was asked, and passes.
func TestBlanksThatCannotBeToldApartAreAnError(t *testing.T) {
	for check, want := range map[string]string{
		`{}`:                          "its text is empty",
		`{"of":"#row"}`:               `steps[0].expect[0]: eq "", neq "" and exists false contradict`,
		`{"of":"#row","url":"/list"}`: "contradict",
		`{"of":"#f","read":"value","exists":true}`: "contradict",
	} {
		if got := dropped(t, blankCheck, check); !strings.Contains(got, want) {
			t.Errorf("%s: got %s; want an error with %s", check, got, want)
		}
	}
}
