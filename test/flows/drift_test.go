package flows

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tabproof/test/harness"
)

func TestRecordedRowIsFoundByItsTitle(t *testing.T) {
	table := func(names ...string) harness.Pages {
		var rows strings.Builder
		for _, name := range names {
			rows.WriteString(`<tr><td>` + name + `<td><button onclick="out.textContent = 'Removed ` + name + `'">Remove</button>`)
		}
		return harness.Pages{"/": `<table>` + rows.String() + `</table><p id=out></p>`}
	}
	site, p := harness.NewSite(t, table("Alice", "Bob")), harness.Start(t, harness.Options{})
	p.Open(t, site.URL)
	ref := p.Call(t, "browser_snapshot", `{"query":"Bob"}`).Ref(t, "Remove")
	p.Call(t, "browser_act", harness.Args{"action": "click", "target": ref, "expect": `[{"text":"Removed"}]`}).Want(t, "pass")
	p.Call(t, "flow_save", `{"name":"row","from_history":1}`).Want(t, "reply")

	site.Show(table("Zed", "Bobby", "Alice", "Bob"), nil)
	p.Run(t, "run", "row@1", "--json").Want(t, 0, `Removed Bob\"`)
	site.Show(table("Alice", "Bobby"), nil)
	p.Run(t, "run", "row@1", "--timeout", "1s").Want(t, 1, "not_found")
}

func TestReplayWaitsForSlowPages(t *testing.T) {
	site, u := harness.NewSite(t, harness.Pages{
		"/form": `<form id=f><button type=button onclick="out.textContent = 'Cancelled'">Cancel</button></form><p id=out></p><script>
			fetch('/api/200?delay=1500').then(() => f.innerHTML += '<button type=button onclick="out.textContent = \'Kept\'">Save draft</button>')</script>`,
		"/list": `<p id=out></p><script>
			fetch('/api/200?delay=600').then(() => out.innerHTML = 'Item 1 <button onclick="out.textContent = \'Empty\'">Del</button>')</script>`,
		"/job": `<button onclick="fetch('/api/200', {method: 'POST'}); setTimeout(() => out.textContent = 'Done', 1500)">Start</button><p id=out></p>`,
	}), harness.NewUser(t)
	u.WriteFlow(t, "anchor", site.URL+"/form",
		`{"action":"click","target":"text=Save draft","anchors":["#f button"],"timeout_ms":20000,"expect":[{"text":"Kept"}]}`)
	u.WriteFlow(t, "absent", site.URL+"/list", `{"action":"click","target":"text=Del","repeat":3,"expect":[{"no_text":"Item 1"}]},{"expect":[{"text":"Empty"}]}`)
	u.WriteFlow(t, "write", site.URL+"/job", `{"action":"click","target":"text=Start","repeat":5,"expect":[{"text":"Done"}]}`)
	u.Run(t, "run", "flows", "--jobs", "1").Want(t, 0, "3 passed")
	if got := site.Writes(); got != 1 {
		t.Errorf("the server got %d writes, want 1", got)
	}
}

func TestMisshapenFlowInAFolderIsNotPassedOver(t *testing.T) {
	u := harness.NewUser(t)
	u.Write(t, "flows/listed.json", `[{"site":"https://shop.invalid","steps":[{"action":"reload"}]}]`)
	u.Write(t, "flows/capitals.json", `{"Site":"https://shop.invalid","Steps":[{"action":"reload"}]}`)
	u.Run(t, "run", "flows").Want(t, 2, "listed.json", "capitals.json")
}

func TestFailureShowsNoSecretInItsPictureOrAddress(t *testing.T) {
	site := harness.NewSite(t, harness.Pages{"/": `<input><button onclick="history.pushState(0, '', '/p/' + previousSibling.value)">Go</button>`})
	u := harness.NewUser(t)
	u.WriteFlow(t, "key", site.URL, `{"action":"fill","target":"input","value":"${TOKEN}"},
		{"action":"click","target":"button","timeout_ms":1500,"expect":[{"text":"Done"}]}`)
	out := u.Run(t, "run", "flows", "--param", "TOKEN=abCD1234?efGH", "--junit", "out/flows.xml").Want(t, 1, "may show a secret")
	if _, err := os.Stat(filepath.Join(u.Dir, "out/key.png")); err == nil || strings.Contains(out.Stdout, "abCD") {
		t.Errorf("the secret is in a picture or in the report:\n%s", out.Stdout)
	}
}
