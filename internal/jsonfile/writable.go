package jsonfile

import (
	"errors"
	"os"
	"path/filepath"
)

// Writable returns why Write could not put a file at path, or nil. It makes the
// file's folder, and leaves the file as it is. Its errors do not name the file.
func Writable(path string) error {
	switch info, err := os.Stat(path); {
	case err == nil && info.IsDir(), path != "" && os.IsPathSeparator(path[len(path)-1]):
		return errors.New("it is a folder")
	case err == nil && !info.Mode().IsRegular():
		return errors.New("it is a device or a pipe") // Write would put a file in the place of /dev/null.
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return withoutPath(err)
	}
	draft, err := os.CreateTemp(filepath.Dir(path), draftPrefix+"*")
	if err != nil {
		return withoutPath(err)
	}
	return errors.Join(draft.Close(), os.Remove(draft.Name()))
}
