package test

import (
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"tabproof/test/harness"
)

func TestDocsLinksResolve(t *testing.T) {
	for _, fault := range linkFaults(t, os.DirFS(harness.Root(t))) {
		t.Error(fault)
	}
}

func TestDocsLinkFaultsAreFound(t *testing.T) {
	// The folder's name is added here so that the test above does not take these for mentions of real pages.
	const docs = "docs/"
	files := fstest.MapFS{}
	for name, content := range map[string]string{
		"README.md":       "[a](" + docs + "a.md#the-run_it-flag) [b](https://example.com/b.md) `[c](code.md)` ![d](gone.png)",
		docs + "a.md":     "# The `--run_it` flag?\n## The run_it flag\n## Twice\n## Twice\n\n| x |\n|---|\n| [e](#twice-1) [f](#twice-2) [g](../main.go) |",
		docs + "alone.md": "```\n# Code\n```\n[h](#code) [i](a.md#the---run_it-flag)",
		"main.go":         "// See " + docs + "a.md#twice, ../" + docs + "b.md and https://example.com/" + docs + "c.md.",
	} {
		files[name] = &fstest.MapFile{Data: []byte(content)}
	}
	want := []string{
		"README.md does not list " + docs + "alone.md",
		"README.md: there is no file gone.png",
		docs + "a.md: " + docs + "a.md has no heading #twice-2",
		docs + "alone.md: " + docs + "alone.md has no heading #code",
		"main.go: there is no file " + docs + "b.md",
	}
	if got := linkFaults(t, files); !slices.Equal(got, want) {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

// mention matches a page's path in a comment, a help text or a message, but not inside a URL.
var mention = regexp.MustCompile(`(?:^|[^\w/]|\.\./)(docs/[\w-]+\.md)(?:#([\w-]+))?`)

// linkFaults lists, sorted, the links and mentions that lead nowhere, and the pages that the README leaves out.
func linkFaults(t *testing.T, files fs.FS) (faults []string) {
	t.Helper()
	type reference struct{ from, file, anchor string }
	var references []reference
	anchors := map[string][]string{}
	err := fs.WalkDir(files, ".", func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		name := entry.Name()
		if entry.IsDir() && (name == "node_modules" || name == "dist" || name[0] == '.' && name != "." && name != ".ci") {
			return fs.SkipDir
		}
		if !entry.Type().IsRegular() || !slices.Contains([]string{".md", ".go", ".ts", ".html", ".toml", ".json", ".sh"}, path.Ext(name)) && name != "Makefile" {
			return nil
		}
		source, err := fs.ReadFile(files, file)
		for _, match := range mention.FindAllSubmatch(source, -1) {
			references = append(references, reference{file, string(match[1]), string(match[2])})
		}
		if file != "README.md" && (path.Dir(file) != "docs" || path.Ext(file) != ".md") {
			return err
		}
		var links []string
		links, anchors[file] = linksAndAnchors(source)
		for _, link := range links {
			switch to, err := url.Parse(link); {
			case err != nil:
				faults = append(faults, fmt.Sprintf("%s: %v", file, err))
			case to.IsAbs():
			case to.Path == "":
				references = append(references, reference{file, file, to.Fragment})
			default:
				references = append(references, reference{file, path.Join(path.Dir(file), to.Path), to.Fragment})
			}
		}
		return err
	})
	if err != nil || len(anchors) == 0 {
		t.Fatalf("the docs could not be read: %v", err)
	}

	for _, r := range references {
		if _, err := fs.Stat(files, r.file); err != nil {
			faults = append(faults, fmt.Sprintf("%s: there is no file %s", r.from, r.file))
		} else if r.anchor != "" && !slices.Contains(anchors[r.file], r.anchor) {
			faults = append(faults, fmt.Sprintf("%s: %s has no heading #%s", r.from, r.file, r.anchor))
		}
	}
	for page := range anchors {
		listed := slices.ContainsFunc(references, func(r reference) bool { return r.from == "README.md" && r.file == page })
		if !listed && page != "README.md" && path.Base(page) != "pull_request_template.md" {
			faults = append(faults, "README.md does not list "+page)
		}
	}
	slices.Sort(faults)
	return slices.Compact(faults)
}

var notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)

// linksAndAnchors returns where a page's links and images lead, and the anchors that GitHub gives its headings.
// goldmark's own heading ids will not do: they turn browser_act into browser-act.
func linksAndAnchors(source []byte) (links, anchors []string) {
	page := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	seen := map[string]int{}
	_ = ast.Walk(page, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // The visitor returns no error.
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Link:
			links = append(links, string(node.Destination))
		case *ast.Image:
			links = append(links, string(node.Destination))
		case *ast.Heading:
			words := notInAnchor.ReplaceAllString(strings.ToLower(string(node.Lines().Value(source))), "")
			anchor := strings.ReplaceAll(words, " ", "-")
			if seen[anchor]++; seen[anchor] > 1 {
				anchor = fmt.Sprintf("%s-%d", anchor, seen[anchor]-1)
			}
			anchors = append(anchors, anchor)
		}
		return ast.WalkContinue, nil
	})
	return links, anchors
}
