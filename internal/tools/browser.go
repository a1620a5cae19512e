package tools

import (
	"cmp"
	"context"

	"github.com/mark3labs/mcp-go/mcp"

	"tabproof/internal/tabs"
	"tabproof/verify"
)

func (s *Server) addBrowserTools() {
	add(s, tool{name: "browser_open", additive: true, evals: true,
		description: "Open a URL; returns a verdict and the page's outline.",
		params: []param{text("url", "").required(), boolean("new_tab", ""),
			text("session", "A name: own cookies, to be another user"),
			choice("via", "extension: the person's browser", "managed", "extension"),
			expectParam, integer("timeout_ms", ""), boolean("snapshot", "Default true"), tabParam},
	}, browserOpen)
	add(s, tool{name: "browser_act",
		description: "Act and verify in one call: pass, fail or ambiguous, with evidence.",
		params:      append(stepMembers(), objects("steps", "Each as a single call's arguments; stops at the first non-pass", undescribed(stepMembers())...)),
	}, browserAct)
	add(s, tool{name: "browser_expect", readOnly: true, evals: true,
		description: "Wait for checks without acting; resumes a still_pending step.",
		params:      []param{expectParam, integer("timeout_ms", ""), tabParam},
	}, browserExpect)
	add(s, tool{name: "browser_snapshot", readOnly: true,
		description: "Outline the page's controls, with refs.",
		params: []param{text("target", "Region or iframe"), choice("mode", "", "controls", "form"),
			boolean("candidates", "Add role-less clickables"), text("query", "Filter by text"),
			integer("limit", ""), integer("offset", ""), tabParam},
	}, browserSnapshot)
	add(s, tool{name: "browser_read", readOnly: true, evals: true,
		description: "Read values from the page.",
		params: []param{objects("values", "", text("name", ""), text("of", "Target"),
			text("read", "As in a check, or content,markdown,table,html,links,target,console,requests,request:ID,storage")).required(),
			integer("offset", ""), integer("limit", ""), tabParam},
	}, browserRead)
	add(s, tool{name: "browser_screenshot", readOnly: true,
		description: "Picture the page or an element.",
		params:      []param{text("target", ""), boolean("full_page", ""), integer("offset", ""), boolean("pdf", "Save a PDF; gives its path"), tabParam},
	}, browserScreenshot)
	add(s, tool{name: "browser_tabs",
		description: "Manage tabs. attach gives a snippet for the person to paste in their own tab's DevTools console. handover asks them to do a captcha, code or login in the tab.",
		params: []param{choice("action", "", "list", "attach", "focus", "close", "resize", "handover"), tabParam,
			boolean("keep", "Stay attached across reloads"), text("size", "WxH"), text("message", ""), integer("timeout_ms", "")},
	}, browserTabs)
}

func browserAct(ctx context.Context, c *call, a actArgs) (*mcp.CallToolResult, error) {
	b, err := c.prepare(ctx, a)
	if err != nil {
		return nil, err
	}
	tab, err := c.app.Tabs.Pick(c.client, cmp.Or(b.steps[0].Tab, a.Tab))
	if err != nil && b.steps[0].Action == verify.ActionOpen && explain(err).Reason == tabs.NoTab {
		tab, err = c.newTab(ctx, "")
	}
	if err != nil {
		return nil, err
	}
	return c.run(ctx, tab.Tab, b)
}

type expectArgs struct {
	Expect    []verify.Check `json:"expect"`
	TimeoutMS int            `json:"timeout_ms"`
	Tab       string         `json:"tab"`
}

// browserExpect leaves an empty expect to the runner, which may have a step to resume.
func browserExpect(ctx context.Context, c *call, a expectArgs) (*mcp.CallToolResult, error) {
	ctx, tab, err := c.readable(ctx, a.Tab)
	if err != nil {
		return nil, err
	}
	result, err := c.app.Runner.Expect(ctx, tab.Tab, a.Expect, a.TimeoutMS, c.options())
	if err != nil {
		return nil, err
	}
	return c.result(result)
}
