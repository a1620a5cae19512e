package flows

import (
	"fmt"
	"testing"

	"tabproof/test/harness"
)

func TestPointsPastesOptionsAndShortcutsAreRecordedAndReplayed(t *testing.T) {
	// The flow is recorded on a Mac, and replayed elsewhere.
	page := func(platform, held string) harness.Pages {
		return harness.Pages{"/": fmt.Sprintf(`<script>Object.defineProperty(navigator, 'platform', {value: %q})</script>
			<canvas id=chart onclick="o.append(' bar' + Math.floor(event.offsetX / 100))"></canvas>
			<select multiple aria-label=Trees onchange="o.append(' trees' + selectedOptions.length)"><option>Oak<option>Elm<option>Hidden-Yew-7</select>
			<textarea aria-label=Script oninput="o.append(' ' + value)" onkeydown="if (event.key == 'k' && event.%s) o.append(' ran')"></textarea><p id=o>`, platform, held)}
	}
	site, u := harness.NewSite(t, page("MacIntel", "metaKey")), harness.NewUser(t)
	secrets := u.Write(t, "secrets.json", fmt.Sprintf(`{"TREE":{"value":"Hidden-Yew-7","origin":%q}}`, site.URL))
	p := harness.Start(t, harness.Options{User: u, Flags: []string{"--secrets", secrets}})
	p.Open(t, site.URL)
	p.Call(t, "browser_act", `{"steps":[{"action":"click","target":"#chart","at":"250,20"},
		{"action":"select","target":"label=Trees","values":["Oak","${TREE}"]},
		{"action":"paste","target":"label=Script","value":"first"},
		{"action":"press","target":"label=Script","value":"cmd-k","expect":[{"text":"bar2 trees2 first ran"}]}]}`).Want(t, "pass").Hides(t, "Hidden-Yew-7")
	p.Call(t, "flow_save", `{"name":"input","from_history":4}`).Want(t, "reply").Shows(t, "SCRIPT")
	harness.WantNowhere(t, "", []string{u.Home}, "Hidden-Yew-7")

	site.Show(page("Linux x86_64", "ctrlKey"), nil)
	p.Run(t, "run", "input@1", "--secrets", secrets, "--param", "SCRIPT=second", "--json").Want(t, 0, "bar2 trees2 second ran")
}
