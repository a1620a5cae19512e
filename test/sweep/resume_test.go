package sweep

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"tabproof/test/harness"
)

func TestALongSweepComesInParts(t *testing.T) {
	// Each click takes its own row away, so an offset into a new list would skip every other one.
	var rows strings.Builder
	for _, name := range []string{"Ada", "Bo", "Cy", "Di", "Ed"} {
		fmt.Fprintf(&rows, `<li>%s <button onclick="fetch('/archive/%[1]s', {method: 'POST'}).then(() => this.parentNode.remove())">Archive</button>`, name)
	}
	site, p := harness.NewSite(t, harness.Pages{"/": "<ul>" + rows.String() + "</ul>"}), harness.Start(t, harness.Options{})
	cancellable, cancel := context.WithCancel(t.Context())
	defer cancel()
	var mu sync.Mutex
	var archived []string
	site.Handle("POST /archive/{name}", func(_ http.ResponseWriter, r *http.Request) {
		mu.Lock()
		archived = append(archived, r.PathValue("name"))
		mu.Unlock()
		if r.PathValue("name") == "Cy" {
			cancel()
			<-r.Context().Done()
		}
	})
	sweep := func(args string) harness.Reply { return p.Call(t, "browser_sweep", args) }
	p.Open(t, site.URL)
	sweep(`{"offset":1}`).Want(t, "error/bad_argument").Shows(t, "no sweep")

	wantButtons(t, sweep(`{"timeout_ms":1}`).Shows(t, `"remaining":4,"next_offset":1`, "offset:1").Text, "Archive: ok Ada")
	sweep(`{"offset":2}`).Want(t, "error/bad_argument").Shows(t, "only to 1")
	sweep(`{"offset":1,"include_risky":true}`).Want(t, "error/bad_argument").Shows(t, "began with")
	p.Call(t, "browser_open", harness.Args{"url": site.URL + "/blank"}).Want(t, "pass")
	sweep(`{"offset":1}`).Want(t, "error/bad_argument").Shows(t, "has left")
	p.Call(t, "browser_open", harness.Args{"url": site.URL}).Want(t, "pass")

	// The client gives up while the third button waits for its answer, and asks again.
	if reply, err := p.Try(cancellable, "browser_sweep", `{"offset":1}`); err == nil {
		t.Fatalf("the cancelled call replied %s", reply.Text)
	}
	wantButtons(t, sweep(`{"offset":1}`).Hides(t, "next_offset").Text, "Archive: ok Bo", "Archive: unsure/interrupted", "Archive: ok Di", "Archive: ok Ed")
	mu.Lock()
	defer mu.Unlock()
	if got := strings.Join(archived, " "); got != "Ada Bo Cy Di Ed" {
		t.Errorf("the server was asked to archive %s, want each once", got)
	}
}
