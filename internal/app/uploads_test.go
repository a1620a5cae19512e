package app

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestUploadsStayInsideTheirRoots(t *testing.T) {
	top, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	at := func(name string) string { return filepath.Join(top, name) }
	for _, name := range []string{".work/a.txt", ".work/.env", ".work/.git/config", ".work/home/key", ".work2/b.txt", "secret"} {
		if err := os.MkdirAll(filepath.Dir(at(name)), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(at(name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for link, target := range map[string]string{"root": ".work", ".work/out": "secret", ".work/env": ".work/.env", ".work/same": ".work/a.txt"} {
		if err := os.Symlink(at(target), at(link)); err != nil {
			t.Fatal(err)
		}
	}
	for path, want := range map[string]string{
		"a.txt": at(".work/a.txt"), "./a.txt": at(".work/a.txt"), at("root/a.txt"): at(".work/a.txt"), "same": at(".work/a.txt"),
		".env": "dot file", "env": "dot file", ".git/config": "dot file", "home/key": "own state", ".": "not a plain file",
		"out": "not a file inside", "../secret": "not a file inside", at(".work2/b.txt"): "not a file inside", "absent": "not a file inside",
	} {
		got, err := resolveUpload(path, []string{at("root")}, at(".work/home"))
		if err != nil && !filepath.IsAbs(want) {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %q, %v; want %q", path, got, err, want)
		}
	}
}
