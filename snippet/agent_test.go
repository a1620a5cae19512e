package snippet

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/evanw/esbuild/pkg/api"

	"tabproof/test/harness"
	"tabproof/verify"
)

// agentCase is a page, a script, and what the script returns or else logs.
// The script's verbs are in testdata/verbs.ts.
type agentCase struct{ name, html, script, want string }

// TestAgent runs the page agent's unit tests, all in one tab.
func TestAgent(t *testing.T) {
	verbs := bundleVerbs(t)
	site := harness.NewSite(t, nil)
	tab := harness.StartBrowser(t).Open(t, site.URL+"/blank")
	for _, subject := range []struct {
		name  string
		cases []agentCase
	}{
		{"names", nameCases}, {"naming", namingCases(t)}, {"visibility", visibilityCases}, {"text", textCases}, {"large pages", largePageCases},
		{"targets", targetCases(t)}, {"habits", habitCases(t)}, {"durable", durableCases}, {"reads", readCases}, {"cuts", cutCases},
		{"causes", causeCases}, {"rest", restCases}, {"steps", stepCases}, {"deadline", deadlineCases},
	} {
		t.Run(subject.name, func(t *testing.T) {
			for _, c := range subject.cases {
				t.Run(c.name, func(t *testing.T) {
					site.Show(harness.Pages{"/": `<!doctype html><meta charset=utf-8><body>` + c.html}, nil)
					tab.Navigate(t, site.URL)
					got := tab.Eval(t, fmt.Sprintf(
						"await (async () => {%s; Object.assign(window, verbs); return String(await (async () => {%s})().catch(e => e) ?? log)})()",
						verbs, c.script))
					if got != c.want {
						t.Errorf("got %q, want %q", got, c.want)
					}
				})
			}
		})
	}
}

// bundleVerbs gives a script that declares `verbs`.
func bundleVerbs(t *testing.T) string {
	t.Helper()
	built := api.Build(api.BuildOptions{
		EntryPoints: []string{"testdata/verbs.ts"}, Bundle: true, GlobalName: "verbs", MinifyWhitespace: true,
	})
	if len(built.Errors) > 0 {
		t.Fatal(built.Errors)
	}
	return string(built.OutputFiles[0].Contents)
}

// finds is a case in which target matches the visible elements with these ids.
func finds(t *testing.T, name, html, target, ids string) agentCase {
	t.Helper()
	parts, err := verify.ParseTarget(target)
	if err != nil {
		t.Fatal(err)
	}
	encoded, err := json.Marshal(parts)
	if err != nil {
		t.Fatal(err)
	}
	return agentCase{name, html, fmt.Sprintf("return matching(%s)", encoded), ids}
}
