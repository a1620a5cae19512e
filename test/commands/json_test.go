package commands

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"tabproof/test/harness"
)

func TestJSONOutputCannotDriveATerminal(t *testing.T) {
	const hostile, controls = "a\u009b31m b\u202e c", "\u009b\u202e"
	site, user := harness.NewSite(t, harness.Pages{"/": `<button onclick="throw Error('a\x9b31m b\u202e c')">Go</button>`}), harness.NewUser(t)
	flow := user.Write(t, "go.json", `{"site":"`+site.URL+`","task":"`+hostile+`","steps":[{"action":"click","target":"button"}]}`)
	user.Run(t, "flow", "import", flow).Want(t, 0)
	for _, command := range [][]string{{"run", flow, "--json"}, {"flow", "list", "--json"}, {"flow", "export", "go"}, {"flow", "show", "go"}} {
		out := user.Run(t, command...).Stdout
		var decoded any
		if err := json.Unmarshal([]byte(out), &decoded); err != nil || strings.ContainsAny(out, controls) || !strings.Contains(fmt.Sprint(decoded), hostile) {
			t.Errorf("%v: want the text whole once decoded, and its controls escaped; got %q, %v", command, out, err)
		}
	}
	if strings.ContainsAny(user.Run(t, "trace", "export", "-o", "-").Want(t, 0, `a\u009b31m`).Stdout, controls) {
		t.Error("an exported trace holds the controls as they are")
	}
}
