package playwright

import (
	"embed"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// An exported test gets a copy of each declaration of these that it uses, so that it runs on its own.
// A declaration begins at the blank line before its comment.
//
//go:embed helpers/*.ts
var helperFiles embed.FS

// helper is one of those declarations, with its comment.
type helper struct{ name, source string }

var helpers = sync.OnceValue(func() (list []helper) {
	declaration := regexp.MustCompile(`(?m)^export (?:async )?(?:function|const|type) (\w+)`)
	// Git may have checked a file out with CRLF, and our linter's comments are not the user's business.
	dropped := regexp.MustCompile(`\r|(?m)^ *// biome-ignore.*\n`)
	files, _ := helperFiles.ReadDir("helpers") // What is embedded can always be read.
	for _, file := range files {
		data, _ := helperFiles.ReadFile("helpers/" + file.Name())
		for _, source := range strings.Split(dropped.ReplaceAllString(string(data), ""), "\n\n/**")[1:] {
			source = "/**" + strings.TrimRight(source, "\n")
			list = append(list, helper{declaration.FindStringSubmatch(source)[1], strings.Replace(source, "\nexport ", "\n", 1)})
		}
	}
	return list
})

// token matches a comment, a string, a member such as .fill, or a name.
var token = regexp.MustCompile(`(?m)/\*\*.*\*/|^\s*//.*|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\x60(?:[^\x60\\\n]|\\.)*\x60|\.{3}|\.?[A-Za-z_]\w*`)

// inTemplate matches an escape in a template, or the code of a ${…}.
var inTemplate = regexp.MustCompile(`\\.|\$\{([^}]*)\}`)

// mentions returns the names that code uses. A word of the page's, as in "save", is in a string and so is none.
func mentions(code string) map[string]bool {
	names := map[string]bool{}
	for _, name := range token.FindAllString(code, -1) {
		if names[name] = true; name[0] == '`' {
			for _, inner := range inTemplate.FindAllStringSubmatch(name, -1) {
				maps.Copy(names, mentions(inner[1]))
			}
		}
	}
	return names
}

// helpersFor returns the declarations that code needs, and those that they need.
func helpersFor(code string) (sources []string) {
	needed := mentions(code)
	for grew := true; grew; {
		grew = false
		for _, h := range helpers() {
			if !needed[h.name] {
				continue
			}
			for name := range mentions(h.source) {
				grew, needed[name] = grew || !needed[name], true
			}
		}
	}
	for _, h := range helpers() {
		if needed[h.name] {
			sources = append(sources, h.source)
		}
	}
	return sources
}

// importsFor returns the import lines that code needs.
func importsFor(code string) (lines []string) {
	used := mentions(code)
	add := func(keyword, module string, names ...string) {
		if names = slices.DeleteFunc(names, func(name string) bool { return !used[name] }); len(names) > 0 {
			lines = append(lines, keyword+" { "+strings.Join(names, ", ")+" } from "+quote(module)+";")
		}
	}
	add("import", "node:buffer", "Buffer")
	add("import", "node:crypto", "randomUUID")
	add("import", "node:path", "dirname", "resolve")
	add("import type", "@playwright/test", "BrowserContext", "Dialog", "Download", "FrameLocator", "Locator", "Page", "Request", "Response")
	add("import", "@playwright/test", "expect", "test")
	return lines
}
