package harness

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
)

// message is a request, a reply or a notification of MCP or of CDP.
type message struct {
	Version string          `json:"jsonrpc,omitempty"`
	ID      json.RawMessage `json:"id,omitempty"`
	Session string          `json:"sessionId,omitempty"`
	Method  string          `json:"method,omitempty"`
	Params  json.RawMessage `json:"params,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   json.RawMessage `json:"error,omitempty"`
}

// calls matches replies to requests by id. Its methods may run concurrently.
type calls struct {
	write    func(context.Context, message) error
	incoming func(message) // gets requests and notifications, on the reader's goroutine

	mu      sync.Mutex // guards the rest
	lastID  int
	waiting map[string]chan message
	broken  error
}

// request sends m and decodes its result into out, unless that is nil. If ctx
// ends first, abandoned is told the request's id.
func (c *calls) request(ctx context.Context, m message, out any, abandoned func(id json.RawMessage)) error {
	ctx, cancel := context.WithTimeout(ctx, callDeadline)
	defer cancel()
	box := make(chan message, 1)
	c.mu.Lock()
	if err := c.broken; err != nil {
		c.mu.Unlock()
		return err
	}
	if c.waiting == nil {
		c.waiting = map[string]chan message{}
	}
	c.lastID++
	m.ID = encode(c.lastID)
	c.waiting[string(m.ID)] = box
	c.mu.Unlock()

	if err := c.write(ctx, m); err != nil && ctx.Err() == nil {
		return err
	}
	select {
	case reply := <-box:
		if reply.Error != nil {
			return errors.New(string(reply.Error))
		}
		if out == nil {
			return nil
		}
		return json.Unmarshal(reply.Result, out)
	case <-ctx.Done():
		if abandoned != nil {
			abandoned(m.ID)
		}
		return ctx.Err()
	}
}

func (c *calls) deliver(data []byte) error {
	var m message
	if err := json.Unmarshal(data, &m); err != nil {
		return fmt.Errorf("its output is not JSON: %.200q", data)
	}
	if m.Method != "" {
		c.incoming(m)
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if box, ok := c.waiting[string(m.ID)]; ok {
		delete(c.waiting, string(m.ID))
		box <- m
	}
	return nil
}

// read delivers the messages in r, each ended by the byte end, until r ends or
// holds something else. Then it fails every call, present and future.
func (c *calls) read(r io.Reader, end byte) {
	reader := bufio.NewReaderSize(r, 1<<16)
	var err error
	for err == nil {
		var data []byte
		if data, err = reader.ReadBytes(end); err != nil {
			err = errors.New("its output closed")
		} else {
			err = c.deliver(data[:len(data)-1])
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.broken = err
	for _, box := range c.waiting {
		box <- message{Error: json.RawMessage(err.Error())}
	}
	clear(c.waiting)
}

// pipes are the two pipes between a child process and us.
type pipes struct {
	childIn, childOut *os.File
	send, receive     *os.File
}

// connect runs c over new pipes, with the byte end after each message. Call
// it before starting the child, so that the pipes outlast it, and then started.
func (c *calls) connect(t TB, end byte) (p pipes) {
	t.Helper()
	var err error
	p.childIn, p.send, err = os.Pipe()
	check(t, "make a pipe", err)
	p.receive, p.childOut, err = os.Pipe()
	check(t, "make a pipe", err)
	c.write = func(_ context.Context, m message) error {
		_, err := p.send.Write(append(encode(m), end)) // os.File lets one Write through at a time.
		return err
	}
	var reader sync.WaitGroup
	reader.Go(func() { c.read(p.receive, end) })
	t.Cleanup(func() {
		p.started()
		_, _ = p.send.Close(), p.receive.Close()
		reader.Wait()
	})
	return p
}

// started closes our copies of the child's ends, so that its exit is seen.
func (p pipes) started() { _, _ = p.childIn.Close(), p.childOut.Close() }

// encode turns a value into JSON. A string is taken to be JSON already, and nil
// is the empty object.
func encode(value any) json.RawMessage {
	switch v := value.(type) {
	case nil:
		return json.RawMessage("{}")
	case Args:
		if v == nil {
			return json.RawMessage("{}")
		}
	case string:
		value = json.RawMessage(v)
	}
	data, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("the test sends something that is not JSON (%v): %s", err, value))
	}
	return data
}
