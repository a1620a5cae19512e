package cdp

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/rogpeppe/go-internal/robustio"
)

const (
	// maxStateBytes bounds a file of cookies and storage. A browser lets one origin keep about 5 MiB.
	maxStateBytes = 128 << 20
	draftPattern  = ".writing-*"
)

// readState reads a file of cookies and storage.
func readState(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	tooLarge := fmt.Errorf("%s is larger than the limit of %d MiB", path, maxStateBytes>>20)
	if info, err := file.Stat(); err == nil && info.Size() > maxStateBytes {
		return nil, tooLarge
	}
	// A pipe or a device has no size.
	data, err := io.ReadAll(io.LimitReader(file, maxStateBytes+1))
	if len(data) > maxStateBytes {
		return nil, tooLarge
	}
	return data, err
}

// writeJSON replaces a file whole or not at all, with mode 0600.
func writeJSON(path string, value any) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	removeDrafts(filepath.Dir(path))
	draft, err := os.CreateTemp(filepath.Dir(path), draftPattern)
	if err != nil {
		return err
	}
	_, err = draft.Write(append(data, '\n'))
	if err = errors.Join(err, draft.Sync(), draft.Close()); err == nil {
		err = robustio.Rename(draft.Name(), path)
	}
	if err != nil {
		_ = os.Remove(draft.Name())
	}
	return err
}

// removeDrafts removes the copies of cookies that a killed writeJSON left in a folder.
func removeDrafts(dir string) {
	names, _ := fs.Glob(os.DirFS(dir), draftPattern+"[0-9]")
	for _, name := range names {
		path := filepath.Join(dir, name)
		if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() && time.Since(info.ModTime()) > staleAfter {
			_ = os.Remove(path)
		}
	}
}
