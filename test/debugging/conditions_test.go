package debugging

import (
	"bytes"
	"fmt"
	"image/png"
	"net/http"
	"strings"
	"sync"
	"testing"

	"tabproof/test/harness"
)

// report writes what a document can tell of its conditions, once it is clicked.
const report = `<meta name=viewport content="width=device-width"><button onclick="o.textContent = [innerWidth == 393 ? 'narrow' : 'wide', navigator.onLine ? 'online' : 'offline',
	matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light', matchMedia('(pointer: coarse)').matches ? 'touch' : 'mouse', /iPhone/.test(navigator.userAgent) ? 'iPhone' : 'desktop',
	navigator.language, (1234.5).toLocaleString(), Intl.DateTimeFormat().resolvedOptions().timeZone, ++n].join(' ')">Tell</button><p id=o></p><script>let n = 0</script>`

const blanks = `"mocks":[{"request":"","status":0,"body":"","content_type":"","delay_ms":0,"abort":false,"times":0}],"offline":false,"color_scheme":"","device":"",
	"locale":"","timezone":"","geolocation":"","permissions":[],"credentials":"","headers":[{"name":"","value":""}],"tab":""`

func (b bench) emulation(t *testing.T) {
	b.show(t, harness.Pages{"/": report + `<iframe src="` + b.site.Other + `/inner"></iframe>`,
		"/inner": report + `<button id=w onclick="fetch('/api/200', {method: 'POST'}).then(r => o.textContent = 'Got ' + r.status)">Write</button>`})
	const emulated = "dark touch iPhone de-DE 1.234,5 Asia/Tokyo"
	b.setUp(t, `{"color_scheme":"dark","device":"iphone 15","locale":"de-DE","timezone":"Asia/Tokyo","mocks":[{"request":"POST /api","status":201}]}`).
		Shows(t, `"device":"iPhone 15 (393x659)"`)
	b.Call(t, "browser_setup", `{"color_scheme":"light","device":"Nokia 3310"}`).Want(t, "error/bad_argument").Shows(t, "Nokia 3310")
	for range 2 {
		b.click(t, "text=Tell", "narrow online "+emulated).Want(t, "pass")
		b.click(t, "iframe >> text=Tell", "wide online "+emulated).Want(t, "pass")
		b.click(t, "iframe >> #w", "Got 201").Want(t, "pass").Shows(t, `"mocked":true`)
		b.Call(t, "browser_act", `{"action":"reload"}`).Want(t, "pass")
	}
	b.wantWrites(t, 0)

	b.setUp(t, `{"offline":true}`)
	b.setUp(t, `{`+blanks+`,"reset":[]}`).Shows(t, `"offline":true`, "Asia/Tokyo", "POST /api")
	b.click(t, "text=Tell", "narrow offline").Want(t, "pass")
	b.setUp(t, `{`+blanks+`,"reset":["offline"]}`).Shows(t, "Asia/Tokyo").Hides(t, "offline")
	b.setUp(t, `{"offline":true}`)
	b.setUp(t, `{"offline":false}`).Hides(t, "offline")

	if b.Mode == harness.Managed {
		b.setUp(t, `{"geolocation":{"latitude":52.5,"longitude":13.4},"permissions":["notifications"]}`)
		b.read(t, "js:new Promise(done => navigator.geolocation.getCurrentPosition(p => done(p.coords.latitude + ' ' + Notification.permission), e => done(e.message)))").
			Shows(t, "52.5 granted")
	} else {
		b.Call(t, "browser_setup", `{"permissions":["camera"]}`).Want(t, "error/unsupported")
		b.setUp(t, `{"geolocation":"52.5,13.4"}`)
	}
	b.setUp(t, `{"reset":true}`).Shows(t, "no condition holds")
	b.Call(t, "browser_act", `{"action":"reload"}`).Want(t, "pass")
	b.click(t, "text=Tell", "wide online light").Want(t, "pass").Hides(t, "Tokyo", "de-DE", "iPhone", "touch", "1.234,5")
	b.read(t, "js:navigator.permissions.query({name: 'geolocation'}).then(p => p.state)").Hides(t, "granted")
}

// A page with no viewport tag is zoomed out, and one that is too wide is seen through a viewport of its own.
func (b bench) clicksOnAPhone(t *testing.T) {
	const buttons = `<button id=near onclick="this.append(' pressed')">Near</button><button id=aside style="margin-left:1100px" onclick="this.append(' pressed')">Aside</button><div style="width:2400px;height:3000px"></div>
		<button id=far style="margin-left:2200px;white-space:nowrap" onclick="this.append(' pressed')">Far</button>
		<p style="margin-left:2150px;font-size:16px;white-space:nowrap"><span style="background:red">` + secret + `</span></p><div style="height:900px"></div>`
	b.show(t, harness.Pages{"/": "", "/zoomed": buttons, "/wide": `<meta name=viewport content="width=device-width,initial-scale=1">` + buttons})
	b.setUp(t, `{"device":"phone"}`)
	for _, path := range []string{"/zoomed", "/wide"} {
		b.Call(t, "browser_open", harness.Args{"url": b.site.URL + path}).Want(t, "pass")
		b.click(t, "#aside", "Aside pressed").Want(t, "pass")
		b.click(t, "#far", "Far pressed").Want(t, "pass")
		wantNoRed(t, b.Call(t, "browser_screenshot", nil).Shows(t, "painted"))
		b.click(t, "#near", "Near pressed").Want(t, "pass")
	}
}

// wantNoRed fails if any of the secret's red ground can be seen.
func wantNoRed(t *testing.T, shot harness.Reply) {
	t.Helper()
	picture, err := png.Decode(bytes.NewReader(shot.Blocks[0].Data))
	if err != nil {
		t.Fatal(err)
	}
	for y := range picture.Bounds().Dy() {
		for x := range picture.Bounds().Dx() {
			if r, g, _, _ := picture.At(x, y).RGBA(); r > 0xf000 && g < 0x1000 {
				t.Fatalf("the secret shows at %d,%d", x, y)
			}
		}
	}
}

func (b bench) credentials(t *testing.T) {
	var (
		mu   sync.Mutex
		seen = map[string]string{}
	)
	b.site.Handle("/private/", func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		mu.Lock()
		defer mu.Unlock()
		seen[strings.TrimPrefix(r.URL.Path, "/private/")] = strings.TrimSpace(user + " " + password + " " + r.Header.Get("X-Team"))
		switch {
		case r.URL.Query().Has("to"):
			http.Redirect(w, r, r.URL.Query().Get("to"), http.StatusTemporaryRedirect)
		case user == "":
			_, _ = fmt.Fprint(w, "Stranger")
		default:
			_, _ = fmt.Fprintf(w, `<p>Welcome, %s of %s<img src="%s/private/image">`, user, r.Header.Get("X-Team"), b.site.Other)
		}
	})
	if b.Mode == harness.Extension {
		b.show(t, harness.Pages{"/": ""})
	}
	b.setUp(t, `{"credentials":"ada:${KEY}","headers":{"x-team":"blue-herons"}}`).Shows(t, `"headers":"X-Team for `).Hides(t, secret, "ada", "blue-herons")
	open := func(url string) { b.Call(t, "browser_open", harness.Args{"url": url}).Want(t, "pass") }
	open(b.site.URL + "/private/page")
	b.read(t, "text").Shows(t, "Welcome, ada of ***")
	b.read(t, requestIn(t, b.read(t, "requests"), "/private/page")).Shows(t, "Authorization: Basic ***", "X-Team: ***")
	b.Call(t, "browser_expect", `{"expect":{"stored":"/private/copy","text":"Welcome"}}`).Want(t, "pass")
	b.read(t, "js:fetch('/private/fetch?to="+b.site.Other+"/private/fetched', {mode: 'no-cors'}).then(() => 1)").Want(t, "reply")
	open(b.site.URL + "/private/hop?to=" + b.site.Other + "/private/landing")
	b.read(t, "js:fetch('"+b.site.URL+"/private/from-elsewhere', {mode: 'no-cors'}).then(() => 1)").Want(t, "reply")
	b.Call(t, "browser_setup", `{"headers":[{"name":"X-Key","value":"${KEY}"}]}`).Want(t, "error/origin_blocked")
	b.setUp(t, `{"reset":["credentials","headers"]}`)
	open(b.site.URL + "/private/after")

	mu.Lock()
	defer mu.Unlock()
	all := "ada " + secret + " blue-herons"
	want := map[string]string{"page": all, "copy": all, "fetch": all, "hop": all, "image": "", "fetched": "", "landing": "", "from-elsewhere": "", "after": ""}
	if fmt.Sprint(seen) != fmt.Sprint(want) {
		t.Errorf("the server saw\n%q\nwant\n%q", seen, want)
	}
}
