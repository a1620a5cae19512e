package flow

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"tabproof/internal/guard"
	"tabproof/verify"
)

func TestMain(m *testing.M) {
	if home := os.Getenv(writerVariable); home != "" {
		writeForever(home)
	}
	goleak.VerifyTestMain(m)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func write(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want %q", err, want)
	}
}

func withSteps(steps string) string { return `{"format":1,"name":"f","steps":[` + steps + `]}` }

func secretGuard(t *testing.T) *guard.Guard {
	path := write(t, filepath.Join(t.TempDir(), "s.json"), `{"VAULT":{"value":"from-the-vault","origin":"*"}}`)
	return must(guard.New(guard.Options{SecretsFile: path}))
}

func TestFaults(t *testing.T) {
	for source, want := range map[string]string{
		`{"format":3,"name":"f","novel":1}`:                                               "format is 3",
		`{"name":"../f","notes":"n"}`:                                                     "not safe",
		`{"name":"NUL","notes":"n"}`:                                                      "not safe",
		`{"name":"f"}`:                                                                    "empty",
		`{"name":"f","notes":"n","enabled":true}`:                                         `unknown field "enabled"`,
		`{"name":"f","notes":"n","site":"file:///etc"}`:                                   "site:",
		`{"name":"f","notes":"n","site":"a.example","app":"b"}`:                           "not both",
		`{"name":"f","notes":"n","path":"cart"}`:                                          "start it with",
		withSteps(`{"action":"click","target":"a","expcet":[]}`):                          `steps[0]: unknown field "expcet"`,
		withSteps(`{"action":"reload"},{"action":"clik"}`):                                "steps[1] (step 2)",
		withSteps(`{"action":"click","target":"e4"}`):                                     "is a ref",
		withSteps(`{"action":"click","target":"a","anchors":[""]}`):                       "is empty",
		withSteps(`{"action":"click","target":"a","tab":"t2"}`):                           "new or first",
		withSteps(`{"action":"click","target":"a","repeat":3}`):                           "when to stop",
		withSteps(`{"expect":[{"of":"e1","eq":"x"}]}`):                                    "is a ref",
		withSteps(`{"action":"type","value":"${A-B}"}`):                                   "write $${",
		withSteps(strings.Repeat(`{"action":"back"},`, MaxSteps) + `{}`):                  "at most 100",
		`{"name":"f","params":{"card":{}},"steps":[{"action":"type","value":"${CARD}"}]}`: "spell them alike",
	} {
		_, err := parse([]byte(source), "")
		wantError(t, err, want)
	}
}

func TestParametersMayStandAnywhere(t *testing.T) {
	f := must(parse([]byte(withSteps(`{"action":"open","value":"${START}"},{"action":"press","value":"${KEY}"},
		{"action":"click","target":"role=${ROLE}","anchors":["text=${api_key}"]},
		{"action":"type","value":"$${NOT} ${KEY}","expect":[{"of":"li >> nth=${N}","read":"checked","eq":"${ON}"},{"of":"li","read":"count","gt":"${PASSENGERS}"}]}`)), ""))
	var got []string
	for _, p := range f.Parameters() {
		got = append(got, fmt.Sprint(p.Name, ":", p.Sensitive))
	}
	if want := "START:false KEY:false ROLE:false api_key:true N:false ON:false PASSENGERS:false"; strings.Join(got, " ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

// bind fills in the steps of a flow that saves nothing.
func bind(f Flow, given map[string]string, g *guard.Guard) (steps []Step, err error) {
	scope, err := NewScope(f, given, g, time.Date(2031, 4, 5, 12, 0, 0, 0, time.UTC))
	for i := 0; i < len(f.Steps) && err == nil; i++ {
		var s Step
		s, err = scope.Bind(f.Steps[i])
		steps = append(steps, s)
	}
	return steps, err
}

func TestBind(t *testing.T) {
	g := secretGuard(t)
	f := must(parse([]byte(withSteps(`{"action":"open","value":"/s?q=${Q}"},
		{"action":"fill","target":"role=textbox[name=\"${Q}\"]","value":"$${Q} $$${Q} ${VAULT} $${VAULT} ${PASSWORD}","expect":[{"read":"title","matches":"^${Q}"}]}`)), ""))
	_, err := bind(f, map[string]string{"Q": "x"}, g)
	wantError(t, err, "(step 2): missing parameter PASSWORD")
	steps := must(bind(f, map[string]string{"Q": `a&"b".${PASSWORD}`, "PASSWORD": "hunter2"}, g))
	got := []string{*steps[0].Value, steps[1].Target, *steps[1].Value, *steps[1].Expect[0].Matches, g.Mask("hunter2"), *f.Steps[1].Expect[0].Matches}
	// What is still escaped is so for the guard, which would take ${Q} for a misspelt secret.
	want := []string{"/s?q=a%26%22b%22.%24%7BPASSWORD%7D", `role=textbox[name="a&\"b\".${PASSWORD}"]`,
		`$${Q} $a&"b".$${PASSWORD} ${VAULT} $${VAULT} hunter2`, `^a&"b"\.\$\{PASSWORD\}`, "***", "^${Q}"}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
	_, err = bind(must(parse([]byte(withSteps(`{"action":"click","target":"text=${VAULT}"}`)), "")), nil, g)
	wantError(t, err, "only in a value")
	_, err = bind(must(parse([]byte(withSteps(`{"action":"press","value":"${PIN}"}`)), "")), map[string]string{"PIN": "nokey"}, g)
	wantError(t, err, `"***"`)
	wantError(t, must(parse([]byte(withSteps(`{"action":"type","value":"hunter2"}`)), "")).RefuseSecrets(g), "never stores")
}

func TestAnyValueStaysInsideItsQuotes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := "v" + rapid.StringOf(rapid.RuneFrom([]rune(`"'\>=]${} a`))).Draw(t, "value")
		target := substitute(`li >> role=link[name="${V}"] >> text='${V}'`, inTarget, func(string) (value, bool) { return plain(text), true })
		if parts, err := verify.ParseTarget(target); err != nil || len(parts) != 3 || *parts[1].Name != text || parts[2].Value != text {
			t.Fatalf("%s parsed as %s, %v", target, must(json.Marshal(parts)), err)
		}
	})
}

func TestLoadFolder(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "b", "unnamed.flow.json"), `{"notes":"n"}`)
	write(t, filepath.Join(dir, "a.json"), withSteps(`{"action":"back"}`))
	write(t, filepath.Join(dir, "package.json"), `{"name":"shop"}`)
	write(t, filepath.Join(dir, "..data", "a.json"), `broken`)
	if files := must(Load(dir)); len(files) != 2 || files[0].Name != "f" || files[1].Name != "unnamed" {
		t.Errorf("got %v", files)
	}
	write(t, filepath.Join(dir, "c.json"), `{"format":1,"stpes":[]}`)
	write(t, filepath.Join(dir, "d.json"), `{`)
	_, err := Load(dir)
	wantError(t, err, `c.json: unknown field "stpes"`)
	wantError(t, err, "d.json: line 1")
}

func TestAValueStaysInsideTheQuotesOfEachFormOfTarget(t *testing.T) {
	const text = `Ada's "x" >> y`
	for _, source := range []string{`role=row[name="${N}"]`, `row "${N}"`, `#t >> row "${N}"`, `getByRole('row', { name: '${N}' })`} {
		filled := substitute(source, inTarget, func(string) (value, bool) { return plain(text), true })
		if target, err := verify.ParseTarget(filled); err != nil || *target[len(target)-1].Name != text {
			t.Errorf("%s: got %+v, %v", filled, target, err)
		}
	}
}
