package flow

import (
	"bytes"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"tabproof/verify"
)

func read(source string) (Flow, error) { return parse([]byte(source), "f") }

func inferred(steps string) string { return `{"steps":[` + steps + `]}` }

const saveID = `{"action":"click","target":"#go","save":[{"name":"ID","of":"#id"}]}`

func TestASampleOfFormat2OpensWhole(t *testing.T) {
	file := must(Load("testdata/format2/order.json"))[0]
	if again := must(read(string(file.JSON()))); !bytes.Equal(again.JSON(), file.JSON()) || again.Steps[3].Setup.Mocks[0].Status != 500 {
		t.Errorf("it reads back as\n%s", again.JSON())
	}
	linked := must(NewStore(t.TempDir()).Link(Entry{Flow: file.Flow, File: file.From}))
	if got := strings.Join(linked.ParameterNames(), " "); got != "USERNAME PASSWORD NOTE" {
		t.Errorf("it takes %s", got)
	}
}

func TestFormatIsTheEarliestThatWillDo(t *testing.T) {
	for source, want := range map[string]string{
		inferred(`{"action":"back"}`):                                                       "1 []",
		`{"format":2,"steps":[{"action":"back"}]}`:                                          "1 []",
		inferred(saveID):                                                                    "2 []",
		inferred(`{"action":"type","value":"${today}"}`):                                    "2 []",
		inferred(`{"action":"type","value":"$${today}"}`):                                   "1 []",
		withSteps(`{"action":"type","value":"${today}"}`):                                   "1 [today]",
		`{"params":{"A":{"default":"${uuid}"}},"steps":[{"action":"type","value":"${A}"}]}`: "2 [A]",
		// What a client writes that must fill in every member.
		`{"tags":[""],"finally":"","setup":{"offline":false,"mocks":[{}]},"steps":[{"action":"back","save":[{}],"params":[],"setup":""}]}`: "1 []",
	} {
		if f := must(read(source)); fmt.Sprint(f.Format, f.ParameterNames()) != want {
			t.Errorf("%s: got %d %v, want %s", source, f.Format, f.ParameterNames(), want)
		}
	}
}

func TestFaultsOfFormat2(t *testing.T) {
	save := func(value string) string { return inferred(`{"action":"reload","save":[` + value + `]}`) }
	for source, want := range map[string]string{
		withSteps(saveID):                                                             `save in step 1 came with format 2, and format is 1; write "format": 2`,
		`{"format":1,"notes":"n","tags":["a"]}`:                                       "tags came with format 2",
		save(`{"name":"a b","read":"url"}`):                                           "cannot be written as ${NAME}",
		save(`{"name":"uuid","read":"url"}`):                                          "built in",
		save(`{"name":"A"}`):                                                          "save[0] (A): it needs of",
		save(`{"name":"A","matches":"("}`):                                            "RE2",
		save(`{"name":"A","of":"e4"}`):                                                "is a ref",
		save(`{"name":"A","read":"href"}`):                                            "attr:NAME",
		inferred(`{"use":"a","optional":true}`):                                       "only params and once",
		inferred(`{"use":"a","action":"click"}`):                                      "only params and once",
		inferred(`{"use":"${A}"}`):                                                    "takes no ${NAME}",
		inferred(`{"action":"back","once":true}`):                                     "go with use",
		inferred(`{"action":"back","optional":true}`):                                 "has no target",
		inferred(`{"action":"back","offline":true}`):                                  "a step of their own",
		inferred(`{"action":"setup"}`):                                                "needs conditions",
		inferred(`{"action":"setup","device":"toaster"}`):                             "toaster",
		inferred(`{"action":"setup","offline":true,"setup":{"locale":"de"}}`):         "not both",
		`{"setup":{"color_scheme":"pink"},"steps":[{"action":"back"}]}`:               "setup:",
		`{"steps":[{"action":"back"}],"finally":[{"action":"clik"}]}`:                 "finally[0] (finally step 1)",
		inferred(`{"action":"type","value":"${ID}"},` + saveID):                       "steps[0] (step 1): ${ID} is used before step 2 saves it",
		inferred(`{"expect":[{"text":"${ID}"}],"save":[{"name":"ID","read":"url"}]}`): "used before step 1 saves it",
	} {
		_, err := read(source)
		wantError(t, err, want)
	}
}

func TestBuiltInsLastOneRun(t *testing.T) {
	g := secretGuard(t)
	f := must(read(`{"params":{"A":{"default":"a ${unique} $${uuid}"}},"steps":[{"action":"type","value":"${unique}|${A}|${B}|${today}|${uuid}"}]}`))
	typed := func(given map[string]string) string { return *must(bind(f, given, g))[0].Value }
	first := typed(map[string]string{"B": "b ${unique}"})
	m := regexp.MustCompile(`^([a-z][a-z0-9]{7})\|a (\w+) \$\{uuid\}\|b (\w+)\|2031-04-05\|[0-9a-f-]{36}$`).FindStringSubmatch(first)
	if m == nil || m[1] != m[2] || m[1] != m[3] || strings.Contains(typed(map[string]string{"B": ""}), m[1]) {
		t.Errorf("got %s", first)
	}
	if got := typed(map[string]string{"B": "${today}", "unique": "u", "today": "t", "uuid": "i"}); got != "u|a u ${uuid}|t|t|i" {
		t.Errorf("with given values, got %s", got)
	}
}

// withSaved binds a step that follows the save of ID.
func withSaved(t *testing.T, step string, v verify.SavedValue) (Step, error) {
	f := must(read(inferred(saveID + "," + step)))
	scope := must(NewScope(f, nil, secretGuard(t), time.Now()))
	scope.Save("ID", v)
	return scope.Bind(f.Steps[1])
}

func TestSavedTextIsEscapedForItsPlace(t *testing.T) {
	for _, c := range []struct{ action, written, saved, want string }{
		{"open", "/tags/${ID}/edit?q=${ID}", "a/b c?", "/tags/a%2Fb%20c%3F/edit?q=a%2Fb+c%3F"},
		{"open", "${ID}/edit", "/tags/7", "/tags/7/edit"},
		{"click", "text=${ID}", "Order 7", "text=Order 7"},
		{"click", "text=${ID}", `a >> "b"`, `text="a >> \"b\""`},
		{"click", "text=${ID}", "/.*/", `text="/.*/"`},
		{"click", "text=/^No ${ID}$/", "1.2/3", `text=/^No 1\.2\/3$/`},
		{"click", "ul > #row-${ID} a", "x.y", `ul > #row-x\00002ey a`},
		{"click", "tr:has-text(${ID})", "a)", `tr:has-text("a)")`},
	} {
		field := map[string]string{"open": "value", "click": "target"}[c.action]
		s, err := withSaved(t, fmt.Sprintf(`{"action":%q,%q:%q}`, c.action, field, c.written), verify.SavedValue{Text: c.saved})
		if s.Value != nil {
			s.Target = *s.Value
		}
		if err != nil || s.Target != c.want {
			t.Errorf("%s with %s: got %s, %v", c.written, c.saved, s.Target, err)
		}
	}
	_, err := withSaved(t, `{"action":"click","target":"text=Order ${ID}"}`, verify.SavedValue{Text: "7 >> button"})
	wantError(t, err, "put quotes around it")
}

func TestSavedTextIsNeverExpanded(t *testing.T) {
	g := secretGuard(t)
	f := must(read(inferred(saveID + `,{"action":"type","value":"$$${ID}${ID} ${VAULT}"}`)))
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"$", "{", "}", "VAULT", "${VAULT}", "${ID}", "${unique}", "${OTHER}"}), 1, 6).Draw(t, "text"), "")
		scope := must(NewScope(f, nil, g, time.Now()))
		scope.Save("ID", verify.SavedValue{Text: text})
		sent, _, err := g.Expand(must(scope.Bind(f.Steps[1])).Step)
		if want := "$" + text + text + " from-the-vault"; err != nil || *sent.Value != want {
			t.Fatalf("got %q, %v; want %q", *sent.Value, err, want)
		}
	})
}

func TestLinkFaults(t *testing.T) {
	dir, store := t.TempDir(), NewStore(t.TempDir())
	for name, steps := range map[string]string{
		"self": `{"use":"self"}`, "a": `{"use":"lib/b.json"}`, "lib/b": `{"action":"back"},{"use":"../a.json"}`,
		"lost": `{"use":"nowhere.json"}`, "bare": `{"use":"nowhere"}`, "outer": `{"use":"broken"}`, "broken": `{"action":"clik"}`,
		"typo": `{"use":"sign_in","params":{"USERNAM":"x"}}`, "early": `{"action":"type","value":"${ID}"},{"use":"maker"}`, "maker": saveID,
	} {
		write(t, filepath.Join(dir, name+".json"), inferred(steps))
	}
	for i := range maxDepth + 1 {
		write(t, filepath.Join(dir, fmt.Sprint("deep", i, ".json")), inferred(fmt.Sprintf(`{"use":"deep%d"}`, i+1)))
		write(t, filepath.Join(dir, fmt.Sprint("wide", i, ".json")), inferred(strings.Repeat(fmt.Sprintf(`{"use":"wide%d"},`, i+1), 99)+saveID))
	}
	write(t, filepath.Join(dir, fmt.Sprint("deep", maxDepth+1, ".json")), inferred(saveID))
	write(t, filepath.Join(dir, "wide3.json"), inferred(saveID))
	t.Chdir(dir)
	for name, want := range map[string]string{
		"self": "self.json -> self.json", "a": "a.json -> " + filepath.Join("lib", "b.json") + " -> a.json", "lost": "use nowhere.json: nowhere.json",
		"bare": "no file nowhere.json, and there is no flow named nowhere", "outer": "broken.json: steps[0] (step 1)",
		"typo": `did you mean "USERNAME"`, "early": "used before step 2 saves it", "deep0": "more than 8 deep: deep0.json -> deep1.json", "wide0": "more than 2000 steps",
	} {
		file := must(Load(name + ".json"))[0]
		_, err := store.Link(Entry{Flow: file.Flow, File: file.From})
		wantError(t, err, want)
	}
}

func TestAStoredFlowUsesNoFileAndNoDraft(t *testing.T) {
	store, ctx := NewStore(t.TempDir()), t.Context()
	save := func(name, steps, source string) Entry {
		return must(store.Save(ctx, must(parse([]byte(inferred(steps)), name)), "", source))
	}
	path := write(t, filepath.Join(t.TempDir(), "private.json"), inferred(saveID))
	_, err := store.Link(save("reader", fmt.Sprintf(`{"use":%q}`, path), "model"))
	wantError(t, err, "no flow named private")

	save("imported", saveID, "elsewhere.json")
	_, err = store.Link(save("borrower", `{"use":"imported@1"}`, "model"))
	wantError(t, err, "is a draft")

	save("maker", saveID, "model")
	if e := save("user", `{"use":"maker"},{"action":"type","value":"${ID}"}`, "model"); e.Steps[0].Used == nil || e.Parameters() != nil {
		t.Errorf("a model's draft cannot be tried with its other draft: %+v", e)
	}
	_, err = store.Link(must(store.Enable(ctx, "user")))
	wantError(t, err, "tabproof flow enable maker")
}

func TestImportKeepsWhatAFlowUses(t *testing.T) {
	dir, store := t.TempDir(), NewStore(t.TempDir())
	write(t, filepath.Join(dir, "a.json"), inferred(`{"use":"lib/login.json"}`))
	write(t, filepath.Join(dir, "lib", "login.json"), `{"name":"enter","steps":[{"action":"back"}]}`)
	if saved := must(store.Import(t.Context(), must(Load(dir)))); saved[0].Steps[0].Use != "enter" {
		t.Errorf("it uses %s", saved[0].Steps[0].Use)
	}
}

func TestSelectorsThatArePlainlyWrong(t *testing.T) {
	good := []string{"a", "DIV P", "my-app button", "Button", "> li", "a[href='/x'", "input[name*=user i], #a\\:b", "tr:has(td.x) > :not(.y):visible", `td:has-text(Don't)`,
		"li:nth-child(2n+1 of .a)", "svg|a", "#日本", "*", "a::after", ".w-1\\/2", "h1 + p ~ b", "text=a[[", "//a[1]", "[data-x]", "a:is(b, c)", "#\\31 23"}
	bad := []string{"div[[", "##a", "a[href=/x]", "Sign in", "a..b", "#", "li)", "button >> .", "a,,b"}
	for _, target := range slices.Concat(good, bad) {
		if err := (Step{Step: verify.Step{Target: target}}).CheckSelectors(); (err != nil) != slices.Contains(bad, target) {
			t.Errorf("%s: got %v", target, err)
		}
	}
}

func TestAModelStoresNoSecretInFormat2(t *testing.T) {
	for _, source := range []string{
		inferred(`{"use":"sign_in","params":{"PASSWORD":"hunter2"}}`), inferred(`{"action":"setup","credentials":"ann:hunter2"}`),
		`{"setup":{"headers":{"X-Key":"from-the-vault"}},"notes":"n"}`, `{"steps":[{"action":"back"}],"finally":[{"action":"type","value":"from-the-vault"}]}`,
	} {
		wantError(t, must(read(source)).RefuseSecrets(secretGuard(t)), "never stores")
	}
}
