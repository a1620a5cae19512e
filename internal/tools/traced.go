package tools

import (
	"slices"

	"github.com/mark3labs/mcp-go/mcp"

	"tabproof/internal/trace"
)

// steppingTools run steps. flow_run is not among them, since a flow tells the trace of its own errors.
var steppingTools = []string{"browser_open", "browser_act", "browser_expect", "browser_sweep", "desktop_act"}

// traced passes on a handler's answer, and keeps in the trace an error that took the place of a
// step's verdict. Without it, an agent whose every target is bad CSS would leave a trace that is all green.
func (c *call) traced(reply *mcp.CallToolResult, err error) (*mcp.CallToolResult, error) {
	if name := c.request.Params.Name; err != nil && slices.Contains(steppingTools, name) {
		cause := explain(err)
		failure := trace.Failure{Title: name, Errored: true}
		failure.Options, failure.Result = c.options(), trace.ErrorResult(cause.Reason, c.app.Redact.Secrets(cause.Hint))
		c.app.Traces.RecordFailure(failure)
	}
	return reply, err
}
