package published

import (
	"testing"

	"tabproof/test/harness"
)

func TestCommandLine(t *testing.T) {
	u := harness.NewUser(t)
	u.Run(t, "--version").Want(t, 0, "tabproof ")
	u.Run(t).Want(t, 0, "mcp", "serve", "snippet", "dashboard", "extension", "sweep", "run", "flow", "trace", "demo", "doctor")
	u.Run(t, "help", "mcp").Want(t, 0, "--allow-origin", "${NAME}", "twice")
	u.Run(t, "docter").Want(t, 2, `"doctor"`)
	u.Run(t, "mcp", "--viewport", "wide").Want(t, 2, `--viewport is "wide"`)
	u.Run(t, "mcp", "--allow-origin", "").Want(t, 2, "--allow-origin is empty")
	u.Run(t, "mcp", "--secrets", "absent.json").Want(t, 2, "absent.json")
	u.Run(t, "mcp", "--storage-state", "absent.json").Want(t, 2, "absent.json")
	if r := u.Run(t, "mcp", "--debug").Want(t, 0, "listening"); r.Stdout != "" {
		t.Errorf("standard output held %q", r.Stdout)
	}
}
