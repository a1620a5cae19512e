package test

import (
	"bytes"
	"image/png"
	"net/http"
	"os"
	"strings"
	"testing"

	"tabproof/test/harness"
)

// actionsOutput gives each page a say function, and the place where it shows.
const actionsOutput = `<meta charset=utf-8><p id=out style="position:fixed;right:0;top:0"></p><script>const say = t => { out.textContent = t }</script>`

func TestActionsInManagedChrome(t *testing.T) {
	site := harness.NewSite(t, nil)
	u := harness.NewUser(t)
	u.Write(t, "a.txt", "alpha")
	u.Write(t, "报告.txt", "beta")
	p := harness.Start(t, harness.Options{User: u, Client: harness.ClientOptions{Roots: []string{u.Dir}}})
	const (
		mouse = `<button oncontextmenu="return false" ondblclick="say('double')" onmouseup="say('button '+event.button+' shift '+event.shiftKey+' trusted '+event.isTrusted)">Go</button>`
		tall  = `<div style="height:5000px"></div><button onclick="say('far')">Far</button><script>onscroll = () => say(scrollY > 4000 ? 'bottom' : 'at ' + scrollY)</script>`
		files = `onchange="Promise.all([...files].map(f => f.text())).then(all => say(all.join('+')))"`
		combo = `<button role=combobox aria-label=Fruit aria-expanded=false aria-controls=list onclick="list.hidden=false;this.ariaExpanded=true">Pick</button>
			<ul id=list role=listbox hidden onclick="const c=this.previousElementSibling;c.textContent=event.target.textContent;c.ariaExpanded=false;this.hidden=true;say('took '+c.textContent)">
			<li role=option>Apple<li role=option>Pear</ul>`
	)
	for _, c := range []struct{ name, html, step, says string }{
		{"left", mouse, `"action":"click","target":"button"`, "button 0 shift false trusted true"},
		{"middle", mouse, `"action":"click","target":"button","button":"middle"`, "button 1"},
		{"right", mouse, `"action":"click","target":"button","button":"right"`, "button 2"},
		{"double", mouse, `"action":"click","target":"button","count":2`, "double"},
		{"shift click", mouse, `"action":"click","target":"button","modifiers":"shift"`, "shift true"},
		// The pointer stays where the last case left it, so this link stands elsewhere.
		{"hover", `<style>b{display:none}a:hover b{display:block}</style><a href=# style="margin-left:400px">Menu<b>Opened</b></a>`, `"action":"hover","target":"a"`, "Opened"},
		{"focus", `<input onfocus="say('focused')">`, `"action":"focus","target":"input"`, "focused"},
		{"chord", `<script>onkeydown = e => say([e.ctrlKey, e.shiftKey, e.code].join(' '))</script>`, `"action":"press","value":"ctrl+shift+k"`, "true true KeyK"},
		{"select all", `<input value=abc onselect="say('selected '+(selectionEnd-selectionStart))">`, `"action":"press","target":"input","value":"Control+A"`, "selected 3"},
		{"enter submits", `<form onsubmit="say('sent');return false"><input></form>`, `"action":"press","target":"input","value":"enter"`, "sent"},
		{"tab moves on", `<input id=a><input onfocus="say('second')">`, `"action":"press","target":"#a","value":"Tab"`, "second"},
		{"type any script", `<input oninput="say(value)">`, `"action":"type","target":"input","value":"aÉ 你好 مرحبا 👩‍🚀!"`, "aÉ 你好 مرحبا 👩‍🚀!"},
		{"fill replaces", `<textarea oninput="say('['+value+']')">old</textarea>`, `"action":"fill","target":"textarea","value":"新 new"`, "[新 new]"},
		{"fill a number", `<input type=number oninput="say('got '+value)">`, `"action":"fill","target":"input","value":1.50`, "got 1.50"},
		{"fill a date", `<input type=date onchange="say(value)">`, `"action":"fill","target":"input","value":"2031-02-03"`, "2031-02-03"},
		{"fill an editor", `<div contenteditable oninput="say('['+innerText+']')"><p>old</p></div>`, `"action":"fill","target":"div","value":"new"`, "[new]"},
		{"clear", `<input value=old oninput="say('length '+value.length)">`, `"action":"clear","target":"input"`, "length 0"},
		{"check", `<label><input type=checkbox hidden onchange="say('now '+checked)">Agree</label>`, `"action":"check","target":"label=Agree"`, "now true"},
		{"uncheck", `<input type=checkbox checked onchange="say('now '+checked)">`, `"action":"uncheck","target":"input"`, "now false"},
		{"native select", `<select onchange="say('took '+value)"><option>Apple<option value=p>Pear</select>`, `"action":"select","target":"select","value":"Pear"`, "took p"},
		{"combobox", combo, `"action":"select","target":"role=combobox","value":"Pear"`, "took Pear"},
		{"scroll by pixels", tall, `"action":"scroll","value":300`, "at 300"},
		{"scroll to the bottom", tall, `"action":"scroll","value":"bottom"`, "bottom"},
		{"scroll a pane", `<div style="height:99px;overflow:auto" onscroll="say('pane')"><p style="height:999px">x</div>`, `"action":"scroll","target":"div","value":"down"`, "pane"},
		{"click out of view", `<div style="height:5000px"></div><button onclick="say('far')">Go</button>`, `"action":"click","target":"button"`, "far"},
		{"html drag", `<p id=a draggable=true ondragstart="event.dataTransfer.setData('text','cargo')">From</p><br><p id=b ondragover="return false" ondrop="say('dropped '+event.dataTransfer.getData('text'));return false">To</p>`,
			`"action":"drag","target":"#a","to":"#b"`, "dropped cargo"},
		{"pointer drag", `<p id=a onpointerdown="moves=0;window.onpointermove=()=>moves++;return false" style="user-select:none">From</p><br><p id=b onpointerup="if(moves>1)say('carried')">To</p>`,
			`"action":"drag","target":"#a","to":"#b"`, "carried"},
		{"upload", `<input type=file multiple ` + files + `>`, `"action":"upload","target":"input","files":["a.txt","报告.txt"]`, "alpha+beta"},
		{"upload by a chooser", `<input id=f type=file hidden ` + files + `><button onclick="f.click()">Attach</button>`, `"action":"upload","target":"button","files":"a.txt"`, "alpha"},
		{"confirm is dismissed", `<button onclick="say('answer '+confirm('Sure?'))">Go</button>`, `"action":"click","target":"button"`, "answer false"},
		{"confirm is accepted", `<button onclick="say('answer '+confirm('Sure?'))">Go</button>`, `"action":"click","target":"button","dialog":"accept"`, "answer true"},
		{"prompt", `<button onclick="say('hello '+prompt('Name?'))">Go</button>`, `"action":"click","target":"button","dialog_text":"Ada"`, "hello Ada"},
		{"alert from a timer", `<button onclick="setTimeout(()=>{alert('Hi');say('after')},100)">Go</button>`, `"action":"click","target":"button"`, "after"},
		{"alert from a frame", `<iframe src="{OTHER}/frame"></iframe>`, `"action":"click","target":"iframe >> button"`, "after"},
	} {
		t.Run(c.name, func(t *testing.T) {
			site.Show(harness.Pages{"/": actionsOutput + c.html, "/frame": actionsOutput + `<button onclick="alert('Hi');say('after')">Go</button>`}, nil)
			p.Call(t, "browser_open", harness.Args{"url": site.URL, "snapshot": false}).Want(t, "pass")
			p.Call(t, "browser_act", `{`+c.step+`,"expect":[{"text":"`+c.says+`"}]}`).Want(t, "pass/expected")
		})
	}
}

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

func TestSafetySettings(t *testing.T) {
	site := harness.NewSite(t, harness.Pages{"/": `<button onclick="this.append('!')">Go</button><input type=file aria-label=File>`})
	u := harness.NewUser(t, "TABPROOF_REFS_ONLY=1")
	allowed, outside := u.Write(t, "open/a.txt", "a"), u.Write(t, "b.txt", "b")
	p := harness.Start(t, harness.Options{User: u, Client: harness.ClientOptions{Roots: []string{u.Dir}},
		Flags: []string{"--files=open", "--full-urls", "--allow-origin", site.URL, "--debug"}})
	p.Call(t, "browser_open", harness.Args{"url": site.Other}).Want(t, "fail/origin_blocked")
	opened := p.Call(t, "browser_open", harness.Args{"url": site.URL + "/?q=1"}).Want(t, "pass").Shows(t, "?q=1")
	p.Call(t, "browser_act", `{"action":"click","target":"button"}`).Want(t, "error/refs_only")
	p.Call(t, "browser_act", harness.Args{"action": "drag", "target": opened.Ref(t, "Go"), "to": "input"}).Want(t, "error/refs_only")
	p.Call(t, "browser_act", harness.Args{"action": "click", "target": opened.Ref(t, "Go")}).Want(t, "pass")
	p.Call(t, "browser_act", harness.Args{"action": "upload", "target": opened.Ref(t, "File"), "files": outside}).Want(t, "error/file_blocked")
	p.Call(t, "browser_act", harness.Args{"action": "upload", "target": opened.Ref(t, "File"), "files": allowed}).Want(t, "pass")
	p.Process.Stop(t).Want(t, 0, "tool=browser_act", "verdict=pass")
}
