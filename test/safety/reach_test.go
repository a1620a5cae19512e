package safety

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"tabproof/test/harness"
)

const password = "Zq7x-tea-42"

// withSecret starts the product with ${PW}, which belongs to the site's own origin.
func withSecret(t *testing.T, site *harness.Site, mode harness.Mode) *harness.Product {
	t.Helper()
	u := harness.NewUser(t)
	secrets := u.Write(t, "secrets.json", fmt.Sprintf(`{"PW":{"value":%q,"origin":%q}}`, password, site.URL))
	return harness.Start(t, harness.Options{Mode: mode, User: u, Flags: []string{"--secrets", secrets, "--timeout", "2s"}})
}

func wantValue(t *testing.T, p *harness.Product, of, value string) {
	t.Helper()
	p.Call(t, "browser_expect", harness.Args{"expect": []harness.Args{{"of": of, "read": "value", "eq": value}}}).Want(t, "pass")
}

// Each page takes the focus away at a set point, and not at a set time, so there is no race to lose.
func TestTextStaysInItsField(t *testing.T) {
	const fields = `<input id=user><input id=pw type=password><input id=note>`
	site := harness.NewSite(t, harness.Pages{
		"/once":   fields + `<script>pw.addEventListener('focus', () => queueMicrotask(() => user.focus()), {once: true})</script>`,
		"/always": fields + `<script>pw.onfocus = () => queueMicrotask(() => user.focus())</script>`,
		"/midway": fields + `<script>pw.oninput = () => pw.value.length == 3 && user.focus()</script>`,
		"/gone":   fields + `<script>pw.oninput = () => { if (pw.value.length == 3) { pw.disabled = true; user.focus() } }</script>`,
		"/timer":  fields + `<script>const steal = setInterval(() => note.value && (user.focus(), clearInterval(steal)), 1)</script>`,
		"/select": fields + `<script>pw.onfocus = () => pw.select(); pw.oninput = () => pw.value.length == 3 && user.focus()</script>`,
		"/own":    fields + `<script>note.oninput = () => note.value.length == 3 && setTimeout(() => user.focus())</script>`,
		"/pin":    `<input id=a maxlength=1 oninput="type = 'password'; b.focus()"><input id=b type=password maxlength=1 oninput=c.focus()><input id=c>`,
		"/frame":  `<input id=user autofocus><iframe srcdoc="<body onkeydown='document.body.append(event.key + 1)'>Keys: "></iframe>`,
		"/boxes":  `<input id=a oninput=b.focus()><input id=b oninput=c.focus()><input id=c>`,
	})
	p := withSecret(t, site, harness.Managed)
	const fill, types = `{"action":"fill","target":"#pw","value":"${PW}"}`, `{"action":"type","target":"#pw","value":"${PW}"}`
	for _, c := range []struct{ path, step, want, pw string }{
		{"/once", fill, "pass", "${PW}"}, {"/once", types, "pass", "${PW}"}, {"/midway", types, "pass", "${PW}"},
		{"/select", types, "pass", "${PW}"},
		{"/always", fill, "fail/not_editable", ""}, {"/gone", types, "ambiguous/incomplete", password[:3]},
	} {
		t.Run(c.path+c.step[11:15], func(t *testing.T) {
			p.Open(t, site.URL+c.path)
			p.Call(t, "browser_act", c.step).Want(t, c.want)
			wantValue(t, p, "#user", "")
			wantValue(t, p, "#pw", c.pw)
		})
	}
	p.Open(t, site.URL+"/timer")
	const note = "a note that is long enough for the page's timer to fire while it is typed"
	p.Call(t, "browser_act", harness.Args{"action": "type", "target": "#note", "value": note}).Want(t, "pass")
	wantValue(t, p, "#note", note)
	p.Open(t, site.URL+"/own")
	p.Call(t, "browser_act", harness.Args{"action": "type", "target": "#note", "value": note}).Want(t, "ambiguous/incomplete")
	wantValue(t, p, "#user", "")
	for _, path := range []string{"/boxes", "/pin"} {
		p.Open(t, site.URL+path)
		p.Call(t, "browser_act", `{"action":"type","target":"#a","value":"123"}`).Want(t, "pass")
		wantValue(t, p, "#c", "3")
	}
	p.Open(t, site.URL+"/frame")
	p.Call(t, "browser_act", `{"steps":[{"action":"click","target":"#user"},{"action":"press","target":"iframe >> body","value":"x","expect":[{"text":"x1"}]}]}`).Want(t, "pass")
	wantValue(t, p, "#user", "")

	pasted := withSecret(t, site, harness.Pasted)
	pasted.Open(t, site.URL+"/midway")
	pasted.Call(t, "browser_act", types).Want(t, "pass")
	wantValue(t, pasted, "#user", "")
	wantValue(t, pasted, "#pw", "${PW}")
}

// foreignSite has frames of another origin, and counts the input that they get.
func foreignSite(t *testing.T) (site *harness.Site, reached *atomic.Int32) {
	const fills = `<body style=margin:0><script>const tell = () => fetch('/reached', {method: 'POST'})</script>`
	site, reached = harness.NewSite(t, harness.Pages{
		"/pay":   fills + `<button style="width:300px;height:150px" onclick="tell(); textContent = 'Paid'">Pay</button>`,
		"/field": fills + `<input style="width:290px;height:140px" oninput=tell()><script>onfocus = () => document.querySelector('input').focus()</script>`,
		"/": `<div id=pay style="display:inline-block"><iframe src="{OTHER}/pay"></iframe></div>
			<div id=card style="display:inline-block"><iframe src="{OTHER}/field"></iframe></div><p draggable=true>Drag me</p>
			<span id=row><button aria-label=Delete onclick="fetch('/reached', {method: 'POST'})">×</button></span>`,
		"/thief": `<input id=pw type=password><iframe src="{OTHER}/field"></iframe><script>
			pw.addEventListener('focus', () => location.hash || queueMicrotask(() => frames[0].focus()), {once: true})
			pw.oninput = () => location.hash && pw.value.length == 3 && frames[0].focus()</script>`,
	}), new(atomic.Int32)
	site.Handle("/reached", func(http.ResponseWriter, *http.Request) { reached.Add(1) })
	return site, reached
}

func wantReached(t *testing.T, reached *atomic.Int32, want int32) {
	t.Helper()
	if got := reached.Swap(0); got != want {
		t.Errorf("the input arrived %d times, want %d", got, want)
	}
}

func TestGuardsGoByWhatTheInputReaches(t *testing.T) {
	site, reached := foreignSite(t)
	intoFrames := []string{
		`{"action":"click","target":"#pay"}`, `{"action":"click","target":"#pay iframe"}`,
		`{"action":"upload","target":"#pay","files":["a.txt"]}`,
		`{"action":"drag","target":"#pay","to":"#pay"}`, `{"action":"drag","target":"p","to":"#card"}`,
	}
	questions := make(chan string, 20)
	start := func(t *testing.T, flags ...string) *harness.Product {
		u := harness.NewUser(t)
		u.Write(t, "a.txt", "a")
		p := harness.Start(t, harness.Options{User: u, Flags: append(flags, "--files", u.Dir),
			Client: harness.ClientOptions{Elicit: func(params harness.Args) harness.Args {
				questions <- fmt.Sprint(params["message"])
				return harness.Args{"action": "decline"}
			}}})
		p.Open(t, site.URL)
		return p
	}
	t.Run("origins", func(t *testing.T) {
		p := start(t, "--allow-origin", site.URL)
		for _, s := range append(intoFrames, `{"action":"type","target":"#card iframe","value":"a"}`, `{"action":"press","target":"#card iframe","value":"a"}`) {
			p.Call(t, "browser_act", s).Want(t, "fail/origin_blocked").Shows(t, `"acted":false`)
		}
		p.Call(t, "browser_expect", `{"expect":[{"text":"Pay"}],"timeout_ms":300}`).Want(t, "fail")
		p.Call(t, "browser_expect", `{"expect":[{"of":"#pay iframe >> button","eq":"x"}],"timeout_ms":300}`).Want(t, "fail").Shows(t, "--allow-origin")
		wantReached(t, reached, 0)
	})
	t.Run("approvals", func(t *testing.T) {
		p := start(t, "--confirm", "risky")
		for _, s := range append(intoFrames, `{"action":"click","target":"#row"}`,
			`{"steps":[{"action":"focus","target":"#row button"},{"action":"press","target":"#row","value":"Enter"}]}`,
			`{"steps":[{"action":"focus","target":"#pay iframe >> button"},{"action":"press","target":"body","value":"Enter"}]}`) {
			p.Call(t, "browser_act", s).Want(t, "fail/not_confirmed")
		}
		wantReached(t, reached, 0)
		if first := <-questions; !strings.Contains(first, `button "Pay", in a frame of `+site.Other) {
			t.Errorf("the first question was %q", first)
		}
		// With nothing against it, the same input does arrive.
		p.Call(t, "browser_act", `{"action":"type","target":"#card iframe","value":"a","expect":[{"request":"POST /reached"}]}`).Want(t, "pass")
		wantReached(t, reached, 1)
	})
}

func TestASecretGoesToNoFrameThatHasTheFocus(t *testing.T) {
	site, reached := foreignSite(t)
	p := withSecret(t, site, harness.Managed)
	p.Open(t, site.URL)
	p.Call(t, "browser_act", `{"action":"focus","target":"#card iframe >> input"}`).Want(t, "pass")
	for _, target := range []string{"#card iframe", "#card", "body", ""} {
		p.Call(t, "browser_act", harness.Args{"action": "type", "target": target, "value": "${PW}"}).Want(t, "fail/origin_blocked")
	}
	p.Open(t, site.URL+"/thief")
	p.Call(t, "browser_act", `{"action":"fill","target":"#pw","value":"${PW}"}`)
	wantValue(t, p, "iframe >> input", "")
	p.Open(t, site.URL+"/thief#midway")
	// Whether a key is on its way as the frame takes the focus is up to the browser's processes.
	p.Call(t, "browser_act", `{"action":"type","target":"#pw","value":"${PW}"}`).Want(t, "ambiguous/incomplete", "pass")
	wantValue(t, p, "iframe >> input", "")
	wantReached(t, reached, 0)
}

func TestScriptsAreAskedAbout(t *testing.T) {
	site, approve := harness.NewSite(t, harness.Pages{"/": riskyPage}), new(atomic.Bool)
	p := harness.Start(t, harness.Options{Flags: []string{"--allow-eval", "--confirm", "risky"},
		Client: harness.ClientOptions{Elicit: func(harness.Args) harness.Args {
			return harness.Args{"action": "accept", "content": harness.Args{"approve": approve.Load()}}
		}}})
	var list struct {
		Tools []struct {
			Name        string
			Annotations struct{ ReadOnlyHint, DestructiveHint *bool }
		}
	}
	p.RPC(t, "tools/list", harness.Args{}, &list)
	for _, tool := range list.Tools {
		harmless := tool.Annotations.ReadOnlyHint != nil || tool.Annotations.DestructiveHint != nil
		if want, known := map[string]bool{"browser_read": false, "browser_expect": false, "browser_open": false, "browser_snapshot": true}[tool.Name]; known && harmless != want {
			t.Errorf("%s is marked as harmless: %v", tool.Name, harmless)
		}
	}
	p.Open(t, site.URL)
	const script = `"read":"js:fetch('/api/200', {method: 'POST'}).then(r => r.status)"`
	p.Call(t, "browser_read", `{"values":[{`+script+`}]}`).Want(t, "error/not_confirmed")
	p.Call(t, "browser_expect", `{"expect":[{`+script+`,"eq":"200"}]}`).Want(t, "fail/not_confirmed")
	p.Call(t, "browser_act", `{"action":"hover","target":"text=Like","expect":[{`+script+`,"eq":"200"}]}`).Want(t, "fail/not_confirmed")
	wantWrites(t, site, 0)
	approve.Store(true)
	p.Call(t, "browser_read", `{"values":[{`+script+`}]}`).Want(t, "reply").Shows(t, "200")
	wantWrites(t, site, 1)
}
