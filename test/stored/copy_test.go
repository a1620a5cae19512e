package stored

import (
	"fmt"
	"io/fs"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"tabproof/test/harness"
)

func TestTheCopy(t *testing.T) {
	for _, mode := range harness.Modes {
		t.Run(string(mode), func(t *testing.T) {
			p := harness.Start(t, harness.Options{Mode: mode})
			for _, c := range []struct {
				name string
				test func(*testing.T, *harness.Product)
			}{
				{"only reads", onlyReads}, {"leaves the tab alone", leavesTheTabAlone}, {"has the login", hasTheLogin},
				{"is fresh", isFresh}, {"renews the token", renewsTheToken}, {"is closed when it hangs", isClosedWhenItHangs},
			} {
				t.Run(c.name, func(t *testing.T) {
					defer p.CloseTabs(t)
					c.test(t, p)
				})
			}
		})
	}
}

func TestTheCopyInFirefox(t *testing.T) {
	firefox := harness.StartFirefox(t)
	p := harness.Start(t, harness.Options{Mode: harness.Pasted, Visit: func(t harness.TB, url string) harness.Console { return firefox.Open(t, url) }})
	onlyReads(t, p)
	p.CloseTabs(t)
	parsesAPageThatRefusesFrames(t, p)
}

// The other site's frame is slow, as across a network. In a pasted tab it is emptied only once the parser
// has made it, and on a busy machine a frame from the loopback can have run by then: see docs/verdicts.md.
func onlyReads(t *testing.T, p *harness.Product) {
	site := harness.NewSite(t, harness.Pages{"/": addPage + `<button id=c onclick="alert('Could not save')">Refused</button>`,
		"/worker.js": `fetch('/sink/worker', {method: 'POST'})`,
		"/inner":     `<script>fetch('/sink/frame', {method: 'POST', body: location.hostname})</script>`,
		"/list": `<script>fetch('/sink/first', {method: 'DELETE'}).catch(() => {})</script>
			<p>{STORED}</p><p id=o></p><form id=f method=post action=/sink/form></form>
			<iframe src=/inner></iframe><iframe src="{OTHER}/inner?delay=500"></iframe><iframe src=/report.csv></iframe><script>
			const post = (path, query) => fetch(new Request(path, {method: 'POST', body: JSON.stringify({query})}))
			post('/sink/query', '{ teapots { name } }').then(r => r.text()).then(text => o.textContent = text)
			post('/sink/mutation', 'query A { a } mutation B { b }').catch(() => {})
			const xhr = new XMLHttpRequest; xhr.open('PUT', '/sink/xhr'); xhr.send()
			navigator.sendBeacon('/sink/beacon'); onpagehide = () => navigator.sendBeacon('/sink/leaving')
			f.submit(); f.requestSubmit(); new Worker('/worker.js')
			alert('Hello'); confirm('Sure?') && fetch('/sink/confirmed'); open('/sink/popup')
			Object.assign(document.createElement('a'), {href: '/report.csv', download: ''}).click()
			Object.assign(document.createElement('a'), {href: '/sink/tab', target: '_blank'}).click()
			</script>`})
	sink := logOf(site, "/sink/")
	p.Open(t, site.URL)
	p.Call(t, "browser_act", add("/list", patient)).Want(t, "pass/expected").Hides(t, "/sink", "dialogs", "downloads", "new_tabs", "console_delta")
	p.Call(t, "browser_expect", look("/list", "Answered", patient)).Want(t, "pass/expected")
	p.Call(t, "browser_act", `{"action":"click","target":"#c","timeout_ms":30000,"expect":[{"stored":"/list","text":"Red teapot"}]}`).
		Want(t, "ambiguous/not_stored").Shows(t, "were stopped", "DELETE /sink/first")
	sink.want(t, `POST /sink/query {"query":"{ teapots { name } }"}`)
	if tabs := p.Tabs(t); len(tabs) != 1 {
		t.Errorf("the tabs are %v, want one", tabs)
	}
	_ = filepath.WalkDir(filepath.Join(p.Home, "downloads"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			t.Errorf("the copy saved %s", path)
		}
		return nil
	})
}

func leavesTheTabAlone(t *testing.T, p *harness.Product) {
	const state = `[localStorage.a, sessionStorage.a, document.cookie, heard, history.length, frames.length, document.activeElement.id].join()`
	site := harness.NewSite(t, harness.Pages{
		"/": `<input id=b onkeydown="fetch('/api/store', {method: 'POST', body: 'Blue teapot'})" onblur="heard++">
			<p id=o></p><script>var heard = 0, first; localStorage.a = sessionStorage.a = 'mine'; document.cookie = 'a=mine'; b.focus()
			onstorage = onmessage = new BroadcastChannel('app').onmessage = () => heard++
			setInterval(() => o.textContent = (first ??= ` + state + `) == ` + state + ` ? 'Untouched' : ` + state + `, 20)</script>`,
		"/list": `<input autofocus id=i><p>{STORED}</p><p id=o></p><script>i.focus(); history.pushState(0, '', '#1')
			localStorage.a = 'theirs'; sessionStorage.clear(); document.cookie = 'a=theirs'
			new BroadcastChannel('app').postMessage('signed out'); parent.postMessage('ready')
			o.textContent = localStorage.getItem('a') + ' ' + sessionStorage.length + ' ' + document.cookie.match(/a=\w+/)
			if (top != self) top.location = '/blank'</script>`})
	p.Open(t, site.URL)
	p.Call(t, "browser_act", `{"action":"press","value":"x","timeout_ms":8000,
		"expect":[{"stored":"/list","text":"Blue teapot"},{"stored":"/list","text":"theirs 0 a=theirs"}]}`).Want(t, "pass/expected")
	p.Call(t, "browser_expect", `{"expect":[{"of":"#o","eq":"Untouched"}]}`).Want(t, "pass")
}

func hasTheLogin(t *testing.T, p *harness.Product) {
	site := harness.NewSite(t, nil)
	serve(site, "/{$}", func(*http.Request) string {
		return `<script>localStorage.user = 'Ada'; sessionStorage.token = 'tab-only'</script>Home`
	}, "Set-Cookie", "session=secret; HttpOnly; SameSite=Strict")
	serve(site, "/me", func(r *http.Request) string {
		return fmt.Sprintf(`<p id=o></p><script>o.textContent = [localStorage.user, sessionStorage.getItem('token'), %t].join(' ')</script>`,
			strings.Contains(r.Header.Get("Cookie"), "session=secret"))
	})
	p.Open(t, site.URL)
	p.Call(t, "browser_expect", look("/me", "Ada tab-only true", patient)).Want(t, "pass/expected")
}

func isFresh(t *testing.T, p *harness.Product) {
	site := harness.NewSite(t, harness.Pages{"/": addPage})
	writes := func(*http.Request) string { return fmt.Sprint(site.Writes()) }
	serve(site, "/count", writes, "Cache-Control", "max-age=600")
	serve(site, "/list", func(r *http.Request) string {
		return "<p>Page " + writes(r) + `<p id=o></p><script>fetch('/count').then(r => r.text()).then(text => o.textContent = 'Data ' + text.at(-1))</script>`
	}, "Cache-Control", "max-age=600")
	p.Open(t, site.URL)
	p.Call(t, "browser_act", `{"action":"click","target":"#b","expect":[{"stored":"/list","text":"Page 1"},{"stored":"/list","text":"Data 1"}]}`).Want(t, "pass/expected")
}

// The server takes only the token of the page that it sent last, and keeps its notice for one load.
func renewsTheToken(t *testing.T, p *harness.Product) {
	site := harness.NewSite(t, nil)
	var token, saved atomic.Int32
	serve(site, "GET /form", func(*http.Request) string {
		return fmt.Sprintf(`<form onsubmit="fetch('/form', {method: 'POST', body: new FormData(this)}); return false">
			<input type=hidden name=csrf_token value=%d><button>Save</button></form><p>Version %d`, token.Add(1), saved.Load())
	})
	site.Handle("POST /form", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("csrf_token") != fmt.Sprint(token.Load()) {
			http.Error(w, "stale token", http.StatusForbidden)
			return
		}
		saved.Add(1)
	})
	p.Open(t, site.URL+"/form")
	p.Call(t, "browser_act", `{"steps":[{"action":"click","target":"button","expect":[{"stored":".","text":"Version 1"}]},
		{"action":"click","target":"button","expect":[{"request":"POST /form","status":200}]}]}`).Want(t, "pass/expected")
}

func isClosedWhenItHangs(t *testing.T, p *harness.Product) {
	site := harness.NewSite(t, harness.Pages{"/": `<button onclick="this.textContent = 'Alive'">Go</button>`,
		"/frozen": `<script>new EventSource('/hold'); setTimeout(() => { for (;;); }, 100)</script>`})
	var opened, closed atomic.Int32
	// The harness gives handlers a context that outlasts the connection, so its end shows only as a failed write.
	site.Handle("/hold", func(w http.ResponseWriter, _ *http.Request) {
		opened.Add(1)
		defer closed.Add(1)
		if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			_, _ = conn.Read(make([]byte, 1))
			_ = conn.Close()
		}
	})
	p.Open(t, site.URL)
	paths := []string{"/hold", "/frozen"}
	if p.Mode == harness.Pasted {
		paths = paths[:1] // A frame runs on its tab's thread.
	}
	for _, path := range paths {
		before := opened.Load()
		p.Call(t, "browser_expect", look(path, "Blue teapot", 2500)).Want(t, "ambiguous/not_stored").Shows(t, "could not tell")
		harness.Until(t, "the copy to hang up", func() bool { return closed.Load() == opened.Load() })
		if path == "/hold" && opened.Load() == before {
			t.Error("no copy was loaded")
		}
	}
	p.Call(t, "browser_act", `{"action":"click","target":"button","expect":[{"text":"Alive"}]}`).Want(t, "pass/expected")
}

func TestAPastedTabParsesAPageThatRefusesFrames(t *testing.T) {
	parsesAPageThatRefusesFrames(t, harness.Start(t, harness.Options{Mode: harness.Pasted}))
}

func parsesAPageThatRefusesFrames(t *testing.T, p *harness.Product) {
	site := harness.NewSite(t, nil)
	site.Serve("/style.css", "text/css", []byte(".old { display: none }"))
	site.Show(harness.Pages{"/": addPage + `<button id=c onclick="fetch('/api/store', {method: 'POST'})">Clear</button>`,
		"/list": `<link rel=stylesheet href=style.css><h1>Shelf</h1><p class=old>Blue teapot</p><p>{STORED}</p>
			<img src=none onerror="fetch('/sink/handler')"><script>fetch('/sink/script')</script>`}, map[string]string{"X-Frame-Options": "DENY"})
	sink := logOf(site, "/sink/")
	p.Open(t, site.URL)
	p.Call(t, "browser_act", add("/list", patient)).Want(t, "pass/expected").Shows(t, "refuses to be framed")
	const gone = `"expect":[{"stored":"/list","no_text":"Blue teapot"}]`
	p.Call(t, "browser_act", `{"action":"click","target":"#c",`+gone+`}`).Want(t, "pass/expected")
	p.Call(t, "browser_expect", `{"timeout_ms":2000,`+gone+`}`).Want(t, "ambiguous/not_stored").Shows(t, "only where it showed the presence")
	sink.want(t)
}

func TestWhatMayBeLoaded(t *testing.T) {
	for _, mode := range []harness.Mode{harness.Managed, harness.Pasted} {
		t.Run(string(mode), func(t *testing.T) {
			site := harness.NewSite(t, harness.Pages{"/": addPage})
			reached := logOf(site, "/away/")
			p := harness.Start(t, harness.Options{Mode: mode, Flags: []string{"--allow-origin", site.URL}})
			p.Open(t, site.URL)
			for path, cause := range map[string]string{site.Other + "/away/": "not on the tab's origin", "/away/logout": "sign out", "/away/?action=delete": "delete"} {
				p.Call(t, "browser_act", add(path, 0)).Want(t, "error/bad_argument").Shows(t, cause)
			}
			p.Call(t, "browser_act", `{"steps":[{"action":"click","target":"#b"},{"action":"reload","expect":[{"stored":"/away/delete","text":"x"}]}]}`).
				Want(t, "error/bad_argument").Shows(t, "no step was run")
			p.Call(t, "browser_act", `{"action":"click","target":"#b","expect":[{"stored":".","of":"p:nonsense","text":"x"}]}`).Want(t, "error/bad_argument")
			p.Call(t, "browser_expect", look("/api/302?to="+site.Other+"/away/", "Answered", 2500)).Want(t, "ambiguous/not_stored")
			p.Call(t, "browser_expect", look("/report.csv", "a,b", 2500)).Want(t, "ambiguous/not_stored").Shows(t, "could not tell")
			reached.want(t)
			if site.Writes() != 0 {
				t.Error("a step with bad input acted")
			}
		})
	}
}
