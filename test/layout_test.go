package test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"tabproof/test/harness"
)

// layers ranks the top-level folders. A package imports from its own folder,
// and from those of a higher rank.
var layers = map[string]int{"cmd": 0, "web": 1, "internal": 2, "relay": 3, "cdp": 3, "desktop": 3, "snippet": 4, "verify": 5}

// productImports calls visit for each import in the product's source, whatever
// system the file is for. Tests may reach anywhere, so they are left out.
func productImports(t *testing.T, visit func(file, imported string)) {
	t.Helper()
	root := harness.Root(t)
	for folder := range layers {
		err := fs.WalkDir(os.DirFS(root), folder, func(file string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case entry.Name() == "node_modules" || entry.Name() == "testdata":
				return fs.SkipDir
			case !strings.HasSuffix(file, ".go") || strings.HasSuffix(file, "_test.go"):
				return nil
			}
			source, err := parser.ParseFile(token.NewFileSet(), filepath.Join(root, file), nil, parser.ImportsOnly)
			if err != nil {
				return err
			}
			for _, spec := range source.Imports {
				imported, _ := strconv.Unquote(spec.Path.Value)
				visit(file, imported)
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}

func topFolder(path string) string {
	folder, _, _ := strings.Cut(path, "/")
	return folder
}

func TestImportsRunOneWay(t *testing.T) {
	productImports(t, func(file, imported string) {
		path, ours := strings.CutPrefix(imported, "tabproof/")
		from, to := topFolder(file), topFolder(path)
		if ours && from != to && layers[to] <= layers[from] {
			t.Errorf("%s imports %s, which is not below it", file, imported)
		}
	})
}

func TestVerifyDoesNoIO(t *testing.T) {
	productImports(t, func(file, imported string) {
		impure := slices.Contains([]string{"os", "net", "log", "syscall", "context"}, topFolder(imported)) && imported != "net/url"
		if topFolder(file) == "verify" && impure {
			t.Errorf("%s imports %s, but verify is pure", file, imported)
		}
	})
}

func TestTopLevelHoldsOnlyTheLayout(t *testing.T) {
	entries, err := os.ReadDir(harness.Root(t))
	if err != nil {
		t.Fatal(err)
	}
	others := []string{"test", "docs", "dist"}
	for _, entry := range entries {
		name := entry.Name()
		// Loose files may be a contributor's scratch work; only a folder changes the layout.
		if _, layer := layers[name]; entry.IsDir() && !layer && !strings.HasPrefix(name, ".") && !slices.Contains(others, name) {
			t.Errorf("the top level holds %s, which has no place in the layout", name)
		}
	}
}
