package debugging

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"tabproof/test/harness"
)

// serveRefusal adds a route that answers 422, and echoes what it was sent.
func (b bench) serveRefusal() {
	b.site.Handle("/refuse", func(w http.ResponseWriter, r *http.Request) {
		sent, _ := io.ReadAll(r.Body)
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Set-Cookie", "sid=fresh-session-77; HttpOnly")
		w.Header().Set("X-Trace", "trace-41")
		w.WriteHeader(http.StatusUnprocessableEntity)
		_, _ = fmt.Fprintf(w, `{"errors":{"password":"is too short"},"padding":%q,"got":%q,"last":"the end"}`, strings.Repeat("x ", 200), sent)
	})
	b.site.Serve("/blob", "application/octet-stream", []byte("\x00\x01\xff\xfe"))
	b.site.Serve("/large", "text/plain", []byte(strings.Repeat("word ", 80_000)))
}

func (b bench) details(t *testing.T) {
	b.show(t, harness.Pages{"/": `<input id=k><input id=p type=password value="typed by hand">
		<button id=save onclick="fetch('/refuse?token=in-query', {method: 'POST', headers: {Authorization: 'Bearer bearer-token-9', 'X-App': 'shop'},
			body: JSON.stringify({name: 'Ada', note: k.value, word: p.value, new_password: 'in no field'})})">Save</button>
		<button id=xhr onclick="const x = new XMLHttpRequest(); x.open('PUT', '/refuse'); x.setRequestHeader('X-App', 'old'); x.send('qty=3')">Put</button>
		<button id=get onclick="Promise.all(['/blob', '/large'].map(u => fetch(u).then(r => r.blob()))).then(() => this.append(' done'))">Get</button>
		<script>document.cookie = 'sid=old-session-55'; fetch('/api/500')
		const autosave = setInterval(() => window.due && (clearInterval(autosave), fetch('/api/409', {method: 'POST', body: 'too late'})), 20)</script>`})
	b.Call(t, "browser_act", `{"action":"fill","target":"#k","value":"${KEY}"}`).Want(t, "pass")

	// The page never reads this answer.
	failed := b.click(t, "#save", "Saved").Want(t, "fail/page_error").Shows(t, `"id":`)
	read := requestIn(t, failed, "hint")
	details := b.read(t, read).Shows(t, "POST "+b.site.URL+`/refuse\n422 in `, "X-App: shop", "Authorization: Bearer ***", "trace-41",
		`\"name\":\"Ada\"`, "is too short", "the end").
		Hides(t, "in-query", "bearer-token-9", "old-session-55", "fresh-session-77", secret, "typed by hand", "in no field")
	if b.Mode != harness.Pasted {
		details.Shows(t, "Cookie: sid=***", "Set-Cookie: sid=***; HttpOnly")
	}

	var whole, page struct {
		Values     struct{ V string }
		NextOffset int `json:"next_offset"`
	}
	details.Decode(t, &whole)
	var joined strings.Builder
	for more := true; more; more = page.NextOffset > 0 {
		reply := b.Call(t, "browser_read", harness.Args{"values": harness.Args{"name": "v", "read": read}, "offset": page.NextOffset, "limit": 97})
		page.NextOffset = 0
		reply.Decode(t, &page)
		joined.WriteString(page.Values.V)
	}
	if joined.String() != whole.Values.V {
		t.Errorf("the pages join into\n%s\nwant\n%s", &joined, whole.Values.V)
	}

	b.read(t, requestIn(t, b.click(t, "#xhr", "Saved"), "hint")).Shows(t, "PUT ", "X-App: old", `Request body:\nqty=3`, "the end")
	b.click(t, "#get", "done").Want(t, "pass").Hides(t, `"id"`, "request:")
	list := b.read(t, "requests")
	b.read(t, requestIn(t, list, "/blob 200")).Shows(t, "Response body: binary (application/octet-stream, 4 bytes)")
	b.read(t, requestIn(t, list, "/large 200")).Shows(t, "), cut after ", "word word", "next_offset")
	b.read(t, "js:window.due = true").Want(t, "reply")
	var next harness.Reply
	harness.Until(t, "the late failure", func() bool {
		next = b.Call(t, "browser_expect", `{"expect":{"text":"done"}}`)
		return strings.Contains(next.Text, `"late"`)
	})
	b.read(t, requestIn(t, next, `"late"`)).Shows(t, "too late")
	b.read(t, "request:9999").Want(t, "error/not_found").Shows(t, "requests")
}

func (b bench) loadsAndForms(t *testing.T) {
	b.show(t, harness.Pages{"/": `<script src=/api/404></script><form method=post action=/refuse>
		<input name=title value="Blue teapot"><input name="user[password]" type=password value="hunter 22"><input type=hidden name=nonce value=n0nce><button>Send</button></form>
		<script>fetch('/api/503'); fetch('` + b.site.Other + `/api/200')</script>`})
	var list harness.Reply
	harness.Until(t, "the page's requests to end", func() bool {
		list = b.read(t, "requests")
		return strings.Contains(list.Text, "CORS") && strings.Contains(list.Text, "503 in")
	})
	list.Shows(t, "/api/404 404")
	b.read(t, requestIn(t, list, "GET "+b.site.URL+"/ 200")).Shows(t, "<form method=post", "Blue teapot").Hides(t, "hunter", "n0nce")

	posted := requestIn(t, b.click(t, "text=Send", "Saved").Want(t, "fail/page_error"), "hint")
	b.Call(t, "browser_open", harness.Args{"url": b.site.Other + "/blank"}).Want(t, "pass")
	b.read(t, posted).Shows(t, "title=Blue+teapot", "is too short").Hides(t, "hunter")
	b.read(t, requestIn(t, list, "/api/503")).Shows(t, `Response body:\n`)
}

func (b bench) storageAndConsole(t *testing.T) {
	b.site.Handle("/login", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Set-Cookie", "login=hidden-value; HttpOnly")
	})
	b.show(t, harness.Pages{"/": `<button onclick="document.cookie = 'seen=cookie-value'; localStorage.copy = 'cookie-value'; localStorage.theme = 'dark'; localStorage.access_token = 'eyJ0.abc.123'
		sessionStorage.cart = '[17]'; for (let i = 1; i <= 230; i++) console.log('line', i + '.'); fetch('/login').then(() => this.append(' done'))">Go</button>`})
	b.click(t, "button", "done").Want(t, "pass")
	stored := b.read(t, "storage").Shows(t, `\nseen\n`, "theme = dark", "cart = [17]", "access_token = ***").Hides(t, "cookie-value", "hidden-value")
	if b.Mode != harness.Pasted {
		stored.Shows(t, "login (HttpOnly)")
	}
	b.Call(t, "browser_read", `{"values":{"read":"console"},"limit":200}`).Shows(t, "line 31.", "line 230.", "30 older").Hides(t, "next_offset")
}

func TestRequestsObeyTheGuards(t *testing.T) {
	site := harness.NewSite(t, nil)
	site.Show(harness.Pages{"/": `<iframe src="` + site.Other + `/inner"></iframe>`, "/inner": "Out of bounds"}, nil)
	b := bench{harness.Start(t, harness.Options{Flags: []string{"--allow-origin", site.URL}}), site}

	b.Call(t, "browser_setup", `{"color_scheme":"dark","timezone":"Mars/Olympus"}`).Want(t, "error/bad_argument").Shows(t, "Mars/Olympus")
	b.Call(t, "browser_setup", `{"mocks":[{"request":"/","body":"<script></script>"}]}`).Want(t, "error/eval_not_allowed")
	if tabs := b.Tabs(t); len(tabs) > 0 {
		t.Errorf("bad input opened %v", tabs)
	}
	b.setUp(t, `{"mocks":[{"request":"/outside","status":200}],"locale":"fr"}`).Shows(t, `"tab":"t1"`)
	b.Call(t, "browser_open", harness.Args{"url": site.URL}).Want(t, "pass").Shows(t, `"tab":"t1"`)
	b.read(t, "storage").Want(t, "error/eval_not_allowed")
	b.read(t, "requests").Shows(t, "[request:1]").Hides(t, "/inner")
	b.read(t, "request:2").Want(t, "error/not_found")
	b.read(t, "request:1").Shows(t, "Accept-Language: fr")
}
