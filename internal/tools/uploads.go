package tools

import (
	"context"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"tabproof/verify"
)

const (
	fileBlocked = "file_blocked"
	rootsWait   = 5 * time.Second
)

// uploads resolves the files that an agent wants to give to a page, and refuses
// any that --files, or else the client's roots, do not allow.
func (c *call) uploads(ctx context.Context, paths []string) (resolved []string, err error) {
	values := c.app.Settings.Get()
	roots := values.Files
	if len(roots) == 0 {
		if roots, err = c.clientRoots(ctx); err != nil {
			return nil, err
		}
	}
	if len(roots) == 0 {
		return nil, verify.Errorf(fileBlocked, "no folder is open to uploads; ask the person to start tabproof with --files DIR")
	}
	for _, path := range paths {
		file, err := resolveUpload(path, roots, values.Home)
		if err != nil {
			return nil, err
		}
		resolved = append(resolved, file)
	}
	return resolved, nil
}

// clientRoots asks each time, so that it follows a client's changing workspace.
func (c *call) clientRoots(ctx context.Context) (folders []string, err error) {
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
			return nil, verify.Errorf(fileBlocked, "the client did not list its roots (%v); ask the person to start tabproof with --files DIR", err)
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

// resolveUpload follows symlinks first, so that none leads out of the roots. A
// relative path is looked for in each root. A file that is missing and one that
// is out of bounds get the same answer, which tells nothing of the disk.
func resolveUpload(path string, roots []string, home string) (string, error) {
	for _, root := range roots {
		candidate := path
		if !filepath.IsAbs(path) {
			candidate = filepath.Join(root, path)
		}
		file, err := filepath.EvalSymlinks(candidate)
		if err != nil {
			continue
		}
		below, inside := namesBelow(root, file)
		if !inside {
			continue
		}
		if _, inHome := namesBelow(home, file); inHome || slices.ContainsFunc(below, isDotted) || isDotted(filepath.Base(path)) {
			return "", verify.Errorf(fileBlocked, "%s is a dot file or part of tabproof's own state, and those are never uploaded", path)
		}
		if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
			return "", verify.Errorf(verify.BadArgument, "%s is not a plain file; name each file to upload", path)
		}
		return file, nil
	}
	return "", verify.Errorf(fileBlocked, "%s is not a file inside %s; check the path, or ask the person to add its folder with --files",
		path, strings.Join(roots, " or "))
}

// namesBelow returns the names that lead from folder down to path. It compares
// files, not spellings, which differ by case on macOS and Windows.
func namesBelow(folder, path string) (names []string, inside bool) {
	top, err := os.Stat(folder)
	for err == nil {
		if info, err := os.Stat(path); err == nil && os.SameFile(top, info) {
			return names, true
		}
		if path == filepath.Dir(path) {
			break
		}
		names, path = append(names, filepath.Base(path)), filepath.Dir(path)
	}
	return nil, false
}

func isDotted(name string) bool { return strings.HasPrefix(name, ".") && name != "." }
