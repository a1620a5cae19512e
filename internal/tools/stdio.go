package tools

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
)

const (
	// maxInFlight bounds the requests that are running or waiting for a tab.
	maxInFlight = 1024
	// lastReplies is how long calls may go on once the input has closed, so that
	// a client which pipes in a few requests gets its answers.
	lastReplies = 500 * time.Millisecond
	// stopWait is how long cancelled calls get to return.
	stopWait = 2 * time.Second
)

// ServeStdio speaks MCP on a pair of streams until in ends, out breaks or ctx
// ends. It stands in for mcp-go's transport, whose pool of workers would limit
// the calls that run at once, and would reorder those on one tab.
//
// Standard input and output cannot be interrupted, so a goroutine may stay in
// each until it is closed.
func (s *Server) ServeStdio(ctx context.Context, in io.Reader, out io.Writer) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	session := newStdioSession(ctx.Done())
	if err := s.mcp.RegisterSession(ctx, session); err != nil {
		return err
	}
	defer s.mcp.UnregisterSession(ctx, session.SessionID())
	ctx = s.mcp.WithContext(ctx, session)

	d := &dispatcher{server: s, session: session, running: map[string]context.CancelFunc{}}
	lines, written := make(chan []byte), make(chan struct{})
	go readLines(ctx, in, lines)
	go func() {
		defer close(written)
		defer cancel()
		if err := session.writeTo(out); err != nil {
			s.app.Log.Warn("the client can no longer be answered", "error", err)
		}
	}()
	for open := true; open; {
		select {
		case <-ctx.Done():
			open = false
		case line, more := <-lines:
			if open = more; more {
				d.dispatch(ctx, line)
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
		s.app.Log.Warn("ending without a call that did not stop, or a reply that the client did not take")
	}
	return nil
}

// readLines sends each line of in, and nil for one that is longer than maxMessage.
func readLines(ctx context.Context, in io.Reader, lines chan<- []byte) {
	defer close(lines)
	reader := bufio.NewReaderSize(in, 64<<10)
	for {
		var line []byte
		size, err := 0, bufio.ErrBufferFull
		for errors.Is(err, bufio.ErrBufferFull) {
			var piece []byte
			piece, err = reader.ReadSlice('\n')
			if size += len(piece); size <= maxMessage {
				line = append(line, piece...)
			} else {
				line = nil
			}
		}
		if size > maxMessage || len(bytes.TrimSpace(line)) > 0 {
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
	server   *Server
	session  *stdioSession
	arrivals line
	wg       sync.WaitGroup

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

// dispatch is called for one message at a time, in order.
func (d *dispatcher) dispatch(ctx context.Context, message []byte) {
	var e envelope
	switch err := json.Unmarshal(message, &e); {
	case message == nil:
		d.refuse(nil, mcp.INVALID_REQUEST, "the message is longer than 16 MiB")
	case err != nil && !json.Valid(message):
		d.refuse(nil, mcp.PARSE_ERROR, "the line is not valid JSON")
	case err != nil:
		d.refuse(e.ID, mcp.INVALID_REQUEST, "send one JSON-RPC object a line")
	case e.Method == "" && (e.Result != nil || e.Error != nil):
		d.session.deliver(e)
	case e.Method == "notifications/cancelled":
		d.cancel(message)
	case e.ID == nil || e.Method == string(mcp.MethodInitialize):
		// What follows may depend on these, and they are quick.
		d.session.write(d.server.mcp.HandleMessage(ctx, message))
	default:
		d.start(ctx, e, message)
	}
}

func (d *dispatcher) start(ctx context.Context, e envelope, message []byte) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if _, taken := d.running[string(e.ID)]; taken {
		// A refusal with that id would be taken for the first request's answer.
		d.refuse(nil, mcp.INVALID_REQUEST, "that request id is in use")
		return
	}
	if len(d.running) >= maxInFlight {
		d.refuse(e.ID, mcp.INTERNAL_ERROR, "too many requests are under way; wait for their replies")
		return
	}
	var arrival *place
	if e.Method == string(mcp.MethodToolsCall) {
		arrival = d.arrivals.join("")
	}
	ctx, cancel := context.WithCancel(context.WithValue(ctx, arrivalKey{}, arrival))
	d.running[string(e.ID)] = cancel
	d.wg.Go(func() {
		defer cancel()
		reply := d.server.mcp.HandleMessage(ctx, message)
		arrival.leave()
		d.mu.Lock()
		delete(d.running, string(e.ID))
		d.mu.Unlock()
		if ctx.Err() == nil { // The protocol wants no reply to a cancelled request.
			d.session.write(reply)
		}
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

func (d *dispatcher) refuse(id json.RawMessage, code int, message string) {
	d.session.write(map[string]any{"jsonrpc": mcp.JSONRPC_VERSION, "id": id, "error": map[string]any{"code": code, "message": message}})
}
