// Package stdio serves MCP on standard input and output. It stands in for mcp-go's
// transport, whose pool of workers limits the calls that run at once and starts them
// in any order: a fill and then a click, sent together, could reach the tab swapped.
package stdio

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

const (
	// MaxMessage bounds one message, in bytes.
	MaxMessage = 16 << 20
	// maxInFlight bounds the requests that are running, waiting for a tab, or waiting for the client to read their reply.
	maxInFlight = 1024
	// lastReplies is how long calls may go on once the input has closed, so that
	// a client which pipes in a few requests gets its answers.
	lastReplies = 500 * time.Millisecond
	// stopWait is how long cancelled calls get to return.
	stopWait = 2 * time.Second
)

// Options are what Serve needs besides its streams. All are required.
type Options struct {
	Server *server.MCPServer
	Log    *slog.Logger
	// Arrived is called for each tool call in the order of arrival, before the call gets
	// its goroutine, and must not block. The call runs with the context that it
	// returns, and done is called once the call has ended.
	Arrived func(ctx context.Context) (_ context.Context, done func())
}

// Serve speaks MCP on a pair of streams until in ends, out breaks or ctx ends.
//
// A read of standard input, or a write to a full standard output, cannot be
// interrupted, so a goroutine may stay in each until its stream is closed.
func Serve(ctx context.Context, in io.Reader, out io.Writer, options Options) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	session := newSession(ctx.Done())
	if err := options.Server.RegisterSession(ctx, session); err != nil {
		return err
	}
	defer options.Server.UnregisterSession(ctx, session.SessionID())
	ctx = options.Server.WithContext(ctx, session)

	d := &dispatcher{Options: options, session: session, running: map[string]context.CancelFunc{},
		unanswered: make(chan struct{}, maxInFlight)}
	lines, written := make(chan []byte), make(chan struct{})
	go readLines(ctx, in, lines)
	go func() {
		defer close(written)
		defer cancel()
		if err := session.writeTo(out); err != nil {
			options.Log.Warn("the client can no longer be answered", "error", err)
		}
	}()
	for open := true; open; {
		select {
		case <-ctx.Done():
			open = false
		case line, more := <-lines:
			if open = more; more {
				d.receive(ctx, line)
			}
		}
	}

	defer time.AfterFunc(lastReplies, cancel).Stop()
	idle := make(chan struct{})
	go func() {
		defer close(idle)
		d.wg.Wait()
		cancel()
		<-written
	}()
	select {
	case <-idle:
	case <-time.After(lastReplies + stopWait):
		options.Log.Warn("ending without a call that did not stop, or a reply that the client did not take")
	}
	return nil
}

// readLines sends each line of in, and nil for one that is longer than MaxMessage.
func readLines(ctx context.Context, in io.Reader, lines chan<- []byte) {
	defer close(lines)
	reader := bufio.NewReaderSize(in, 64<<10)
	for {
		var line []byte
		size, err := 0, bufio.ErrBufferFull
		for errors.Is(err, bufio.ErrBufferFull) {
			var piece []byte
			piece, err = reader.ReadSlice('\n')
			if size += len(piece); size <= MaxMessage {
				line = append(line, piece...)
			} else {
				line = nil
			}
		}
		if size > MaxMessage || len(bytes.TrimSpace(line)) > 0 {
			select {
			case lines <- line:
			case <-ctx.Done():
				return
			}
		}
		if err != nil {
			return
		}
	}
}

// dispatcher starts a goroutine for each request.
type dispatcher struct {
	Options
	session *session
	wg      sync.WaitGroup
	// unanswered holds a token for each request whose reply has not been written.
	unanswered chan struct{}

	mu      sync.Mutex                    // guards running
	running map[string]context.CancelFunc // by request id, as JSON
}

// envelope is as much of a JSON-RPC message as routing it takes.
type envelope struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Result json.RawMessage `json:"result"`
	Error  json.RawMessage `json:"error"`
}

// dispatch is called for one message at a time, in order. It calls answer exactly once, now or
// later: with the reply, or with nil if there is none.
func (d *dispatcher) dispatch(ctx context.Context, message []byte, answer func(reply any)) {
	var e envelope
	switch err := json.Unmarshal(message, &e); {
	case message == nil:
		answer(d.rejection(nil, mcp.INVALID_REQUEST, "the message is longer than 16 MiB"))
	case err != nil && !json.Valid(message):
		answer(d.rejection(nil, mcp.PARSE_ERROR, "the line is not valid JSON"))
	case err != nil:
		answer(d.rejection(e.ID, mcp.INVALID_REQUEST, "send one JSON-RPC object a line"))
	case e.Method == "" && (e.Result != nil || e.Error != nil):
		d.session.deliver(e)
		answer(nil)
	case e.Method == "notifications/cancelled":
		d.cancel(message)
		answer(nil)
	case e.ID == nil || e.Method == string(mcp.MethodInitialize):
		// Notifications and initialize are handled in place: a request that follows may depend on
		// them, and they are quick.
		answer(d.Server.HandleMessage(ctx, message))
	default:
		d.start(ctx, e, message, answer)
	}
}

func (d *dispatcher) start(ctx context.Context, e envelope, message []byte, answer func(reply any)) {
	d.mu.Lock()
	_, taken := d.running[string(e.ID)]
	full := len(d.running) >= maxInFlight
	d.mu.Unlock()
	if taken {
		// The error has no id, or the client would take it for the answer to the first request.
		answer(d.rejection(nil, mcp.INVALID_REQUEST, "that request id is in use"))
		return
	}
	if full {
		answer(d.rejection(e.ID, mcp.INTERNAL_ERROR, "too many requests are under way; wait for their replies"))
		return
	}
	// This waits only while the client is not reading its replies. No more input is taken
	// meanwhile, or those would pile up without bound.
	select {
	case d.unanswered <- struct{}{}:
	case <-ctx.Done():
		answer(nil)
		return
	}
	done := func() {}
	if e.Method == string(mcp.MethodToolsCall) {
		ctx, done = d.Arrived(ctx)
	}
	ctx, cancel := context.WithCancel(ctx)
	d.mu.Lock()
	d.running[string(e.ID)] = cancel
	d.mu.Unlock()
	d.wg.Go(func() {
		defer func() { <-d.unanswered }()
		defer cancel()
		reply := d.Server.HandleMessage(ctx, message)
		done()
		d.mu.Lock()
		delete(d.running, string(e.ID))
		d.mu.Unlock()
		if ctx.Err() != nil {
			reply = nil // The protocol wants no reply to a cancelled request.
		}
		answer(reply)
	})
}

func (d *dispatcher) cancel(message []byte) {
	var notice struct {
		Params struct {
			RequestID json.RawMessage `json:"requestId"`
		} `json:"params"`
	}
	if json.Unmarshal(message, &notice) != nil {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if cancel, ok := d.running[string(notice.Params.RequestID)]; ok {
		cancel()
	}
}

func (d *dispatcher) rejection(id json.RawMessage, code int, message string) any {
	return Rejection(d.session.ProtocolVersion(), id, code, message)
}

// Rejection is a JSON-RPC error under a version of MCP. An id that is unknown is null in JSON-RPC,
// but from version 2025-11-25 it must be left out.
func Rejection(version string, id json.RawMessage, code int, message string) any {
	reply := map[string]any{"jsonrpc": mcp.JSONRPC_VERSION, "error": map[string]any{"code": code, "message": message}}
	if id != nil || version < mcp.ProtocolVersion20251125 {
		reply["id"] = id
	}
	return reply
}
