package tools

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"tabproof/verify"
)

// schema is a published JSON Schema, as far as these tests look into it.
type schema struct {
	Description string
	Items       *schema
	Properties  map[string]schema
}

func published(t *testing.T, tool string) (s schema) {
	t.Helper()
	if err := json.Unmarshal(newServer(t).mcp.GetTool(tool).Tool.RawInputSchema, &s); err != nil {
		t.Fatal(err)
	}
	return s
}

// A field that is not published works, but no model ever learns of it.
func TestEveryFieldOfAStepAndACheckIsPublished(t *testing.T) {
	act := published(t, "browser_act")
	for typ, properties := range map[reflect.Type]map[string]schema{
		reflect.TypeFor[verify.Step]():  act.Properties,
		reflect.TypeFor[verify.Check](): act.Properties["expect"].Items.Properties,
	} {
		for field := range typ.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if _, ok := properties[name]; !ok {
				t.Errorf("browser_act does not publish %s.%s as %q", typ, field.Name, name)
			}
		}
	}
}

func TestDesktopActNamesTheDesktopActions(t *testing.T) {
	got := strings.Split(published(t, "desktop_act").Properties["action"].Description, ",")
	var want []string
	for _, traits := range verify.Actions() {
		// The description spares the bytes of clear, which is a fill with "".
		if traits.OnDesktop && traits.Name != verify.ActionClear {
			want = append(want, traits.Name)
		}
	}
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
