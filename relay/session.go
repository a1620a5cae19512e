package relay

import (
	"crypto/subtle"
	"fmt"
	"sync"
	"time"

	"github.com/coder/websocket"

	"tabproof/snippet"
)

// The bounds on what a session holds for a listener that has not come yet.
const (
	maxBacklog      = 256
	maxBacklogBytes = 4 * snippet.MaxMessageBytes
)

// farewell is why a session ended, as the page prints it in its console. A
// close frame has room for 123 bytes of it.
type farewell struct {
	code   websocket.StatusCode
	reason string
}

var (
	detached  = farewell{websocket.StatusNormalClosure, snippet.Released}
	left      = farewell{websocket.StatusNormalClosure, "the page left"}
	stopped   = farewell{websocket.StatusGoingAway, "the server has stopped"}
	agentless = farewell{websocket.StatusPolicyViolation, "the page never started its agent"}
	evicted   = farewell{websocket.StatusNormalClosure,
		fmt.Sprintf("only %d tabs can be attached, and this one was the least recently used", maxSessions)}
)

func misbehaved(what error) farewell {
	return farewell{websocket.StatusPolicyViolation, "the page sent " + what.Error()}
}

// Session is one pasted tab. It stays the same across reconnections and, with
// keep, across documents. Its methods are safe for concurrent use.
type Session struct {
	relay  *Relay
	origin string
	done   chan struct{}

	// serving is held by the one socket that is being read.
	serving  sync.Mutex
	attached bool
	meter    meter

	delivering   sync.Mutex // guards the next three, and orders the listener's calls
	listener     func(snippet.Event)
	backlog      []snippet.Event
	backlogBytes int

	mu     sync.Mutex // guards the rest
	socket *socket    // nil between sockets
	expiry *time.Timer
	ending farewell // set before done closes
	// The page may never get its new resume token, so the one that it used
	// stays good until it is heard on the new socket.
	resume, previousResume string
	heard                  time.Time
	received               int64 // the number of the last message taken
	document               int
	hasAgent, kept         bool
	unsent                 []*call
	sent                   map[int64]*call
	lastCall               int64
	badge                  *snippet.Badge
}

func newSession(relay *Relay, origin string) *Session {
	return &Session{relay: relay, origin: origin, done: make(chan struct{}), sent: map[int64]*call{}}
}

// Origin is the page's, as its browser told the handshake or the bridge window. The page's script
// cannot forge it.
func (s *Session) Origin() string { return s.origin }

// Done is closed when the tab has gone for good.
func (s *Session) Done() <-chan struct{} { return s.done }

// Close detaches the tab, which stays open in the person's browser.
func (s *Session) Close() { s.end(detached) }

// Kept reports whether the tab survives a reload or a same-origin navigation.
func (s *Session) Kept() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.kept
}

// Connected is false while a socket has dropped and the page may yet come
// back. What the page sees meanwhile is not known.
func (s *Session) Connected() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.socket != nil && !s.endedLocked()
}

// Responding reports whether the page's script answers heartbeats. One that is
// frozen, by a dialog or a breakpoint, is connected and does not.
func (s *Session) Responding() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.socket != nil && time.Since(s.heard) < s.relay.timing.silence
}

// Listen sets the one listener, and replays the events so far. It is called in
// order, one event at a time, and must not block.
func (s *Session) Listen(listener func(snippet.Event)) {
	s.delivering.Lock()
	defer s.delivering.Unlock()
	s.listener = listener
	for _, event := range s.backlog {
		listener(event)
	}
	s.backlog = nil
}

func (s *Session) emit(event snippet.Event) error {
	s.delivering.Lock()
	defer s.delivering.Unlock()
	if s.listener != nil {
		s.listener(event)
		return nil
	}
	if s.backlogBytes += len(event.Push); len(s.backlog) == maxBacklog || s.backlogBytes > maxBacklogBytes {
		return errFlood
	}
	s.backlog = append(s.backlog, event)
	return nil
}

func (s *Session) resumesWith(token string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	matches := func(known string) bool { return subtle.ConstantTimeCompare([]byte(token), []byte(known)) == 1 }
	return token != "" && !s.endedLocked() && (matches(s.resume) || matches(s.previousResume))
}

// end stops the session and takes it off the relay's list.
func (s *Session) end(why farewell) {
	if s.stop(why) {
		s.relay.sessions.Remove(s)
	}
}

// stop reports whether it was the first to stop the session. It does not block:
// the socket's own goroutine says the farewell.
func (s *Session) stop(why farewell) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.endedLocked() {
		return false
	}
	s.ending = why
	s.cancelExpiryLocked()
	close(s.done)
	return true
}

func (s *Session) endedLocked() bool { return s.ending != farewell{} }

func (s *Session) expireLocked(after time.Duration, why farewell) {
	s.cancelExpiryLocked()
	if !s.endedLocked() {
		s.expiry = time.AfterFunc(after, func() { s.end(why) })
	}
}

func (s *Session) cancelExpiryLocked() {
	if s.expiry != nil {
		s.expiry.Stop()
	}
}
