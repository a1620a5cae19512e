package tools

import (
	"context"

	"github.com/mark3labs/mcp-go/mcp"

	"tabproof/internal/settings"
	"tabproof/internal/tabs"
	"tabproof/verify"
)

type tabsArgs struct {
	Action string `json:"action"`
	Tab    string `json:"tab"`
	Keep   bool   `json:"keep"`
	Size   string `json:"size"`

	Message   string `json:"message"`
	TimeoutMS int    `json:"timeout_ms"`
}

type tabsReply struct {
	Tabs []tabs.Info `json:"tabs,omitempty"`
	// Current is the tab that a call goes to when it names none.
	Current string `json:"tab,omitempty"`
	Snippet string `json:"snippet,omitempty"`
	Hint    string `json:"hint,omitempty"`
}

func browserTabs(ctx context.Context, c *call, a tabsArgs) (*mcp.CallToolResult, error) {
	var err error
	switch a.Action {
	case "", "list":
		c.arrival.leave()
	case "attach":
		return c.attach(a.Keep)
	case "handover":
		return c.handOver(ctx, a)
	case "focus":
		err = c.focus(ctx, a.Tab)
	case "close":
		err = c.close(ctx, a.Tab)
	case "resize":
		err = c.resize(ctx, a.Tab, a.Size)
	default:
		err = verify.Errorf(verify.BadArgument, "action is %q; use list, attach, focus, close, resize or handover (browser_open makes a new tab)", a.Action)
	}
	if err != nil {
		return nil, err
	}
	reply := tabsReply{Tabs: c.app.Tabs.Describe(ctx)}
	for i, tab := range reply.Tabs {
		reply.Tabs[i].URL = c.app.Redact.URL(tab.URL)
		// A page with no title has its address for one.
		reply.Tabs[i].Title = c.app.Redact.Text(tab.Title)
	}
	if current := c.app.Tabs.Current(c.client); current != nil && len(reply.Tabs) > 1 {
		reply.Current = current.ID()
	} else if len(reply.Tabs) == 0 {
		reply.Hint = "no tab is open"
	}
	return c.json(reply)
}

func (c *call) attach(keep bool) (*mcp.CallToolResult, error) {
	loader, err := c.app.Loader(keep)
	if err != nil {
		return nil, err
	}
	// Not masked: it holds nothing of a page's, and a short password could garble it.
	return mcp.NewToolResultText(string(mustEncode(tabsReply{Snippet: loader,
		Hint: c.extensionOffer() + "ask the person to paste this in the tab's DevTools console (good once, for 5 minutes), then list tabs; " +
			"on a site with a strict content policy they paste what `tabproof snippet` prints instead" + pasteAdvice(keep)}))), nil
}

// extensionOffer begins the hint of attach with the better way, if that is open.
func (c *call) extensionOffer() string {
	if !c.app.Extension.Status().Fits {
		return ""
	}
	return `the extension is connected, which needs no paste and gives trusted input: ask the person to click its toolbar button ` +
		`(under the puzzle piece, unless pinned) and "Share this tab", or call browser_open with via:"extension". Otherwise `
}

func (c *call) focus(ctx context.Context, id string) error {
	ctx, tab, err := c.tab(ctx, id)
	if err != nil {
		return err
	}
	return tab.Focus(ctx)
}

// close leaves the client's current tab as it is, unless that is the one that
// closes: then the tab that opened it takes over.
func (c *call) close(ctx context.Context, id string) error {
	before := c.app.Tabs.Current(c.client)
	tab, err := c.app.Tabs.Pick(c.client, id)
	if err != nil {
		return err
	}
	if before != nil && before != tab {
		c.app.Tabs.Use(c.client, before.ID())
	} else {
		c.app.Tabs.Use(c.client, tab.Opener)
	}
	if ctx, err = c.hold(ctx, tab.Tab); err != nil {
		return err
	}
	return c.app.CloseTab(ctx, tab.ID())
}

func (c *call) resize(ctx context.Context, id, size string) error {
	viewport, err := settings.ParseSize(size)
	if err != nil {
		return verify.Errorf(verify.BadArgument, "size is %q; %v", size, err)
	}
	ctx, tab, err := c.tab(ctx, id)
	if err != nil {
		return err
	}
	return tab.Resize(ctx, viewport.Width, viewport.Height)
}
