package web

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"tabproof/internal/jsonfile"
	"tabproof/verify"
)

const (
	keyFile      = "key"
	keyBytes     = 32
	minKeyLength = 16
)

// ensureKey returns the home's key, which lasts from run to run so that a
// client's settings can hold it.
func ensureKey(home string) (string, error) {
	path := filepath.Join(home, keyFile)
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, os.ErrNotExist):
		err = createKey(home)
	case err == nil && runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0:
		err = os.Chmod(path, 0o600)
	}
	if err != nil {
		return "", badHome(home, err)
	}
	return readKey(home)
}

// createKey links a finished file into place, so that servers which start
// together agree on one key and never read half of it.
func createKey(home string) error {
	if err := os.MkdirAll(home, 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(home, ".writing-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	key := make([]byte, keyBytes)
	_, _ = rand.Read(key) // It never fails.
	_, err = draft.WriteString(hex.EncodeToString(key))
	if err := errors.Join(err, draft.Close()); err != nil {
		return err
	}
	path := filepath.Join(home, keyFile)
	if err := os.Link(draft.Name(), path); err == nil || errors.Is(err, os.ErrExist) {
		return nil
	}
	return os.Rename(draft.Name(), path) // This file system has no links.
}

func readKey(home string) (string, error) {
	const maxKeyFile = 1 << 20
	path := filepath.Join(home, keyFile)
	content, err := jsonfile.ReadBytes(path, maxKeyFile)
	if err != nil {
		return "", badHome(home, fmt.Errorf("%s: %w", path, err))
	}
	key := strings.TrimSpace(string(content))
	if len(key) < minKeyLength {
		return "", verify.Errorf(reasonBadKey, "the key in %s has fewer than %d characters; "+
			"delete that file, and the next server makes a new one", path, minKeyLength)
	}
	return key, nil
}

func badHome(home string, err error) error {
	return verify.Errorf(reasonBadHome, "cannot use the home folder %s (%v); give --home a folder that you can write to", home, err)
}
