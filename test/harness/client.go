package harness

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// ClientOptions says what an MCP client can do. The zero value can only call.
type ClientOptions struct {
	// Protocol is the version asked for: 2025-06-18 unless given.
	Protocol string
	// Roots are folders that the client offers as its MCP roots.
	Roots []string
	// Elicit answers an elicitation request, for example with
	// Args{"action": "accept", "content": Args{"approve": true}}.
	// It runs on a goroutine of its own, and the test waits for it to return.
	Elicit func(params Args) Args
}

// Client is an MCP client. It shares no code with the server's library, and
// breaks at the first line of output that is not JSON. Its methods may run
// concurrently.
type Client struct {
	// Hello is the server's reply to initialize.
	Hello Args

	options   ClientOptions
	calls     calls
	answering sync.WaitGroup
	tokens    atomic.Int64

	mu      sync.Mutex // guards notices
	notices []message
}

// Progress is one progress notification.
type Progress struct {
	Token    int64 `json:"progressToken"`
	Progress float64
	Total    float64
	Message  string
}

func newClient(t TB, options ClientOptions) *Client {
	c := &Client{options: options}
	c.calls.incoming = c.incoming
	t.Cleanup(c.answering.Wait)
	return c
}

// StartMCP starts cmd, which may be any MCP server, and connects over stdio.
func StartMCP(t TB, cmd *exec.Cmd, options ClientOptions) (*Client, *Process) {
	t.Helper()
	c := newClient(t, options)
	pipes := c.calls.connect(t, '\n')
	cmd.Stdin, cmd.Stdout = pipes.childIn, pipes.childOut
	process := Spawn(t, cmd)
	process.quit = func() { _ = pipes.send.Close() }
	pipes.started()
	c.initialize(t)
	return c, process
}

// DialMCP connects to a streamable-HTTP endpoint, with key as the bearer token.
func DialMCP(t TB, endpoint, key string, options ClientOptions) *Client {
	t.Helper()
	c := newClient(t, options)
	web := &http.Client{Transport: &http.Transport{}}
	t.Cleanup(web.CloseIdleConnections)
	var session atomic.Value
	c.calls.write = func(ctx context.Context, m message) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint, bytes.NewReader(encode(m)))
		if err != nil {
			return err
		}
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set("Accept", "application/json, text/event-stream")
		request.Header.Set("Authorization", "Bearer "+key)
		if id, ok := session.Load().(string); ok {
			request.Header.Set("Mcp-Session-Id", id)
		}
		response, err := web.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if id := response.Header.Get("Mcp-Session-Id"); id != "" {
			session.Store(id)
		}
		return c.readResponse(response)
	}
	c.initialize(t)
	return c
}

func (c *Client) readResponse(response *http.Response) error {
	if strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		lines := bufio.NewScanner(response.Body)
		lines.Buffer(nil, 64<<20)
		for lines.Scan() {
			if data, ok := bytes.CutPrefix(lines.Bytes(), []byte("data:")); ok {
				if err := c.calls.deliver(data); err != nil {
					return err
				}
			}
		}
		return lines.Err()
	}
	body, err := io.ReadAll(response.Body)
	switch {
	case response.StatusCode >= http.StatusBadRequest:
		return fmt.Errorf("%s: %s", response.Status, body)
	case err != nil || len(body) == 0:
		return err
	}
	return c.calls.deliver(body)
}

func (c *Client) initialize(t TB) {
	t.Helper()
	capabilities := Args{}
	if c.options.Roots != nil {
		capabilities["roots"] = Args{"listChanged": true}
	}
	if c.options.Elicit != nil {
		capabilities["elicitation"] = Args{}
	}
	c.RPC(t, "initialize", Args{
		"protocolVersion": cmp.Or(c.options.Protocol, "2025-06-18"),
		"capabilities":    capabilities,
		"clientInfo":      Args{"name": "harness", "version": "1"},
	}, &c.Hello)
	c.Notify("notifications/initialized", nil)
}

func (c *Client) incoming(m message) {
	if m.ID == nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.notices = append(c.notices, m)
		return
	}
	c.answering.Go(func() {
		reply := message{Version: "2.0", ID: m.ID}
		var params Args
		_ = json.Unmarshal(m.Params, &params) // A request need have none.
		switch {
		case m.Method == "ping":
			reply.Result = encode(nil)
		case m.Method == "roots/list" && c.options.Roots != nil:
			roots := []Args{}
			for _, dir := range c.options.Roots {
				roots = append(roots, Args{"uri": (&url.URL{Scheme: "file", Path: filepath.ToSlash(dir)}).String()})
			}
			reply.Result = encode(Args{"roots": roots})
		case m.Method == "elicitation/create" && c.options.Elicit != nil:
			reply.Result = encode(c.options.Elicit(params))
		default:
			reply.Error = encode(Args{"code": -32601, "message": "this client has no " + m.Method})
		}
		c.send(reply)
	})
}

// send writes a message that gets no reply. If that fails, so will the next call.
func (c *Client) send(m message) {
	ctx, cancel := context.WithTimeout(context.Background(), callDeadline)
	defer cancel()
	_ = c.calls.write(ctx, m)
}

// Notify sends a notification.
func (c *Client) Notify(method string, params any) {
	c.send(message{Version: "2.0", Method: method, Params: encode(params)})
}

// Notifications returns the params of those received so far with that method.
func (c *Client) Notifications(method string) []json.RawMessage {
	c.mu.Lock()
	defer c.mu.Unlock()
	var found []json.RawMessage
	for _, m := range c.notices {
		if m.Method == method {
			found = append(found, m.Params)
		}
	}
	return found
}

// Request sends any request, and decodes its result into out unless that is
// nil. Ending ctx tells the server that the request is cancelled.
func (c *Client) Request(ctx context.Context, method string, params, out any) error {
	return c.calls.request(ctx, message{Version: "2.0", Method: method, Params: encode(params)}, out, func(id json.RawMessage) {
		c.Notify("notifications/cancelled", Args{"requestId": id})
	})
}

// RPC is Request for a test, which an error fails.
func (c *Client) RPC(t TB, method string, params, out any) {
	t.Helper()
	check(t, method, c.Request(context.Background(), method, params, out))
}

// Call calls a tool. args is nil, an Args, a struct, or a string of JSON. A tool
// error is a Reply; only a protocol error fails the test.
func (c *Client) Call(t TB, tool string, args any) Reply {
	t.Helper()
	reply, err := c.Try(context.Background(), tool, args)
	check(t, tool, err)
	return reply
}

// Try is Call for other goroutines, and for a call that is to be cancelled:
// ending ctx sends notifications/cancelled and returns its error.
func (c *Client) Try(ctx context.Context, tool string, args any) (Reply, error) {
	return c.call(ctx, Args{"name": tool, "arguments": encode(args)})
}

// CallWithProgress is Call with a progress token. It also returns the
// notifications that came before the reply.
func (c *Client) CallWithProgress(t TB, tool string, args any) (Reply, []Progress) {
	t.Helper()
	token := c.tokens.Add(1)
	reply, err := c.call(context.Background(), Args{"name": tool, "arguments": encode(args), "_meta": Args{"progressToken": token}})
	check(t, tool, err)
	var seen []Progress
	for _, params := range c.Notifications("notifications/progress") {
		var progress Progress
		check(t, "read a progress notification", json.Unmarshal(params, &progress))
		seen = append(seen, progress)
	}
	return reply, slices.DeleteFunc(seen, func(p Progress) bool { return p.Token != token })
}

func (c *Client) call(ctx context.Context, params Args) (Reply, error) {
	var reply Reply
	start := time.Now()
	if err := c.Request(ctx, "tools/call", params, &reply); err != nil {
		return Reply{}, err
	}
	reply.Took = time.Since(start)
	reply.parse()
	return reply, nil
}
