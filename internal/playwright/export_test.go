package playwright

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/evanw/esbuild/pkg/api"

	"tabproof/internal/flow"
	"tabproof/internal/setup"
	"tabproof/verify"
)

// exportFile returns a flow's test without its helpers, and then its notes.
func exportFile(t *testing.T, path string) string {
	t.Helper()
	files, err := flow.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	e, err := flow.NewStore(t.TempDir()).Link(flow.Entry{Flow: files[0].Flow, File: path})
	if err != nil {
		t.Fatal(err)
	}
	spec, err := Export(e, Options{Folder: "tests"})
	if err != nil {
		t.Fatal(err)
	}
	if parsed := api.Transform(string(spec.Source), api.TransformOptions{Loader: api.LoaderTS}); len(parsed.Errors) > 0 {
		t.Fatalf("%s, in %q", parsed.Errors[0].Text, parsed.Errors[0].Location.LineText)
	}
	test, _, _ := strings.Cut(string(spec.Source), "\n// What follows")
	return test + "\n" + strings.Join(append(spec.Notes, ""), "\n")
}

func exportJSON(t *testing.T, source string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "sample.json")
	if err := os.WriteFile(path, []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	return exportFile(t, path)
}

func exportSteps(t *testing.T, steps string) string {
	t.Helper()
	return exportJSON(t, `{"site":"http://localhost:3000","steps":[`+steps+`]}`)
}

func samples(t *testing.T) []string {
	t.Helper()
	paths, err := filepath.Glob("testdata/*.json")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no flows in testdata: %v", err)
	}
	return paths
}

// To write the golden files afresh, run it with UPDATE_GOLDEN=1.
func TestGoldenFiles(t *testing.T) {
	for _, path := range samples(t) {
		got, golden := exportFile(t, path), strings.TrimSuffix(path, ".json")+".golden"
		if os.Getenv("UPDATE_GOLDEN") != "" {
			if err := os.WriteFile(golden, []byte(got), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if want, _ := os.ReadFile(golden); got != string(want) {
			t.Errorf("%s gives\n%s\nIf the change is meant, run the test with UPDATE_GOLDEN=1.", path, got)
		}
		if strings.Contains(got, "never-written") {
			t.Errorf("the test for %s holds a secret", path)
		}
		if wanted := strings.Contains(path, "no_equal"); strings.Contains(got, "test.fixme") != wanted {
			t.Errorf("%s: a fixme is wanted: %v", path, wanted)
		}
	}
}

// A new action, or a new member of a flow, a step, a check, a save or a setup, fails this until a sample has it. The
// sample's golden file then shows what the export makes of it, and TestEveryMemberLeavesATrace that it makes something.
func TestTheSamplesHaveEveryActionAndMember(t *testing.T) {
	var all strings.Builder
	for _, path := range samples(t) {
		data, _ := os.ReadFile(path)
		all.Write(data)
	}
	for _, action := range verify.Actions() {
		if action.InBrowser && !strings.Contains(all.String(), fmt.Sprintf(`"action": %q`, action.Name)) {
			t.Errorf("no sample has the action %s", action.Name)
		}
	}
	// These say nothing of what a test does. A flow for an app is refused.
	idle := []string{"format", "app", "snapshot", "-", ""}
	for _, holder := range []any{flow.Flow{}, flow.Step{}, flow.Saved{}, verify.Step{}, verify.Check{}, setup.Change{}, setup.Mock{}} {
		for field := range reflect.TypeOf(holder).Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if !slices.Contains(idle, name) && !strings.Contains(all.String(), fmt.Sprintf("%q:", name)) {
				t.Errorf("no sample has %s of %T", name, holder)
			}
		}
	}
	// The error for an unknown read lists those that there are.
	_, err := verify.ParseRead("", "?")
	_, reads, _ := strings.Cut(err.Error(), "; use ")
	for read := range strings.SplitSeq(strings.ReplaceAll(reads, " or ", ", "), ", ") {
		if name, _, _ := strings.Cut(read, ":"); !strings.Contains(all.String(), `"read": "`+name) {
			t.Errorf("no sample has the read %s", name)
		}
	}
}

// Each member of each sample is taken out in turn. What is left must be no flow, or give another test.
func TestEveryMemberLeavesATrace(t *testing.T) {
	export := func(source any) (string, error) {
		var f flow.Flow
		data, _ := json.Marshal(source)
		if err := json.Unmarshal(data, &f); err != nil {
			return "", err
		}
		f.Name = "sample"
		if err := f.Normalize(); err != nil {
			return "", err
		}
		f.Steps = slices.DeleteFunc(f.Steps, func(s flow.Step) bool { return s.Use != "" })
		spec, err := Export(flow.Entry{Flow: f}, Options{})
		return string(spec.Source), err
	}
	for _, name := range []string{"actions", "checks", "suite"} {
		var source map[string]any
		data, _ := os.ReadFile("testdata/" + name + ".json")
		if err := json.Unmarshal(data, &source); err != nil {
			t.Fatal(err)
		}
		whole, err := export(source)
		if err != nil {
			t.Fatal(err)
		}
		tried := map[string]bool{"name": true, "action": true} // Without its action, a step with checks is an expect step.
		var visit func(node any)
		visit = func(node any) {
			items, _ := node.([]any)
			members, _ := node.(map[string]any)
			for _, item := range items {
				visit(item)
			}
			for _, key := range slices.Sorted(maps.Keys(members)) {
				value := members[key]
				if members["use"] != nil || key == "params" || value == "text" {
					continue
				}
				if !tried[key] {
					delete(members, key)
					if got, err := export(source); err == nil && got == whole {
						t.Errorf("%s: the test is the same without %q: %v", name, key, value)
					}
					members[key], tried[key] = value, true
				}
				visit(value)
			}
		}
		visit(source)
	}
}

func TestATestThatLostItsCheckCannotPass(t *testing.T) {
	got := exportSteps(t, `{"action":"click","target":"#a","expect":[{"read":"title","matches":"\\Qa.b\\E"}]}`)
	for _, want := range []string{`// not exported: the check {"read":"title"`, `test.fixme(true, "A check was not exported, in step 1")`, "\nstep 1: not exported"} {
		if !strings.Contains(got, want) {
			t.Errorf("%s is not in\n%s", want, got)
		}
	}
}

func TestPatterns(t *testing.T) {
	for pattern, want := range map[string]string{
		`a/b\/c`:            `/a\/b\/c/`,
		`(?is)\Aa.(?P<n>b)`: `/^a.(?<n>b)/is`,
		`\p{Greek}\-\pL`:    `/\p{Script=Greek}\x2d\p{L}/u`,
		`[[:alpha:]_]\z`:    `/[A-Za-z_]$/`,
		"a\n\u2028\"":       `/a\u000a\u2028\x22/`,
		`[]a]\x{1F600}`:     `/[\]a]\u{1F600}/u`,
		``:                  `new RegExp("")`,
		`a(?i:b)`:           "",
		`[[:^alpha:]]`:      "",
	} {
		if got, err := newMarks("").regexp(pattern, ""); got != want || (err != nil) != (want == "") {
			t.Errorf("%q gives %s, %v; want %s", pattern, got, err, want)
		}
	}
}

// Whatever a page's text holds, the test parses, and has no call that the text spelt.
func TestTextStaysText(t *testing.T) {
	pieces := []string{`"`, `'`, "`", `\`, "$${", "}", "*/", "/*", "//", "\n", "\r", "\u2028", "\u2029", "\u202e", ");planted();(", "${P}", "9012000", "é", "😀"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 60 {
		var text strings.Builder
		text.WriteString("x")
		for range 8 {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		quoted, _ := json.Marshal(text.String())
		target, _ := json.Marshal(`text="` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text.String()) + `"`)
		got := exportJSON(t, fmt.Sprintf(`{"site":"http://localhost","task":%[1]s,"notes":%[1]s,"params":{"P":{"default":%[1]s}},"steps":[
			{"action":"fill","target":%[2]s,"value":%[1]s,"expect":[{"text":%[1]s},{"url":%[1]s},{"read":"title","eq":%[1]s,"matches":"a(?i)"}]}]}`, quoted, target))
		test, _, _ := strings.Cut(got, "\nstep 1:")
		// esbuild keeps a function only if it is called.
		small := api.Transform("function planted(){throw 'was called'}\n"+test, api.TransformOptions{Loader: api.LoaderTS, TreeShaking: api.TreeShakingTrue})
		if len(small.Errors) > 0 || strings.Contains(string(small.Code), "was called") {
			t.Fatalf("%q became code in\n%s", text.String(), test)
		}
	}
}

func TestFlowsThatPlaywrightCannotRunAreRefused(t *testing.T) {
	for want, f := range map[string]flow.Flow{
		"drives the desktop program": {Name: "sum", App: "Calculator", Steps: make([]flow.Step, 1)},
		"has only notes":             {Name: "tips", Notes: "Be patient."},
	} {
		if _, err := Export(flow.Entry{Flow: f}, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", f.Name, err, want)
		}
	}
}
