package verdicts

import (
	"slices"
	"testing"

	"tabproof/test/harness"
)

// sayScript gives each page a say function, and the place where it shows.
const sayScript = `<meta charset=utf-8><p id=out style="position:fixed;right:0;top:0"></p><script>const say = t => { out.textContent = t }</script>`

const (
	mousePage = `<button oncontextmenu="return false" ondblclick="say('double')" onmouseup="say('button '+event.button+' shift '+event.shiftKey+' trusted '+event.isTrusted)">Go</button>`
	tallPage  = `<div style="height:5000px"></div><button onclick="say('far')">Far</button><script>onscroll = () => say(scrollY > 4000 ? 'bottom' : 'at ' + scrollY)</script>`
	sayFiles  = `onchange="Promise.all([...files].map(f => f.text())).then(all => say(all.join('+')))"`
	comboPage = `<button role=combobox aria-label=Fruit aria-expanded=false aria-controls=list onclick="list.hidden=false;this.ariaExpanded=true">Pick</button>
			<ul id=list role=listbox hidden onclick="const c=this.previousElementSibling;c.textContent=event.target.textContent;c.ariaExpanded=false;this.hidden=true;say('took '+c.textContent)">
			<li role=option>Apple<li role=option>Pear</ul>`
)

// action is a step, and what its page says once the step has worked.
type action struct{ name, html, step, says string }

// actions work in every kind of tab.
var actions = []action{
	{"middle", mousePage, `"action":"click","target":"button","button":"middle"`, "button 1"},
	{"right", mousePage, `"action":"click","target":"button","button":"right"`, "button 2"},
	{"double", mousePage, `"action":"click","target":"button","count":2`, "double"},
	{"shift click", mousePage, `"action":"click","target":"button","modifiers":"shift"`, "shift true"},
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
	{"combobox", comboPage, `"action":"select","target":"role=combobox","value":"Pear"`, "took Pear"},
	{"scroll by pixels", tallPage, `"action":"scroll","value":300`, "at 300"},
	{"scroll to the bottom", tallPage, `"action":"scroll","value":"bottom"`, "bottom"},
	{"scroll a pane", `<div style="height:99px;overflow:auto" onscroll="say('pane')"><p style="height:999px">x</div>`, `"action":"scroll","target":"div","value":"down"`, "pane"},
	{"click out of view", `<div style="height:5000px"></div><button onclick="say('far')">Go</button>`, `"action":"click","target":"button"`, "far"},
	{"html drag", `<p id=a draggable=true ondragstart="event.dataTransfer.setData('text','cargo')">From</p><br><p id=b ondragover="return false" ondrop="say('dropped '+event.dataTransfer.getData('text'));return false">To</p>`,
		`"action":"drag","target":"#a","to":"#b"`, "dropped cargo"},
	{"pointer drag", `<p id=a onpointerdown="moves=0;window.onpointermove=()=>moves++;return false" style="user-select:none">From</p><br><p id=b onpointerup="if(moves>1)say('carried')">To</p>`,
		`"action":"drag","target":"#a","to":"#b"`, "carried"},
	{"upload", `<input type=file multiple ` + sayFiles + `>`, `"action":"upload","target":"input","files":["a.txt","报告.txt"]`, "alpha+beta"},
	{"upload by a chooser", `<input id=f type=file hidden ` + sayFiles + `><button onclick="f.click()">Attach</button>`, `"action":"upload","target":"button","files":"a.txt"`, "alpha"},
	{"upload to a detached input", `<button onclick="Object.assign(document.createElement('input'),{type:'file',onchange(){say('got '+this.files[0].name)}}).click()">Attach</button>`,
		`"action":"upload","target":"button","files":"a.txt"`, "got a.txt"},
	{"confirm is dismissed", `<button onclick="say('answer '+confirm('Sure?'))">Go</button>`, `"action":"click","target":"button"`, "answer false"},
	{"confirm is accepted", `<button onclick="say('answer '+confirm('Sure?'))">Go</button>`, `"action":"click","target":"button","dialog":"accept"`, "answer true"},
	{"prompt", `<button onclick="say('hello '+prompt('Name?'))">Go</button>`, `"action":"click","target":"button","dialog_text":"Ada"`, "hello Ada"},
	{"alert from a timer", `<button onclick="setTimeout(()=>{alert('Hi');say('after')},100)">Go</button>`, `"action":"click","target":"button"`, "after"},
}

// trustedActions need the browser's own input, or a frame of another site.
var trustedActions = []action{
	{"left", mousePage, `"action":"click","target":"button"`, "button 0 shift false trusted true"},
	// The margin keeps this link from under the pointer that the last click left, where it would open by itself.
	{"hover", `<style>b{display:none}a:hover b{display:block}</style><a href=# style="margin-left:400px">Menu<b>Opened</b></a>`, `"action":"hover","target":"a"`, "Opened"},
	{"alert from a frame", `<iframe src="{OTHER}/frame"></iframe>`, `"action":"click","target":"iframe >> button"`, "after"},
}

// syntheticActions stand in for those in a pasted tab.
var syntheticActions = []action{
	{"left", mousePage, `"action":"click","target":"button"`, "button 0 shift false trusted false"},
	{"hover", `<a href=# onmouseenter="say('Opened')">Menu</a>`, `"action":"hover","target":"a"`, "Opened"},
	{"alert from a frame", `<iframe src="/frame"></iframe>`, `"action":"click","target":"iframe >> button"`, "after"},
}

func TestActions(t *testing.T) {
	for _, mode := range harness.Modes {
		t.Run(string(mode), func(t *testing.T) {
			site, u := harness.NewSite(t, nil), harness.NewUser(t)
			u.Write(t, "a.txt", "alpha")
			u.Write(t, "报告.txt", "beta")
			p := harness.Start(t, harness.Options{Mode: mode, User: u, Client: harness.ClientOptions{Roots: []string{u.Dir}}})
			tab, own := p.Open(t, site.URL+"/blank"), trustedActions
			if mode == harness.Pasted {
				own = syntheticActions
			}
			for _, c := range slices.Concat(own, actions) {
				t.Run(c.name, func(t *testing.T) {
					site.Show(harness.Pages{"/": sayScript + c.html, "/frame": sayScript + `<button onclick="alert('Hi');say('after')">Go</button>`}, nil)
					if mode == harness.Pasted { // Loading a page ends a pasted agent.
						p.CloseTabs(t)
						tab = p.Open(t, site.URL)
					} else {
						p.Call(t, "browser_open", harness.Args{"tab": tab, "url": site.URL, "snapshot": false}).Want(t, "pass")
					}
					p.Call(t, "browser_act", `{"tab":"`+tab+`",`+c.step+`,"expect":[{"text":"`+c.says+`"}]}`).Want(t, "pass/expected")
				})
			}
		})
	}
}
