package snippet

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"tabproof/test/harness"
)

// chromiumRoles turns the roles that Chromium spells in its own way into an outline's.
var chromiumRoles = map[string]string{
	"image": "img", "MathMLMath": "math",
	"generic": "", "none": "", "sectionheader": "", "sectionfooter": "", "Abbr": "",
}

// TestNamesAgreeWithChromium takes the browser's accessibility tree as the truth about testdata/names.html.
func TestNamesAgreeWithChromium(t *testing.T) {
	site := harness.NewSite(t, harness.Pages{"/": contentOf(t, "testdata/names.html")})
	tab := harness.StartBrowser(t).Open(t, site.URL)
	manual := contentOf(t, "../docs/reading.md")

	var elements []struct{ HTML, Ours, Intended, Why string }
	described, _ := tab.Eval(t, bundleVerbs(t)+`; JSON.stringify([...document.querySelectorAll("[data-t]")].map(at => ({
		html: at.outerHTML.slice(0, 120), ours: verbs.spoken(at).split("|", 2).join("|"), intended: at.dataset.t, why: at.dataset.why})))`).(string)
	if err := json.Unmarshal([]byte(described), &elements); err != nil {
		t.Fatal(err)
	}
	theirs := chromiumNames(t, tab, "[data-t]")
	if len(theirs) == 0 || len(theirs) != len(elements) {
		t.Fatalf("Chromium describes %d elements of %d", len(theirs), len(elements))
	}
	for i, e := range elements {
		switch {
		case e.Intended == "" && e.Ours != theirs[i]:
			t.Errorf("%s\n\tis %q, and %q in Chromium", e.HTML, e.Ours, theirs[i])
		case e.Intended == "":
		case e.Ours != e.Intended:
			t.Errorf("%s\n\tis %q, want %q", e.HTML, e.Ours, e.Intended)
		case e.Ours == theirs[i]:
			t.Errorf("%s\n\tis the same in Chromium: drop the difference here and in the manual", e.HTML)
		case e.Why == "" || !strings.Contains(manual, e.Why):
			t.Errorf("%s\n\tdiffers for a reason that docs/reading.md does not give: %q", e.HTML, e.Why)
		}
	}
}

// chromiumNames gives "role|name" for each element that selector matches.
func chromiumNames(t *testing.T, tab *harness.Page, selector string) (names []string) {
	t.Helper()
	var document struct{ Root struct{ NodeID int } }
	tab.Send(t, "DOM.getDocument", nil, &document)
	var found struct{ NodeIDs []int }
	tab.Send(t, "DOM.querySelectorAll", harness.Args{"nodeId": document.Root.NodeID, "selector": selector}, &found)
	for _, id := range found.NodeIDs {
		var tree struct {
			Nodes []struct{ Role, Name struct{ Value string } }
		}
		tab.Send(t, "Accessibility.getPartialAXTree", harness.Args{"nodeId": id, "fetchRelatives": false}, &tree)
		role, name := tree.Nodes[0].Role.Value, tree.Nodes[0].Name.Value
		if ours, differs := chromiumRoles[role]; differs {
			role = ours
		}
		names = append(names, role+"|"+strings.Join(strings.Fields(name), " "))
	}
	return names
}

func contentOf(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// namingCases are targets that go by a role or a name, and the controls that are drawn by something else.
func namingCases(t *testing.T) []agentCase {
	const (
		after  = `<style>.all::after{content:" all"}.save::before{content:"Save"}.bin::before{content:"\f1f8"}</style>`
		clip   = `style="position:absolute;width:1px;height:1px;overflow:hidden;clip:rect(0,0,0,0)"`
		editor = `<div style="position:relative;height:90px">`
	)
	return []agentCase{
		finds(t, "name with what CSS adds", after+`<button id=a class=all>Save</button><button>Save</button>`, `role=button[name="Save all"]`, "a"),
		finds(t, "name without what CSS adds", after+`<button id=a class=all>Save</button><button>Save draft</button>`, `role=button[name="Save"]`, "a"),
		finds(t, "the name in the outline comes first", after+`<button class=all>Save</button><button id=a class=save></button>`, `role=button[name="Save"]`, "a"),
		finds(t, "title that CSS overrides", after+`<button id=a class=save title=Keep></button>`, `role=button[name="Keep"]`, "a"),
		finds(t, "text that only CSS draws", after+`<button id=a class=save></button>`, `text=Save`, "a"),
		finds(t, "glyph of an icon font", after+`<button id=a class=bin>Remove</button>`, `role=button[name="Remove"]`, "a"),
		finds(t, "stored name with a glyph", `<button id=a>&#xf1f8; Remove</button>`, "role=button[name=\"\uf1f8 Remove\"]", "a"),
		finds(t, "label without its select's value", `<label><input id=a type=checkbox>Keep <select><option>7</select> days</label>`, `label="Keep days"`, "a"),
		finds(t, "label with its select's value", `<label><input id=a type=checkbox>Keep <select><option>7</select> days</label>`, `label="Keep 7 days"`, "a"),
		finds(t, "CSS name among many", after+strings.Repeat(`<button>Edit</button>`, 300)+`<button id=a class=save></button>`, `role=button[name="Save"]`, "a"),
		finds(t, "cell of a grid", `<table role=grid><tr><td id=a>Due</table>`, `role=cell[name="Due"]`, "a"),
		finds(t, "row's header as a column's", `<table><tr><th id=a>Fig<td>3</table>`, `role=columnheader`, "a"),
		finds(t, "the page's banner first", `<header id=a>Shop</header><article><header>Fig</header></article>`, `role=banner`, "a"),
		finds(t, "presentational item", `<ul><li id=a role=none>Fig</ul>`, `role=listitem`, "a"),
		finds(t, "rowgroup", `<table><tbody id=a><tr><td>Fig</table>`, `role=rowgroup`, "a"),
		finds(t, "directory", `<ul id=a><li>Fig</ul>`, `role=directory`, "a"),
		finds(t, "generic", `<p>A <span id=a>fig</span>`, `role=generic`, "a"),
		finds(t, "canvas", `<canvas id=a></canvas>`, `role=canvas`, "a"),
		finds(t, "plain text", `<div><p id=a>Fig</p></div><button>Fig</button>`, `role=text[name="Fig"]`, "a"),
		finds(t, "terminal's text area", editor+`<textarea id=a aria-label=Shell style="position:absolute;left:-9999em;opacity:0"></textarea></div>`, `label=Shell`, "a"),
		finds(t, "text area for robots", editor+`<textarea id=a name=url aria-label=Site `+clip+`></textarea></div>`, `label=Site`, ""),
		finds(t, "hidden text area in a form's row", editor+`<input><textarea id=a aria-label=Site `+clip+`></textarea></div>`, `label=Site`, ""),
		finds(t, "checkbox behind a drawn one", `<div style="height:20px"><input id=a type=checkbox aria-label=Dark `+clip+`></div>`, `label=Dark`, "a"),
		finds(t, "checkbox for robots", `<div style="height:20px"><input id=a type=checkbox aria-label=Bot style="position:absolute;left:-9999px"></div>`, `label=Bot`, ""),
		finds(t, "measuring copy", `<div aria-hidden=true style="opacity:0"><button>Go</button></div><button id=a>Go</button>`, `text=Go`, "a"),
		{"a ref outlasts a tooltip in CSS", after + `<button id=a>Save</button>`, `return staleAfter(a, () => { a.className = "all" })`, "fresh"},
		{"a stored target leaves out what CSS adds", after + `<button class=all>Save</button>`, `return durable(document.querySelector("button"))`, `role=button[name="Save"]`},
	}
}
