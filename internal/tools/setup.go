package tools

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"tabproof/internal/setup"
	"tabproof/internal/tabs"
	"tabproof/verify"
)

var setupMembers = []param{
	objects("mocks", "Then act, and expect the page's error text", text("request", "As in a check: POST /api/x"), integer("status", ""), text("body", ""),
		text("content_type", ""), integer("delay_ms", ""), boolean("abort", ""), integer("times", "")),
	boolean("offline", ""), text("color_scheme", "dark|light"), text("device", "phone, tablet, iPhone 15… or WxH"),
	text("locale", ""), text("timezone", ""), text("geolocation", "LAT,LON"), texts("permissions", ""),
	text("credentials", "USER:PASSWORD, HTTP Basic"), pairs("headers", "For the tab's origin only"),
	texts("reset", "Names of the above, or all"),
}

func (s *Server) addSetupTool() {
	add(s, tool{name: "browser_setup",
		description: "Set conditions that last for the tab (a blank one if none is open). Blanks change nothing; end any, offline too, with reset.",
		params:      append(slices.Clip(setupMembers), tabParam),
	}, browserSetup)
}

type setupArgs struct {
	setup.Change
	Tab string `json:"tab"`
}

type setupReply struct {
	Tab string `json:"tab"`
	setup.Summary
	Hint string `json:"hint,omitempty"`
}

func browserSetup(ctx context.Context, c *call, a setupArgs) (*mcp.CallToolResult, error) {
	// Alone, offline:false plainly means "go online". From a client that fills in every member, it means nothing.
	if a.Offline != nil && !*a.Offline && hasBlanks(c.request.GetArguments()) {
		a.Offline = nil
	}
	// This comes first, so that bad input opens no tab.
	if _, err := (setup.Conditions{}).With(a.Change, setup.Tab{Expand: c.app.Guard.ExpandText}); err != nil {
		return nil, err
	}
	scripts, err := a.Scripts(c.app.Settings.Get().AllowEval)
	if err != nil {
		return nil, err
	}
	ctx, tab, err := c.tabToSetUp(ctx, a.Tab)
	if err != nil {
		return nil, err
	}
	earlier := tab.Conditions()
	next, err := earlier.With(a.Change, setup.Tab{URL: tab.URL(), Expand: c.app.Guard.ExpandText})
	if err != nil {
		return nil, err
	}
	if err := c.app.Runner.ApproveScripts(ctx, tab.Tab, c.options(), scripts...); err != nil {
		return nil, err
	}
	ctx, cancel := c.reading(ctx)
	defer cancel()
	if err := tab.SetConditions(ctx, next, tab.Kind == tabs.Managed); err != nil {
		return nil, err
	}
	reply, before := setupReply{Tab: tab.ID(), Summary: next.Summary()}, earlier.Summary()
	switch {
	case len(next.Names()) == 0:
		reply.Hint = "no condition holds"
	case tab.URL() != "about:blank" && tab.URL() != "" && (reply.Locale != before.Locale || reply.Device != before.Device):
		reply.Hint = "reload if the page reads the locale or the user agent only as it loads"
	}
	for _, secret := range next.Secrets() {
		c.app.Guard.Remember(secret)
	}
	return c.json(reply)
}

// tabToSetUp opens a blank tab if there is none, since credentials, a locale and mocks are wanted before the first load.
func (c *call) tabToSetUp(ctx context.Context, id string) (context.Context, *tabs.Tab, error) {
	held, tab, err := c.readable(ctx, id)
	if missing, ok := errors.AsType[*verify.Error](err); !ok || missing.Reason != tabs.NoTab {
		return held, tab, err
	}
	if tab, err = c.newTab(ctx, ""); err != nil {
		return ctx, nil, err
	}
	held, err = c.hold(ctx, tab.Tab)
	return held, tab, err
}

// conditionsNote warns a caller whose browser_open has led from a tab with conditions to one without.
func conditionsNote(from, to *tabs.Tab) string {
	if from == nil || len(from.Conditions().Names()) == 0 || len(to.Conditions().Names()) > 0 {
		return ""
	}
	return "what browser_setup set in " + from.ID() + " (" + strings.Join(from.Conditions().Names(), ", ") + ") does not hold in this tab"
}

func hasBlanks(arguments map[string]any) bool {
	for _, value := range arguments {
		if list, isList := value.([]any); value == "" || isList && len(list) == 0 {
			return true
		}
	}
	return false
}
