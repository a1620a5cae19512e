package tools

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"tabproof/test/harness"
)

// fill writes arguments as a model does whose client requires every member of a schema: it gives
// what it means, and a blank or the first choice for the rest. It can give nothing that the schema lacks.
func fill(t *testing.T, s harness.Schema, meant any) any {
	t.Helper()
	switch s.Type {
	case "object":
		given, _ := meant.(map[string]any)
		filled := map[string]any{}
		for name, member := range s.Properties {
			filled[name] = fill(t, member, given[name])
		}
		for name := range given {
			if _, published := filled[name]; !published {
				t.Fatalf("%s is not published", name)
			}
		}
		return filled
	case "array":
		given, _ := meant.([]any)
		filled := []any{}
		for _, item := range given {
			filled = append(filled, fill(t, *s.Items, item))
		}
		return filled
	}
	if word, _ := meant.(string); len(s.Enum) > 0 && !slices.Contains(s.Enum, word) {
		if meant != nil {
			t.Fatalf("%v is not among %v", meant, s.Enum)
		}
		return s.Enum[0]
	}
	if meant != nil {
		return meant
	}
	return map[string]any{"string": "", "integer": 0, "number": 0, "boolean": false}[s.Type]
}

func TestEveryToolServesAClientThatFillsEveryMember(t *testing.T) {
	site := harness.NewSite(t, harness.Pages{"/": `<label>Name <input id=who></label> <label><input type=checkbox> Agree</label>
		<button onclick="fetch('/api/201',{method:'POST'}).then(()=>out.textContent='Hello '+who.value)">Join</button><p id=out>Nobody</p>`})
	document := site.Serve("/a.docx", "application/octet-stream", harness.DOCX(harness.Paragraph("Minutes"), nil))
	desktop := harness.StartDesktop(t)
	p := harness.Start(t, harness.Options{Env: desktop.Env, Flags: []string{"--headless"}})
	schemas, unused := map[string]harness.Schema{}, map[string]bool{}
	for _, tool := range p.Tools(t) {
		schemas[tool.Name], unused[tool.Name] = tool.InputSchema, true
	}
	call := func(tool, arguments string) harness.Reply {
		t.Helper()
		var meant any
		if err := json.Unmarshal([]byte(arguments), &meant); err != nil {
			t.Fatal(err)
		}
		delete(unused, tool)
		return p.Call(t, tool, fill(t, schemas[tool], meant))
	}

	call("browser_open", `{"url":"`+site.URL+`","expect":[{"text":"Nobody"}]}`).Want(t, "pass/expected")
	call("browser_snapshot", `{}`).Shows(t, `button "Join"`)
	const steps = `[{"action":"fill","target":"label=Name","value":"${WHO}"},{"action":"check","target":"label=Agree"},
		{"action":"click","target":"text=Join","expect":[{"request":"POST /api/201","status":201},{"of":"#out","read":"text","eq":"Hello ${WHO}"}]}]`
	call("browser_act", `{"steps":`+strings.ReplaceAll(steps, "${WHO}", "Ada")+`}`).Want(t, "pass/expected").Shows(t, "3. click")
	call("browser_act", `{"action":"fill","target":"label=Name","value":""}`).Want(t, "pass/expected")
	call("browser_expect", `{"expect":[{"no_text":"Nobody","of":"#out"},{"url":"/"},{"of":"#who","read":"value","matches":"^$"}]}`).Want(t, "pass")
	call("browser_expect", `{"expect":[{"of":"#out","contains":"Bo"}],"timeout_ms":50}`).Want(t, "fail/unmet")
	call("browser_read", `{"values":[{"of":"#out"}]}`).Shows(t, "Hello Ada")
	call("browser_screenshot", `{}`).Want(t, "reply")
	call("browser_tabs", `{}`).Shows(t, `"kind":"managed"`)
	call("browser_document", `{"url":"`+document+`"}`).Shows(t, "Minutes")

	call("flow_save", `{"name":"join","params":[{"name":"WHO","value":"Bo"}],"steps":`+
		strings.TrimSuffix(steps, "]")+`,{"action":"expect","expect":[{"no_text":"Nobody"}]}]}`).Shows(t, `"steps":4`)
	p.Run(t, "flow", "enable", "join").Want(t, 0)
	call("flow_list", `{}`).Shows(t, `"join"`)
	call("flow_get", `{"name":"join"}`).Shows(t, `"default":"Bo"`).Hides(t, `""`, "left")
	call("flow_run", `{"name":"join","params":[{"name":"WHO","value":"Cy"}]}`).Want(t, "pass")
	call("browser_read", `{"values":[{"of":"#out"}]}`).Shows(t, "Hello Cy")
	call("browser_sweep", `{}`).Shows(t, "Join")
	call("doctor", `{}`).Want(t, "reply")
	call("browser_setup", `{"mocks":[{"request":"POST /api/201","status":202}],"headers":[{"name":"X-Team","value":"blue"}]}`).
		Shows(t, "202", "X-Team").Hides(t, "color_scheme", "offline")
	call("browser_act", `{"action":"click","target":"text=Join","expect":[{"request":"POST /api/201","status":202}]}`).Want(t, "pass").Shows(t, `"mocked":true`)

	zenity := harness.Spawn(t, desktop.Command("zenity", "--forms", "--text=Your details", "--add-entry=Name"))
	harness.Until(t, "zenity's window", func() bool {
		return strings.Contains(call("desktop_snapshot", `{"app":"zenity"}`).Text, `textbox "Name"`)
	})
	call("desktop_act", `{"app":"zenity","expect":[{"text":"Your details"}]}`).Want(t, "pass")
	call("desktop_act", `{"app":"zenity","steps":[{"action":"fill","target":"label=Name","value":"Zoë"},
		{"action":"click","target":"button \"OK\"","expect":[{"no_text":"Your details"}]}]}`).Want(t, "pass/expected")
	zenity.Wait(t).Want(t, 0, "Zoë")

	if len(unused) > 0 {
		t.Errorf("these tools were not called: %v", unused)
	}
}
