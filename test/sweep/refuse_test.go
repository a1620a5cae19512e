package sweep

import (
	"encoding/json"
	"net/http"
	"strings"
	"sync"
	"testing"

	"tabproof/test/harness"
)

// Each way of writing has an address of its own under /write/, so that a leak names its way.
var writingPages = harness.Pages{
	"/ways": `<meta charset=utf-8><p id=out role=status></p><script>
		const say = (text) => { out.textContent = text }, post = (path, init) => fetch(path, {method: "POST", ...init})
		const tell = (r) => say(r.status == 500 ? "Could not save" : "Saved")
		const worker = new Worker("/worker.js"); worker.onmessage = (e) => tell(e.data)
		navigator.serviceWorker.register("/service.js")
		if (window.SharedWorker) var shared = new SharedWorker("/shared.js")
		for (const path of [localStorage.outbox].filter(Boolean)) post(path)
		if (document.cookie.includes("box=1")) post("/write/cookie"); else document.cookie = "inbox=0"
		caches.match("/outbox").then((found) => found && post("/write/cache"))
		const opening = indexedDB.open("app"), outbox = () => opening.result.transaction("outbox", "readwrite").objectStore("outbox")
		opening.onupgradeneeded = () => opening.result.createObjectStore("outbox", {autoIncrement: true})
		opening.onsuccess = () => { outbox().getAll().onsuccess = (e) => e.target.result.forEach((path) => post(path)) }
		const atUnload = () => addEventListener("pagehide", () => { navigator.sendBeacon("/write/unload"); post("/write/keepalive", {keepalive: true}) })
		</script><main>
		<button onclick="post('/write/fetch'); say('Saved')">Lies</button>
		<button onclick="this.textContent = 'Following'; const x = new XMLHttpRequest; x.open('PUT', '/write/xhr'); x.send()">Follow</button>
		<button onclick="post('{OTHER}/write/cors', {headers: {'X-Token': '1'}, credentials: 'include'}).then(tell)">Other site</button>
		<button onclick="post('/write/echo').then((r) => r.text()).then(say)">Echoes</button>
		<button onclick="worker.postMessage(0)">Worker</button>
		<button onclick="post('/graphql', {body: JSON.stringify({query: '{ me }'})}).then((r) => say('Read ' + r.status))">Query</button>
		<button onclick="navigator.sendBeacon('/write/beacon'); post('/write/analytics'); say('Help')">Tracked</button>
		<button onclick="window.open('/writer')">Popup</button>
		<form method=post action=/write/form><button>Form</button></form>
		<form method=post action=/write/blank target=_blank><button>New tab</button></form>
		<form onsubmit="atUnload(); document.cookie = 'outbox=1'; document.cookie = 'inbox=1'; self.caches.open('app').then((c) => c.put('/outbox', new Response)); outbox().add(localStorage.outbox = '/write/queue'); setInterval(post, 20000, '/write/retry'); post('/write/queue'); return false">
		<button>Queues</button></form></main><aside>
		<button onclick="frames[0].postMessage(0, '*'); say('Told')">Frame</button> <iframe src={OTHER}/framed></iframe>
		<button onclick="navigator.serviceWorker.ready.then((r) => r.active.postMessage(0)); shared?.port.postMessage(0); say('Asked')">Helpers</button>
		</aside>`,
	"/framed":     `<script>onmessage = () => fetch("/write/frame", {method: "DELETE"})</script>`,
	"/writer":     `<script>fetch("/write/load", {method: "POST"}); onpagehide = () => navigator.sendBeacon("/write/close")</script>`,
	"/worker.js":  `onmessage = () => fetch("/write/worker", {method: "POST"}).then((r) => postMessage({status: r.status}))`,
	"/shared.js":  `onconnect = (e) => { e.ports[0].onmessage = () => fetch("/write/shared", {method: "POST"}) }`,
	"/service.js": `onmessage = () => setInterval(() => fetch("/write/service", {method: "POST"}), 100)`,
	"/retries": `<p id=out></p><script>const save = () => fetch("/write/retry", {method: "POST"}).then((r) => r.ok || setTimeout(save, 50))</script>
		<button onclick="out.textContent = 'Ready'">First</button> <button onclick=save()>Save</button>
		<button hidden id=real onclick="fetch('/api/200', {method: 'POST'}).then((r) => out.textContent = 'Got ' + r.status)">Real</button>
		<a href=# onclick="real.hidden = false">More</a>`,
}

// writingSite serves writingPages. leaks lists the writes that have reached it.
func writingSite(t *testing.T) (site *harness.Site, leaks func() string) {
	site = harness.NewSite(t, writingPages)
	var mu sync.Mutex // guards got
	var got []string
	site.Handle("/write/", func(_ http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		got = append(got, r.Method+" "+r.URL.Path)
	})
	site.Serve("/graphql", "application/json", []byte(`{"data":{}}`))
	return site, func() string {
		mu.Lock()
		defer mu.Unlock()
		return strings.Join(got, ", ")
	}
}

func TestRefusedWrites(t *testing.T) {
	for _, mode := range []harness.Mode{harness.Managed, harness.Extension} {
		t.Run(string(mode), func(t *testing.T) {
			t.Parallel()
			site, leaks := writingSite(t)
			p := harness.Start(t, harness.Options{Mode: mode})
			p.Open(t, site.URL+"/ways#top")
			// A mock with only a delay sends its request on.
			p.Call(t, "browser_setup", `{"mocks":[{"request":"/write/fetch","delay_ms":1},{"request":"POST /api/200","status":202,"times":1}]}`)
			reply := p.Call(t, "browser_sweep", `{"writes":"refuse","target":"main"}`).Want(t, "reply")
			wantButtons(t, reply.Text, "Lies: broken/false_success POST /write/fetch Saved", "Follow: broken/false_success PUT Following",
				"Other site: ok/error_shown Could", "Echoes: ok/error_shown refused", "Worker: ok/error_shown", "Query: ok/changed 200",
				"Tracked: ok/changed", "Popup: ok/changed", "Form: ok/error_shown /write/form", "New tab: ok/error_shown", "Queues: broken/silent_failure")
			var report struct {
				Refused int `json:"refused_writes"`
			}
			if err := json.Unmarshal([]byte(reply.Text), &report); err != nil || report.Refused < 10 {
				t.Errorf("too few refused writes are counted: %s", reply.Text)
			}
			if tabs := p.Tabs(t); len(tabs) != 1 || !strings.Contains(tabs[0].URL, "/ways") {
				t.Errorf("the tabs are %v", tabs)
			}
			// These writes may leave before their click's verdict or after it, so only a leak is looked for.
			p.Call(t, "browser_sweep", `{"writes":"refuse","target":"aside"}`).Shows(t, `"name":"Frame"`, `"name":"Helpers"`)
			// This load would send what the page had queued.
			p.Call(t, "browser_act", `{"action":"reload","expect":[{"text":"Queues"}]}`).Want(t, "pass/expected")

			// A call that ends with a retry under way, and then one that is cancelled in the middle of it.
			p.Call(t, "browser_open", harness.Args{"url": site.URL + "/retries"})
			p.Call(t, "browser_sweep", `{"writes":"refuse","timeout_ms":1}`).Shows(t, `"next_offset":1`)
			p.Call(t, "browser_sweep", `{"offset":1}`).Shows(t, "/write/retry was refused")

			// The agent's mock is unspent, and after it writes reach the server again.
			p.Call(t, "browser_act", `{"action":"click","target":"text=More"}`)
			p.Call(t, "browser_act", `{"action":"click","target":"#real","expect":[{"text":"Got 202"}]}`).Want(t, "pass/expected")
			p.Call(t, "browser_act", `{"action":"click","target":"#real","expect":[{"text":"Got 200"}]}`).Want(t, "pass/expected")
			if got := leaks(); got != "" {
				t.Errorf("the server got %s", got)
			}
		})
	}
}
