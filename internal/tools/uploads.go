package tools

import (
	"context"
	"net/url"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"tabproof/internal/app"
	"tabproof/verify"
)

const rootsWait = 5 * time.Second

// uploads resolves the files that an agent wants to give to a page, and refuses
// any that --files, or else the client's roots, do not allow.
func (c *call) uploads(ctx context.Context, paths []string) (resolved []string, err error) {
	if shell, ok := shellOf(ctx); ok {
		paths = shell.absolute(paths)
	}
	roots := c.app.Settings.Get().Files
	if len(roots) == 0 {
		if roots, err = c.clientRoots(ctx); err != nil {
			return nil, err
		}
	}
	return c.app.Uploads(paths, roots)
}

// clientRoots asks the client for its workspace folders, each time anew, since they may change.
func (c *call) clientRoots(ctx context.Context) (folders []string, err error) {
	if shell, ok := shellOf(ctx); ok {
		return []string{shell.Dir}, nil
	}
	if capabilities(ctx).Roots == nil {
		return nil, nil
	}
	const id = "roots"
	answer := server.RootsResponse(c.request.Params.InputResponses, id)
	if answer == nil && server.IsModernRequest(ctx) {
		return nil, inputRequired{server.NewInputRequestBuilder("").Roots(id).ToolResult()}
	}
	if answer == nil {
		ctx, cancel := context.WithTimeout(ctx, rootsWait)
		defer cancel()
		if answer, err = c.server.mcp.RequestRoots(ctx, mcp.ListRootsRequest{}); err != nil {
			return nil, verify.Errorf(app.FileBlocked, "the client did not list its roots (%v); ask the person to start tabproof with --files DIR", err)
		}
	}
	for _, root := range answer.Roots {
		if u, err := url.Parse(root.URI); err == nil && u.Scheme == "file" && u.Path != "" {
			if runtime.GOOS == "windows" {
				u.Path = strings.TrimPrefix(u.Path, "/") // file:///C:/work
			}
			folders = append(folders, filepath.FromSlash(u.Path))
		}
	}
	return folders, nil
}
