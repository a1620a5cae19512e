package snippet

import "strings"

// largePage has 4,000 elements, with html deep in the middle of them, in #part.
func largePage(html string) string {
	rows := strings.Repeat(`<div><span>item</span><a href=#x>open</a></div>`, 33)
	filler := strings.Repeat(`<section><div>`+rows+`</div><div>`+rows+`</div></section>`, 10)
	return `<input type=checkbox id=box><p id=o></p>` + shadow(`1`) + `<main>` + filler +
		`<section><div id=part>` + rows + html + `</div></section>` + filler + `</main>`
}

// noticed is a case in which the last of the changes must show in the picture, or in the count of "Refused".
func noticed(name, html string, changes ...string) agentCase {
	return agentCase{name, largePage(html), `return afterChanges(["Refused"], async () => {` + strings.Join(changes, `}, async () => {`) + `})`, "seen"}
}

var largePageCases = []agentCase{
	{"nothing changes", largePage(``), `return afterChanges(["item"], () => {})`, "same"},
	{"a change costs its own size", largePage(``), `const all = stylesRead(); o.textContent = "Saved"; return [all > 4000, stylesRead() < 100]`, "true,true"},

	noticed("text", `<p id=a>Fine`, `a.firstChild.data = "Refused"`),
	noticed("a new node", ``, `part.append("Refused")`),
	noticed("a node goes", `<p id=a>Refused`, `a.remove()`),
	noticed("a state", `<button id=a>Go</button>`, `a.disabled = true`),
	noticed("an edit off the page", `<p id=a>Fine`, `window.away = part; window.p = a; away.remove(); await null`, `p.textContent = "Refused"; document.body.append(away)`),
	noticed("after a flood of changes", `<p id=a>Fine`, `for (let n = 0; n < 3000; n++) o.title = n; await pause(0); a.textContent = "Refused"`),

	noticed("a field's value", `<input id=a>`, `a.value = "Refused"`),
	noticed("a text area's", `<textarea id=a></textarea>`, `a.value = "Refused"`),
	noticed("a tick", `<input id=a type=checkbox>`, `a.checked = true`),
	noticed("a choice", `<select id=a><option>Fine<option>Refused</select>`, `a.selectedIndex = 1`),

	noticed("a class far above reveals", `<style>.bad #a{opacity:1} #a{opacity:0}</style><p id=a>Refused`, `document.body.className = "bad"`),
	noticed("a class far above hides", `<style>.good #a{opacity:0}</style><p id=a>Refused`, `document.body.className = "good"`),
	noticed("a new style sheet hides", `<p id=a>Refused`, `document.head.innerHTML += "<style>#a{visibility:hidden}</style>"`),
	noticed("CSS alone reveals", `<style>#a{visibility:hidden} :checked~main #a{visibility:visible}</style><p id=a>Refused`, `box.checked = true`),
	noticed("and hides again", `<style>#a{visibility:hidden} :checked~main #a{visibility:visible}</style><p id=a>Refused`,
		`box.checked = true`, `part.append(".")`, `box.checked = false`),
	noticed("CSS alone takes out of the flow", `<style>:checked~main #a{display:none}</style><p id=a>Refused`, `box.checked = true`),
	noticed("CSS alone hides a toast", `<style>:checked~main #a{display:none}</style><p id=a style="position:fixed;top:0">Refused`, `box.checked = true`),
	noticed("a popover", `<p id=a popover>Refused`, `a.showPopover()`),
	noticed("a fade", `<p id=a>Refused`, `window.fade = a.animate({opacity: 0}, {duration: 1e6, fill: "forwards"})`, `fade.finish()`),

	noticed("a new shadow root", `<p id=a>`, `a.attachShadow({mode: "open"}).innerHTML = "Refused"`),
	noticed("inside a shadow root", `<p id=a><template shadowrootmode=open>Fine</template>`, `a.shadowRoot.firstChild.data = "Refused"`),
	noticed("a slot is filled", `<div id=a><template shadowrootmode=open><div>`+strings.Repeat(`<p>x`, 40)+`<slot></slot></div></template></div>`, `a.append("Refused")`),
	noticed("a frame's next page", `<iframe id=a srcdoc=Fine></iframe>`, `await new Promise((loaded) => { a.onload = loaded; a.contentWindow.location = URL.createObjectURL(new Blob(["Refused"], {type: "text/html"})) })`),
	noticed("in a long list", longList, `a.textContent = "Refused"`),
}
