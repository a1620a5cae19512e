package verdicts

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"tabproof/test/harness"
)

// These need more of a server, or of a user, than a case can give.

func TestUploadSaysWhatWentWrong(t *testing.T) {
	site, u := harness.NewSite(t, harness.Pages{
		"/": `<button id=dead>Attach</button><input id=f type=file hidden><button id=one onclick="f.click()">Attach one</button>`,
	}), harness.NewUser(t)
	files := []string{u.Write(t, "a.txt", "a"), u.Write(t, "b.txt", "b")}
	p := harness.Start(t, harness.Options{User: u, Client: harness.ClientOptions{Roots: []string{u.Dir}}})
	p.Open(t, site.URL)
	for target, cause := range map[string]string{"#dead": "opened no file chooser", "#one": "takes one file, not 2"} {
		p.Call(t, "browser_act", harness.Args{"action": "upload", "target": target, "files": files}).
			Want(t, "fail/value_rejected").Shows(t, `"acted":true`, cause)
	}
}

func TestAParkedStepLeavesTheServerAlone(t *testing.T) {
	site := harness.NewSite(t, harness.Pages{"/": `<button onclick="fetch('/export',{method:'POST'})">Export</button>`})
	var polls atomic.Int64
	exported := make(chan struct{})
	site.Handle("/export", func(_ http.ResponseWriter, r *http.Request) {
		select {
		case <-exported:
		case <-r.Context().Done():
		}
	})
	site.Handle("/state", func(w http.ResponseWriter, _ *http.Request) {
		polls.Add(1)
		select {
		case <-exported:
			_, _ = w.Write([]byte("done"))
		default:
		}
	})
	p := harness.Start(t, harness.Options{Flags: []string{"--allow-eval"}})
	p.Open(t, site.URL)
	p.Call(t, "browser_act", `{"action":"click","target":"button","expect":[{"read":"fetch:/state","contains":"done"}],"timeout_ms":1500}`).
		Want(t, "ambiguous/still_pending")
	harness.Until(t, "a second with no poll", func() bool {
		before := polls.Load()
		time.Sleep(time.Second)
		return polls.Load() == before
	})
	close(exported)
	p.Call(t, "browser_expect", `{}`).Want(t, "pass/expected")
}

// Together the bodies outweigh the largest message that a pasted tab may send.
func TestAnErrorAmongManyLargeBodies(t *testing.T) {
	site := harness.NewSite(t, harness.Pages{"/": `<button onclick="Promise.all([...Array(120).keys()].map(
		n => fetch('/rows?n=' + n, {method: 'POST'}))).then(() => this.textContent = 'Saved')">Save</button>`})
	site.Handle("/rows", func(w http.ResponseWriter, r *http.Request) {
		problem := map[bool]string{true: "Row 100 is locked"}[r.URL.Query().Get("n") == "100"]
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write([]byte(`{"rows":"` + strings.Repeat("é", 30_000) + `","error":"` + problem + `"}`))
	})
	p := harness.Start(t, harness.Options{Mode: harness.Pasted})
	p.Open(t, site.URL)
	p.Call(t, "browser_act", `{"action":"click","target":"button","expect":[{"text":"Saved"}],"timeout_ms":30000}`).
		Want(t, "ambiguous/met_with_errors").Shows(t, "Row 100 is locked")
	// A step that only waits is told of them all at once.
	p.Call(t, "browser_expect", `{"expect":[{"request":"POST /rows?n=119"}],"timeout_ms":30000}`).Want(t, "pass/expected")
	p.Call(t, "browser_read", `{"values":{"read":"requests"}}`).Shows(t, "POST").Hides(t, "éé")
}

// An answer of a known length will end, and may yet say no. One of no known length may be a stream.
func TestTheRestOfATextAnswerIsAwaitedOnlyIfItHasALength(t *testing.T) {
	site := harness.NewSite(t, harness.Pages{"/": `<script>const start = button => fetch('/job?' + button.id, {method: 'POST'}).then(() => o.append('Queued '))</script>
		<button id=open onclick="start(this)">Start</button><button id=sized onclick="start(this)">Start</button><p id=o></p>`})
	site.Handle("/job", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.RawQuery == "sized" {
			w.Header().Set("Content-Length", "100")
		}
		_, _ = w.Write([]byte("queued"))
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	p := harness.Start(t, harness.Options{})
	p.Open(t, site.URL)
	p.Call(t, "browser_act", `{"action":"click","target":"#open","expect":[{"text":"Queued"}]}`).Want(t, "pass/expected")
	p.Call(t, "browser_act", `{"action":"click","target":"#sized","expect":[{"text":"Queued"}],"timeout_ms":1500}`).Want(t, "ambiguous/still_pending")
}
