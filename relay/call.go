package relay

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"tabproof/snippet"
	"tabproof/verify"
)

// allCalls is past the ID of any call.
const allCalls = math.MaxInt64

type call struct {
	message snippet.ToPage // its ID is set when it is sent
	outcome chan outcome   // has room for the one outcome
}

type outcome struct {
	reply snippet.Reply
	err   error
}

// Call runs a method of the page's agent. It waits out a dropped socket, and
// never sends a call twice. It fails with snippet.ErrClosed, snippet.ErrNoAgent,
// a *verify.Error or the error of ctx.
func (s *Session) Call(ctx context.Context, frame, method string, params, result any) error {
	if frame != "" {
		return verify.Errorf(verify.Unsupported, "a pasted tab cannot reach into a cross-site frame; "+
			"use the extension, or open the page in managed Chrome with browser_open")
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	encoded, err := json.Marshal(params)
	if err != nil {
		return fmt.Errorf("encode the call %s: %w", method, err)
	}
	c := &call{message: snippet.ToPage{Type: "call", Method: method, Params: encoded}, outcome: make(chan outcome, 1)}
	if deadline, ok := ctx.Deadline(); ok {
		c.message.ExpiresMS = deadline.UnixMilli()
	}
	if err := s.enqueue(c); err != nil {
		return err
	}
	defer s.forget(c)
	if !passive[method] {
		s.relay.sessions.Get(s) // It is now the most recently used.
	}

	var o outcome
	select {
	case o = <-c.outcome:
	case <-ctx.Done():
		return ctx.Err()
	case <-s.done:
		select {
		case o = <-c.outcome: // The page answered, then left.
		default:
			return snippet.ErrClosed
		}
	}
	if o.err != nil {
		return o.err
	}
	return o.reply.Decode(result)
}

// passive names the methods that do not count as using a tab, and so leave the order
// of eviction alone. Listing the tabs asks each for its title, and a step's close is
// sent a moment after its caller has moved on, perhaps to another tab.
var passive = map[string]bool{"title": true, "close": true}

func (s *Session) enqueue(c *call) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.endedLocked():
		return snippet.ErrClosed
	case !s.hasAgent:
		return snippet.ErrNoAgent
	}
	c.message.Document = s.document
	s.unsent = append(s.unsent, c)
	if s.socket != nil {
		signal(s.socket.wake)
	}
	return nil
}

func (s *Session) forget(c *call) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unsent = slices.DeleteFunc(s.unsent, func(other *call) bool { return other == c })
	delete(s.sent, c.message.ID)
}

// nextCall numbers the oldest unsent call, which from then on counts as sent.
func (s *Session) nextCall(k *socket) (snippet.ToPage, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.unsent) == 0 || s.socket != k || s.endedLocked() {
		return snippet.ToPage{}, false
	}
	c := s.unsent[0]
	s.unsent = slices.Delete(s.unsent, 0, 1)
	s.lastCall++
	c.message.ID, c.message.Ack = s.lastCall, s.received
	s.sent[c.message.ID] = c
	return c.message, true
}

// settle ignores an ID that nobody waits for, as its caller may have given up.
func (s *Session) settle(id int64, reply snippet.Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c, ok := s.sent[id]; ok {
		delete(s.sent, id)
		c.outcome <- outcome{reply: reply}
	}
}

// failSentLocked fails the calls that were sent after the one with the given ID.
func (s *Session) failSentLocked(after int64, err error) {
	for id, c := range s.sent {
		if id > after {
			delete(s.sent, id)
			c.outcome <- outcome{err: err}
		}
	}
}

// failAll fails every call, sent or not.
func (s *Session) failAll(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failSentLocked(0, err)
	for _, c := range s.unsent {
		c.outcome <- outcome{err: err}
	}
	s.unsent = nil
}
