// Package apps builds and serves small apps on real frameworks, for the tests
// and the benchmark. Their sources are in src, and their packages come from npm.
package apps

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"tabproof/test/harness"
)

// Node prepares a command that runs a script of this folder, or of a package
// installed in it.
func Node(t harness.TB, script string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(context.Background(), "node", append([]string{script}, args...)...)
	cmd.Dir, cmd.Env = folder(t), os.Environ()
	return cmd
}

func folder(t harness.TB) string {
	t.Helper()
	dir := filepath.Join(harness.Root(t), "test", "apps")
	if _, err := os.Stat(filepath.Join(dir, "node_modules")); err != nil {
		t.Fatalf("the apps' packages are not installed: run `make test`, or `npm ci` in %s", dir)
	}
	return dir
}

// vite prepares a Vite command on a copy of the sources, and returns that too.
func vite(t harness.TB, args ...string) (cmd *exec.Cmd, sources string) {
	t.Helper()
	sources = harness.TempDir(t)
	if err := os.CopyFS(sources, os.DirFS(filepath.Join(folder(t), "src"))); err != nil {
		t.Fatalf("copy the apps: %v", err)
	}
	if err := os.Symlink(filepath.Join(folder(t), "node_modules"), filepath.Join(sources, "node_modules")); err != nil {
		t.Fatalf("link the apps' packages: %v", err)
	}
	cmd = Node(t, "node_modules/vite/bin/vite.js", args...)
	cmd.Env = append(cmd.Env, "APPS_ROOT="+sources)
	return cmd, sources
}

// Serve builds the apps for production, and serves each at /NAME.html beside
// their backend.
func Serve(t harness.TB) *Backend {
	t.Helper()
	cmd, sources := vite(t, "build")
	harness.Spawn(t, cmd).Wait(t).Want(t, 0)
	backend := newBackend(t)
	files := http.FileServer(http.Dir(filepath.Join(sources, "dist")))
	backend.Handle("/{page}", files.ServeHTTP)
	backend.Handle("/assets/", files.ServeHTTP)
	return backend
}

// DevServer is Vite's development server, with its live socket.
type DevServer struct {
	URL     string
	Sources string // an edit in this folder reaches open pages
}

// Develop starts a development server that passes /api/ on to backend.
func Develop(t harness.TB, backend *Backend) DevServer {
	t.Helper()
	port := fmt.Sprint(harness.FreePort(t))
	cmd, sources := vite(t, "--port", port)
	cmd.Env = append(cmd.Env, "APPS_BACKEND="+backend.URL)
	server := harness.Spawn(t, cmd)
	// Vite writes this file once it has bundled the dependencies.
	bundled := filepath.Join(sources, ".vite", "deps", "_metadata.json")
	harness.Until(t, "Vite to start", func() bool {
		_, err := os.Stat(bundled)
		return err == nil && strings.Contains(server.Stdout.String(), port)
	})
	return DevServer{URL: "http://127.0.0.1:" + port, Sources: sources}
}
