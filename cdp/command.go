package cdp

import (
	"context"
	"fmt"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/chromedp"
)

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
		err = decode(f.result, &result)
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
func on[E any](params jsonv2.Value, handle func(E)) error {
	var event E
	err := decode(params, &event)
	if err == nil {
		handle(event)
	}
	return err
}

func decode(data jsonv2.Value, into any) error {
	return jsonv2.Unmarshal(data, into, chromedp.DefaultUnmarshalOptions)
}
