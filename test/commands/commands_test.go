package commands

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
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
		t.Errorf("standard output carried %q", r.Stdout)
	}
}

func TestDemo(t *testing.T) {
	u := harness.NewUser(t)
	u.Run(t, "demo").Want(t, 0, "✓ pass", "✗ fail", "? ambiguous", "no_effect", "page_error", "TypeError", "met_with_errors", "/api/address → 500", " ms")
	if _, err := os.Stat(filepath.Join(u.Home, "profile")); err == nil {
		t.Error("the demo used the profile that keeps logins")
	}
}

func TestDoctor(t *testing.T) {
	u := harness.NewUser(t)
	u.Run(t, "doctor").Want(t, 0, "✓ browser", "– relay", "atspi_unavailable", "Ready")
	u.Serve(t)
	var report struct {
		OK     bool
		Checks []struct{ Name, Status string }
	}
	printed := u.Run(t, "doctor", "--json").Want(t, 0, strings.TrimPrefix(u.URL, "http://")).Stdout
	if err := json.Unmarshal([]byte(printed), &report); err != nil || !report.OK || len(report.Checks) == 0 {
		t.Errorf("got %s, %v", printed, err)
	}
}
