package commands

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tabproof/test/harness"
)

func TestDemo(t *testing.T) {
	u := harness.NewUser(t)
	u.Run(t, "demo").Want(t, 0, "✓ pass", "✗ fail", "? ambiguous", "no_effect", "page_error", "TypeError", "met_with_errors", "/api/address → 500", "holds    stored /cart", "not_stored", " ms",
		"✓ ok", "false_success", "Reminders are on", "refused all 3 writes")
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
