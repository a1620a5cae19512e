package sweep

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tabproof/test/harness"
)

type sweepResult struct {
	Buttons []struct{ Name, Row, Target, Status, Reason, Detail string }
	Broken  int
}

// wantButtons compares each button, in page order, with "name: status/reason"
// and then any words that its detail must have.
func wantButtons(t *testing.T, reply string, want ...string) {
	t.Helper()
	var report sweepResult
	if err := json.Unmarshal([]byte(reply), &report); err != nil || len(report.Buttons) != len(want) {
		t.Fatalf("want %d buttons, got %s (%v)", len(want), reply, err)
	}
	for i, b := range report.Buttons {
		name, rest, _ := strings.Cut(want[i], ": ")
		words := strings.Fields(rest)
		ok := b.Name == name && strings.HasPrefix(b.Status+"/"+b.Reason, words[0])
		for _, word := range words[1:] {
			ok = ok && strings.Contains(b.Detail, word)
		}
		if !ok {
			t.Errorf("got %+v, want %s", b, want[i])
		}
	}
}

const sayScript = `<meta charset=utf-8><p id=out></p><script>let n = 0
const say = () => { out.textContent = "Said " + ++n }, post = (path) => fetch(path, {method: "POST"})</script>`

var pages = harness.Pages{
	"/app.js": "function crash() {\n  null.total\n}\nfunction complain() { say(); console.error('price is NaN') }",
	"/kinds": sayScript + `<script src=/app.js></script>
		<button onclick=say()>Works</button> <button onclick=crash()>Throws</button> <button onclick=complain()>Logs</button>
		<button onclick="post('/api/500').then(say)">Save</button> <button onclick="setTimeout(crash, 300)">Later</button>
		<button>Dead</button> <button disabled>Off</button> <button hidden>Hidden</button>
		<div style="cursor:pointer" onclick=say()>Card</div> <a href=/blank>A link</a>
		<button onclick="confirm('Sure?') && post('/api/200')">Reset</button>
		<form onsubmit="return false"><input required><button>Apply</button></form>`,
	"/risky": sayScript + `<script>const risk = () => post('/api/200').then(say)</script>
		<button onclick=risk()>Delete account</button> <button onclick=risk()>Payer</button> <button onclick=risk()>删除</button>
		<button title=Delete onclick=risk()>×</button> <button aria-label="Row action" onclick=risk()>Remove</button>
		<button id=trash-row onclick=risk()><svg width=9 height=9></svg></button>
		<button onclick="say(); next.textContent = 'Send now'; next.onclick = risk">Review</button> <button id=next onclick=say()>Next</button>`,
	"/leads": `<a role=button href=/orders/8/cancel>Undo</a> <form action=/logout><button>Switch account</button></form>`,
	"/toast": `<button onclick="toast.hidden = false; event.stopPropagation()">Save</button> <button>Dead</button>
		<p id=toast role=alert hidden>Saved</p><script>onclick = () => { toast.hidden = true }</script>`,
	"/overlays": sayScript + `<style>.cover { position: fixed; inset: 0; background: #0008 } .cover > * { margin: 20vh 30vw; background: white }</style>
		<button onclick=native.showModal()>Native</button> <button onclick="keyed.hidden = false">Keyed</button>
		<button onclick="plain.hidden = false">Plain</button> <button onclick="away.hidden = false">Away</button>
		<button popovertarget=tip>Tip</button> <button onclick=say()>Last</button>
		<dialog id=native>Native dialog</dialog> <div id=tip popover style="inset:0;margin:0;width:90vw;height:200px">A tip</div>
		<div role=menu><button onclick="items.hidden = false" onblur="items.hidden = true">Menu</button>
		<div id=items hidden style="position:absolute;right:0"><div role=menuitem>One</div></div></div> <button>Dead</button>
		<div id=keyed class=cover hidden><div role=dialog>Press Escape</div></div>
		<div id=plain class=cover hidden><div>Erase it? <button onclick="post('/api/200')">OK</button> <button onclick="plain.hidden = true">Cancel</button></div></div>
		<div id=away class=cover hidden onclick="this.hidden = true"><div>Click outside</div></div>
		<script>addEventListener("keydown", (e) => { if (e.key == "Escape") keyed.hidden = items.hidden = true })</script>`,
	"/leaves": sayScript + `<main id=view>
		<button onclick="location = '/blank'">Away</button> <button onclick="location = '/api/500'">Nowhere</button>
		<button onclick="history.pushState(0, '', '/next'); route()">Route</button> <button onclick="location.reload()">Refresh</button>
		<form method=post action="/api/303?to=/blank"><button>Apply</button></form> <button onclick=say()>Last</button></main>
		<script>const route = onpopstate = () => { view.hidden = location.pathname != "/leaves" }</script>`,
	"/spoils": sayScript + `<div id=app></div><script>setTimeout(() => { app.innerHTML = document.querySelector("template").innerHTML }, 200)</script><template>
		<button onclick="app.textContent = 'Finished'">Finish</button> <button onclick="stuck.hidden = false">Trap</button>
		<button onclick="window.open('/blank')">Popup</button> <button onclick="last.disabled = true">Lock</button> <button id=last onclick=say()>Last</button>
		<div id=stuck hidden style="position:fixed;inset:0;background:white">No way out</div></template>`,
	"/rows": sayScript + `<button onclick=say()>Outside</button><ul id=list>
		<li>Ada <button onclick="this.parentNode.remove()">Archive</button>
		<li>Bo <button onclick="throw new Error('no Bo')">Archive</button>
		<li>Cy <button onclick="this.parentNode.remove()">Archive</button></ul><iframe src=/frame></iframe>`,
	"/walled": sayScript + `<button onclick="location = '/blank'">Away</button> <button onclick=say()>Behind</button>
		<div id=wall role=dialog style="position:fixed;inset:0;background:white">
		<button onclick="wall.remove()">No thanks</button> <button onclick="this.textContent = 'We keep cookies'">Why?</button></div>`,
	"/frame":   sayScript + `<button onclick=say()>Framed</button>`,
	"/closes":  sayScript + `<button onclick=say()>First</button> <button onclick="post('/api/200?delay=200')">Quiet</button>`,
	"/hostile": sayScript + "<button onclick=\"console.error('\\x1b[2J<b>')\">A&#27;[31m<b>&lt;x&gt;</b></button>",
}

func TestSweep(t *testing.T) {
	for _, mode := range harness.Modes {
		t.Run(string(mode), func(t *testing.T) {
			site := harness.NewSite(t, pages)
			p := harness.Start(t, harness.Options{Mode: mode})
			on := func(path string, test func(t *testing.T)) {
				t.Run(path, func(t *testing.T) {
					site.ResetWrites()
					p.Open(t, site.URL+"/"+path)
					defer p.CloseTabs(t)
					test(t)
				})
			}
			sweep := func(t *testing.T, args any) string { return p.Call(t, "browser_sweep", args).Want(t, "reply").Text }
			wantWrites := func(t *testing.T, want int) {
				t.Helper()
				if got := site.Writes(); got != want {
					t.Errorf("the server got %d writes, want %d", got, want)
				}
			}

			on("kinds", func(t *testing.T) {
				reply, progress := p.CallWithProgress(t, "browser_sweep", nil)
				wantButtons(t, reply.Text, "Works: ok Said", "Throws: broken/page_error total app.js:2", "Logs: broken/console_error NaN app.js:4",
					"Save: broken/page_error POST 500", "Later: broken total", "Dead: unsure/no_effect", "Off: unsure/disabled", "Card: ok",
					"Reset: unsure/blocked Sure?", "Apply: unsure/blocked")
				wantWrites(t, 1)
				if len(progress) < 10 || progress[len(progress)-1].Total != 10 {
					t.Errorf("got progress %v, want one for each of 10 buttons", progress)
				}
			})
			on("leaves", func(t *testing.T) {
				if mode == harness.Pasted {
					wantButtons(t, sweep(t, nil), "Away: unsure/navigation_held /blank", "Nowhere: unsure/navigation_held", "Route: ok /next",
						"Refresh: unsure/navigation_held", "Apply: unsure/navigation_held", "Last: ok")
					p.Call(t, "browser_sweep", `{"pages":2}`).Want(t, "error/unsupported").Shows(t, "pasted tab")
					wantWrites(t, 0)
				} else {
					wantButtons(t, sweep(t, nil), "Away: ok /blank", "Nowhere: broken 500", "Route: ok /next", "Refresh: unsure/no_visible_effect", "Apply: ok", "Last: ok")
					wantWrites(t, 1)
				}
				if tabs := p.Tabs(t); len(tabs) != 1 || tabs[0].URL != site.URL+"/leaves" {
					t.Errorf("the sweep ended with the tabs %v", tabs)
				}
				if mode == harness.Pasted {
					p.Page.Eval(t, `location = "/blank"`)
					p.Page.Until(t, `location.pathname == "/blank"`)
				}
			})
			if mode == harness.Extension {
				return // The rest takes the same path as in managed Chrome.
			}
			on("overlays", func(t *testing.T) {
				wantButtons(t, sweep(t, nil), "Native: ok", "Keyed: ok", "Plain: ok", "Away: ok", "Tip: ok", "Last: ok", "Menu: ok", "Dead: unsure")
				wantWrites(t, 0)
			})
			on("leads", func(t *testing.T) {
				wantButtons(t, sweep(t, nil), "Undo: unsure/skipped", "Switch account: unsure/skipped")
			})
			on("toast", func(t *testing.T) { wantButtons(t, sweep(t, nil), "Save: ok", "Dead: unsure/no_effect earlier") })
			on("rows", func(t *testing.T) {
				wantButtons(t, sweep(t, `{"target":"#list"}`), "Archive: ok Ada", "Archive: broken Bo", "Archive: ok Cy")
				wantButtons(t, sweep(t, `{"target":"iframe"}`), "Framed: ok")
				p.Call(t, "browser_sweep", `{"target":"#none"}`).Want(t, "error/not_found")
			})
			on("risky", func(t *testing.T) {
				wantButtons(t, sweep(t, nil), "Delete account: unsure/skipped", "Payer: unsure/skipped", "删除: unsure/skipped",
					"×: unsure/skipped", "Row action: unsure/skipped", ": unsure/skipped",
					"Review: ok", "Next: unsure/skipped")
				wantWrites(t, 0)
				wantButtons(t, sweep(t, `{"include_risky":true}`), "Delete account: ok", "Payer: ok", "删除: ok", "×: ok", "Row action: ok", ": ok",
					"Review: ok", "Send now: ok")
				wantWrites(t, 7)
			})
			if mode == harness.Managed {
				on("walled", func(t *testing.T) {
					wantButtons(t, sweep(t, nil), "Away: ok", "Behind: ok", "No thanks: ok", "Why?: ok")
				})
				on("spoils", func(t *testing.T) {
					p.Call(t, "browser_expect", `{"expect":[{"text":"Finish"}]}`).Want(t, "pass")
					wantButtons(t, sweep(t, nil), "Finish: ok", "Trap: ok", "Popup: ok tab", "Lock: ok", "Last: ok")
					if tabs := p.Tabs(t); len(tabs) != 1 {
						t.Errorf("the sweep left the tabs %v", tabs)
					}
				})
			}
		})
	}
}

func TestSweepCommand(t *testing.T) {
	site, user := harness.NewSite(t, pages), harness.NewUser(t)
	junit := filepath.Join(user.Dir, "out", "sweep.xml")
	run := user.Run(t, "sweep", site.URL+"/hostile", "--junit", junit).Want(t, 1, "✗ broken", "0 ok, 1 broken, 0 unsure", "[1/1]")
	if strings.Contains(run.Stdout+run.Stderr, "\x1b") {
		t.Errorf("the page's escape sequence reached the terminal: %q", run.Stdout+run.Stderr)
	}
	if report, err := os.ReadFile(junit); err != nil || !strings.Contains(string(report), `failures="1"`) || !strings.Contains(string(report), "&lt;x&gt;") {
		t.Errorf("got the JUnit report %s (%v)", report, err)
	}
	wantButtons(t, user.Run(t, "sweep", site.URL+"/closes", "--json").Want(t, 0).Stdout, "First: ok", "Quiet: unsure/no_visible_effect POST 200")
	user.Run(t, "sweep", site.URL+"/api/404").Want(t, 2, "404")
	user.Run(t, "sweep", "ftp://shop.test/").Want(t, 2, "http or https")
}

func TestSweepKeepsAFirefoxTab(t *testing.T) {
	site, firefox := harness.NewSite(t, pages), harness.StartFirefox(t)
	p := harness.Start(t, harness.Options{Mode: harness.Pasted,
		Visit: func(t harness.TB, url string) harness.Console { return firefox.Open(t, url) }})
	p.Open(t, site.URL+"/leaves")
	wantButtons(t, p.Call(t, "browser_sweep", nil).Text, "Away: unsure/navigation_held", "Nowhere: unsure/navigation_held", "Route: ok",
		"Refresh: unsure/navigation_held", "Apply: unsure/navigation_held", "Last: ok")
	url := site.Serve("/note", "application/zip", harness.DOCX(harness.Paragraph("Still attached"), nil))
	p.Call(t, "browser_document", harness.Args{"url": url}).Shows(t, "Still attached")
}
