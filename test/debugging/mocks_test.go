package debugging

import (
	"net/http"
	"testing"

	"tabproof/test/harness"
)

// savePage has a button for each way in which a page may take a failed save.
const savePage = `<button id=honest onclick="save('/api/200')">Save</button><button id=other onclick="save(OTHER + '/shared/api/200')">Save there</button>
	<button id=liar onclick="o.textContent = ''; fetch('/api/200', {method: 'POST'}).catch(() => {}).then(() => o.textContent = 'Saved')">Lie</button>
	<button id=both onclick="save('/api/200').then(() => s.textContent = 'Changes saved')">Both</button>
	<button id=xhr onclick="o.textContent = ''; const x = new XMLHttpRequest(); x.open('POST', '/api/200'); x.responseType = 'json'
		x.onloadend = () => o.textContent = x.status == 201 ? 'Made ' + x.response.name : 'Could not save'; x.send('a')">Old</button>
	<button id=beacon onclick="navigator.sendBeacon('/api/200', 'a'); o.textContent = 'Saved'">Beacon</button>
	<button id=list onclick="fetch('/api/store').then(r => r.json()).then(names => o.textContent = names.join())">List</button>
	<p id=o></p><p id=s></p><script>
	async function save(url) {
		o.textContent = s.textContent = ''
		try {
			const r = await fetch(url, {method: 'POST', credentials: 'include', headers: {'Content-Type': 'application/json'}, body: '{}'})
			if (!r.ok) throw new Error('HTTP ' + r.status)
			o.textContent = 'Saved'
		} catch (e) { console.error(e); o.textContent = 'Could not save' }
	}</script>`

func (b bench) wantWrites(t *testing.T, want int) {
	t.Helper()
	if got := b.site.Writes(); got != want {
		t.Errorf("%d writes reached the server, want %d", got, want)
	}
}

func (b bench) mocks(t *testing.T) {
	b.show(t, harness.Pages{"/": savePage + `<script>const OTHER = '` + b.site.Other + `'</script>`, "/kept": "Kept: {STORED}"})
	b.site.Handle("/shared/", func(w http.ResponseWriter, r *http.Request) {
		// Even offline, Chrome asks another origin whether it may write.
		if r.Method != http.MethodOptions {
			t.Error("a write reached the other origin")
		}
		for name, value := range map[string]string{"Origin": b.site.URL, "Credentials": "true", "Headers": "content-type"} {
			w.Header().Set("Access-Control-Allow-"+name, value)
		}
	})
	const mocked = `"mocked":true`
	// afresh clears the page's messages, so that the next one is new.
	afresh := func() { b.read(t, "js:o.textContent = s.textContent = ''").Want(t, "reply") }

	failures := []string{`{"mocks":[{"request":"POST /api/200","status":500}]}`, `{"mocks":[{"request":"POST /api/200","abort":true}]}`}
	if b.Mode != harness.Pasted {
		failures = append(failures, `{"reset":true,"offline":true}`)
	}
	for _, failure := range failures {
		b.setUp(t, failure)
		for _, button := range []string{"#honest", "#xhr", "#other"} {
			b.click(t, button, "Could not save").Want(t, "pass/expected").Shows(t, mocked)
			afresh()
		}
		b.click(t, "#liar", "Saved").Want(t, "ambiguous/met_with_errors").Shows(t, mocked, "claims success")
		afresh()
		b.click(t, "#beacon", "Saved").Want(t, "ambiguous/met_with_errors").Shows(t, mocked, "claims success")
		afresh()
	}
	b.click(t, "#both", "Could not save").Want(t, "ambiguous/met_with_errors").Shows(t, "claims success")
	afresh()
	b.click(t, "#liar", "Could not save").Want(t, "fail/page_error").Shows(t, "claims success")
	b.read(t, "requests").Shows(t, "500 in", "mocked:true")
	b.Call(t, "browser_expect", `{"expect":{"stored":"/kept","text":"Kept"}}`).Want(t, "pass")

	b.setUp(t, `{"reset":"all","mocks":[{"request":"POST /api/200","status":201,"body":{"name":"Ada"}},
		{"request":"GET /api/store","body":"[\"Tea\"]"},{"request":"/kept","body":"Kept: Ada"}]}`)
	b.click(t, "#xhr", "Made Ada").Want(t, "pass").Shows(t, mocked)
	b.click(t, "#other", "Saved").Want(t, "pass").Shows(t, mocked)
	b.Call(t, "browser_act", `{"steps":[{"action":"click","target":"#list","expect":{"text":"Tea"}},{"action":"focus","target":"#xhr"}]}`).
		Want(t, "pass").Shows(t, "pass expected; mocked:true")
	b.Call(t, "browser_expect", `{"expect":{"stored":"/kept","no_text":"Ada"}}`).Want(t, "pass")

	b.read(t, "fetch:/kept").Shows(t, "Kept").Hides(t, "Ada")

	b.setUp(t, `{"mocks":[{"request":"POST /api/200","status":200,"delay_ms":60000}]}`)
	b.Call(t, "browser_act", `{"action":"click","target":"#honest","timeout_ms":1000}`).Want(t, "ambiguous/still_pending").Shows(t, mocked)
	b.wantWrites(t, 0)

	b.setUp(t, `{"mocks":[{"request":"POST /api/200","delay_ms":20}]}`)
	b.click(t, "#liar", "Saved").Want(t, "pass").Hides(t, "mocked")
	b.wantWrites(t, 1)
}

func (b bench) mocksAcrossPages(t *testing.T) {
	b.site.Show(harness.Pages{"/": savePage}, nil)
	if b.Mode == harness.Pasted {
		b.Paste(t, b.site.URL, b.Loader(t, harness.Args{"keep": true}))
	} else {
		b.Open(t, b.site.URL)
	}
	b.setUp(t, `{"mocks":[{"request":"POST /api/200","status":503,"times":2}]}`)
	for range 2 {
		b.click(t, "#honest", "Could not save").Want(t, "pass")
		b.Call(t, "browser_act", `{"action":"reload"}`).Want(t, "pass")
	}
	b.setUp(t, `{}`).Shows(t, "503, used 2 of 2")
	b.wantWrites(t, 0)
	b.click(t, "#honest", "Saved").Want(t, "pass").Hides(t, "mocked")
	b.wantWrites(t, 1)
}

func (b bench) writesThatMissTheirMock(t *testing.T) {
	b.show(t, harness.Pages{"/": `<button id=shared onclick="new SharedWorker('/shared.js').port.onmessage = e => o.textContent = e.data">Share</button>
		<form method=post action=/api/200 target=_blank><button id=blank>Send</button></form><p id=o></p>`})
	b.site.Handle("/shared.js", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/javascript")
		_, _ = w.Write([]byte(`onconnect = e => fetch('/api/200', {method: 'POST'}).then(() => e.ports[0].postMessage('Saved'))`))
	})
	b.setUp(t, `{"mocks":[{"request":"POST /api/200","status":500}]}`)
	b.click(t, "#shared", "Saved").Shows(t, "No mock was used")
	b.Call(t, "browser_act", `{"action":"click","target":"#blank"}`).Want(t, "ambiguous").Shows(t, "may have reached the server")
}

// heldWriteEndsWithTheBrowser ends the product, and so runs last.
func (b bench) heldWriteEndsWithTheBrowser(t *testing.T) {
	b.show(t, harness.Pages{"/": savePage})
	b.setUp(t, `{"mocks":[{"request":"POST /api/200","status":500,"delay_ms":60000}]}`)
	b.Call(t, "browser_act", `{"action":"click","target":"#honest","timeout_ms":500}`).Want(t, "ambiguous/still_pending")
	b.Process.Stop(t)
	b.wantWrites(t, 0)
}

func (b bench) pastedRefusals(t *testing.T) {
	b.show(t, harness.Pages{"/": savePage})
	b.Call(t, "browser_setup", `{"offline":true,"mocks":[{"request":"POST","status":500}]}`).Want(t, "error/unsupported").Shows(t, "offline", "extension")
	b.click(t, "#honest", "Saved").Want(t, "pass")

	// Trusted input is sent to a copy in managed Chrome, which must have the mocks.
	b.setUp(t, `{"mocks":[{"request":"POST","status":500}]}`)
	b.Call(t, "browser_act", `{"action":"click","target":"#honest","input":"trusted","expect":{"text":"Could not save"},"timeout_ms":30000}`).
		Want(t, "pass").Shows(t, `"mocked":true`, `"input":"trusted"`)
	b.wantWrites(t, 1)
}
