package sweep

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"tabproof/test/harness"
)

// shop is a site behind a sign-in. It counts the requests for each path.
type shop struct {
	*harness.Site
	mu   sync.Mutex
	hits map[string]int
	// expiresAt is the path whose request ends the session, and expired says that it has.
	expiresAt string
	expired   bool
}

func newShop(t *testing.T) *shop {
	const header = `<header><button onclick="hit('menu')">Menu</button><a href=/shop/>Home</a><a href=/shop/bye>Sign out</a></header>` + sayScript +
		`<script>const hit = (name) => post('/shop/click/' + name).then(say)</script>`
	row := func(name string) string {
		return fmt.Sprintf(`<li>%s <button onclick="hit('%[1]s').then(() => this.parentNode.remove())">Remove</button>`, name)
	}
	content := map[string]string{
		"": `<a href=item/1>One</a> <a href=item/2>Two</a> <a href=item/1/delete>x</a> <a href=list.csv>List</a> <a href=feed>Feed</a>
			<a href=basket>Empty basket</a> <a href=row/1><i class="fa fa-trash"></i></a> <a href=http://other.invalid/>Other</a> <a href=old>Old</a> <a href=gone>Gone</a> <a href="cart?from=${SECRET}">Cart</a>`,
		"item/1": `<button onclick=null.total>Save</button>`,
		"cart":   "<ul>" + row("Rake") + row("Spade") + "</ul>",
		"login":  `<input type=password>`,
	}
	s := &shop{Site: harness.NewSite(t, nil), hits: map[string]int{}}
	s.Handle("/shop/{path...}", func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		path := r.PathValue("path")
		s.hits[path]++
		s.expired = s.expired || path != "" && path == s.expiresAt
		switch body, found := content[path]; {
		case s.expired && path != "login":
			http.Redirect(w, r, "/shop/login", http.StatusFound)
		case path == "old":
			http.Redirect(w, r, "/shop/item/1", http.StatusFound)
		case path == "feed" || r.Method == http.MethodPost:
			w.Header().Set("Content-Type", "text/plain")
			fmt.Fprint(w, "fine")
		case !found:
			http.NotFound(w, r)
		default:
			w.Header().Set("Content-Type", "text/html")
			fmt.Fprint(w, header, body)
		}
	})
	return s
}

func (s *shop) renewUntil(path string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.expiresAt, s.expired = path, false
}

func (s *shop) wantHits(t *testing.T, want map[string]int) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	for path := range maps.Keys(want) {
		if s.hits[path] != want[path] {
			t.Errorf("%s was asked for %d times, want %d", path, s.hits[path], want[path])
		}
	}
}

func TestASiteComesInParts(t *testing.T) {
	site, p := newShop(t), harness.Start(t, harness.Options{})
	p.Open(t, site.URL+"/shop/")
	p.Call(t, "browser_sweep", `{"pages":1001}`).Want(t, "error/bad_argument")
	var all []string
	var reply harness.Reply
	for args := `{"pages":9,"include_risky":true,"timeout_ms":1}`; args != ""; {
		var part struct {
			sweepResult
			NextOffset int `json:"next_offset"`
		}
		if reply = p.Call(t, "browser_sweep", args).Want(t, "reply"); json.Unmarshal([]byte(reply.Text), &part) != nil {
			t.Fatalf("got %s", reply.Text)
		}
		for _, b := range part.Buttons {
			all = append(all, b.Name+" "+b.Status)
		}
		if args = ""; part.NextOffset > 0 {
			args = fmt.Sprintf(`{"offset":%d,"timeout_ms":1}`, part.NextOffset)
		}
	}
	if got := strings.Join(all, ", "); got != "Menu ok, Save broken, Remove ok, Remove ok" {
		t.Errorf("the parts add up to %s", got)
	}
	reply.Shows(t, `"left_out":{"pages":{"not_html":2,"other_origin":1,"risky":4,"same_kind":2},"buttons":{"repeated":2}}`)
	p.Call(t, "browser_sweep", `{"offset":1}`).Shows(t, `"failed_pages":1`, `/shop/gone","error":"the server answered 404","from"`)
	site.wantHits(t, map[string]int{"click/menu": 1, "click/Rake": 1, "click/Spade": 1, "item/2": 0, "item/1/delete": 0, "bye": 0, "list.csv": 0})

	site.renewUntil("cart")
	p.Call(t, "browser_open", harness.Args{"url": site.URL + "/shop/cart"})
	p.Call(t, "browser_sweep", `{"pages":2}`).Want(t, "error/signed_out")
}

func TestTheCommandGoesOnAfterALostSession(t *testing.T) {
	site, user := newShop(t), harness.NewUser(t)
	html := filepath.Join(user.Dir, "sweep.html")
	sweep := func(flags ...string) harness.Result {
		return user.Run(t, append([]string{"sweep", site.URL + "/shop/", "--pages", "3", "--html", html}, flags...)...)
	}
	sweep("--resume").Want(t, 2, "no unfinished sweep")
	site.renewUntil("gone")
	sweep().Want(t, 2, "1 ok, 1 broken, 0 unsure on 2 pages", "led to the sign-in page", "--storage-state", "--resume")
	sweep().Want(t, 2, "/shop/ led to the sign-in page")
	site.renewUntil("")
	sweep("--resume").Want(t, 1, "on 3 pages, of which 1 did not load", "1 past the page limit", "a larger --pages")
	site.wantHits(t, map[string]int{"click/menu": 1})
	if report, err := os.ReadFile(html); err != nil || !strings.Contains(string(report), "data:image/") || !strings.Contains(string(report), "Pages left out: 10") {
		t.Errorf("the HTML report lacks the picture, or what was left out (%v)", err)
	}
}
