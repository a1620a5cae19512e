package debugging

import (
	"io"
	"net/http"
	"sync/atomic"
	"testing"

	"tabproof/test/harness"
)

func (b bench) formPosts(t *testing.T) {
	var posts atomic.Int32
	b.site.Handle("/order", func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			posts.Add(1)
		}
		if r.FormValue("then") == "redirect" {
			http.Redirect(w, r, "/order", http.StatusSeeOther)
			return
		}
		w.Header().Set("Content-Type", "text/html")
		_, _ = io.WriteString(w, `<p>Got `+r.FormValue("x")+`</p><a href=/>Home</a>
			<form method=post><button name=then value=redirect>Again</button><button>Stay</button></form>`)
	})
	b.site.Show(harness.Pages{"/": `<form method=post action=/order><input type=hidden name=action value=save><input type=hidden name=id value=7>
		<input type=hidden name=h value="PHNhbWxw+OlJl/c3Bv=="><input name=sku value=TEAPOT12345><input type=password name=x value=sunshine><button>Send</button></form>`}, nil)
	if b.Mode == harness.Pasted {
		b.Paste(t, b.site.URL, b.Loader(t, harness.Args{"keep": true}))
	} else {
		b.Open(t, b.site.URL)
	}
	act := func(step string, wantPosts int32) harness.Reply {
		t.Helper()
		reply := b.Call(t, "browser_act", step)
		if posts.Load() != wantPosts {
			t.Fatalf("%d posts after %s, want %d: %s", posts.Load(), step, wantPosts, reply.Text)
		}
		return reply
	}
	b.click(t, "text=Send", "Got").Want(t, "pass")
	if b.Mode != harness.Pasted {
		b.read(t, requestIn(t, b.read(t, "requests"), "POST")).Shows(t, "action=save", "id=7", "h=***", "sku=TEAPOT12345", "x=***", "Got ***").Hides(t, "sunshine", "PHNh")
	}
	act(`{"action":"reload"}`, 1).Want(t, "fail/blocked").Shows(t, `"acted":false`, "use open", "accept")
	act(`{"action":"press","value":"F5"}`, 1).Want(t, "ambiguous/blocked").Shows(t, "use open", "accept")
	act(`{"action":"reload","dialog":"accept"}`, 2).Want(t, "pass")
	act(`{"action":"click","target":"text=Again","expect":{"no_text":"sunshine"}}`, 3)
	act(`{"action":"reload"}`, 3).Want(t, "pass")
	if b.Mode == harness.Pasted {
		return // Chrome's error page would end it.
	}
	act(`{"action":"click","target":"text=Stay"}`, 4)
	act(`{"action":"click","target":"text=Home","expect":{"text":"Send"}}`, 4).Want(t, "pass")
	act(`{"action":"back"}`, 4)
	act(`{"action":"reload"}`, 4).Want(t, "fail/blocked")
}
