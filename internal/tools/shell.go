package tools

import (
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"tabproof/verify"
)

// Shell is a caller that runs tabproof's commands, and so has no MCP session.
type Shell struct {
	// Session is the name that it gave with --session, if any.
	Session string
	// Dir is its working directory. It stands for an MCP client's roots, and relative paths start there.
	Dir string
}

type shellKey struct{}

func shellOf(ctx context.Context) (Shell, bool) {
	shell, ok := ctx.Value(shellKey{}).(Shell)
	return shell, ok
}

// Call runs a tool for a shell, through the handler that MCP uses.
func (s *Server) Call(ctx context.Context, from Shell, name string, arguments json.RawMessage) (*mcp.CallToolResult, error) {
	registered := s.mcp.GetTool(name)
	if registered == nil {
		return nil, verify.Errorf(verify.BadArgument, "there is no tool %q", name)
	}
	if !isSessionName(from.Session) {
		return nil, verify.Errorf(verify.BadArgument, "--session is %.80q; give a name of up to 64 letters, digits, spaces and _.@+-, such as alice", from.Session)
	}
	ctx = s.app.Tabs.Confine(ctx, from.name(), from.Session)
	return registered.Handler(context.WithValue(ctx, shellKey{}, from),
		mcp.CallToolRequest{Params: mcp.CallToolParams{Name: name, Arguments: arguments}})
}

func (s Shell) name() string { return strings.TrimSpace("shell " + s.Session) }

// absolute keeps a relative path from being looked for in each folder of --files, where
// "report.csv" could be another file than the one that the shell's ls shows.
func (s Shell) absolute(paths []string) []string {
	paths = slices.Clone(paths)
	for i, path := range paths {
		if !filepath.IsAbs(path) {
			paths[i] = filepath.Join(s.Dir, path)
		}
	}
	return paths
}
