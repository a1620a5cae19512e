package relay

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/coder/websocket"

	"tabproof/snippet"
)

// A page that sends more than this within one window is flooding.
const (
	floodWindow   = 10 * time.Second
	floodMessages = 30_000
	floodBytes    = 128 * snippet.MaxMessageBytes
)

// The page keeps each message until it is acknowledged, to send it again after a drop. An
// acknowledgement is due after this much, which bounds what the page must keep.
const (
	ackMessages = 256
	ackBytes    = 1 << 20
)

var (
	errFlood  = errors.New("a flood of messages")
	errTooBig = errors.New("a message of over 2 MiB")
	errBinary = errors.New("a binary message")
	errGap    = errors.New("a message out of order")
)

// meter counts a session's messages in fixed windows.
type meter struct {
	since           time.Time
	messages, bytes int
}

func (m *meter) allows(size int, now time.Time) bool {
	if now.Sub(m.since) >= floodWindow {
		*m = meter{since: now}
	}
	m.messages++
	m.bytes += size
	return m.messages <= floodMessages && m.bytes <= floodBytes
}

// read takes messages until the socket fails. A close frame or a bad message
// ends the session; after a drop, read returns how long the page has to resume it.
func (s *Session) read(k *socket) (grace time.Duration) {
	for messages, bytes := 0, 0; ; {
		data, err := k.receive()
		switch {
		case errors.Is(err, errTooBig):
			s.end(farewell{websocket.StatusMessageTooBig, misbehaved(err).reason})
			return 0
		case errors.Is(err, errBinary):
			s.end(misbehaved(err))
			return 0
		case websocket.CloseStatus(err) == snippet.HandingOver:
			return s.relay.timing.resume
		case websocket.CloseStatus(err) == websocket.StatusGoingAway:
			return s.relay.timing.leaving
		case websocket.CloseStatus(err) != -1:
			s.end(left)
			return 0
		case err != nil:
			return s.relay.timing.resume
		}
		if err := s.take(data); err != nil {
			s.end(misbehaved(err))
			return 0
		}
		if messages, bytes = messages+1, bytes+len(data); messages >= ackMessages || bytes >= ackBytes {
			messages, bytes = 0, 0
			signal(k.ping)
		}
	}
}

func (k *socket) receive() ([]byte, error) {
	kind, reader, err := k.conn.Reader(context.Background())
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(reader, snippet.MaxMessageBytes+1))
	switch {
	case len(data) > snippet.MaxMessageBytes:
		return nil, errTooBig
	case kind != websocket.MessageText:
		return nil, errBinary
	}
	return data, err
}

func (s *Session) take(data []byte) error {
	if !s.meter.allows(len(data), time.Now()) {
		return errFlood
	}
	message, err := snippet.DecodeFromPage(data)
	if err != nil {
		return err
	}
	if fresh, err := s.record(message); !fresh {
		return err
	}
	switch message.Type {
	case snippet.WireReply:
		s.settle(message.ID, message.Reply)
	case snippet.WireGone:
		err = s.emit(snippet.Event{Gone: true})
		s.failAll(snippet.ErrNoAgent)
	case snippet.WirePress:
		err = s.emit(snippet.Event{Pressed: message.Pressed})
	case snippet.WirePush:
		err = s.emit(snippet.Event{Origin: s.origin, Push: message.Body})
		if message.Hello && !s.attached {
			s.attach()
		}
	}
	return err
}

// record updates the session's state, and reports whether the message is to be passed on.
func (s *Session) record(message snippet.FromPage) (fresh bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.heard, s.previousResume = time.Now(), ""
	switch {
	case s.endedLocked() || message.Seq <= s.received:
		return false, nil
	case message.Seq != s.received+1:
		return false, errGap
	}
	s.received = message.Seq
	switch {
	case message.Hello:
		s.hasAgent = true
	case message.Type == snippet.WireKept:
		s.kept = true
	case message.Type == snippet.WireGone:
		s.hasAgent = false
		s.document++
	}
	return true, nil
}

func (s *Session) attach() {
	s.attached = true
	s.mu.Lock()
	s.cancelExpiryLocked()
	s.mu.Unlock()
	if s.relay.config.Attach != nil {
		s.relay.config.Attach(s)
	}
}
