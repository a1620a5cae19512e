package test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"tabproof/test/harness"
)

// layers ranks the top-level folders. A package imports from its own folder,
// and from those of a higher rank.
var layers = map[string]int{"cmd": 0, "web": 1, "internal": 2, "relay": 3, "cdp": 3, "desktop": 3, "snippet": 4, "verify": 5}

// internalLayers and agentLayers list, from the top down, the packages of internal/
// and the folders of the page agent. Each imports only from the rows below its own.
// docs/architecture.md has the same tables, with each one's job.
var (
	internalLayers = []string{
		"shell npmpack",
		"tools",
		"doctor",
		"app",
		"replay playwright carry login",
		"flow sweep tabs document settings",
		"page program guard trace extension person args junit htmlreport sheet daemon",
		"page/merge setup traffic",
		"page/wire",
		"step outline jsonfile stdio skill startup",
		"origin",
	}
	agentLayers = []string{
		"managed.ts", "agent.ts", "features copy", "step", "act", "act/synthetic", "read", "trace", "find", "form",
		"methods.ts", "dom", "wire.gen.ts misuse.ts",
	}
)

func rowOf(t *testing.T, rows []string, name string) int {
	t.Helper()
	row := slices.IndexFunc(rows, func(row string) bool { return slices.Contains(strings.Fields(row), name) })
	if row < 0 {
		t.Fatalf("%s has no place in the layout: give it one here, and in docs/architecture.md", name)
	}
	return row
}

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

func topFolder(name string) string {
	folder, _, _ := strings.Cut(name, "/")
	return folder
}

func TestImportsRunOneWay(t *testing.T) {
	productImports(t, func(file, imported string) {
		name, ours := strings.CutPrefix(imported, "tabproof/")
		from, to := topFolder(file), topFolder(name)
		if ours && from != to && layers[to] <= layers[from] {
			t.Errorf("%s imports %s, which is not below it", file, imported)
		}
	})
}

func TestImportsInsideInternalRunOneWay(t *testing.T) {
	productImports(t, func(file, imported string) {
		from, inside := strings.CutPrefix(path.Dir(file), "internal/")
		if !inside {
			return
		}
		row := rowOf(t, internalLayers, from)
		if to, ours := strings.CutPrefix(imported, "tabproof/internal/"); ours && rowOf(t, internalLayers, to) <= row {
			t.Errorf("%s imports %s, which is not below it", file, imported)
		}
	})
}

var typeScriptImport = regexp.MustCompile(`(?:from|import) "([^"]+)";`)

// agentImports maps each file of the agent to those that it imports, for their types too.
func agentImports(t *testing.T) map[string][]string {
	t.Helper()
	files, imports := os.DirFS(filepath.Join(harness.Root(t), "snippet", "agent")), map[string][]string{}
	err := fs.WalkDir(files, ".", func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		source, err := fs.ReadFile(files, file)
		imports[file] = nil
		for _, match := range typeScriptImport.FindAllSubmatch(source, -1) {
			imports[file] = append(imports[file], path.Join(path.Dir(file), string(match[1]))+".ts")
		}
		return err
	})
	if err != nil || len(imports["agent.ts"]) == 0 {
		t.Fatalf("the agent's imports could not be read: %v", err)
	}
	return imports
}

func TestTheAgentsImportsRunOneWay(t *testing.T) {
	row := func(file string) int {
		if folder := path.Dir(file); folder != "." {
			return rowOf(t, agentLayers, folder)
		}
		return rowOf(t, agentLayers, file)
	}
	for file, imports := range agentImports(t) {
		for _, imported := range imports {
			if row(imported) < row(file) {
				t.Errorf("%s imports %s, which is above it", file, imported)
			}
		}
	}
}

func TestTheAgentHasNoImportCycle(t *testing.T) {
	imports, acyclic := agentImports(t), map[string]bool{}
	var visit func(chain []string, file string)
	visit = func(chain []string, file string) {
		if i := slices.Index(chain, file); i >= 0 {
			t.Fatalf("%s → %s", strings.Join(chain[i:], " → "), file)
		}
		if !acyclic[file] {
			for _, imported := range imports[file] {
				visit(append(chain, file), imported)
			}
			acyclic[file] = true
		}
	}
	for _, file := range slices.Sorted(maps.Keys(imports)) {
		visit(nil, file)
	}
}

func TestVerifyAndMergeDoNoIO(t *testing.T) {
	productImports(t, func(file, imported string) {
		impure := slices.Contains([]string{"os", "net", "log", "syscall", "context", "sync"}, topFolder(imported)) && imported != "net/url"
		// Its patterns are compiled at their first use, which keeps that out of the program's start.
		impure = impure && (file != "verify/phrases.go" && file != "verify/lazy.go" || imported != "sync")
		if folder := path.Dir(file); impure && (folder == "verify" || folder == "internal/page/merge") {
			t.Errorf("%s imports %s, but %s is pure", file, imported, folder)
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
