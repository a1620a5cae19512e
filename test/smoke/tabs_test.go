package smoke

import (
	"testing"

	"tabproof/test/harness"
)

const notePage = `<h1>Notes</h1><label>Title <input id=field></label>
<button onclick="fetch('/api/200', {method: 'POST'}).then(() => out.textContent = 'Saved ' + field.value)">Save</button>
<button onclick="fetch('/api/500', {method: 'POST'}).then(() => out.textContent = 'Shared')">Share</button>
<button onclick="printer.start()">Print</button><p id=out></p>`

// TestSmoke gets each of the three verdicts in each kind of tab.
func TestSmoke(t *testing.T) {
	for _, mode := range harness.Modes {
		t.Run(string(mode), func(t *testing.T) {
			site := harness.NewSite(t, harness.Pages{"/": notePage})
			p := harness.Start(t, harness.Options{Mode: mode})
			p.Open(t, site.URL)
			outline := p.Call(t, "browser_snapshot", nil).Want(t, "reply").Shows(t, `textbox "Title"`, `button "Save"`)
			click := func(button, text string) harness.Reply {
				return p.Call(t, "browser_act", harness.Args{"action": "click", "target": outline.Ref(t, button), "expect": []harness.Args{{"text": text}}})
			}

			p.Call(t, "browser_act", `{"action":"fill","target":"label=Title","value":"Zoë 东京"}`).Want(t, "pass/expected")
			click("Save", "Saved Zoë 东京").Want(t, "pass/expected")
			click("Share", "Shared").Want(t, "ambiguous/met_with_errors").Shows(t, `"status":500`)
			click("Print", "Printed").Want(t, "fail/page_error").Shows(t, "printer is not defined")
			p.Call(t, "browser_read", `{"values":{"name":"heading","of":"h1"}}`).Want(t, "reply").Shows(t, `"heading":"Notes"`)
			if got := site.Writes(); got != 2 {
				t.Errorf("the site got %d writes, want 2", got)
			}
			p.Process.Stop(t).Want(t, 0)
		})
	}
}
