package published

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"tabproof/test/harness"
)

// untypedPlaces lists the places in a schema that a strict client would refuse.
func untypedPlaces(s harness.Schema, place string) (faults []string) {
	if s.Type == "" || s.Type == "array" && s.Items == nil || s.Type == "object" && len(s.Properties) == 0 && place != "doctor" ||
		slices.Contains(s.Enum, "") || slices.ContainsFunc(s.Required, func(name string) bool { return s.Properties[name].Type == "" }) {
		faults = append(faults, place)
	}
	if s.Items != nil {
		faults = append(faults, untypedPlaces(*s.Items, place+"[]")...)
	}
	for name, property := range s.Properties {
		faults = append(faults, untypedPlaces(property, place+"."+name)...)
	}
	return faults
}

func TestPublishedSchemas(t *testing.T) {
	p := harness.Start(t, harness.Options{})
	var raw json.RawMessage
	p.RPC(t, "tools/list", nil, &raw)
	t.Logf("tools/list is %d bytes", len(raw))
	if len(raw) > 18_000 {
		t.Errorf("tools/list is %d bytes, and every prompt pays for it", len(raw))
	}
	for _, keyword := range []string{`"anyOf"`, `"oneOf"`, `"allOf"`, `"$ref"`} {
		if strings.Contains(string(raw), keyword) {
			t.Errorf("a schema uses %s", keyword)
		}
	}
	tools := p.Tools(t)
	readOnly := map[string]bool{
		"browser_open": false, "browser_act": false, "browser_tabs": false, "browser_sweep": false, "flow_save": false, "flow_run": false,
		"browser_setup": false, "desktop_act": false, "browser_expect": true, "browser_snapshot": true, "browser_read": true, "browser_screenshot": true,
		"browser_document": true, "flow_list": true, "flow_get": true, "desktop_snapshot": true, "doctor": true,
	}
	if len(tools) != len(readOnly) {
		t.Errorf("%d tools are published, want %d", len(tools), len(readOnly))
	}
	for _, tool := range tools {
		if want, known := readOnly[tool.Name]; !known || tool.Annotations.ReadOnlyHint != want || tool.Description == "" {
			t.Errorf("%s: unknown, undescribed, or wrongly annotated %+v", tool.Name, tool.Annotations)
		}
		if faults := untypedPlaces(tool.InputSchema, tool.Name); len(faults) > 0 {
			t.Errorf("not typed: %v", faults)
		}
		compareMembers(t, p, tool.Name, tool.Name, tool.InputSchema, func(arguments any) any { return arguments })
	}
}

// notForPrograms are the members that only a page has a use for. The desktop's tools refuse them, and say why.
var notForPrograms = []string{"tab", "at", "to", "to_at", "values", "files", "dialog", "dialog_text", "mode", "candidates",
	"url", "request", "status", "download", "new_tab", "stored"}

// compareMembers holds each object of a schema against the members that the server takes there, which its error for an
// unknown one lists. One that is taken and not published works, but a model that is bound to the schema cannot write it.
func compareMembers(t *testing.T, p *harness.Product, tool, place string, s harness.Schema, around func(any) any) {
	t.Helper()
	if s.Items != nil {
		compareMembers(t, p, tool, place+"[]", *s.Items, func(item any) any { return around([]any{item}) })
	}
	if len(s.Properties) == 0 {
		return
	}
	hint, _ := p.Call(t, tool, around(harness.Args{"zzzzzz": 1})).Want(t, "error/bad_argument").Data["hint"].(string)
	_, list, _ := strings.Cut(hint, `"zzzzzz"; use `)
	taken := slices.DeleteFunc(strings.Split(list, ", "), func(name string) bool {
		return strings.HasPrefix(tool, "desktop_") && slices.Contains(notForPrograms, name)
	})
	if published := slices.Sorted(maps.Keys(s.Properties)); !slices.Equal(taken, published) {
		t.Errorf("%s takes %v, and publishes %v", place, taken, published)
	}
	for name, member := range s.Properties {
		compareMembers(t, p, tool, place+"."+name, member, func(value any) any { return around(harness.Args{name: value}) })
	}
}
