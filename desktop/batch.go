package desktop

import (
	"context"

	"github.com/godbus/dbus/v5"
)

// maxInFlight bounds the calls that await an answer, and so what a program
// that hangs can make the bus hold.
const maxInFlight = 96

// batch sends calls without waiting for each answer, which is what makes a
// read fast. Callbacks run one at a time inside run, and may add calls.
type batch struct {
	conn *dbus.Conn
	// owner is the program whose exit fails the batch. Any other error reply
	// only skips its callback: objects come and go while they are read.
	owner string
	queue []request
	idle  []func()
}

type request struct {
	id     ID
	method string
	args   []any
	then   func(answers []any)
}

// call queues a method call; then gets the first value of its answer.
func (b *batch) call(id ID, method string, then func(answer any), args ...any) {
	b.callAll(id, method, func(answers []any) { then(answers[0]) }, args...)
}

// callAll is call for a method that returns several values.
func (b *batch) callAll(id ID, method string, then func(answers []any), args ...any) {
	b.queue = append(b.queue, request{id, method, args, then})
}

// get queues the read of a property of an AT-SPI interface.
func (b *batch) get(id ID, iface, property string, then func(value any)) {
	b.call(id, daemonName+".Properties.Get", func(answer any) { then(as[dbus.Variant](answer).Value()) }, atspi+iface, property)
}

// later runs f once every call has been answered or has failed.
func (b *batch) later(f func()) { b.idle = append(b.idle, f) }

func (b *batch) run(ctx context.Context) error {
	for {
		if err := b.drain(ctx); err != nil || len(b.idle) == 0 {
			return err
		}
		idle := b.idle
		b.idle = nil
		for _, f := range idle {
			f()
		}
	}
}

func (b *batch) drain(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	done := make(chan *dbus.Call, maxInFlight)
	waiting := map[*dbus.Call]request{}
	for len(b.queue)+len(waiting) > 0 {
		for ; len(b.queue) > 0 && len(waiting) < maxInFlight; b.queue = b.queue[1:] {
			r := b.queue[0]
			waiting[b.conn.Object(r.id.bus, r.id.path).GoWithContext(ctx, r.method, 0, done, r.args...)] = r
		}
		c := <-done // godbus ends every call when its context ends
		r := waiting[c]
		delete(waiting, c)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case c.Err == nil && len(c.Body) > 0:
			r.then(c.Body)
		case left(c.Err) && r.id.bus == b.owner:
			return ErrGone
		case !b.conn.Connected():
			return unavailable("the accessibility bus has closed; try again")
		}
	}
	return nil
}

// as gives the zero value for an answer of the wrong type: programs are not
// trusted to follow the protocol.
func as[T any](answer any) T {
	value, _ := answer.(T)
	return value
}

// asID reads an object reference, and reports whether it names an object.
func asID(answer any) (ID, bool) {
	pair := as[[]any](answer)
	if len(pair) != 2 {
		return ID{}, false
	}
	id := ID{as[string](pair[0]), as[dbus.ObjectPath](pair[1])}
	return id, id.bus != "" && id.path.IsValid() && id.path != nullPath
}

func asIDs(answer any, limit int) []ID {
	var ids []ID
	for _, pair := range as[[][]any](answer) {
		if id, ok := asID(pair); ok && len(ids) < limit {
			ids = append(ids, id)
		}
	}
	return ids
}
