package tools

import (
	"bytes"
	"image/png"
	"net/http"
	"os"
	"strings"
	"testing"

	"tabproof/test/harness"
)

func TestBrowserTools(t *testing.T) {
	site := harness.NewSite(t, harness.Pages{
		"/": `<title>Home</title><h1>Home</h1><a href="/next?token=s3cret">Next</a> <a href=/next target=_blank>Help</a> <a href=/report.csv>Report</a>
			<button onclick="alert('Hello')">Greet</button><ul><li>a<li>b</ul>`,
		"/next":   `<title>Next</title><h1>Second page</h1>`,
		"/dirty":  `<input><script>onbeforeunload = e => e.preventDefault()</script>`,
		"/nags":   `<script>alert('at load'); setInterval(() => alert('again'), 300)</script><button onclick="this.append('!')">Go</button>`,
		"/long":   `<p>` + strings.Repeat("word ", 5000) + `end</p><div id=box style="width:120px;height:2000px">x</div>`,
		"/secret": `<input type=password oninput="document.title = b.textContent = 'is ' + value"><button id=b>Go</button>`,
	})
	site.Handle("/hangs-up", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	p := harness.Start(t, harness.Options{Flags: []string{"--allow-eval", "--viewport=800x600"}})
	act := func(t *testing.T, step string) harness.Reply { t.Helper(); return p.Call(t, "browser_act", step) }
	run := func(name, path string, test func(t *testing.T, opened harness.Reply)) {
		t.Run(name, func(t *testing.T) {
			defer p.CloseTabs(t)
			test(t, p.Call(t, "browser_open", harness.Args{"url": site.URL + path}).Want(t, "pass"))
		})
	}
	run("open", "/api/302?to=/", func(t *testing.T, opened harness.Reply) {
		opened.Shows(t, `"status":200`, `"redirected":true`, `"content_type":"text/html`, `button "Greet"`)
		if again := p.Call(t, "browser_open", `{"url":"/next","snapshot":false}`).Want(t, "pass"); again.Tab != opened.Tab || len(again.Blocks) != 1 {
			t.Errorf("want the same tab and no outline, got %s", again.Text)
		}
		p.Call(t, "browser_open", `{"url":"/absent"}`).Want(t, "fail/page_error").Shows(t, `"status":404`)
		p.Call(t, "browser_open", harness.Args{"url": site.URL + "/hangs-up"}).Want(t, "fail/page_error").Shows(t, "net::ERR_").Hides(t, "[e")
		p.Call(t, "browser_open", harness.Args{"url": p.URL}).Want(t, "fail/origin_blocked")
	})
	run("history", "/", func(t *testing.T, opened harness.Reply) {
		act(t, `{"action":"click","target":"`+opened.Ref(t, "Next")+`","expect":{"url":"/next"},"snapshot":true}`).Want(t, "pass").Shows(t, "Second page").Hides(t, "s3cret")
		p.Call(t, "browser_tabs", nil).Shows(t, `"title":"Next"`, `"kind":"managed"`).Hides(t, "s3cret")
		act(t, `{"steps":[{"action":"back","expect":{"text":"Greet"}},{"action":"forward","expect":{"url":"/next"}},{"action":"reload"}]}`).Want(t, "pass").Shows(t, "3. reload")
	})
	run("a list stops", "/", func(t *testing.T, _ harness.Reply) {
		act(t, `{"steps":[{"action":"click","target":"text=Greet","expect":{"dialog":"Hello"}},{"action":"click","target":"#absent","timeout_ms":200},{"action":"click","target":"text=Next"}]}`).
			Want(t, "fail/not_found").Shows(t, "1. click", "2. click").Hides(t, "3. click")
	})
	run("new tab", "/", func(t *testing.T, opened harness.Reply) {
		var result struct {
			NewTabs []struct{ ID string } `json:"new_tabs"`
		}
		act(t, `{"action":"click","target":"text=Help","expect":{"new_tab":"/next"}}`).Want(t, "pass").Decode(t, &result)
		p.Call(t, "browser_snapshot", nil).Shows(t, "Greet")
		p.Call(t, "browser_tabs", harness.Args{"action": "focus", "tab": result.NewTabs[0].ID}).Want(t, "reply")
		p.Call(t, "browser_expect", `{"expect":{"text":"Second page"}}`).Want(t, "pass")
		p.Call(t, "browser_tabs", `{"action":"close"}`).Shows(t, opened.Tab).Hides(t, result.NewTabs[0].ID)
		p.Call(t, "browser_expect", `{"expect":{"text":"Second page"},"timeout_ms":300}`).Want(t, "fail/unmet")
	})
	run("download", "/", func(t *testing.T, _ harness.Reply) {
		var result struct{ Downloads []struct{ Path string } }
		act(t, `{"action":"click","target":"text=Report","expect":{"download":"report.csv"}}`).Want(t, "pass").Decode(t, &result)
		if data, err := os.ReadFile(result.Downloads[0].Path); err != nil || !strings.HasPrefix(string(data), "a,b") {
			t.Errorf("the download holds %q, %v", data, err)
		}
	})
	run("beforeunload", "/dirty", func(t *testing.T, opened harness.Reply) {
		act(t, `{"action":"type","target":"input","value":"draft"}`).Want(t, "pass")
		act(t, `{"action":"reload"}`).Want(t, "ambiguous", "fail").Shows(t, "beforeunload")
		p.Call(t, "browser_open", `{"url":"/next"}`).Want(t, "pass").Shows(t, "Second page", opened.Tab)
	})
	run("endless dialogs", "/nags", func(t *testing.T, opened harness.Reply) {
		opened.Shows(t, "at load")
		// The browser drops input while a dialog shows, so only an answer is certain.
		act(t, `{"action":"click","target":"button","timeout_ms":2000}`)
		p.Call(t, "browser_snapshot", nil).Shows(t, `button "Go`)
	})
	run("read", "/", func(t *testing.T, _ harness.Reply) {
		p.Call(t, "browser_read", `{"values":[{"name":"z","of":"h1"},{"name":"n","of":"li","read":"count"},{"name":"gone","of":"#absent"},{"read":"js:'<&>'"}]}`).
			Shows(t, `{"values":{"z":"Home","n":2,"gone":null,"js:'<&>'":"<&>"},"errors":{"gone":{"reason":"not_found"`)
	})
	run("paging", "/long", func(t *testing.T, _ harness.Reply) {
		first := p.Call(t, "browser_read", `{"values":{"of":"p"}}`).Hides(t, "end")
		p.Call(t, "browser_read", harness.Args{"values": `{"of":"p"}`, "offset": first.Data["next_offset"]}).Shows(t, "end").Hides(t, "next_offset")
		if both := p.Call(t, "browser_read", `{"values":[{"of":"p"},{"read":"content"}]}`).Shows(t, `"cut"`); len(both.Text) > 21_000 {
			t.Errorf("two long values took %d bytes", len(both.Text))
		}
	})
	run("screenshots", "/long", func(t *testing.T, _ harness.Reply) {
		size := func(arguments string) (width, height int) {
			r := p.Call(t, "browser_screenshot", arguments).Want(t, "reply")
			config, err := png.DecodeConfig(bytes.NewReader(r.Blocks[0].Data))
			if err != nil {
				t.Fatal(err)
			}
			return config.Width, config.Height
		}
		if w, h := size(`{}`); w != 800 || h != 600 {
			t.Errorf("the viewport is %dx%d", w, h)
		}
		if w, h := size(`{"target":"#box"}`); w != 120 || h < 600 {
			t.Errorf("the element is %dx%d", w, h)
		}
		if _, h := size(`{"full_page":true}`); h < 2000 {
			t.Errorf("the page is %d high", h)
		}
		p.Call(t, "browser_tabs", `{"action":"resize","size":"390x844"}`).Want(t, "reply")
		p.Call(t, "browser_expect", `{"expect":{"read":"js:innerWidth+'x'+innerHeight","eq":"390x844"}}`).Want(t, "pass")
	})
	run("a typed password comes back nowhere", "/secret", func(t *testing.T, _ harness.Reply) {
		const password = "hunter<2>x"
		act(t, `{"action":"fill","target":"input","value":"`+password+`","snapshot":true}`).Want(t, "pass").Hides(t, "hunter")
		p.Call(t, "browser_snapshot", nil).Shows(t, "is ***").Hides(t, "hunter")
		p.Call(t, "browser_tabs", nil).Shows(t, "is ***").Hides(t, "hunter")
		p.Call(t, "browser_read", `{"values":[{"read":"html"},{"read":"title"},{"name":"x","read":"js:({reason:b.textContent,[b.textContent]:1})"}]}`).Want(t, "reply").Hides(t, "hunter")
		p.Call(t, "browser_read", `{"values":{"of":"button"},"limit":9}`).Want(t, "reply").Hides(t, "hunter")
		p.Call(t, "browser_read", `{"values":{"of":"button"},"offset":4}`).Want(t, "reply").Hides(t, "unter")
	})
}
