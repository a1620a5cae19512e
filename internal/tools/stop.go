package tools

import (
	"context"
	"fmt"

	"github.com/mark3labs/mcp-go/mcp"

	"tabproof/verify"
)

// unlessStopped makes a tool that uses a tab or a program obey the person's stop.
func unlessStopped(run handler) handler {
	return func(ctx context.Context, c *call) (reply *mcp.CallToolResult, err error) {
		err = c.app.UnlessStopped(ctx, func(ctx context.Context) error {
			reply, err = run(ctx, c)
			return err
		})
		if err == nil || explain(err).Reason != verify.StoppedByPerson {
			return reply, err
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.lastDone != "" {
			err = fmt.Errorf("%w. The last step that finished was: %s", err, c.lastDone)
		}
		return nil, err
	}
}
