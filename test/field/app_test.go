package main

import (
	"encoding/json"
	"strings"
	"testing"
)

const (
	head      = "start = 'serve'\nsql = 'sqlite3'\nfaults = ['500']\n"
	sceneHead = "[[scene]]\nname = 'save'\nopen = '/'\n"
	proven    = "proof = 'select 1', stored = [{ stored = '.', text = 'Rake' }]"
)

func withSteps(steps string) string { return head + sceneHead + "steps = [" + steps + "]" }

func firstStep(t *testing.T, steps string) step {
	t.Helper()
	a, err := parseApp("shop", withSteps(steps))
	if err != nil {
		t.Fatal(err)
	}
	return a.Scenes[0].Steps[0]
}

func wantJSON(t *testing.T, value any, want string) {
	t.Helper()
	if got, err := json.Marshal(value); err != nil || string(got) != want {
		t.Errorf("got %s, %v, want %s", got, err, want)
	}
}

func TestEveryApplicationIsRead(t *testing.T) {
	if apps, err := readApps("apps", nil); err != nil || len(apps) < 4 {
		t.Errorf("got %d applications, %v", len(apps), err)
	}
	if _, err := readApps("apps", []string{"drupal"}); err == nil || !strings.Contains(err.Error(), "choose from django, gitea") {
		t.Errorf("got %v for an unknown name", err)
	}
}

func TestABadFileNamesItsFault(t *testing.T) {
	click := withSteps("{ action = 'click' }")
	for _, c := range []struct{ text, want string }{
		{head, "it needs start, sql, faults and a scene"},
		{"begin = 'x'\n" + click, "unknown field begin"},
		{"tokens = '('\n" + click, "tokens: "},
		{strings.Replace(click, "500", "501", 1), `no fault "501"`},
		{strings.Replace(click, "500", "stale-token", 1), "needs tokens"},
		{strings.Replace(click, "500", "database", 1), "needs tables"},
		{withSteps(""), `scene "save" needs`},
		{withSteps("{ target = '#b' }"), "step 1: it needs an action"},
		{withSteps("{ action = 'click', prof = 'x' }"), "unknown field scene.steps.prof"},
		{withSteps("{ action = 'click', refused = true }, { action = 'back' }"), "a refused step ends its scene"},
		{withSteps("{ action = 'click', write = 'POST', proof = 'select 1' }"), "needs stored checks"},
		{withSteps("{ action = 'click', write = 'POST', stored = [{ stored = '.' }] }"), "needs a proof"},
		{withSteps("{ action = 'click', proof = 'select 1', stored = [{ text = 'x' }] }"), "needs the page to read"},
		{withSteps("{ action = 'click', write = '(', " + proven + " }"), "missing closing )"},
	} {
		if _, err := parseApp("shop", c.text); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q for\n%s", err, c.want, c.text)
		}
	}
}

func TestOnlyAStepsArgumentsAreSent(t *testing.T) {
	s := firstStep(t, "{ action = 'click', target = '#a', retry = '#b', expect = [{ text = 'Saved' }], write = 'POST', "+proven+" }")
	wantJSON(t, s.arguments(), `{"action":"click","expect":[{"text":"Saved"}],"target":"#a"}`)
	wantJSON(t, s.retried().checkedBy(nil).arguments(), `{"action":"click","target":"#b"}`)
}

func TestTheChecksUnderEachFault(t *testing.T) {
	const rest = "action = 'click', expect = [{ text = 'Saved' }], skip = ['403'], " + proven
	post, socket := firstStep(t, "{ write = '^POST', "+rest+" }"), firstStep(t, "{ write = '^SOCKET', "+rest+" }")
	wantJSON(t, post.checksUnder(dropped, false), `[[{"text":"Saved"}]]`)
	wantJSON(t, socket.checksUnder(dropped, false), `[[{"text":"Saved"}],null]`)
	wantJSON(t, post.checksUnder(expired, false), `[[{"text":"Saved"}],null]`)
	wantJSON(t, post.checksUnder(status403, false), `null`)
	wantJSON(t, post.checksUnder(swallowed, true), `[[{"stored":".","text":"Rake"}]]`)
	wantJSON(t, post.checksUnder(status500, true), `null`)
	wantJSON(t, firstStep(t, "{ "+rest+" }").checksUnder(status500, false), `null`)
}

func TestARefIsTakenFromTheLineWithTheWords(t *testing.T) {
	const outline = "heading \"Colour\"\ntextbox \"Name\" [e3]\ntextbox \"#c320f6\" [e4]"
	wantJSON(t, refOf(`textbox "#c320f6"`, outline), `"e4"`)
	wantJSON(t, refOf("Colour", outline), `"text=Colour is not in the outline"`)
}
