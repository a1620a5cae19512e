package flows

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"tabproof/test/harness"
)

var pages = harness.Pages{
	"/paged": `<ul><li>Page 1</ul><button onclick="next(this)">Next</button><script>let n = 1
		async function next(b) { await fetch('/api/200?delay=60'); document.querySelector('li').textContent = 'Page ' + ++n; b.disabled = n == 5 }</script>`,
	"/endless": `<div id=list></div><p id=end>…</p><script>let n = 0
		const more = () => { for (let i = 0; i < 10; i++) list.insertAdjacentHTML('beforeend', '<p style="height:200px">Item ' + ++n) }; more()
		new IntersectionObserver(async ([e]) => { if (e.isIntersecting && n < 60) { await fetch('/api/200?delay=400'); more() } }).observe(end)</script>`,
	"/opener": `<a href="/popup" target="_blank" rel="opener">Terms</a><p id=state>Waiting</p>`,
	"/popup":  `<button onclick="opener.state.textContent = 'Accepted'; this.textContent = 'Thanks'">Agree</button>`,
	"/upload": `<input type=file onchange="out.textContent = 'Got ' + this.files[0].name"><p id=out>`,
	"/once":   `<p id=out></p><script>out.textContent = localStorage.seen || document.cookie ? 'Again' : 'Fresh'; localStorage.seen = 1; document.cookie = 'a=1'</script>`,
	"/vague":  `<button onclick="this.textContent = 'Hmm \x1b[31m]]><x>'">Go</button>`,
}

func TestRunPagesScrollsAndChangesTabs(t *testing.T) {
	site, u := harness.NewSite(t, pages), harness.NewUser(t)
	const elsewhere = "https://shop.invalid"
	paging := func(until string, repeat int) string {
		return fmt.Sprintf(`{"action":"open","value":"%s/paged"},{"action":"click","target":"text=Next","repeat":%d,"expect":[{"text":%q}]}`, elsewhere, repeat, until)
	}
	u.WriteFlow(t, "paging", elsewhere, paging("Page 4", 9))
	u.WriteFlow(t, "first_page", elsewhere, paging("Page 1", 9))
	u.WriteFlow(t, "too_few", elsewhere, paging("Page 4", 2))
	u.WriteFlow(t, "ran_out", elsewhere, paging("Page 9", 20))
	u.WriteFlow(t, "endless", elsewhere+"/endless", `{"action":"scroll","value":"bottom","repeat":6,"expect":[{"text":"Item 45"}]}`)
	u.WriteFlow(t, "second_tab", elsewhere+"/opener", `{"action":"click","target":"text=Terms","expect":[{"new_tab":"/popup"}]},
		{"tab":"new","action":"click","target":"text=Agree","expect":[{"text":"Thanks"}]},{"tab":"first","expect":[{"text":"Accepted"}]}`)
	u.WriteFlow(t, "no_tab", elsewhere+"/opener", `{"expect":[{"text":"Waiting"}]},{"tab":"new","action":"click","target":"text=Terms","timeout_ms":100}`)
	u.WriteFlow(t, "upload", elsewhere+"/upload", `{"action":"upload","target":"input","files":["cv.txt"],"expect":[{"text":"Got cv.txt"}]}`)
	u.WriteFlow(t, "vague", elsewhere+"/vague", `{"action":"click","target":"button","expect":[{"text":"Done"}]}`)
	u.Write(t, "flows/cv.txt", "cv")
	u.Write(t, "flows/manual.json", `{"notes":"Only notes."}`)

	out := u.Run(t, "run", "flows", "--base-url", site.URL, "--jobs", "3", "--json", "--junit", "out/flows.xml").Want(t, 1)
	var report struct {
		Flows []struct {
			Name, Verdict, Reason string
			Steps                 []string
		}
	}
	if err := json.Unmarshal([]byte(out.Stdout), &report); err != nil {
		t.Fatal(err)
	}
	got := map[string]string{}
	for _, f := range report.Flows {
		got[f.Name] = f.Verdict + "/" + f.Reason + " " + strings.Join(f.Steps, "\n")
	}
	for name, want := range map[string][2]string{
		"paging": {"pass", "done 3 of"}, "first_page": {"pass", "done 0 of"}, "too_few": {"fail/unmet", "done 2 of"}, "ran_out": {"fail/disabled", "done 4 of"},
		"endless": {"pass"}, "second_tab": {"pass"}, "no_tab": {"fail/not_found"}, "upload": {"pass"}, "vague": {"ambiguous"}, "manual": {"skipped"},
	} {
		if !strings.HasPrefix(got[name], want[0]) || !strings.Contains(got[name], want[1]) {
			t.Errorf("%s: got %s, want %v", name, got[name], want)
		}
	}
	if r := readJUnit(t, u, "out/flows.xml"); r.Tests != 10 || r.Failures != 4 || t.Failed() {
		t.Errorf("the report is %+v", r)
	}
}

func TestRunShardsOnARemoteBrowser(t *testing.T) {
	site, u := harness.NewSite(t, pages), harness.NewUser(t)
	port := harness.FreePort(t)
	browser := harness.StartBrowser(t, fmt.Sprint("--remote-debugging-port=", port))
	mine := browser.Open(t, site.URL+"/once")
	for _, name := range []string{"a", "b", "c", "d", "e"} {
		u.WriteFlow(t, name, site.URL, `{"action":"open","value":"/once","expect":[{"text":"Fresh"}]}`)
	}
	var shards []*harness.Process
	for _, shard := range []string{"1", "2"} {
		shards = append(shards, harness.Spawn(t, u.Command(t, "run", "flows", "--shard", shard+"/2", "--junit", shard+".xml",
			"--cdp-url", fmt.Sprint("http://127.0.0.1:", port), "--jobs", "2")))
	}
	var names []string
	for i, shard := range shards {
		shard.Wait(t).Want(t, 0, fmt.Sprint(3-i, " passed"))
		for _, c := range readJUnit(t, u, fmt.Sprint(i+1, ".xml")).Cases {
			names = append(names, c.Name)
		}
	}
	if slices.Sort(names); strings.Join(names, "") != "abcde" {
		t.Errorf("the shards ran %v", names)
	}
	u.Run(t, "run", "flows", "--shard", "6/6").Want(t, 0, "0 passed")
	left := slices.DeleteFunc(browser.Targets(t), func(target harness.Target) bool { return !strings.HasPrefix(target.URL, site.URL) })
	if mine.Eval(t, "out.textContent") != "Fresh" || len(left) != 1 {
		t.Errorf("the remote browser was left with %v", left)
	}
}

func TestRunJobsOverlap(t *testing.T) {
	site, u := harness.NewSite(t, nil), harness.NewUser(t)
	var mu sync.Mutex
	arrived, all := 0, make(chan struct{})
	site.Handle("/meet", func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		if arrived++; arrived == 3 {
			close(all)
		}
		mu.Unlock()
		select {
		case <-all:
			_, _ = fmt.Fprint(w, "<p>Met")
		case <-r.Context().Done():
		}
	})
	// Each has its own address, or the browser's cache would queue them.
	for _, name := range []string{"a", "b", "c"} {
		u.WriteFlow(t, name, site.URL, `{"action":"open","value":"/meet?`+name+`","expect":[{"text":"Met"}]}`)
	}
	u.Run(t, "run", "flows", "--jobs", "3").Want(t, 0, "3 passed")
}

func TestRunRefusesBadInputBeforeAnyStep(t *testing.T) {
	site, u := harness.NewSite(t, harness.Pages{"/": `<button onclick="fetch('/api/200', {method: 'POST'}); this.textContent = 'Payé'">Go</button>`}), harness.NewUser(t)
	good := u.WriteFlow(t, "good", site.URL, `{"action":"click","target":"button","expect":[{"text":"Payé"}]}`)
	bad := func(steps string) string { return fmt.Sprintf(`{"site":%q,"steps":[%s]}`, site.URL, steps) }
	for content, want := range map[string]string{
		"{\n  \"steps\": [,]}":                                                 "line 2, column 13",
		`{"format":3,"novel":true}`:                                            "format is 3",
		`{"name":"../up","notes":"n"}`:                                         `"../up" is not safe`,
		bad(`{"action":"reload","expcet":[]}`):                                 `steps[0]: unknown field "expcet"`,
		bad(`{"action":"reload"},{"action":"type","value":"${WHO}"}`):          "steps[1] (step 2): missing parameter WHO",
		bad(`{"expect":[{"read":"js:1","eq":"1"}]}`):                           "steps[0] (step 1)",
		bad(`{"action":"upload","target":"input","files":["../outside.txt"]}`): "steps[0] (step 1): ../outside.txt is not a file inside",
	} {
		u.Write(t, "outside.txt", "private")
		u.Write(t, "bad/bad.json", content)
		if out := u.Run(t, "run", good, "bad/bad.json").Want(t, 2, "bad/bad.json: ", want); out.Stdout != "" {
			t.Errorf("standard output has %q", out.Stdout)
		}
	}
	for want, flags := range map[string][]string{"I from 1 to N": {"--shard", "0/2"}, "--jobs is 0": {"--jobs", "0"}, "NAME=VALUE": {"--param", "x"},
		"--base-url": {"--base-url", "ftp://a.invalid"}, "gone.json": {"gone.json"}, "no flow named gone": {"gone"}} {
		u.Run(t, append([]string{"run", good}, flags...)...).Want(t, 2, want)
	}
	if site.Writes() != 0 {
		t.Fatal("a step ran")
	}

	clean, err := os.ReadFile(good)
	if err != nil {
		t.Fatal(err)
	}
	windows := strings.ReplaceAll(string(clean), "\n", "\r\n")
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	u.Run(t, "run", u.Write(t, "bom.json", "\ufeff"+windows), u.Write(t, "wide.json", wide)).Want(t, 0, "2 passed")
}

func TestLoginSavesAStorageState(t *testing.T) {
	site, u := harness.NewSite(t, nil), harness.NewUser(t)
	// The page stands in for the person, who takes a while to sign in.
	site.Show(harness.Pages{"/login": `<script>setTimeout(() => fetch('/session').then(() => { localStorage.theme = 'dark'; location = '/me' }), 300)</script>`}, nil)
	site.Handle("/session", func(w http.ResponseWriter, _ *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "session", Value: "ann", HttpOnly: true})
	})
	site.Handle("/me", func(w http.ResponseWriter, r *http.Request) {
		if _, err := r.Cookie("session"); err != nil {
			w.WriteHeader(http.StatusUnauthorized)
		}
		_, _ = fmt.Fprint(w, `<p>Welcome, in <script>document.write(localStorage.theme)</script>`)
	})
	u.WriteFlow(t, "me", site.URL+"/me", `{"expect":[{"text":"Welcome, in dark"}]}`)
	u.Run(t, "run", "flows").Want(t, 1, "401")
	u.Run(t, "login", site.URL+"/login", "me.json").Want(t, 2, "needs a window")
	u.Run(t, "login", site.URL+"/login", "auth/me.json", "--headless", "--until", "Welcome").Want(t, 0, "--storage-state auth/me.json")
	if info, err := os.Stat(filepath.Join(u.Dir, "auth/me.json")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the state is %v, %v", info, err)
	}
	u.Run(t, "run", "flows", "flows", "--storage-state", "auth/me.json").Want(t, 0, "2 passed")
}
