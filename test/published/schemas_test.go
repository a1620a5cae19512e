package published

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"tabproof/test/harness"
)

type schema struct {
	Type       string
	Items      *schema
	Properties map[string]schema
	Required   []string
}

// untypedPlaces lists the places in a schema that a strict client would refuse.
func untypedPlaces(s schema, place string) (faults []string) {
	if s.Type == "" || s.Type == "array" && s.Items == nil || slices.ContainsFunc(s.Required, func(name string) bool { return s.Properties[name].Type == "" }) {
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
	if len(raw) > 9<<10 {
		t.Errorf("tools/list is %d bytes, and every prompt pays for it", len(raw))
	}
	for _, keyword := range []string{`"anyOf"`, `"oneOf"`, `"allOf"`, `"$ref"`} {
		if strings.Contains(string(raw), keyword) {
			t.Errorf("a schema uses %s", keyword)
		}
	}
	var list struct {
		Tools []struct {
			Name, Description string
			InputSchema       schema
			Annotations       struct{ ReadOnlyHint bool }
		}
	}
	if err := json.Unmarshal(raw, &list); err != nil {
		t.Fatal(err)
	}
	readOnly := map[string]bool{
		"browser_open": false, "browser_act": false, "browser_tabs": false, "browser_sweep": false, "flow_save": false, "flow_run": false,
		"desktop_act": false, "browser_expect": true, "browser_snapshot": true, "browser_read": true, "browser_screenshot": true,
		"browser_document": true, "flow_list": true, "flow_get": true, "desktop_snapshot": true, "doctor": true,
	}
	if len(list.Tools) != len(readOnly) {
		t.Errorf("%d tools are published, want %d", len(list.Tools), len(readOnly))
	}
	for _, tool := range list.Tools {
		if want, known := readOnly[tool.Name]; !known || tool.Annotations.ReadOnlyHint != want || tool.Description == "" {
			t.Errorf("%s: unknown, undescribed, or wrongly annotated %+v", tool.Name, tool.Annotations)
		}
		if faults := untypedPlaces(tool.InputSchema, tool.Name); len(faults) > 0 {
			t.Errorf("not typed: %v", faults)
		}
		// Send each published field with an unknown one, zzzzzz. The error names the first unknown
		// field by the alphabet, so it names zzzzzz only if the server knows the published one.
		for name, property := range tool.InputSchema.Properties {
			arguments := harness.Args{name: nil, "zzzzzz": 1}
			if property.Items != nil && property.Items.Type == "object" {
				item := harness.Args{}
				for member := range property.Items.Properties {
					item[member] = nil
				}
				arguments[name] = []any{item}
			}
			p.Call(t, tool.Name, arguments).Want(t, "error/bad_argument").Shows(t, "zzzzzz")
		}
	}
}
