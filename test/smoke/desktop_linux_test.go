package smoke

import (
	"strings"
	"testing"

	"tabproof/test/harness"
)

func TestSmokeOnTheDesktop(t *testing.T) {
	desktop := harness.StartDesktop(t)
	p := harness.Start(t, harness.Options{Env: desktop.Env})
	zenity := harness.Spawn(t, desktop.Command("zenity", "--forms", "--text=Your details", "--add-entry=Name"))
	harness.Until(t, "zenity's window", func() bool {
		return strings.Contains(p.Call(t, "desktop_snapshot", `{"app":"zenity"}`).Text, `textbox "Name"`)
	})
	p.Call(t, "desktop_act", `{"app":"zenity","action":"fill","target":"label=Name","value":"Zoë"}`).Want(t, "pass/expected")
	p.Call(t, "desktop_act", `{"app":"zenity","action":"click","target":"text=OK","expect":[{"no_text":"Your details"}]}`).Want(t, "pass/expected")
	zenity.Wait(t).Want(t, 0, "Zoë")
}
