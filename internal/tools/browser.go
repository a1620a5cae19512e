package tools

import (
	"cmp"
	"context"

	"github.com/mark3labs/mcp-go/mcp"

	"tabproof/verify"
)

// checksParam is the one place where the whole of a check is published.
var checksParam = objects("expect",
	`All must hold. {text}|{no_text} visible on the page or in of; {url} part; {request:"POST /x",status}; {dialog}|{download}|{new_tab} containing; {of (default target),read,OPERATOR}`,
	text("text", ""), text("no_text", ""), text("url", ""), text("of", ""),
	text("read", "text,texts,value,count,visible,enabled,checked,focused,attr:NAME,title,url,js:CODE,fetch:PATH"),
	text("eq", ""), text("neq", ""), text("contains", ""), text("not_contains", ""), text("matches", ""),
	text("gt", ""), text("gte", ""), text("lt", ""), text("lte", ""), boolean("exists", ""),
	text("request", ""), integer("status", ""), text("dialog", ""), text("download", ""), text("new_tab", ""),
	text("stored", "Path, or . for this page: read the check in a fresh load of it, to prove a save"))

func browserActions() (names []string) {
	for _, traits := range verify.Actions() {
		if traits.InBrowser {
			names = append(names, traits.Name)
		}
	}
	return names
}

func (s *Server) addBrowserTools() {
	add(s, tool{name: "browser_open", additive: true, evals: true,
		description: "Open a URL; returns a verdict and the page's outline.",
		params: []param{text("url", "").required(), boolean("new_tab", ""),
			choice("via", "extension: the person's browser", "managed", "extension"),
			expectParam, integer("timeout_ms", ""), boolean("snapshot", "Default true"), tabParam},
	}, browserOpen)
	add(s, tool{name: "browser_act",
		description: "Act and verify in one call: pass, fail or ambiguous, with evidence.",
		params: []param{
			choice("action", "", browserActions()...),
			text("target", `Ref (e4), CSS, text=, label=, placeholder=, testid=, role=button[name="X"]; >> descends; nth=0`),
			text("value", "Text, option, key (Ctrl+A), URL, or up|down|top|bottom|pixels"),
			checksParam, stepsParam, integer("timeout_ms", ""), text("tab", "Default: last used"),
			choice("button", "", "left", "middle", "right"), integer("count", "2: double click"), texts("modifiers", ""),
			text("to", "Drop target"), texts("files", ""), choice("dialog", "", "dismiss", "accept"), text("dialog_text", ""),
			choice("input", "", "auto", "trusted", "synthetic"), boolean("strict", "No waiting for the target"),
			boolean("snapshot", "Add the outline")},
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
			text("read", "As in a check, or content,html,links,target,console,requests")).required(),
			integer("offset", ""), integer("limit", ""), tabParam},
	}, browserRead)
	add(s, tool{name: "browser_screenshot", readOnly: true,
		description: "Picture the page or an element.",
		params:      []param{text("target", ""), boolean("full_page", ""), tabParam},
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
	if err != nil && b.steps[0].Action == verify.ActionOpen && b.steps[0].Tab+a.Tab == "" && len(c.app.Tabs.List()) == 0 {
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
