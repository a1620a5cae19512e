package jsonfile

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"path/filepath"

	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding"
)

// Edit changes a JSON file that a person keeps. Whatever change leaves alone stays byte for byte
// as it was: order, spaces, line ends and encoding. So does the file's mode, and a link to the
// file stays a link. Its errors do not name the file.
func Edit(path string, limit int, change func(root *hujson.Value) error) error {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return withoutPath(err)
	}
	info, err := os.Stat(path)
	if err != nil {
		return withoutPath(err)
	}
	if info.Mode().Perm()&0o200 == 0 { // Write renames, which would succeed all the same.
		return errors.New("it is read-only")
	}
	data, err := ReadBytes(path, limit)
	if err == nil {
		data, err = edited(data, change)
	}
	if err != nil {
		return err
	}
	return withoutPath(Write(path, data, info.Mode().Perm()))
}

func edited(data []byte, change func(root *hujson.Value) error) ([]byte, error) {
	code := cmp.Or(utf16Of(data), encoding.Nop)
	text, err := code.NewDecoder().Bytes(data)
	if err != nil {
		return nil, err
	}
	body := bytes.TrimLeft(text, "\ufeff")
	root, err := hujson.Parse(body)
	if err == nil {
		err = change(&root)
	}
	if err != nil {
		return nil, err
	}
	mark := bytes.Clone(text[:len(text)-len(body)])
	return code.NewEncoder().Bytes(append(mark, root.Pack()...))
}
