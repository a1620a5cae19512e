package harness

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// The verdict cases are only as true as the site that they run on.
func TestSiteAnswersABrowser(t *testing.T) {
	site := NewSite(t, Pages{"/": "<title>{OTHER}</title>"})
	page := StartBrowser(t).Open(t, site.URL)
	for _, c := range []struct {
		code string
		want any
	}{
		{`document.title`, site.Other},
		{`(await fetch('/api/flaky',{method:'POST'})).status`, 503.0},
		{`(await fetch('/api/flaky',{method:'POST'})).status`, 200.0},
		{`(await fetch('/api/204?delay=20')).status`, 204.0},
		{`(await fetch('/api/303?to=/blank')).url`, site.URL + "/blank"},
		{`(await (await fetch('/api/200?json={"errors":[{"message":"no room"}]}')).json()).errors[0].message`, "no room"},
		{`await (await fetch('/api/job')).text()`, "waiting"},
		{`await new Promise(r=>{const s=new WebSocket('ws://'+location.host+'/ws');s.onopen=()=>s.send('x');s.onmessage=e=>r(e.data)})`, "Saved"},
	} {
		if got := page.Eval(t, c.code); got != c.want {
			t.Errorf("%s = %v, want %v", c.code, got, c.want)
		}
	}
	if got := site.Writes(); got != 2 {
		t.Errorf("got %d writes, want 2", got)
	}
}

func TestFaultsNameWhatIsWrong(t *testing.T) {
	cases := Cases(t)
	for _, c := range []struct {
		name, reply string
		writes      int
		want        string
	}{
		{"works", `{"verdict":"pass","reason":"expected"}`, 0, ""},
		{"works", `{"verdict":"fail","reason":"no_effect"}`, 0, "FALSE FAIL: got fail/no_effect, want pass/expected"},
		{"dead-button", `{"verdict":"pass","reason":"expected"}`, 0, "FALSE PASS: got pass/expected, want fail/no_effect"},
		{"spinner-first", `{"verdict":"pass","reason":"expected"}`, 2, "2 writes, want 1"},
		{"disabled", `{"verdict":"fail","reason":"disabled"}`, 0, "the reply lacks acted:false"},
		{"promise-rejects", `{"verdict":"fail","reason":"page_error"}`, 0, `the reply lacks "no such order"`},
		{"fill-password", `{"verdict":"pass","reason":"expected","hint":"hunter2-tulip"}`, 0, `the reply leaks "hunter2-tulip"`},
	} {
		reply := Reply{Blocks: []Block{{Type: "text", Text: c.reply}}}
		reply.parse()
		named := cases[slices.IndexFunc(cases, func(other Case) bool { return other.Name == c.name })]
		if got := strings.Join(named.Faults(Managed, reply, c.writes), "; "); got != c.want {
			t.Errorf("%s answered %s: got %q, want %q", c.name, c.reply, got, c.want)
		}
	}
}

func TestACaseMustNameItsReason(t *testing.T) {
	for want, accepted := range map[string]bool{
		"fail/no_effect": true, "error/bad_argument": true, "reply": true,
		"fail": false, "ambiguous": false, "pass": false, "error": false, "fail/": false,
	} {
		good, given := []string{"pass/expected"}, []string{"pass/expected", want}
		for _, c := range []Case{{Want: given}, {Want: good, WantPasted: given}, {Want: good, WantExtension: given}} {
			if err := c.checkWants(); (err == nil) != accepted {
				t.Errorf("%q: got %v, want accepted to be %v", want, err, accepted)
			}
		}
	}
}

// recorder is a test whose errors are kept, not reported.
type recorder struct {
	TB
	errors []string
}

func (r *recorder) Errorf(format string, args ...any) {
	r.errors = append(r.errors, fmt.Sprintf(format, args...))
}

func TestHidesFailsOnAnErrorThatWasNotWanted(t *testing.T) {
	reply := Reply{IsError: true, Reason: "no_tab", Text: "No tab is open."}
	reply.Want(t, "error/no_tab").Hides(t, "hunter2")
	unwanted := &recorder{TB: t}
	if reply.Hides(unwanted, "hunter2"); len(unwanted.errors) != 1 {
		t.Errorf("got the errors %q, want one", unwanted.errors)
	}
}
