package app

import (
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"tabproof/verify"
)

// This file decides which file: addresses a page may load.

// maxRootClients bounds the clients whose roots are remembered.
const maxRootClients = 64

// clientRoots holds, by client, the roots under which it last opened a file. Its page loads more files long after that call.
type clientRoots = lru.Cache[string, []string]

func newClientRoots() *clientRoots {
	roots, _ := lru.New[string, []string](maxRootClients) // It fails only for a size below one.
	return roots
}

// AdmitFile refuses a file: address that a client may not open. roots are --files, or else the client's own.
func (a *App) AdmitFile(client, address string, roots []string) error {
	a.roots.Add(client, roots)
	if len(roots) == 0 {
		return verify.Errorf(FileBlocked, "no folder is open to file: pages; ask the person to start tabproof with --files DIR, or serve the folder over http")
	}
	path, local := pathOf(address)
	if !local {
		return verify.Errorf(verify.BadArgument, "%q names no file on this machine; write it as file:///home/ada/site/index.html", address)
	}
	if _, err := a.Uploads([]string{path}, roots); err != nil {
		return verify.Errorf(FileBlocked, "%s is not a file inside %s, or is a dot file or part of tabproof's own state or secrets; "+
			"check the path, name a file and not its folder, or ask the person to add the folder with --files", path, strings.Join(roots, " or "))
	}
	return nil
}

// allowsFile reports whether a page may load a file: address. That is so if the file could be uploaded.
func (a *App) allowsFile(address string) bool {
	roots := a.Settings.Get().Files
	if len(roots) == 0 {
		roots = slices.Concat(a.roots.Values()...)
	}
	path, local := pathOf(address)
	if !local {
		return false
	}
	_, err := a.Uploads([]string{path}, roots)
	return err == nil
}

// pathOf gives the path that a browser would read for a file: address. One with a host is a network share.
func pathOf(address string) (path string, local bool) {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || u.Host != "" && u.Host != "localhost" {
		return "", false
	}
	if path = filepath.FromSlash(u.Path); runtime.GOOS == "windows" {
		path = strings.TrimPrefix(path, `\`) // file:///C:/work
	}
	shared := len(path) > 1 && os.IsPathSeparator(path[0]) && os.IsPathSeparator(path[1])
	// A browser takes "link/.." out of a path before the system follows the link.
	return filepath.Clean(path), filepath.IsAbs(path) && !shared
}
