package cdp

import (
	"context"
	"fmt"
	"sync"

	"github.com/chromedp/cdproto"
	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"

	"tabproof/snippet"
)

// maxUnsent bounds the commands that wait to be written. A browser that lets
// so many pile up has stopped reading, and its connection is dropped.
const maxUnsent = 1 << 14

// conn multiplexes sessions over one transport. Unlike chromedp's Browser it
// pipelines commands, and handles replies and events in the order of the wire.
type conn struct {
	transport chromedp.Transport
	unsent    chan *cdproto.Message
	done      chan struct{} // closed once every session has ended
	loops     sync.WaitGroup

	// turn is held while a message is handled. It guards all the state that
	// events change, here and in browser and Tab. Its holder may send, but
	// must never wait for a reply.
	turn     sync.Mutex
	sessions map[target.SessionID]*session

	mu      sync.Mutex // guards the rest, and session.ended
	lastID  int64
	pending map[int64]waiter
}

type waiter struct {
	session *session
	then    func(result jsonv2.Value, err error)
}

// session talks to one target, or to the browser itself when its id is empty.
type session struct {
	conn    *conn
	id      target.SessionID
	parent  *session
	onEvent func(s *session, method cdproto.MethodType, params jsonv2.Value)
	onEnd   func(s *session)
	ended   bool
}

func newConn(transport chromedp.Transport) *conn {
	return &conn{
		transport: transport,
		unsent:    make(chan *cdproto.Message, maxUnsent),
		done:      make(chan struct{}),
		sessions:  map[target.SessionID]*session{},
		pending:   map[int64]waiter{},
	}
}

// start begins to read and write. The root session must be registered.
func (c *conn) start() {
	c.loops.Go(c.read)
	c.loops.Go(c.write)
}

// close drops the transport and waits until every session has ended.
func (c *conn) close() {
	_ = c.transport.Close()
	c.loops.Wait()
}

func (c *conn) inTurn(f func()) {
	c.turn.Lock()
	defer c.turn.Unlock()
	f()
}

func (c *conn) read() {
	for {
		var message cdproto.Message
		if err := c.transport.Read(context.Background(), &message); err != nil {
			break
		}
		c.inTurn(func() { c.dispatch(&message) })
	}
	_ = c.transport.Close()
	c.inTurn(func() { c.sessions[""].end() })
	close(c.done)
}

func (c *conn) dispatch(message *cdproto.Message) {
	if message.ID == 0 {
		if s := c.sessions[message.SessionID]; s != nil {
			s.onEvent(s, message.Method, message.Params)
		}
		return
	}
	w, ok := c.take(message.ID)
	switch {
	case !ok:
	case message.Error != nil:
		w.then(nil, message.Error)
	default:
		w.then(message.Result, nil)
	}
}

func (c *conn) write() {
	for {
		select {
		case message := <-c.unsent:
			if err := c.transport.Write(context.Background(), message); err != nil {
				_ = c.transport.Close()
				return
			}
		case <-c.done:
			return
		}
	}
}

func (c *conn) take(id int64) (waiter, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	w, ok := c.pending[id]
	delete(c.pending, id)
	return w, ok
}

// end ends s and the sessions below it. It needs the turn.
func (s *session) end() {
	c := s.conn
	if c.sessions[s.id] != s {
		return
	}
	delete(c.sessions, s.id)
	c.mu.Lock()
	s.ended = true
	c.mu.Unlock()
	// Whoever hears that a call failed must find its tab already marked closed.
	s.onEnd(s)
	for _, child := range c.sessions {
		if child.parent == s {
			child.end()
		}
	}
	s.failPending()
}

func (s *session) failPending() {
	var failed []waiter
	s.conn.mu.Lock()
	for id, w := range s.conn.pending {
		if w.session == s {
			failed = append(failed, w)
			delete(s.conn.pending, id)
		}
	}
	s.conn.mu.Unlock()
	for _, w := range failed {
		w.then(nil, snippet.ErrClosed)
	}
}

// send queues a command and never blocks. If then is not nil, it gets the
// reply in turn; but a command that cannot be sent fails before send returns.
func (s *session) send(method string, params any, then func(jsonv2.Value, error)) (id int64) {
	encoded, err := jsonv2.Marshal(params, chromedp.DefaultMarshalOptions)
	c := s.conn
	c.mu.Lock()
	if s.ended {
		err = snippet.ErrClosed
	}
	c.lastID++
	id = c.lastID
	if err == nil && then != nil {
		c.pending[id] = waiter{s, then}
	}
	c.mu.Unlock()
	if err != nil {
		if then != nil {
			then(nil, err)
		}
		return id
	}
	select {
	case c.unsent <- &cdproto.Message{ID: id, SessionID: s.id, Method: cdproto.MethodType(method), Params: encoded}:
	default:
		_ = c.transport.Close()
	}
	return id
}

// post sends a command whose outcome does not matter.
func post[P, R any](s *session, command protocol.Command[P, R], params P) {
	s.send(command.Method, params, nil)
}

// future is the reply to a command that has been sent.
type future[R any] struct {
	conn   *conn
	id     int64
	method string
	ready  chan struct{}
	result jsonv2.Value
	err    error
}

// begin sends a command without waiting, so that several can be in flight.
func begin[P, R any](s *session, command protocol.Command[P, R], params P) *future[R] {
	f := &future[R]{conn: s.conn, method: command.Method, ready: make(chan struct{})}
	f.id = s.send(command.Method, params, func(result jsonv2.Value, err error) {
		f.result, f.err = result, err
		close(f.ready)
	})
	return f
}

func (f *future[R]) wait(ctx context.Context) (result R, err error) {
	select {
	case <-f.ready:
	case <-ctx.Done():
		if _, waiting := f.conn.take(f.id); waiting {
			return result, ctx.Err()
		}
		<-f.ready
	}
	if err = f.err; err == nil {
		err = jsonv2.Unmarshal(f.result, &result, chromedp.DefaultUnmarshalOptions)
	}
	if err != nil {
		return result, fmt.Errorf("%s: %w", f.method, err)
	}
	return result, nil
}

// call sends a command, unless ctx has ended, and waits for its reply.
func call[P, R any](ctx context.Context, s *session, command protocol.Command[P, R], params P) (R, error) {
	if err := ctx.Err(); err != nil {
		var none R
		return none, err
	}
	return begin(s, command, params).wait(ctx)
}

// run is call for a command whose result does not matter.
func run[P, R any](ctx context.Context, s *session, command protocol.Command[P, R], params P) error {
	_, err := call(ctx, s, command, params)
	return err
}

// on decodes a message for its handler. Handlers declare only the fields that
// they use: that is quicker, and does not break when the protocol grows.
func on[E any](params jsonv2.Value, handle func(E)) {
	var event E
	if jsonv2.Unmarshal(params, &event, chromedp.DefaultUnmarshalOptions) == nil {
		handle(event)
	}
}

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
