package tools

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"tabproof/internal/outline"
	"tabproof/internal/program"
	"tabproof/verify"
)

func (s *Server) addDesktopTools() {
	// Leave out the members that only a web page has. action is a plain string, not an enum, since a step that only
	// waits leaves it blank.
	step := append([]param{
		text("action", strings.Join(actionsWhere(func(t verify.Traits) bool { return t.OnDesktop }), ",")),
		text("target", "Ref, text=, label=, role=, at=X,Y"),
		objects("expect", "", without(undescribed(checkMembers), "url", "request", "status", "dialog", "download", "new_tab", "stored")...),
	}, without(undescribed(stepMembers()), "action", "target", "expect", "tab", "at", "to", "to_at", "values", "files", "dialog", "dialog_text")...)
	add(s, tool{name: "desktop_snapshot", readOnly: true,
		description: "List Linux programs, or outline one.",
		params: []param{text("app", "Name or pid"), text("target", ""), text("query", ""),
			integer("limit", ""), integer("offset", "")},
	}, desktopSnapshot)
	add(s, tool{name: "desktop_act",
		description: "browser_act for a Linux program; expect alone waits.",
		params:      slices.Concat([]param{text("app", "").required()}, step, []param{objects("steps", "", undescribed(step)...)}),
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
	p, err := c.app.Desktop.Find(ctx, a.App)
	if err != nil {
		return "", err
	}
	if ctx, err = c.hold(ctx, p); err != nil {
		return "", err
	}
	return p.Snapshot(ctx, a.Options)
}

type desktopActArgs struct {
	App string `json:"app"`
	actArgs
}

func desktopAct(ctx context.Context, c *call, a desktopActArgs) (*mcp.CallToolResult, error) {
	if a.Tab != "" || slices.ContainsFunc(a.Steps, func(s verify.Step) bool { return s.Tab != "" }) {
		return nil, verify.Errorf(verify.BadArgument, "a program has no tab; name it with app")
	}
	if len(a.Steps) == 0 && reflect.DeepEqual(a.Step, a.waiting()) {
		return desktopExpect(ctx, c, a)
	}
	b, err := c.prepare(ctx, a.actArgs)
	if err != nil {
		return nil, err
	}
	p, err := a.find(ctx, c)
	if err != nil {
		return nil, err
	}
	p.LearnBackground(ctx, b.steps...)
	return c.run(ctx, p, b)
}

// find looks the program up within about the step's timeout, so that one that hangs does not hold
// up the call for much longer.
func (a desktopActArgs) find(ctx context.Context, c *call) (*program.Program, error) {
	const least = 3 * time.Second
	timeout := cmp.Or(time.Duration(a.TimeoutMS)*time.Millisecond, c.app.Settings.Get().Timeout)
	ctx, cancel := context.WithTimeout(ctx, max(timeout, least))
	defer cancel()
	return c.app.Desktop.Find(ctx, a.App)
}

// waiting keeps the arguments that make sense without an action.
func (a desktopActArgs) waiting() verify.Step {
	return verify.Step{Expect: a.Expect, TimeoutMS: a.TimeoutMS, Snapshot: a.Snapshot}
}

// desktopExpect does for a program what browser_expect does for a tab.
func desktopExpect(ctx context.Context, c *call, a desktopActArgs) (*mcp.CallToolResult, error) {
	p, err := a.find(ctx, c)
	if err != nil {
		return nil, err
	}
	if ctx, err = c.hold(ctx, p); err != nil {
		return nil, err
	}
	result, err := c.app.Runner.Expect(ctx, p, a.Expect, a.TimeoutMS, c.options())
	if err != nil {
		return nil, err
	}
	return c.withOutline(ctx, result, p, a.Snapshot)
}
