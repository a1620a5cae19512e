package dashboard

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tabproof/test/harness"
)

// latePage says Saved at once, and sends its write after the click has had its verdict.
const latePage = `<button id=save onclick="out.textContent = 'Saved'; setTimeout(() => fetch('/api/500', {method: 'POST'}).then(() => out.textContent = 'Later'), 1500)">Save</button>
<button id=next onclick="out.textContent = 'Next'">Next</button><p id=out></p>`

const clickLate = `{"action":"click","target":"#save","expect":[{"text":"Saved"}]}`

func exportLatest(t *testing.T, user *harness.User, browser *harness.Browser) dashboard {
	t.Helper()
	file := strings.TrimSpace(user.Run(t, "trace", "export").Want(t, 0).Stdout)
	d := dashboard{browser.Open(t, "file://"+filepath.Join(user.Dir, file))}
	t.Cleanup(d.Close)
	return d
}

func TestATraceTellsHowItsRunEnded(t *testing.T) {
	site, user, browser := harness.NewSite(t, harness.Pages{"/": latePage}), harness.NewUser(t), harness.StartBrowser(t)
	const next = `{"action":"click","target":"#next","expect":[{"text":"Next"}]}`
	fine := user.WriteFlow(t, "a_fine", site.URL, next)
	user.WriteFlow(t, "b_late", site.URL, clickLate+`,{"action":"expect","expect":[{"text":"Later"}]}`)
	user.WriteFlow(t, "c_no_tab", site.URL, next+`,{"action":"click","target":"#pay","tab":"new","timeout_ms":100}`)
	user.WriteFlow(t, "d_bad_css", site.URL, next+`,{"action":"click","target":"button:nope"}`)

	t.Run("failures that no step had, in the export and the dashboard", func(t *testing.T) {
		user.Run(t, "run", "flows", "-j", "4").Want(t, 1, "1 passed, 3 failed")
		user.Run(t, "trace", "list").Want(t, 0, "fail, 3 of 4 flows failed")
		exported := exportLatest(t, user, browser)
		wantFailuresFirst(t, exported)
		exported.fits(t, "outcome")
		exported.Send(t, "Emulation.setScriptExecutionDisabled", harness.Args{"value": true}, nil)
		exported.Send(t, "Page.reload", nil, nil)
		exported.shows(t, "main", "Outcome: fail, 3 of 4 flows failed", "Flow d_bad_css: error", "late: POST /api/500", "fail not_found click #pay")

		user.Serve(t)
		d := openDashboard(t, browser, user)
		d.visit(t, "Traces")
		d.shows(t, ".run", "failed", "3 of 4 flows failed")
		d.fits(t, "outcomes")
		d.click(t, ".run")
		wantFailuresFirst(t, d)
	})

	t.Run("a run that never got to a step", func(t *testing.T) {
		broken := user.Write(t, "broken-browser", "#!/bin/sh\nexit 1\n")
		if err := os.Chmod(broken, 0o700); err != nil {
			t.Fatal(err)
		}
		for _, c := range []struct {
			code      int
			arguments []string
			shows     string
		}{
			{1, []string{"run", fine, "--chrome", broken}, "start the flow"},
			{2, []string{"run", "no-such-flow.json"}, "no-such-flow.json"},
			{2, []string{"run", fine, "--storage-state", "no-such-state.json"}, "no-such-state.json"},
			{2, []string{"sweep", site.URL, "--chrome", broken}, "tabproof sweep"},
		} {
			user.Run(t, c.arguments...).Want(t, c.code)
			d := exportLatest(t, user, browser)
			d.shows(t, "main", "This run failed", c.shows)
			d.fits(t, "no-step-"+strings.Fields(c.shows)[0])
		}
	})

	t.Run("a run that was killed", func(t *testing.T) {
		reached := make(chan struct{}, 1)
		site.Handle("/never", func(_ http.ResponseWriter, r *http.Request) { reached <- struct{}{}; <-r.Context().Done() })
		flow := user.Write(t, "stuck.json", `{"site":"`+site.URL+`","path":"/never","steps":[`+next+`]}`)
		process := harness.Spawn(t, user.Command(t, "run", flow))
		<-reached
		process.Kill()
		exportLatest(t, user, browser).shows(t, "main", "This run did not finish", "stuck")
	})

	t.Run("a trace without outcomes opens whole", func(t *testing.T) {
		old := harness.NewUser(t)
		if err := os.CopyFS(filepath.Join(old.Home, "traces"), os.DirFS(filepath.Join(harness.Root(t), "internal/trace/testdata/format1"))); err != nil {
			t.Fatal(err)
		}
		d := exportLatest(t, old, browser)
		d.shows(t, "main", "checkout", "1 fail", "2 pass", "ada@example.com", "Step 3 of 3", "POST /api/pay", "payment failed")
		d.Until(t, `document.querySelector(".shot img")?.naturalWidth > 0`)
		d.lacks(t, ".note.ambiguous")
	})
}

func wantFailuresFirst(t *testing.T, d dashboard) {
	t.Helper()
	d.shows(t, ".note.fail", "This run failed", "3 of 4 flows failed")
	var flows []string
	names, _ := d.Eval(t, `JSON.stringify([...document.querySelectorAll(".flow-head h2")].map(e => e.textContent))`).(string)
	if err := json.Unmarshal([]byte(names), &flows); err != nil || len(flows) != 4 || flows[3] != "a_fine" {
		t.Fatalf("the flows are listed as %s, want the one that passed last", names)
	}
	evidence := map[string][]string{
		"b_late":    {"met_with_errors", "POST /api/500"},
		"c_no_tab":  {"step 2", "click #pay", "no step before it opened one"},
		"d_bad_css": {"step 2", "click button:nope", "bad_argument"},
	}
	for _, flow := range flows[:3] {
		d.shows(t, ".split > section", append(evidence[flow], flow)...)
		d.Until(t, `document.querySelector(".shot img")?.naturalWidth > 0`)
		d.click(t, "button", "Next problem")
	}
}

func TestHomeShowsLateErrorsAndCallsThatFailed(t *testing.T) {
	site := harness.NewSite(t, harness.Pages{"/": latePage})
	p := harness.Start(t, harness.Options{})
	d := openDashboard(t, harness.StartBrowser(t), p.User)
	p.Open(t, site.URL)
	p.Call(t, "browser_act", clickLate).Want(t, "pass")
	p.Call(t, "browser_expect", `{"expect":[{"text":"Later"}]}`).Want(t, "pass").Shows(t, `"late"`)
	p.Call(t, "browser_act", `{"action":"click","target":"button:nope("}`).Want(t, "error/bad_argument")
	d.shows(t, "[aria-label=Steps] header", "1 fail", "1 late")
	d.click(t, "button", "Not passed")
	d.lacks(t, ".step", "Save")
	d.shows(t, ".step", "fail", "browser_act", "bad_argument")
	d.click(t, ".step summary", "late error")
	d.shows(t, ".step[open]", "POST /api/500", "caused by an earlier step")
	d.Until(t, `document.querySelector(".step[open] img")?.naturalWidth > 0`)
	d.fits(t, "late")
}
