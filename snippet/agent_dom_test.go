package snippet

import (
	"strings"
	"testing"
)

func shadow(html string) string {
	return `<div><template shadowrootmode=open>` + html + `</template></div>`
}

// named is a case in which #a has this role, name and states.
func named(name, html, want string) agentCase { return agentCase{name, html, `return spoken(a)`, want} }

var nameCases = []agentCase{
	named("button", `<button id=a> Save <b>all</b></button>`, "button|Save all"),
	named("icon button", `<button id=a><svg width=9 height=9><title>Close</title></svg></button>`, "button|Close"),
	named("image link", `<a id=a href=/><img alt=Home></a>`, "link|Home"),
	named("anchor without href", `<a id=a>Top</a>`, "|Top"),
	named("aria-hidden part", `<button id=a><i aria-hidden=true>x</i>Close</button>`, "button|Close"),
	named("labelledby before label", `<p id=l hidden>Due</p><input id=a aria-labelledby=l aria-label=Date>`, "textbox|Due"),
	named("wrapping label", `<label>Size <select id=a><option>S</select></label>`, `combobox|Size|chosen "S"`),
	named("placeholder is no name", `<input id=a placeholder=Email>`, "textbox|"),
	named("value stays out", `<input id=a title=Code value=1234 readonly>`, "textbox|Code|readonly|has-value"),
	named("submit input", `<input id=a type=submit>`, "button|Submit"),
	named("disabled fieldset", `<fieldset disabled><label><input id=a type=checkbox checked>Gift</label></fieldset>`, "checkbox|Gift|disabled|checked"),
	named("toggle button", `<div id=a role=button aria-pressed=true aria-expanded=false>Bold</div>`, "button|Bold|pressed|collapsed"),
	named("summary", `<details open><summary id=a>More</summary></details>`, "button|More|expanded"),
	named("dialog", `<dialog id=a open><h2>Delete?</h2><p>For good.</p></dialog>`, "dialog|Delete?"),
	named("editor", `<div id=a contenteditable aria-label=Body>x</div>`, "textbox|Body|editable|has-value"),
}

func looks(name, html, want string) agentCase { return agentCase{name, html, `return sight(a)`, want} }

var visibilityCases = []agentCase{
	looks("below the fold", `<p id=a style="margin-top:5000px">A`, "visible"),
	looks("hidden ancestor", `<div hidden><p id=a>A</div>`, "hidden"),
	looks("visible in hidden", `<div style="visibility:hidden"><p id=a style="visibility:visible">A</div>`, "visible"),
	looks("faded", `<div style="opacity:0"><p id=a>A</div>`, "transparent"),
	looks("faded and inert to the pointer", `<p id=a style="opacity:0;pointer-events:none">A`, "hidden"),
	looks("closed details", `<details><summary>S</summary><p id=a>A</details>`, "hidden"),
	looks("for screen readers", `<p id=a style="position:absolute;clip:rect(0,0,0,0)">A`, "hidden"),
	looks("moved off the page", `<p id=a style="position:absolute;left:-9999px">A`, "hidden"),
	looks("collapsed box", `<div style="height:0;overflow:hidden"><p id=a>A</div>`, "hidden"),
	looks("escapes a collapsed box", `<div style="height:0;overflow:hidden"><p id=a style="position:absolute">A</div>`, "visible"),
	looks("no box of its own", `<p id=a style="display:contents">A`, "visible"),
	looks("next slide", `<div style="width:99px;overflow:hidden"><p id=a style="margin-left:200px;width:50px">A</div>`, "out of sight"),
	looks("scrolled out", `<div style="height:20px;overflow:auto"><p id=a style="margin-top:200px">A</div>`, "visible"),
	looks("back of a card", `<p id=a style="backface-visibility:hidden;transform:rotateY(180deg)">A`, "out of sight"),
}

var longList = `<ul>` + strings.Repeat(`<li>Ordinary row</li>`, 300) + `<li id=a>Rare row</li>` + strings.Repeat(`<li>Ordinary row</li>`, 300) + `</ul>`

var textCases = []agentCase{
	{"blocks and cells", `<h1>A</h1><table><tr><td>b<td>c</table>d<br>e<p hidden>f`, `return text()`, "A\nb\tc\nd\ne"},
	{"slots", `<div><template shadowrootmode=open>(<slot></slot>)</template>in</div>`, `return text()`, "(in)"},
	{"across elements", `<p>Order <b>pla</b>ced`, `return count("Order placed")`, "1"},
	{"whole words", `<p>Unsaved, Saved, Savedx`, `return count("Saved")`, "1"},
	{"whole numbers", `<p>13 items, 1.3 items, 3 items`, `return count("3 items")`, "1"},
	{"whole words in any spaced script", `<p>неактивен, активен. ανενεργό 비활성 주문완료 ユーザーID`, `return ["активен", "ενεργό", "활성", "완료", "ID"].map(count)`, "1,0,0,1,1"},
	{"spelling", `<p>Ver&shy;trag &#x2068;O’Neil&#x2069; Cafe&#x301;&nbsp;open…`, `return ["Vertrag O'Neil Café open...", "O’Neil", "trag"].map(count)`, "1,1,0"},
	{"spelling in a long list", longList, `a.textContent = "Sel\u00adten’s Cafe\u0301"; return count("Selten's Café")`, "1"},
	{"case counts", `<p>saved`, `return count("Saved")`, "0"},
	{"as styled or as written", `<p style="text-transform:uppercase">Saved`, `return [count("SAVED"), count("Saved")]`, "1,1"},
	{"unspaced script", `<p>订单已保存成功`, `return count("已保存")`, "1"},
	{"unreadable", `<p hidden>Saved<p style="color:transparent">Saved<p style="opacity:0">Saved<script>"Saved"</script>`, `return count("Saved")`, "0"},
	{"typed text is not the page's", `<textarea>Saved</textarea><div contenteditable>Saved</div>`, `return count("Saved")`, "0"},
	{"shadow root and frame", shadow(`Saved`) + `<iframe srcdoc=Saved></iframe>`, `return count("Saved")`, "2"},
	{"long list that changes", longList, `log.push(count("Rare row")); a.textContent = "Gone"; log.push(count("Rare row"))`, "1,0"},
}

const people = `<table><tr><td>Bobby<td><button id=a>Remove</button><tr><td>Bob<td><button id=b>Remove</button></table>`

func targetCases(t *testing.T) []agentCase {
	return []agentCase{
		finds(t, "exact text first", `<button id=a>Save all</button><button id=b>Save</button>`, `text=Save`, "b"),
		finds(t, "part of a text", `<button id=a>Save all</button>`, `text=save`, "a"),
		finds(t, "not inside a word", `<button id=a>Unsubscribe</button>`, `text=Subscribe`, ""),
		finds(t, "not inside a Russian word", `<button id=a>Деактивировать</button>`, `text=активировать`, ""),
		finds(t, "a later whole word", `<button id=a>Unsubscribe or subscribe</button>`, `text=Subscribe`, "a"),
		finds(t, "name spelt otherwise", `<button id=a>I’m si&shy;cher</button>`, `role=button[name="I'm sicher"]`, "a"),
		finds(t, "not inside a number", `<a id=a href=/>Order 17</a>`, `text=Order 1`, ""),
		finds(t, "text of an icon", `<button id=a aria-label=Close></button>`, `text=Close`, "a"),
		finds(t, "icon with a remark", `<button id=a aria-label="Bold (Ctrl+B)"></button><button id=b aria-label="Bold all"></button>`, `text=Bold`, "a"),
		finds(t, "role and name", `<a id=a href=/>Go</a><button id=b>Go</button>`, `role=button[name="Go"]`, "b"),
		finds(t, "label", `<label for=a>Email *</label><input id=a>`, `label=Email`, "a"),
		finds(t, "inferred label", `<table><tr><td>City<td><input id=a><tr><td>Zip<td><input id=b></table>`, `label=Zip`, "b"),
		finds(t, "placeholder", `<input id=a placeholder=Search>`, `placeholder=Search`, "a"),
		finds(t, "test id", `<p id=a data-cy=total>3`, `testid=total`, "a"),
		finds(t, "nth skips the hidden", `<p hidden>0<p id=a>1<p id=b>2`, `p >> nth=1`, "b"),
		finds(t, "row by a cell", people, `role=row[name="Bob"] >> text=Remove`, "b"),
		finds(t, "into a shadow root", shadow(`<button id=a>Go</button>`), `div button`, "a"),
		finds(t, "into a frame", `<iframe srcdoc="<button id=a>Go</button>"></iframe>`, `iframe >> text=Go`, "a"),
	}
}

var durableCases = []agentCase{
	{"test id first", `<button id=a data-testid=pay>Pay</button>`, `return durable(a)`, "testid=pay"},
	{"made-up id", `<button id=mui-4821>Pay</button>`, `return durable(document.querySelector("button"))`, `role=button[name="Pay"]`},
	{"field", `<label>Email <input></label>`, `return durable(document.querySelector("input"))`, `label="Email"`},
	{"by its row", `<ul><li>Milk <button>Remove</button><li>Tea <button>Remove</button></ul>`, `return durable(document.querySelectorAll("button")[1])`, `role=listitem[name="Tea"s] >> role=button[name="Remove"]`},
	{"by a row whose name begins another's", `<ul><li>Beta <button>Remove</button><li>Beta testers <button>Remove</button></ul>`, `return durable(document.querySelector("button"))`, `role=listitem[name="Beta"s] >> role=button[name="Remove"]`},
	{"by position", `<p id=bar><button></button><button></button>`, `return durable(bar.lastChild)`, "#bar > button:nth-of-type(2)"},
	{"in a frame", `<iframe id=f srcdoc="<button id=go>Go</button>"></iframe>`, `return durable(f.contentWindow.go)`, "#f >> #go"},
	{"never a cut text", `<p>` + strings.Repeat(`<b>word </b>`, 40), `return durable(document.querySelector("p"))`, "body > p:nth-of-type(1)"},
	{"ref renamed", people, `return staleAfter(b, () => b.textContent = "Undo")`, "renamed"},
	{"ref in a recycled row", people, `return staleAfter(b, () => b.closest("tr").cells[0].textContent = "Cy")`, "other_row"},
	{"ref whose price moved", `<table><tr><td>Tea<td id=p>$3<td><button id=a>Add</button></table>`, `return staleAfter(a, () => p.textContent = "$6")`, "fresh"},
}

var readCases = []agentCase{
	{"texts", `<li>A<li hidden>B<li>C`, `return read("texts", "li")`, "A,C"},
	{"count", `<li>A<li hidden>B`, `return read("count", "li")`, "1"},
	{"value through a label", `<label>Qty <input value=3></label>`, `return read("value", "label")`, "3"},
	{"password", `<input type=password value=hunter2><p>It is hunter2`, `return [await read("value", "input"), await read("text", "p")]`, "***,It is ***"},
	{"content", `<nav>Menu</nav><p>Story</p><footer>Legal</footer>`, `return read("content")`, "Story"},
	{"html", `<a href="/x?token=1" onclick="go()">X</a>`, `return read("html", "a")`, "<a href=\"/x\uf8fe\">X</a>"},
	{"page of text", `<p>first second third`, `return read("text", "p", "", 14)`, "first second "},
	{"several", `<p>A<p>B`, `return read("text", "p")`, "Error: multiple_matches"},
	{"script with a cycle", ``, `return JSON.stringify(await read("js", "", "const o = {n: NaN}; o.o = o; return o"))`, `{"n":"NaN","o":"[circular]"}`},
	{"fetch of an error", ``, `return read("fetch", "", "/api/500")`, "Error: read_failed"},
	{"hidden has no text, but attributes", `<p hidden lang=fr>A`, `return [probe("text", "p").missing, probe("attr", "p", "lang").value]`, "true,fr"},
	{"too long to check", `<p id=a>`, `a.innerHTML = "<p>".concat("x".repeat(1000), "</p>\n\n").repeat(201); return "problem" in probe("text", "#a")`, "true"},
}

// A masker knows the start of a secret only by the ellipsis after it.
var (
	long     = strings.Repeat("x", 600)
	cutCases = []agentCase{
		{"what a scope shows", `<p>` + long, `return probe("occurrences", "p", "Saved").value.slice(-2)`, "x…"},
		{"near miss", `<p>saved ` + long, `return probe("occurrences", "p", "Saved").value.slice(-2)`, "x…"},
		{"link", `<a href="/` + long + `">` + long + `</a>`, `const [{line, address}] = await read("links"); return [line.name.slice(-2), address.slice(-2)]`, "x…,x…"},
		{"option", `<select><option>` + long + `</select>`, `return (await candidates("select", "select", "y"))[0].slice(-2)`, "x…"},
		{"between elements", `<b>hun</b><b>te</b><b>r2</b> more`, `return excerpt(4)`, "hunte…"},
		{"white space is free", strings.Repeat("<div>", 20) + `<b>hun</b><b>ter2</b>`, `return excerpt(7)`, "hunter2"},
		{"one of many texts", `<p>` + strings.Repeat(`<b>`+long+`</b>`, 5), `return (await read("texts", "p"))[0].slice(-2)`, "x…"},
		{"password", `<input type=password value=hunter2><a href=/>` + long[:115] + `hunter2</a>`, `return (await read("links"))[0].line.name.slice(-5)`, "x***…"},
	}
)
