package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// maxNotifications bounds those that wait to be written.
const maxNotifications = 100

var (
	_ server.SessionWithClientInfo      = (*stdioSession)(nil)
	_ server.SessionWithProtocolVersion = (*stdioSession)(nil)
	_ server.SessionWithElicitation     = (*stdioSession)(nil)
	_ server.SessionWithRoots           = (*stdioSession)(nil)
)

// stdioSession is the client on standard input and output, as mcp-go sees it.
type stdioSession struct {
	notifications chan mcp.JSONRPCNotification
	outbox        chan any
	// over is closed when nothing more will be written.
	over <-chan struct{}

	mu           sync.Mutex // guards the rest
	initialized  bool
	version      string
	info         mcp.Implementation
	capabilities mcp.ClientCapabilities
	lastID       int
	asked        map[string]chan envelope // our own requests, by id
}

func newStdioSession(over <-chan struct{}) *stdioSession {
	return &stdioSession{over: over, outbox: make(chan any), asked: map[string]chan envelope{},
		notifications: make(chan mcp.JSONRPCNotification, maxNotifications)}
}

// write hands one message to writeTo, or nothing for nil.
func (s *stdioSession) write(message any) {
	if message == nil {
		return
	}
	select {
	case s.outbox <- message:
	case <-s.over:
	}
}

// writeTo writes messages until the session is over or out breaks.
func (s *stdioSession) writeTo(out io.Writer) (err error) {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	for err == nil {
		select {
		case <-s.over:
			return nil
		case notification := <-s.notifications:
			err = encoder.Encode(notification)
		case message := <-s.outbox:
			// A request's notifications must come before its reply.
			for len(s.notifications) > 0 && err == nil {
				err = encoder.Encode(<-s.notifications)
			}
			err = errors.Join(err, encoder.Encode(message))
		}
	}
	return err
}

// ask sends the client a request, and decodes its answer into result.
func (s *stdioSession) ask(ctx context.Context, method mcp.MCPMethod, params, result any) error {
	answer := make(chan envelope, 1)
	s.mu.Lock()
	s.lastID++
	id := s.lastID
	s.asked[strconv.Itoa(id)] = answer
	s.mu.Unlock()
	defer s.locked(func() { delete(s.asked, strconv.Itoa(id)) })

	s.write(map[string]any{"jsonrpc": mcp.JSONRPC_VERSION, "id": id, "method": method, "params": params})
	select {
	case <-ctx.Done():
		// This takes a question off the person's screen.
		s.write(map[string]any{"jsonrpc": mcp.JSONRPC_VERSION, "method": "notifications/cancelled", "params": map[string]any{"requestId": id}})
		return ctx.Err()
	case e := <-answer:
		if e.Result == nil {
			return fmt.Errorf("the client refused %s: %s", method, e.Error)
		}
		return json.Unmarshal(e.Result, result)
	}
}

// deliver hands the client's answer to whoever asked, if they still wait.
func (s *stdioSession) deliver(e envelope) {
	s.locked(func() {
		if answer, ok := s.asked[string(e.ID)]; ok {
			delete(s.asked, string(e.ID))
			answer <- e
		}
	})
}

func (s *stdioSession) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

func (s *stdioSession) ListRoots(ctx context.Context, _ mcp.ListRootsRequest) (*mcp.ListRootsResult, error) {
	var result mcp.ListRootsResult
	return &result, s.ask(ctx, mcp.MethodListRoots, struct{}{}, &result)
}

func (s *stdioSession) RequestElicitation(ctx context.Context, request mcp.ElicitationRequest) (*mcp.ElicitationResult, error) {
	var result mcp.ElicitationResult
	return &result, s.ask(ctx, mcp.MethodElicitationCreate, request.Params, &result)
}

func (s *stdioSession) SessionID() string { return "stdio" }

func (s *stdioSession) NotificationChannel() chan<- mcp.JSONRPCNotification { return s.notifications }

func (s *stdioSession) Initialize() { s.locked(func() { s.initialized = true }) }

func (s *stdioSession) Initialized() (initialized bool) {
	s.locked(func() { initialized = s.initialized })
	return initialized
}

func (s *stdioSession) SetProtocolVersion(version string) { s.locked(func() { s.version = version }) }

func (s *stdioSession) ProtocolVersion() (version string) {
	s.locked(func() { version = s.version })
	return version
}

func (s *stdioSession) SetClientInfo(info mcp.Implementation) { s.locked(func() { s.info = info }) }

func (s *stdioSession) GetClientInfo() (info mcp.Implementation) {
	s.locked(func() { info = s.info })
	return info
}

func (s *stdioSession) SetClientCapabilities(capabilities mcp.ClientCapabilities) {
	s.locked(func() { s.capabilities = capabilities })
}

func (s *stdioSession) GetClientCapabilities() (capabilities mcp.ClientCapabilities) {
	s.locked(func() { capabilities = s.capabilities })
	return capabilities
}
