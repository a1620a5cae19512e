package cdp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"slices"
	"sync"
	"syscall"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"
	"github.com/coder/websocket"

	"tabproof/snippet"
)

// maxUnsent bounds the commands that wait to be written. A browser that lets
// so many pile up has stopped reading, and its connection is dropped.
const maxUnsent = 1 << 14

// conn multiplexes sessions over one transport. Unlike chromedp's Browser it
// pipelines commands, and handles replies and events in the order of the wire.
type conn struct {
	transport chromedp.Transport
	log       *slog.Logger
	unsent    chan *cdproto.Message
	done      chan struct{} // closed once every session has ended
	loops     sync.WaitGroup

	// turn is held while a message is handled. It guards all the state that
	// events change, here and in browser and Tab. Its holder may send, but
	// must never wait for a reply.
	turn     sync.Mutex
	sessions map[target.SessionID]*session
	// undecoded holds the kinds of event that have been logged as not decoding.
	undecoded map[cdproto.MethodType]bool

	mu      sync.Mutex // guards the rest, and session.ended
	lastID  int64
	pending map[int64]waiter
	// endedBy is the first thing that ended the connection.
	endedBy error
}

type waiter struct {
	session *session
	then    func(result jsonv2.Value, err error)
}

// session talks to one target, or to the browser itself when its id is empty.
type session struct {
	conn   *conn
	id     target.SessionID
	parent *session
	// onEvent returns an error if the event does not decode.
	onEvent func(s *session, method cdproto.MethodType, params jsonv2.Value) error
	onEnd   func(s *session)
	ended   bool
	// ofWorker says that its target is a worker, which has few of a page's commands.
	ofWorker bool
	// serviceWorker is the id of its target, if that is one.
	serviceWorker target.ID
	interception
}

func newConn(transport chromedp.Transport, log *slog.Logger) *conn {
	return &conn{
		transport: transport,
		log:       log,
		undecoded: map[cdproto.MethodType]bool{},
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
	c.drop(net.ErrClosed)
	c.loops.Wait()
}

// drop closes the transport, which ends both loops, and logs why. Only the
// first cause counts: the errors after it come from the closing itself.
func (c *conn) drop(why error) {
	c.mu.Lock()
	first := c.endedBy == nil
	if first {
		c.endedBy = why
	}
	c.mu.Unlock()
	switch {
	case !first:
	case isHangUp(why):
		c.log.Debug("the connection to the browser has closed", "cause", why)
	default:
		c.log.Warn("the connection to the browser was dropped", "cause", why)
	}
	_ = c.transport.Close()
}

// isHangUp reports whether a connection ended only because one side closed it,
// as when a person quits the browser.
func isHangUp(err error) bool {
	closings := []error{io.EOF, os.ErrClosed, net.ErrClosed, syscall.EPIPE, syscall.ECONNRESET}
	return websocket.CloseStatus(err) != -1 || slices.ContainsFunc(closings, func(closing error) bool { return errors.Is(err, closing) })
}

// fault returns what ended the connection, or nil if it is open or was hung up.
func (c *conn) fault() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if isHangUp(c.endedBy) {
		return nil
	}
	return c.endedBy
}

// errClosed is the error of a command whose session has ended: snippet.ErrClosed,
// with the connection's fault if it has one.
func (c *conn) errClosed() error {
	if fault := c.fault(); fault != nil {
		return fmt.Errorf("%w: %w", snippet.ErrClosed, fault)
	}
	return snippet.ErrClosed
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
			c.drop(fmt.Errorf("read a message: %w", err))
			break
		}
		c.inTurn(func() { c.dispatch(&message) })
	}
	c.inTurn(func() { c.sessions[""].end() })
	close(c.done)
}

func (c *conn) dispatch(message *cdproto.Message) {
	if message.ID == 0 {
		if s := c.sessions[message.SessionID]; s != nil {
			c.dispatchEvent(s, message.Method, message.Params)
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

func (c *conn) dispatchEvent(s *session, method cdproto.MethodType, params jsonv2.Value) {
	var err error
	if method == requestPaused {
		err = on(params, s.onPaused)
	} else {
		err = s.onEvent(s, method, params)
	}
	// If a new Chrome changes a field's type, every event of that kind fails. One line says it.
	if err != nil && !c.undecoded[method] {
		c.undecoded[method] = true
		c.log.Warn("an event of the browser does not decode, and is ignored", "event", method, "error", err)
	}
}

func (c *conn) write() {
	for {
		select {
		case message := <-c.unsent:
			if err := c.transport.Write(context.Background(), message); err != nil {
				c.drop(fmt.Errorf("send %s: %w", message.Method, err))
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
	// onEnd closes the tab's Done, and must come before failPending: a caller whose
	// command fails looks at Done to tell a closed tab from a frame that navigated.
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
		w.then(nil, s.conn.errClosed())
	}
}

// send queues a command and never blocks. If then is not nil, it gets the
// reply in turn; but a command that cannot be sent fails before send returns.
func (s *session) send(method string, params any, then func(jsonv2.Value, error)) (id int64) {
	encoded, err := jsonv2.Marshal(params, chromedp.DefaultMarshalOptions)
	c := s.conn
	c.mu.Lock()
	ended := s.ended
	c.lastID++
	id = c.lastID
	if err == nil && !ended && then != nil {
		c.pending[id] = waiter{s, then}
	}
	c.mu.Unlock()
	if ended {
		err = c.errClosed()
	}
	if err != nil {
		if then != nil {
			then(nil, err)
		}
		return id
	}
	select {
	case c.unsent <- &cdproto.Message{ID: id, SessionID: s.id, Method: cdproto.MethodType(method), Params: encoded}:
	default:
		c.drop(fmt.Errorf("the browser has stopped reading, with %d commands waiting", maxUnsent))
	}
	return id
}

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
