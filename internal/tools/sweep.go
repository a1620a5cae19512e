package tools

import (
	"cmp"
	"context"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"tabproof/internal/sweep"
	"tabproof/verify"
)

const (
	// sweepMS is how long one call sweeps. Many clients give up on a call after 60 s, and its report would be lost.
	sweepMS    = 45_000
	maxSweepMS = 3_600_000
)

func (s *Server) addSweepTools() {
	add(s, tool{
		name:        "browser_sweep",
		description: "Click every button; report ok, broken or unsure.",
		params: []param{text("target", "A region"), boolean("include_risky", "Also delete, pay, send"),
			integer("offset", ""), integer("timeout_ms", ""), tabParam},
	}, browserSweep)
}

type sweepArgs struct {
	Target       string `json:"target"`
	IncludeRisky bool   `json:"include_risky"`
	Offset       int    `json:"offset"`
	TimeoutMS    int    `json:"timeout_ms"`
	Tab          string `json:"tab"`
}

func browserSweep(ctx context.Context, c *call, a sweepArgs) (*mcp.CallToolResult, error) {
	if a.Offset < 0 || a.TimeoutMS < 0 || a.TimeoutMS > maxSweepMS {
		return nil, verify.Errorf(verify.BadArgument, "offset cannot be negative, and timeout_ms must be from 1 to %d", maxSweepMS)
	}
	deadline := time.Now().Add(time.Duration(cmp.Or(a.TimeoutMS, sweepMS)) * time.Millisecond)
	ctx, tab, err := c.readable(ctx, a.Tab)
	if err != nil {
		return nil, err
	}
	report, err := c.app.Sweeper.Run(ctx, tab.Tab, sweep.Options{
		Target: a.Target, IncludeRisky: a.IncludeRisky, Client: c.client, Deadline: deadline, Offset: a.Offset,
		Progress: func(done, total int, button sweep.Button) { c.progress(ctx, done, total, button.Line()) },
	})
	if err != nil {
		return nil, err
	}
	return mcp.NewToolResultText(string(mustEncode(report))), nil
}
