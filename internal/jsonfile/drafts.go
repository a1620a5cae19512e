package jsonfile

import (
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	// draftPrefix and some digits name the file that Write fills before it renames it.
	draftPrefix = ".writing-"
	// draftLife spares a draft that another process is still writing.
	draftLife = time.Minute
)

// RemoveDrafts removes the drafts that killed processes left in a folder. It does what it can:
// one that stays costs only its room.
func RemoveDrafts(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		number, isDraft := strings.CutPrefix(entry.Name(), draftPrefix)
		if !isDraft || strings.Trim(number, "0123456789") != "" || !entry.Type().IsRegular() {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > draftLife {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}
