package shell

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAFileThatCannotBeMovedStaysWhereItIs(t *testing.T) {
	folder := t.TempDir()
	from := filepath.Join(folder, "page.pdf")
	if err := os.WriteFile(from, []byte("%PDF"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := move(from, filepath.Join(folder, "missing", "out.pdf")); err == nil || !strings.Contains(err.Error(), "still in "+from) {
		t.Errorf("got %v", err)
	}
	if err := move(from, from); err != nil {
		t.Fatal(err)
	}
	to := filepath.Join(folder, "out.pdf")
	if err := move(from, to); err != nil {
		t.Fatal(err)
	}
	data, _ := os.ReadFile(to)
	if _, err := os.Stat(from); string(data) != "%PDF" || err == nil {
		t.Errorf("the new file holds %q, and looking for the old one gave %v", data, err)
	}
}
