package snippet

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"errors"
	"fmt"
	"sync"
)

//go:embed extension/manifest.json extension/popup.html extension/popup.css
var extensionAssets embed.FS

// Unpacked is the browser extension, less its pairing and its icon.
type Unpacked struct {
	// Files holds each file's content by its name. It must not be changed.
	Files map[string][]byte
	// Build identifies the worker's code, which says it when it connects.
	Build string
}

// Extension bundles the browser extension, once.
func Extension() (Unpacked, error) { return extension() }

var extension = sync.OnceValues(func() (Unpacked, error) {
	worker, workerErr := bundle("extension/worker.ts")
	popup, popupErr := bundle("extension/popup.ts")
	if err := errors.Join(workerErr, popupErr); err != nil {
		return Unpacked{}, err
	}
	sum := sha256.Sum256([]byte(worker))
	build := hex.EncodeToString(sum[:6])
	files := map[string][]byte{
		"worker.js": fmt.Appendf(nil, "\"use strict\";const tabproofBuild=%q;\n%s", build, worker),
		"popup.js":  []byte(popup),
	}
	for _, name := range []string{"manifest.json", "popup.html", "popup.css"} {
		content, err := extensionAssets.ReadFile("extension/" + name)
		if err != nil {
			return Unpacked{}, err
		}
		files[name] = content
	}
	return Unpacked{files, build}, nil
})
