package tools

import (
	"context"
	"slices"

	"github.com/mark3labs/mcp-go/mcp"

	"tabproof/internal/outline"
	"tabproof/verify"
)

func (s *Server) addDesktopTools() {
	add(s, tool{name: "desktop_snapshot", readOnly: true,
		description: "List Linux programs, or outline one.",
		params: []param{text("app", "Name or pid"), text("target", ""), text("query", ""),
			integer("limit", ""), integer("offset", "")},
	}, desktopSnapshot)
	add(s, tool{name: "desktop_act",
		description: "browser_act for a Linux program.",
		params: []param{text("app", "").required(),
			text("action", "activate,click,fill,type,press,check,uncheck,select,focus,scroll"),
			text("target", "Ref, text=, label=, role=, at=X,Y"), text("value", ""),
			expectParam, objects("steps", "", text("action", "")), integer("timeout_ms", "")},
	}, desktopAct)
}

type desktopSnapshotArgs struct {
	App string `json:"app"`
	outline.Options
}

func desktopSnapshot(ctx context.Context, c *call, a desktopSnapshotArgs) (*mcp.CallToolResult, error) {
	lines, err := desktopOutline(ctx, c, a)
	if err != nil {
		return nil, err
	}
	return c.text(lines)
}

func desktopOutline(ctx context.Context, c *call, a desktopSnapshotArgs) (string, error) {
	if a.App == "" {
		c.arrival.leave()
		return c.app.Desktop.List(ctx, a.Options)
	}
	program, err := c.app.Desktop.Find(ctx, a.App)
	if err != nil {
		return "", err
	}
	if ctx, err = c.hold(ctx, program); err != nil {
		return "", err
	}
	return program.Snapshot(ctx, a.Options)
}

type desktopActArgs struct {
	App string `json:"app"`
	actArgs
}

func desktopAct(ctx context.Context, c *call, a desktopActArgs) (*mcp.CallToolResult, error) {
	b, err := c.prepare(ctx, a.actArgs)
	if err != nil {
		return nil, err
	}
	if a.Tab != "" || slices.ContainsFunc(b.steps, func(s verify.Step) bool { return s.Tab != "" }) {
		return nil, verify.Errorf(verify.BadArgument, "a program has no tab; name it with app")
	}
	program, err := c.app.Desktop.Find(ctx, a.App)
	if err != nil {
		return nil, err
	}
	program.Survey(ctx, b.steps...)
	return c.run(ctx, program, b)
}
