package app

import (
	"os"
	"path/filepath"

	"tabproof/internal/jsonfile"
)

// removeDrafts clears the home of half-written files. A write clears its own folder, but the
// folder of a flow that is never saved again would keep them for good.
func removeDrafts(home string) {
	flows := filepath.Join(home, "flows")
	jsonfile.RemoveDrafts(home)
	entries, _ := os.ReadDir(flows)
	for _, entry := range entries {
		jsonfile.RemoveDrafts(filepath.Join(flows, entry.Name()))
	}
}
