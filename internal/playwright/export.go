// Package playwright writes a flow as a test for Playwright Test. It does no I/O.
package playwright

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"tabproof/internal/flow"
	"tabproof/verify"
)

// Options say where the test will be.
type Options struct {
	// Folder is where it is written, from which it finds the files that the flow names. With none, their paths stay as they are.
	Folder string
}

// Spec is one test file.
type Spec struct {
	Source []byte
	// Notes name what has no equal in Playwright, and what else a person must know, each with its step.
	Notes []string
}

// writer builds the body of one test.
type writer struct {
	options Options
	// site is the origin that the baseURL stands in for.
	site string
	// began is the expression for the first page that the test opens, once it has.
	began string
	lines []string
	depth int
	notes []string
	// use holds the members of test.use, and timeoutMS the time that the steps so far may take.
	use       []string
	timeoutMS int
	// unchecked names the steps that have lost a check.
	unchecked []string
	variables

	// hasSetup says that a setup has been written. fixed names the conditions that last for the whole test.
	hasSetup, mocksFail, offline bool
	fixed                        map[string]bool
	headers                      map[string]string

	// The rest is about the step that is being written.
	*marks
	flow *scope
	// place is such as "step 3", and page and expect are the names of what it acts and asserts with.
	place, page, expect string
	// constants has the name of each expression that has one in this block.
	constants map[string]string
	// lacks says why what was written since attempt began has no equal.
	lacks     []string
	inFinally bool
}

// Export writes a linked flow as a test that needs no other file. Its error is a *verify.Error.
func Export(e flow.Entry, options Options) (Spec, error) {
	switch {
	case e.App != "":
		return Spec{}, verify.Errorf(verify.BadArgument, "%s drives the desktop program %s, and Playwright drives only browsers", e.Label(), e.App)
	case len(e.Steps) == 0:
		return Spec{}, verify.Errorf(verify.BadArgument, "%s has only notes, and no steps to export", e.Label())
	}
	w := &writer{options: options, site: siteOf(e), depth: 1, page: "page", expect: "expect", marks: newMarks(string(e.JSON())),
		variables: newVariables(), headers: map[string]string{}, flow: &scope{Entry: e}, use: []string{"actionTimeout: 10_000", "navigationTimeout: 30_000"}}
	w.storageState()
	w.writeFlow(true)
	if len(w.unchecked) > 0 {
		w.line("test.fixme(true, %s);", quote("A check was not exported, in "+strings.Join(slices.Compact(w.unchecked), " and ")))
	}
	return Spec{Source: []byte(w.assemble(e)), Notes: slices.Compact(w.notes)}, nil
}

// siteOf returns a flow's site or, if it has none, that of the first flow that it uses and that has one.
func siteOf(e flow.Entry) string {
	site := e.Site
	for _, s := range e.Steps {
		if site == "" && s.Used != nil {
			site = siteOf(*s.Used)
		}
	}
	return site
}

func (w *writer) storageState() {
	switch state := w.flow.StorageState; {
	case state == "":
	case strings.EqualFold(state, "none"):
		w.use = append(w.use, "storageState: { cookies: [], origins: [] }")
	default:
		w.use = append(w.use, "storageState: async ({}, use) => use("+w.file(state)+")")
	}
}

// assemble puts the test between its imports and its helpers.
func (w *writer) assemble(e flow.Entry) string {
	tags := when(len(e.Tags) > 0, "tag: "+array(e.Tags, func(tag string) string { return quote("@" + strings.TrimPrefix(tag, "@")) }))
	about := when(e.Task != "", "annotation: "+object(`type: "task"`, "description: "+quote(e.Task)))
	const startMS = 30_000
	opening := slices.Concat([]string{fmt.Sprintf("test.setTimeout(%d_000);", (startMS+w.timeoutMS)/1000)}, w.declarations, []string{"watchForErrors(page);"})
	code := "test.use({\n  " + strings.Join(slices.DeleteFunc(w.use, func(member string) bool { return member == "" }), ",\n  ") + ",\n});\n\n" +
		"test(" + list(quote(e.Name), object(tags, about), "async ({ page }) => {") + "\n  " + strings.Join(opening, "\n  ") + "\n" +
		strings.Join(w.lines, "\n") + "\n});\n"
	code += "\n// What follows gives targets and checks the meaning that they have in the flow.\n\n" + strings.Join(helpersFor(code), "\n\n") + "\n"

	head := []string{"// Exported from the tabproof flow " + e.Name + "."}
	for line := range strings.Lines(strings.TrimSpace(e.Notes)) {
		head = append(head, strings.TrimSpace("// "+oneLine(line)))
	}
	head = append(append(head, `/// <reference types="node" />`), importsFor(code)...)
	if mentions(code)["SITE"] {
		head = append(head, "", "// TABPROOF_BASE_URL, or else the config's baseURL, takes its place.", "const SITE: string = "+quote(w.site)+";")
	}
	return strings.Join(head, "\n") + "\n\n" + code
}

func (w *writer) line(format string, arguments ...any) {
	w.lines = append(w.lines, strings.Repeat("  ", w.depth)+fmt.Sprintf(format, arguments...))
}

// block writes what body writes, indented, between two lines.
func (w *writer) block(opening, closing string, body func()) {
	outer := w.constants
	w.line("%s", opening)
	w.depth, w.constants = w.depth+1, nil
	body()
	w.depth, w.constants = w.depth-1, outer
	w.line("%s", closing)
}

// note tells the person who exports of something, and leaves it as a comment in its place.
func (w *writer) note(format string, arguments ...any) {
	text := oneLine(fmt.Sprintf(format, arguments...))
	w.notes = append(w.notes, oneLine(cmp.Or(w.place, "setup"))+": "+text)
	w.line("// %s", text)
}

// lack says that what is being written has no equal. See attempt.
func (w *writer) lack(format string, arguments ...any) {
	w.lacks = append(w.lacks, fmt.Sprintf(format, arguments...))
}

// attempt keeps what write writes, unless that has no equal: then a note that names it as what takes its place.
func (w *writer) attempt(what string, write func()) (kept bool) {
	lines, outer := len(w.lines), w.lacks
	w.lacks = nil
	write()
	if kept = len(w.lacks) == 0; !kept {
		w.lines, w.constants = w.lines[:lines], nil
		w.note("not exported: %s: %s", what, w.lacks[0])
	}
	w.lacks = outer
	return kept
}
