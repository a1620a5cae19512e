package relay

import (
	"context"
	"encoding/json"
	"net"
	"sync"
	"time"

	"github.com/coder/websocket"

	"tabproof/snippet"
	"tabproof/verify"
)

// farewellWait is how long a page has to take its close frame.
const farewellWait = time.Second

// socket is one WebSocket in the life of a session. Its reads and writes have
// no deadline of their own: supervise cuts it when it is dead or done with.
type socket struct {
	conn *websocket.Conn
	raw  net.Conn
	// wantsProgram marks a loader's socket, whose first message is the agent.
	wantsProgram bool
	// wake tells the writer of an unsent call, and ping asks it for a ping.
	wake, ping chan struct{}
}

func newSocket(conn *websocket.Conn, raw net.Conn) *socket {
	return &socket{conn: conn, raw: raw, wake: make(chan struct{}, 1), ping: make(chan struct{}, 1)}
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// cut drops the socket with no close frame, which the page takes as a cue to reconnect.
func (k *socket) cut() { _ = k.raw.Close() }

func (k *socket) close(why farewell) {
	impatience := time.AfterFunc(farewellWait, k.cut)
	defer impatience.Stop()
	_ = k.conn.Close(why.code, why.reason) // A page that has gone needs no farewell.
}

func (k *socket) send(message snippet.ToPage) error {
	data, err := json.Marshal(message)
	if err != nil {
		return err
	}
	return k.conn.Write(context.Background(), websocket.MessageText, data)
}

// serve makes k the session's socket, and returns once k is closed. used is the
// resume token that k came with, and seen the last call that reached the page.
func (s *Session) serve(k *socket, used string, seen int64) {
	s.mu.Lock()
	if s.socket != nil {
		s.socket.cut()
	}
	s.socket = k
	s.mu.Unlock()

	s.serving.Lock()
	defer s.serving.Unlock()
	welcome, current := s.welcome(k, used, seen)
	if !current {
		_ = k.conn.CloseNow()
		return
	}

	ctx, cancel := context.WithCancel(context.Background())
	var group sync.WaitGroup
	group.Go(func() { s.write(ctx, k, welcome) })
	group.Go(func() { s.beat(ctx, k) })
	group.Go(func() { s.supervise(ctx, k) })
	grace := s.read(k)
	cancel()
	group.Wait()

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.socket == k {
		s.socket = nil
		s.expireLocked(grace, left)
	}
}

// welcome makes k's first message, and fails the calls that the drop lost. It reports false if a
// newer socket came while k waited for its turn.
func (s *Session) welcome(k *socket, used string, seen int64) (message snippet.ToPage, current bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.socket != k {
		return snippet.ToPage{}, false
	}
	if s.attached {
		s.cancelExpiryLocked()
	} else {
		s.expireLocked(s.relay.timing.hello, agentless)
	}
	s.failSentLocked(seen, verify.Errorf(verify.ConnectionDropped,
		"the tab's connection dropped before this reached the page, and is back now; try again"))
	s.previousResume, s.resume, s.heard = used, newToken(), time.Now()
	return snippet.ToPage{Type: "welcome", Ack: s.received, Resume: s.resume, NowMS: s.heard.UnixMilli(), Badge: s.badge}, true
}

// write sends until the socket fails, and leaves closing it to the reader: the page's close frame,
// which says why, may still be unread.
func (s *Session) write(ctx context.Context, k *socket, welcome snippet.ToPage) {
	if k.wantsProgram {
		program, err := snippet.Program()
		if err != nil {
			s.end(farewell{websocket.StatusInternalError, "the server could not build the agent"})
			return
		}
		if k.conn.Write(context.Background(), websocket.MessageText, []byte(program)) != nil {
			return
		}
	}
	for err := k.send(welcome); err == nil; {
		if message, ok := s.nextCall(k); ok {
			err = k.send(message)
			continue
		}
		select {
		case <-ctx.Done():
			return
		case <-k.wake:
		case <-k.ping:
			s.mu.Lock()
			ack, badge := s.received, s.badge
			s.mu.Unlock()
			err = k.send(snippet.ToPage{Type: "ping", Ack: ack, Badge: badge})
		}
	}
}

// beat sends two pings. The browser answers the protocol's even for a frozen
// page, so it tests the socket; ours tests the page's script.
func (s *Session) beat(ctx context.Context, k *socket) {
	ticker := time.NewTicker(s.relay.timing.heartbeat)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		signal(k.ping)
		pingCtx, cancel := context.WithTimeout(ctx, s.relay.timing.silence)
		err := k.conn.Ping(pingCtx)
		cancel()
		if err != nil && ctx.Err() == nil {
			k.cut()
			return
		}
	}
}

// supervise closes the socket when its reader or its session ends, whichever is first.
func (s *Session) supervise(ctx context.Context, k *socket) {
	select {
	case <-ctx.Done():
	case <-s.done:
	}
	select {
	case <-s.done:
		k.close(s.ending)
	default:
		k.cut()
		_ = k.conn.CloseNow()
	}
}
