package harness

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"
)

// Mode is a way of reaching a tab.
type Mode string

// The modes.
const (
	Managed   Mode = "managed"
	Pasted    Mode = "pasted"
	Extension Mode = "extension"
)

// Modes lists them all.
var Modes = []Mode{Managed, Pasted, Extension}

// Options says how to start the product. The zero value runs `tabproof mcp`
// with managed Chrome, for a new user.
type Options struct {
	Mode  Mode
	Flags []string // for `tabproof mcp`
	Env   []string // further NAME=value entries, unless User is given
	User  *User    // to keep a home across runs, or to write files first

	Client       ClientOptions
	BrowserFlags []string // for the user's own browser
	Display      string   // an X display, on which every browser then has a window
	// Visit stands in for the user's own Chromium in Pasted mode. It opens url in
	// a new tab of some browser, and returns that tab's console.
	Visit func(t TB, url string) Console
}

// Console is the developer console of a tab.
type Console interface {
	Paste(t TB, code string)
	Close()
}

// Product is `tabproof mcp` with a client connected to it. The methods that
// open and close tabs must not run concurrently.
type Product struct {
	*Client
	*User
	Mode    Mode
	Process *Process
	Browser *Browser // the user's own; nil in Managed mode, and with Options.Visit
	Page    *Page    // the tab of Browser that was pasted into last

	visit    func(TB, string) Console
	consoles []Console
	paired   bool
}

// Tab is an entry of browser_tabs.
type Tab struct{ ID, Kind, URL, Title string }

// Start starts the product, and the user's own browser if the mode needs one.
func Start(t TB, options Options) *Product {
	t.Helper()
	p := &Product{User: options.User, Mode: cmp.Or(options.Mode, Managed), visit: options.Visit}
	if p.User == nil {
		p.User = NewUser(t, options.Env...)
	}
	if options.Display != "" {
		p.Env = append(p.Env, "DISPLAY="+options.Display, "TABPROOF_HEADLESS=0")
	}
	p.Client, p.Process = StartMCP(t, p.Command(t, append([]string{"mcp"}, options.Flags...)...), options.Client)
	switch {
	case p.Mode == Extension:
		folder := filepath.Join(p.Home, "unpacked")
		p.Run(t, "extension", folder).Want(t, 0)
		p.Browser = startBrowser(t, options.Display, append([]string{"--load-extension=" + folder}, options.BrowserFlags...)...)
	case p.Mode == Pasted && p.visit == nil:
		p.Browser = startBrowser(t, options.Display, options.BrowserFlags...)
		p.visit = func(t TB, url string) Console {
			t.Helper()
			p.Page = p.Browser.Open(t, url)
			return p.Page
		}
	}
	return p
}

// Open returns the id of a new tab that shows url, reached in the product's mode.
func (p *Product) Open(t TB, url string) string {
	t.Helper()
	if p.Mode == Pasted {
		return p.Paste(t, url, p.Loader(t, nil))
	}
	var reply Reply
	// An extension takes a while to pair after its browser starts.
	for deadline := time.Now().Add(waitDeadline); ; time.Sleep(200 * time.Millisecond) {
		reply = p.Call(t, "browser_open", Args{"url": url, "new_tab": true, "via": p.Mode, "snapshot": false})
		if !reply.IsError || p.Mode != Extension || p.paired || time.Now().After(deadline) {
			break
		}
	}
	if reply.IsError || reply.Tab == "" {
		t.Fatalf("browser_open: %s", reply.Text)
	}
	p.paired = true
	return reply.Tab
}

// Loader returns the one-line snippet of browser_tabs, given these further arguments.
func (p *Product) Loader(t TB, args Args) string {
	t.Helper()
	all := Args{"action": "attach"}
	maps.Copy(all, args)
	var reply struct{ Snippet string }
	p.Call(t, "browser_tabs", all).Decode(t, &reply)
	return reply.Snippet
}

// Snippet returns the self-contained snippet that `tabproof snippet` prints.
func (p *Product) Snippet(t TB, flags ...string) string {
	t.Helper()
	return p.Run(t, append([]string{"snippet"}, flags...)...).Want(t, 0).Stdout
}

// Paste opens url in the user's own browser, pastes snippet into its console,
// and returns the id under which the tab attaches. It needs Pasted mode.
func (p *Product) Paste(t TB, url, snippet string) (id string) {
	t.Helper()
	known := p.Tabs(t)
	console := p.visit(t, url)
	p.consoles = append(p.consoles, console)
	console.Paste(t, snippet)
	Until(t, "the tab to attach", func() bool {
		for _, tab := range p.Tabs(t) {
			if !slices.ContainsFunc(known, func(old Tab) bool { return old.ID == tab.ID }) {
				id = tab.ID
			}
		}
		return id != ""
	})
	return id
}

// Tabs lists the tabs.
func (c *Client) Tabs(t TB) []Tab {
	t.Helper()
	var reply struct{ Tabs []Tab }
	c.Call(t, "browser_tabs", Args{"action": "list"}).Decode(t, &reply)
	return reply.Tabs
}

// AwaitTabs waits until there are that many tabs, and lists them.
func (c *Client) AwaitTabs(t TB, count int) (tabs []Tab) {
	t.Helper()
	Until(t, fmt.Sprint(count, " tabs"), func() bool {
		tabs = c.Tabs(t)
		return len(tabs) == count
	})
	return tabs
}

// CloseTabs closes every tab, so that the product can serve another test.
func (p *Product) CloseTabs(t TB) {
	t.Helper()
	for _, tab := range p.Tabs(t) {
		if tab.Kind != "snippet" {
			p.Call(t, "browser_tabs", Args{"action": "close", "tab": tab.ID})
		}
	}
	for _, console := range p.consoles {
		console.Close()
	}
	p.consoles, p.Page = nil, nil
}
