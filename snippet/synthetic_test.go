package snippet

import (
	"fmt"
	"testing"

	"github.com/evanw/esbuild/pkg/api"

	"tabproof/test/harness"
)

// syntheticHelpers are the verbs of the cases below.
const syntheticHelpers = `
const log = window.log = [];
const pause = ms => new Promise(done => setTimeout(done, ms));
const run = action => synthetic.perform(action, pause);
const at = element => { const b = element.getBoundingClientRect(); return {element, x: b.x + b.width / 2, y: b.y + b.height / 2} };
const active = () => { let e = document.activeElement; while (e.shadowRoot?.activeElement ?? e.contentDocument) e = e.shadowRoot?.activeElement ?? e.contentDocument.activeElement; return e };
const click = (e, more) => run({kind: "click", ...at(e), button: "left", count: 1, modifiers: [], ...more});
const hover = e => run({kind: "hover", ...at(e)});
const type = text => run({kind: "type", element: active(), text});
const press = (key, ...modifiers) => run({kind: "press", element: active(), chord: {key, modifiers, text: {Enter: "\r", " ": " "}[key]}});
const fill = (e, text) => { e.focus(); e.select ? e.select() : getSelection().selectAllChildren(e); return run({kind: "insert", element: e, text}) };
const drag = (from, to) => run({kind: "drag", ...at(from), to: at(to)});
const upload = element => run({kind: "upload", element, files: [{name: "a.txt", type: "text/plain", base64: "aGk="}]});
const hear = (e, types) => { for (const type of types.split(" ")) e.addEventListener(type, () => log.push(type)) };
`

const submitLogged = ` onsubmit="log.push(event.submitter?.id ?? 'submit');return false"`

// Each case is a page, a script, and what the script returns or else logs.
var syntheticCases = []struct{ name, html, script, want string }{
	{"click sequence", `<button id=a>A</button>`,
		`hear(a, "pointerover mouseenter pointermove pointerdown mousedown focus pointerup mouseup click"); await click(a)`,
		"pointerover,mouseenter,pointermove,pointerdown,mousedown,focus,pointerup,mouseup,click"},
	{"cancelled pointerdown", `<button id=a onpointerdown="event.preventDefault()">A</button>`,
		`hear(a, "mousedown mouseup click"); await click(a)`, "click"},
	{"double click", `<p id=a>word</p>`, `hear(a, "click dblclick"); await click(a, {count: 2})`, "click,click,dblclick"},
	{"right click", `<p id=a>A</p>`, `hear(a, "click contextmenu auxclick"); await click(a, {button: "right"})`, "contextmenu,auxclick"},
	{"modifiers", `<p id=a onclick="log.push(event.shiftKey, event.ctrlKey)">A</p>`, `await click(a, {modifiers: ["Shift"]})`, "true,false"},
	{"label", `<label id=a><input id=b type=checkbox>Agree to it all</label>`, `await click(a); return b.checked`, "true"},
	{"redrawn on press", `<div id=p><b id=a onmousedown="this.outerHTML='<b>A</b>'">A</b></div>`, `hear(p, "mouseup"); await click(a)`, "mouseup"},
	{"hover leaves", `<p id=a>A</p><p id=b>B</p>`, `hear(a, "mouseenter mouseout mouseleave"); await hover(a); await hover(b)`, "mouseenter,mouseout,mouseleave"},
	{"light dismiss", `<p id=a>A</p><div id=p popover>P</div>`, `p.showPopover(); await click(a); return p.matches(":popover-open")`, "false"},

	{"key sequence", `<input id=a>`, `a.focus(); hear(a, "keydown keypress beforeinput input keyup"); await type("x")`, "keydown,keypress,beforeinput,input,keyup"},
	{"key codes", `<input id=a onkeydown="log.push(event.code, event.keyCode, event.which)">`, `a.focus(); await type("b?")`, "KeyB,66,66,Slash,191,191"},
	{"maxlength", `<input id=a maxlength=4>`, `await fill(a, "张伟 Zoë"); return a.value`, "张伟 Z"},
	{"cancelled beforeinput", `<input id=a onbeforeinput="event.data == '1' && event.preventDefault()">`, `a.focus(); await type("a1b"); return a.value`, "ab"},
	{"readonly", `<input id=a value=v readonly>`, `await fill(a, "x"); return a.value`, "v"},
	{"clear", `<input id=a type=email value=a@b.c>`, `await fill(a, ""); return a.value.length`, "0"},
	{"number", `<input id=a type=number value=7>`, `await fill(a, "1.5"); await type("2"); return a.value`, "1.52"},
	{"one-time code", `<input id=a oninput="b.focus()"><input id=b>`, `a.focus(); await type("12"); return [a.value, b.value]`, "1,2"},
	{"rich text", `<div id=a contenteditable>old <b>text</b></div>`, `await fill(a, "new"); await type("!\nx"); return a.innerText.trim()`, "new!\nx"},
	{"caret", `<input id=a>`, `await fill(a, "b👋c"); await press("ArrowLeft"); await press("Backspace"); await press("Home"); await type("a"); await press("Delete"); return a.value`, "ac"},
	{"lines", `<textarea id=a></textarea>`, `await fill(a, "ab"); await type("\nc"); await press("ArrowUp"); await type("-"); return a.value`, "a-b\nc"},
	{"delete a word", `<input id=a>`, `await fill(a, "one two"); await press("Backspace", "Control"); return a.value`, "one "},
	{"cut and paste", `<input id=a value=text><input id=b>`, `a.focus(); await press("a", "Control"); await press("x", "Control"); await press("Tab"); await press("v", "Control"); return [a.value, b.value]`, ",text"},
	{"one change", `<input id=a><input id=b>`, `hear(a, "change blur"); await fill(a, "x"); await press("Tab")`, "change,blur"},
	{"one change after Enter", `<input id=a><input id=b>`, `hear(a, "change blur"); await fill(a, "x"); await press("Enter"); await click(b)`, "change,blur"},

	{"Enter clicks the default button", `<form` + submitLogged + `><input id=a name=elements><button type=button>B</button><button id=go>Go</button></form>`, `a.focus(); await press("Enter")`, "go"},
	{"Enter in a lone field", `<form` + submitLogged + `><input id=a></form>`, `a.focus(); await press("Enter")`, "submit"},
	{"Enter among fields", `<form` + submitLogged + `><input id=a><input></form>`, `a.focus(); await press("Enter")`, ""},
	{"Enter with a disabled button", `<form` + submitLogged + `><input id=a><button disabled>Go</button></form>`, `a.focus(); await press("Enter")`, ""},
	{"Space", `<input id=a type=checkbox>`, `a.focus(); await press(" "); return a.checked`, "true"},
	{"Tab order", `<input id=a><input hidden><input disabled><a>no</a><p id=h></p><iframe srcdoc="<input id=f>"></iframe><b id=z tabindex=1>Z</b>`,
		`h.attachShadow({mode: "open"}).innerHTML = "<button id=s>S</button>"; for (const m of [[], [], [], [], ["Shift"]]) { await press("Tab", ...m); log.push(active().id) }`, "z,a,s,f,s"},
	{"Escape", `<dialog id=a><button>B</button></dialog>`, `a.showModal(); hear(a, "cancel"); await press("Escape"); log.push(a.open)`, "cancel,false"},
	{"arrows", `<input id=a type=radio name=r checked><input id=b type=radio name=r><input id=c type=range><select id=d><option>x<option disabled>y<option>z</select>`,
		`for (const [e, key] of [[a, "ArrowDown"], [c, "ArrowRight"], [d, "ArrowDown"]]) { e.focus(); await press(key) } return [b.checked, c.value, d.value]`, "true,51,z"},
	{"End scrolls", `<p style="height:5000px">`, `await press("End"); return scrollY > 3000`, "true"},

	{"drag and drop", `<p id=a draggable=true ondragstart="event.dataTransfer.setData('text/plain', 'card')">A</p><p id=b ondragover="event.preventDefault()" ondrop="log.push(event.dataTransfer.getData('text/plain'))">B</p>`,
		`hear(a, "dragend"); await drag(a, b)`, "card,dragend"},
	{"refused drop", `<p id=a draggable=true>A</p><p id=b>B</p>`, `hear(b, "drop"); hear(a, "dragend"); await drag(a, b)`, "dragend"},
	{"captured drag", `<p id=a onpointerdown="this.setPointerCapture(event.pointerId)">A</p><p id=b>B</p>`,
		`const own = a.setPointerCapture; hear(a, "pointerup"); await drag(a, b); log.push(own === a.setPointerCapture)`, "pointerup,true"},
	{"upload", `<input id=a type=file>`, `hear(a, "change"); await upload(a); log.push(await a.files[0].text())`, "change,hi"},
	{"upload by a button", `<button id=a>A</button>`,
		`a.onclick = () => { const i = document.createElement("input"); i.type = "file"; i.onchange = () => log.push(i.files[0].name); i.click() }; await upload(a)`, "a.txt"},
	{"upload to a drop zone", `<p id=a ondragover="event.preventDefault()" ondrop="log.push(event.dataTransfer.files[0].name)">A</p>`, `await upload(a)`, "a.txt"},
}

type syntheticTab interface {
	Navigate(t harness.TB, url string)
	Eval(t harness.TB, code string) any
}

func TestSyntheticInput(t *testing.T) {
	built := api.Build(api.BuildOptions{EntryPoints: []string{"agent/act/synthetic/perform.ts"}, Bundle: true, GlobalName: "synthetic"})
	if len(built.Errors) > 0 {
		t.Fatal(built.Errors)
	}
	pages := harness.Pages{}
	for i, c := range syntheticCases {
		pages[fmt.Sprint("/", i)] = `<meta charset=utf-8>` + c.html
	}
	site := harness.NewSite(t, pages)
	play := func(t *testing.T, tab syntheticTab, await string) {
		for i, c := range syntheticCases {
			tab.Navigate(t, fmt.Sprint(site.URL, "/", i))
			got := tab.Eval(t, fmt.Sprintf("%s (async () => {%s%s; return String(await (async () => {%s})() ?? log)})()",
				await, built.OutputFiles[0].Contents, syntheticHelpers, c.script))
			if got != c.want {
				t.Errorf("%s: got %q, want %q", c.name, got, c.want)
			}
		}
	}
	t.Run("Chromium", func(t *testing.T) {
		browser := harness.StartBrowser(t, "--disable-background-timer-throttling")
		tab := browser.Open(t, site.URL+"/blank")
		t.Run("in front", func(t *testing.T) { play(t, tab, "await") })
		browser.Open(t, site.URL+"/blank")
		t.Run("hidden", func(t *testing.T) { play(t, tab, "await") })
	})
	t.Run("Firefox", func(t *testing.T) { play(t, harness.StartFirefox(t).Open(t, site.URL+"/blank"), "") })
}
