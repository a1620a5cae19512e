package stdio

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
	_ server.SessionWithClientInfo      = (*session)(nil)
	_ server.SessionWithProtocolVersion = (*session)(nil)
	_ server.SessionWithElicitation     = (*session)(nil)
	_ server.SessionWithRoots           = (*session)(nil)
)

// session is the client on standard input and output, as mcp-go sees it.
type session struct {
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

// IsSession reports whether client is the one on standard input and output.
func IsSession(client server.ClientSession) bool {
	_, ours := client.(*session)
	return ours
}

func newSession(over <-chan struct{}) *session {
	return &session{over: over, outbox: make(chan any), asked: map[string]chan envelope{},
		notifications: make(chan mcp.JSONRPCNotification, maxNotifications)}
}

// write hands one message to writeTo, or nothing for nil.
func (s *session) write(message any) {
	if message == nil {
		return
	}
	select {
	case s.outbox <- message:
	case <-s.over:
	}
}

// writeTo writes messages until the session is over or out breaks.
func (s *session) writeTo(out io.Writer) (err error) {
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
func (s *session) ask(ctx context.Context, method mcp.MCPMethod, params, result any) error {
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
		// Without this, the client would go on showing the person a question that has expired.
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
func (s *session) deliver(e envelope) {
	s.locked(func() {
		if answer, ok := s.asked[string(e.ID)]; ok {
			delete(s.asked, string(e.ID))
			answer <- e
		}
	})
}

func (s *session) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

func (s *session) ListRoots(ctx context.Context, _ mcp.ListRootsRequest) (*mcp.ListRootsResult, error) {
	var result mcp.ListRootsResult
	return &result, s.ask(ctx, mcp.MethodListRoots, struct{}{}, &result)
}

func (s *session) RequestElicitation(ctx context.Context, request mcp.ElicitationRequest) (*mcp.ElicitationResult, error) {
	var result mcp.ElicitationResult
	return &result, s.ask(ctx, mcp.MethodElicitationCreate, request.Params, &result)
}

func (s *session) SessionID() string { return "stdio" }

func (s *session) NotificationChannel() chan<- mcp.JSONRPCNotification { return s.notifications }

func (s *session) Initialize() { s.locked(func() { s.initialized = true }) }

func (s *session) Initialized() (initialized bool) {
	s.locked(func() { initialized = s.initialized })
	return initialized
}

func (s *session) SetProtocolVersion(version string) { s.locked(func() { s.version = version }) }

func (s *session) ProtocolVersion() (version string) {
	s.locked(func() { version = s.version })
	return version
}

func (s *session) SetClientInfo(info mcp.Implementation) { s.locked(func() { s.info = info }) }

func (s *session) GetClientInfo() (info mcp.Implementation) {
	s.locked(func() { info = s.info })
	return info
}

func (s *session) SetClientCapabilities(capabilities mcp.ClientCapabilities) {
	s.locked(func() { s.capabilities = capabilities })
}

func (s *session) GetClientCapabilities() (capabilities mcp.ClientCapabilities) {
	s.locked(func() { capabilities = s.capabilities })
	return capabilities
}
