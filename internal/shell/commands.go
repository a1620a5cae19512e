// Package shell turns a command line into a call of a tool, and the tool's reply into a few lines.
// A command's flags are made from its tool's arguments, so the two cannot differ.
package shell

import (
	"slices"
	"sync"

	"tabproof/internal/tools"
)

// Command is a tool as a shell command. Its row says only what the tool's schema cannot: how the
// words after its name are read.
type Command struct {
	Name, Summary string
	// Usage names the words, and Examples ends its help.
	Usage, Examples string

	// tool is empty for call, which is given one.
	tool string
	// named are arguments that have no flag of their name, since a setting or a check has it. They come from the words.
	named []string
	// most is how many words it takes at most, and place puts them among the arguments.
	most  int
	place func(c *Call, words []string) error
}

// Commands are the shell commands that call a tool.
var Commands = []Command{
	{Name: "open", tool: "browser_open", Summary: "Open a page, and print a verdict and its outline.",
		Usage: "URL|FILE", named: []string{"url", "session"}, most: 1, place: placeOpen, Examples: `
tabproof open localhost:3000
tabproof open /orders --text 'Order 17' --no-snapshot
tabproof open dist/index.html
tabproof open localhost:3000 --session bob`},
	{Name: "act", tool: "browser_act", Summary: "Do an action, and verify it.",
		Usage: "ACTION [TARGET] [VALUE...]", named: []string{"files"}, most: manyWords, place: placeAct, Examples: `
tabproof act fill label=Email ada@example.com
tabproof act click text=Save --text Saved --request 'POST /api/profile'
tabproof act click e4 --text 'Blue teapot' --stored /products
tabproof act press Enter --url /search
tabproof act upload label=Photos a.png b.png
tabproof act drag text=Milk '#done'
tabproof act scroll -- -200
tabproof act --steps @checkout.json`},
	{Name: "expect", tool: "browser_expect", Summary: "Wait for checks, or for a step that was still pending.", Examples: `
tabproof expect --text 'Export ready' --timeout 30s
tabproof expect --expect '{"of":"#cart li","read":"count","eq":3}'`},
	{Name: "snapshot", tool: "browser_snapshot", Summary: "Outline the page's controls, with refs.",
		Usage: "[TARGET]", most: 1, place: func(c *Call, words []string) error { return c.setEach(words, "target") }, Examples: `
tabproof snapshot
tabproof snapshot '#checkout' --mode form
tabproof snapshot --query Save`},
	{Name: "read", tool: "browser_read", Summary: "Print the page's text, a value, its console or its requests.",
		Usage: "[READ] [TARGET]", most: 2, place: placeRead, Examples: `
tabproof read
tabproof read '#total'
tabproof read markdown main
tabproof read requests
tabproof read request:3`},
	{Name: "screenshot", tool: "browser_screenshot", Summary: "Save a picture of the page, or a PDF.",
		Usage: "FILE [TARGET]", most: 2, place: placeScreenshot, Examples: `
tabproof screenshot page.png
tabproof screenshot chart.jpg '#chart'
tabproof screenshot invoice.pdf`},
	{Name: "setup", tool: "browser_setup", Summary: "Mock requests, or emulate a device, dark mode, a locale or being offline.",
		Usage: "[mock REQUEST STATUS | reset [NAME...]]", most: manyWords, place: placeSetup, Examples: `
tabproof setup mock 'POST /api/profile' 500
tabproof setup --mocks '{"request":"GET /api/feed","delay_ms":3000}'
tabproof setup --device phone --color-scheme dark
tabproof setup --headers 'X-Tenant: acme'
tabproof setup reset mocks`},
	{Name: "tabs", tool: "browser_tabs", Summary: "List, attach, focus, close or resize tabs, or hand one to the person.",
		Usage: "[ACTION] [TAB|SIZE|MESSAGE]", most: 2, place: placeTabs, Examples: `
tabproof tabs
tabproof tabs focus t2
tabproof tabs resize 390x844
tabproof tabs handover 'Please sign in'`},
	{Name: "call", Summary: "Call any tool with its arguments as JSON. With no tool, list them.",
		Usage: "[TOOL] [JSON|@FILE|-]", most: 2, place: placeCall, Examples: `
tabproof call browser_sweep
tabproof call flow_run '{"name":"sign_in"}'
tabproof call browser_act - < steps.json`},
}

// manyWords is more files or options than one step needs.
const manyWords = 100

var catalog = sync.OnceValue(tools.Catalog)

// find returns the tool, or the argument, of that name.
func find(specs []tools.Spec, name string) (tools.Spec, bool) {
	if i := slices.IndexFunc(specs, func(s tools.Spec) bool { return s.Name == name }); i >= 0 {
		return specs[i], true
	}
	return tools.Spec{}, false
}

func names(specs []tools.Spec) (all []string) {
	for _, spec := range specs {
		all = append(all, spec.Name)
	}
	return all
}

// FirstWords lists what the first word after the command's name can be, as far as that is known.
func (c Command) FirstWords() []string {
	if c.tool == "" {
		return names(catalog())
	}
	action, _ := find(c.spec().Members, "action")
	return action.Enum
}

func (c Command) spec() tools.Spec {
	spec, _ := find(catalog(), c.tool)
	return spec
}
