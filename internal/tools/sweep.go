package tools

import (
	"context"

	"github.com/mark3labs/mcp-go/mcp"

	"tabproof/internal/sweep"
)

func (s *Server) addSweepTools() {
	add(s, tool{
		name:        "browser_sweep",
		description: "Click every button; report ok, broken or unsure.",
		params:      []param{text("target", "A region"), boolean("include_risky", "Also delete, pay, send"), tabParam},
	}, browserSweep)
}

type sweepArgs struct {
	Target       string `json:"target"`
	IncludeRisky bool   `json:"include_risky"`
	Tab          string `json:"tab"`
}

func browserSweep(ctx context.Context, c *call, a sweepArgs) (*mcp.CallToolResult, error) {
	ctx, tab, err := c.readable(ctx, a.Tab)
	if err != nil {
		return nil, err
	}
	report, err := c.app.Sweeper.Run(ctx, tab.Tab, sweep.Options{
		Target: a.Target, IncludeRisky: a.IncludeRisky, Client: c.client,
		Progress: func(done, total int, button sweep.Button) { c.progress(ctx, done, total, button.Line()) },
	})
	if err != nil {
		return nil, err
	}
	return mcp.NewToolResultText(string(mustEncode(report))), nil
}
