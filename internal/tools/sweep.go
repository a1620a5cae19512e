package tools

import (
	"cmp"
	"context"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"tabproof/internal/step"
	"tabproof/internal/sweep"
	"tabproof/verify"
)

func (s *Server) addSweepTools() {
	add(s, tool{
		name:        "browser_sweep",
		description: "Click every button; report ok, broken or unsure.",
		params: []param{text("target", "A region"), boolean("include_risky", "Also delete, pay, send"),
			choice("writes", "Answer each write 500 in the browser, to find buttons that hide a failure", sweep.WritesRefuse),
			integer("pages", "Follow links, up to this many pages"), integer("offset", ""), integer("timeout_ms", ""), tabParam},
	}, browserSweep)
}

type sweepArgs struct {
	Target       string `json:"target"`
	IncludeRisky bool   `json:"include_risky"`
	Writes       string `json:"writes"`
	Pages        int    `json:"pages"`
	Offset       int    `json:"offset"`
	TimeoutMS    int    `json:"timeout_ms"`
	Tab          string `json:"tab"`
}

func browserSweep(ctx context.Context, c *call, a sweepArgs) (*mcp.CallToolResult, error) {
	if a.Offset < 0 {
		return nil, verify.Errorf(verify.BadArgument, "offset cannot be negative")
	}
	if a.Pages < 0 || a.Pages > sweep.MaxPages {
		return nil, verify.Errorf(verify.BadArgument, "pages must be from 1 to %d", sweep.MaxPages)
	}
	if err := cmp.Or(checkCallTimeout(a.TimeoutMS), sweep.CheckWrites(a.Writes)); err != nil {
		return nil, err
	}
	deadline := time.Now().Add(cmp.Or(time.Duration(a.TimeoutMS)*time.Millisecond, step.CallBudget))
	ctx, tab, err := c.readable(ctx, a.Tab)
	if err != nil {
		return nil, err
	}
	report, err := c.app.Sweeper.Run(ctx, tab.Tab, sweep.Options{
		Target: a.Target, IncludeRisky: a.IncludeRisky, Writes: a.Writes, Client: c.client, Deadline: deadline, Offset: a.Offset,
		Pages: a.Pages, Brief: true, Progress: func(done, total int, line string) { c.progress(ctx, done, total, line) },
	})
	// A sweep that was cut short says so in its report, which keeps what it had found.
	if err != nil && (report.Stopped == "" || ctx.Err() != nil) {
		return nil, err
	}
	return mcp.NewToolResultText(string(mustEncode(report))), nil
}
