package tools

import (
	"context"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"tabproof/internal/app"
	"tabproof/internal/stdio"
	"tabproof/internal/step"
	"tabproof/internal/tabs"
	"tabproof/verify"
)

// heartbeat is how often a long call tells a client that asked that it is alive.
const heartbeat = 2 * time.Second

// call is one tool call. Only progress may be used from another goroutine.
type call struct {
	app     *app.App
	server  *Server
	request mcp.CallToolRequest
	// client tells apart the agents that share a server.
	client  string
	arrival *place
	// release ends the turn that the call holds, if any.
	release func()

	mu       sync.Mutex // guards the rest
	beat     *time.Timer
	reported progress
	finished bool
	// lastDone is the line of the last step that finished.
	lastDone string
}

type progress struct {
	done    float64
	total   int
	message string
}

func (s *Server) newCall(ctx context.Context, request mcp.CallToolRequest) *call {
	c := &call{app: s.app, server: s, request: request, client: clientOf(ctx), arrival: arrivalOf(ctx), release: func() {}}
	if meta := request.Params.Meta; meta != nil && meta.ProgressToken != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.beat = time.AfterFunc(heartbeat, func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.reportLocked(ctx, c.reported)
		})
	}
	return c
}

// clientOf names the caller. The newest protocol has no sessions over HTTP, so
// there the client's own name has to do.
func clientOf(ctx context.Context) string {
	if shell, ok := shellOf(ctx); ok {
		return shell.name()
	}
	session, info := server.ClientSessionFromContext(ctx), server.RequestProtocolInfoFromContext(ctx)
	if !stdio.IsSession(session) && info != nil && info.Modern {
		if info.ClientInfo == nil {
			return "http"
		}
		return "http " + info.ClientInfo.Name
	}
	if session == nil {
		return ""
	}
	return session.SessionID()
}

// capabilities are what the client has declared that it can do.
func capabilities(ctx context.Context) mcp.ClientCapabilities {
	if info := server.RequestProtocolInfoFromContext(ctx); info != nil && info.ClientCapabilities != nil {
		return *info.ClientCapabilities
	}
	if session, ok := server.ClientSessionFromContext(ctx).(server.SessionWithClientInfo); ok {
		return session.GetClientCapabilities()
	}
	return mcp.ClientCapabilities{}
}

func (c *call) finish() {
	c.arrival.leave()
	c.release()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.finished = true; c.beat != nil {
		c.beat.Stop()
	}
}

// progress tells a client that asked how far the call is. A total of 0 is unknown.
func (c *call) progress(ctx context.Context, done, total int, message string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastDone = message
	c.reportLocked(ctx, progress{float64(done), total, message})
}

func (c *call) reportLocked(ctx context.Context, now progress) {
	if c.beat == nil || c.finished {
		return
	}
	// MCP requires each notification's progress to be higher than the last, so a heartbeat with no
	// news adds a little.
	const nudge = 1.0 / 1024
	now.done = max(now.done, c.reported.done+nudge)
	c.reported = now
	c.beat.Reset(heartbeat)
	params := map[string]any{"progressToken": c.request.Params.Meta.ProgressToken, "progress": now.done}
	if now.total > 0 {
		params["total"] = now.total
	}
	if now.message != "" {
		params["message"] = c.app.Redact.Secrets(now.message)
	}
	if err := c.server.mcp.SendNotificationToClient(ctx, "notifications/progress", params); err != nil {
		c.app.Log.Debug("progress was not sent", "error", err)
	}
}

// options says who runs a step.
func (c *call) options() step.Options { return step.Options{Source: "tool", Client: c.client} }

// tab picks the tab with that id, or the default one for "", and holds its
// turn. It launches nothing: with no tab open, its error's reason is tabs.NoTab.
func (c *call) tab(ctx context.Context, id string) (context.Context, *tabs.Tab, error) {
	tab, err := c.app.Tabs.Pick(c.client, id)
	if err != nil {
		return ctx, nil, err
	}
	ctx, err = c.hold(ctx, tab.Tab)
	return ctx, tab, err
}

// readable is c.tab for a call that reads the page: it also fails if the origin is not allowed.
func (c *call) readable(ctx context.Context, id string) (context.Context, *tabs.Tab, error) {
	ctx, tab, err := c.tab(ctx, id)
	if err == nil {
		err = c.mayRead(tab)
	}
	return ctx, tab, err
}

func (c *call) mayRead(tab step.Tab) error {
	if address := tab.URL(); !c.app.Allows(address) {
		return verify.Errorf(verify.OriginBlocked, "%s is at %s, which tabproof may not use; go back, or open another page",
			tab.ID(), c.app.Redact.URL(address))
	}
	return nil
}

// hold waits for the turn of a tab or a program, in the order in which calls arrived, and keeps it
// until the call ends or holds another. Pass the returned context to the runner, which would
// otherwise wait for the turn again. Pass hold the handler's own context, never one that it
// returned: that would claim a turn that has been given up.
func (c *call) hold(ctx context.Context, tab step.Tab) (context.Context, error) {
	c.release()
	c.release = func() {}
	turn := c.server.turns.join(tab.ID())
	c.arrival.leave()
	defer turn.leave()
	if err := turn.wait(ctx); err != nil {
		return ctx, err
	}
	held, release, err := c.app.Runner.Hold(ctx, tab)
	if err != nil {
		return ctx, err
	}
	c.release = release
	c.takeBack(tab.ID())
	return held, nil
}
