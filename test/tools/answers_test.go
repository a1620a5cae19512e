package tools

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"tabproof/test/harness"
)

// TestAnswersAreReadUnnoticed holds what needs a server of its own: the other tests of answers are verdict cases.
func TestAnswersAreReadUnnoticed(t *testing.T) {
	site := harness.NewSite(t, nil)
	hungUp := make(chan struct{}, 1)
	site.Handle("/chat", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", r.URL.Query().Get("type"))
		// The site's requests outlive their clients, so only a failed write tells that this one has gone.
		for r.Context().Err() == nil {
			if _, err := io.WriteString(w, "{\"token\":\"a\"}\n\n"); err != nil || http.NewResponseController(w).Flush() != nil {
				hungUp <- struct{}{}
				return
			}
			time.Sleep(20 * time.Millisecond)
		}
	})
	site.Handle("/broken", func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusInternalServerError)
		_, _ = fmt.Fprintf(w, `<!doctype html><title>KeyError</title><style>%s</style><h1>No shelf for p&amp;ssword</h1>`, strings.Repeat("a{color:red}", 4000))
	})
	p := harness.Start(t, harness.Options{})
	click := func(t *testing.T, script string) harness.Reply {
		t.Helper()
		site.Show(harness.Pages{"/": `<input type=password value="p&amp;ssword"><button id=b>Ask</button><p id=o></p>
			<script>b.onclick = async () => { ` + script + `; o.textContent = 'Stopped' }</script>`}, nil)
		p.Open(t, site.URL)
		return p.Call(t, "browser_act", `{"action":"click","target":"#b","expect":[{"text":"Stopped"}]}`)
	}
	for name, c := range map[string]struct{ kind, stop string }{
		"a reader is cancelled": {"application/json", `const r = body.getReader(); await r.read(); await r.cancel()`},
		"a loop is left":        {"text/event-stream", `for await (const _ of body) break`},
		"a pipe is cancelled":   {"application/x-ndjson", `const r = body.pipeThrough(new TextDecoderStream).getReader(); await r.read(); await r.cancel()`},
		"a pipe is aborted":     {"text/event-stream", `await body.pipeTo(new WritableStream({write() { throw 0 }})).catch(() => {})`},
	} {
		t.Run(name, func(t *testing.T) {
			click(t, `const {body} = await fetch('/chat?type=`+c.kind+`', {method: 'POST'}); `+c.stop).Want(t, "pass/expected")
			select {
			case <-hungUp:
			case <-time.After(10 * time.Second):
				t.Error("the server is still streaming")
			}
		})
	}
	t.Run("an error page is told in words", func(t *testing.T) {
		click(t, `await fetch('/broken', {method: 'POST'})`).Want(t, "ambiguous/met_with_errors").Shows(t, `"detail":"KeyError: No shelf for ***"`)
	})
}
