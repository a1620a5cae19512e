package flows

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"tabproof/test/harness"
)

func readFile(t *testing.T, u *harness.User, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(u.Dir, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestSuiteWithRowsRetriesUpdateAndHTML(t *testing.T) {
	site := harness.NewSite(t, harness.Pages{"/": `<input id=who><button id=join>Join</button><p id=out></p><script>
		if (localStorage.seen) join.remove(); localStorage.seen = 1
		join.onclick = async () => out.textContent = (await fetch('/join', {method: 'POST', body: new URLSearchParams({who: who.value})})).ok ? 'Joined' : '<b>Sorry</b>'</script>`})
	var mu sync.Mutex
	var names []string
	site.Handle("/join", func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		// Bo's first try fails.
		isBo := func(name string) bool { return strings.HasPrefix(name, "Bo ") }
		if isBo(r.FormValue("who")) && !slices.ContainsFunc(names, isBo) {
			w.WriteHeader(http.StatusInternalServerError)
		}
		names = append(names, r.FormValue("who"))
	})
	u := harness.NewUser(t)
	join := func(target, anchor string) string {
		return fmt.Sprintf("\ufeff{\"site\":%q, \"tags\":[\"smoke\"], \"steps\":[\r\n"+`{"action":"fill","target":"#who","value":"${FIRST_NAME} ${unique}"},
			{"action":"click","target":%q,"anchors":[%q],"expect":[{"text":"Joined"}]}]}`, site.URL, target, anchor)
	}
	u.Write(t, "flows/join.json", join("#gone", "#join"))
	u.Write(t, "flows/people.csv", "\ufeffFirst name;\r\nZoë;\r\n;\r\nBo;\r\n")
	u.WriteFlow(t, "untagged", site.URL, `{"action":"click","target":"#nothing"}`)
	run := []string{"run", "flows", "--tag", "smoke", "--data", "flows/people.csv", "--retries", "1", "--jobs", "2", "--update", "--junit", "out/r.xml", "--html"}

	u.Run(t, append(run, "flows/join.json")...).Want(t, 2, "--html would write over flows/join.json")
	u.Run(t, append(run, "flows/join.json/r.html")...).Want(t, 2, "--html flows/join.json/r.html cannot be written")
	u.Run(t, append(run, "out/r.html")...).Want(t, 0, "PASS join [row 1: Zoë]", "FLAKY join [row 2: Bo]", "2 passed (1 flaky), 0 failed")
	mu.Lock()
	defer mu.Unlock()
	if slices.Sort(names); len(names) != 3 || names[0] == names[1] {
		t.Errorf("the server got %q; want Zoë once, and Bo twice with a new ${unique}", names)
	}
	if got := readFile(t, u, "flows/join.json"); got != join("#join", "#gone") {
		t.Errorf("the flow is now %q", got)
	}
	if xml := readFile(t, u, "out/r.xml"); readJUnit(t, u, "out/r.xml").Failures != 0 || !strings.Contains(xml, `<flakyFailure message="step 2 of 2: click #gone`) {
		t.Errorf("the JUnit report is %s", xml)
	}
	report := harness.StartBrowser(t).Open(t, site.Serve("/report", "text/html", []byte(readFile(t, u, "out/r.html"))))
	harness.Until(t, "the report's picture", func() bool { return report.Eval(t, "String(document.images[0]?.naturalWidth > 0)") == "true" })
	shown := fmt.Sprint(report.Eval(t, "document.body.innerText"))
	for _, want := range []string{"join [row 2: Bo]", "POST /join: 500", "<b>Sorry</b>", "left out 1 of 2 flows"} {
		if !strings.Contains(shown, want) {
			t.Errorf("the report lacks %q: %s", want, shown)
		}
	}
}

func TestInterruptedRunWithNoReaderWritesItsReportsAndRemovesItsProfile(t *testing.T) {
	site, u := harness.NewSite(t, harness.Pages{"/": `<button onclick="fetch('/api/200?delay=60000', {method: 'POST'})">Go</button>`}), harness.NewUser(t)
	u.WriteFlow(t, "a", site.URL, `{"expect":[{"text":"Go"}]}`)
	u.WriteFlow(t, "b", site.URL, `{"action":"click","target":"button","timeout_ms":60000,"expect":[{"text":"Done"}]}`)
	reader, writer, err := os.Pipe()
	if err != nil || reader.Close() != nil {
		t.Fatal(err)
	}
	defer func() { _ = writer.Close() }()
	cmd := u.Command(t, "run", "flows", "--json", "--junit", "r.xml", "--html", "r.html")
	cmd.Stdout, cmd.Stderr = writer, writer
	run := harness.Spawn(t, cmd)
	harness.Until(t, "the second flow's click", func() bool { return site.Writes() == 1 })
	run.Signal(os.Interrupt)
	run.Wait(t).Want(t, 130)
	if left, _ := os.ReadDir(u.Tmp); len(left) > 0 || readJUnit(t, u, "r.xml").Tests != 2 || !strings.Contains(readFile(t, u, "r.html"), "the run was interrupted") {
		t.Errorf("the run left %v, and the report %s", left, readFile(t, u, "r.xml"))
	}
}
