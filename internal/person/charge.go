// Package person keeps the person in charge of the agent: it holds their stop, hands
// a tab over to them, and says what each tab's badge shows.
package person

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"sync"

	"tabproof/snippet"
	"tabproof/verify"
)

// Place is where a person stopped the agent. It says where they can resume.
type Place string

// The places.
const (
	OnBadge     Place = "with Resume on the tab's badge, or in the dashboard (tabproof dashboard)"
	InExtension Place = "with Resume in the extension's popup"
	InDashboard Place = "with Resume in the dashboard"
)

// Options configure a Charge.
type Options struct {
	// Stoppable puts Stop on the badges. A command that serves no agent is stopped in its terminal.
	Stoppable bool
	// Taken is told of each tab that the person takes: the one handed over, or all at a stop.
	Taken func(tab string)
}

// Charge is one process's stop, which covers every tab and the desktop: an agent that could
// still act anywhere could press Resume. It is safe for concurrent use, and no method blocks.
type Charge struct {
	options Options

	mu sync.Mutex // guards the rest, and keeps each badge's changes in order
	// working ends at a stop, with the stop's error as its cause.
	working context.Context
	halt    context.CancelCauseFunc
	// stop is a fresh secret for each stop, and empty while there is none.
	stop string
	tabs map[string]*tab
}

type tab struct {
	show     func(snippet.Badge)
	handover *handover
}

// New returns a Charge under which the agent may work.
func New(options Options) *Charge {
	c := &Charge{options: options, tabs: map[string]*tab{}}
	c.working, c.halt = context.WithCancelCause(context.Background())
	return c
}

// Add gives a tab its badge, and keeps that up to date. show must not block.
func (c *Charge) Add(id string, show func(snippet.Badge)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tabs[id] = &tab{show: show}
	c.showLocked(c.tabs[id])
}

// Remove forgets a tab that has gone.
func (c *Charge) Remove(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.tabs, id)
}

func (c *Charge) showLocked(t *tab) {
	badge := snippet.Badge{Stoppable: c.options.Stoppable, Stop: c.stop}
	if t.handover.waiting() {
		badge.Request = t.handover.request
	}
	t.show(badge)
}

// Pressed takes the press of a button on a tab's badge.
func (c *Charge) Pressed(id, button string) {
	switch button {
	case snippet.PressStop:
		c.Stop(OnBadge)
	case snippet.PressResume:
		c.Resume()
	case snippet.PressDone:
		c.finish(id)
	}
}

// Stop cuts short the agent's work, ends every hand-over, and lets no more work begin.
func (c *Charge) Stop(where Place) {
	var taken []string
	c.mu.Lock()
	if c.stop == "" {
		c.stop = rand.Text()
		c.halt(verify.Errorf(verify.StoppedByPerson, "the person has stopped you, in every tab and program. "+
			"Do not look for another way: say where you got to, and wait. Only they can resume, %s", where))
		for id, t := range c.tabs {
			t.handover, taken = nil, append(taken, id)
			c.showLocked(t)
		}
	}
	c.mu.Unlock()
	for _, id := range taken {
		c.options.Taken(id)
	}
}

// Resume lets the agent work again. Nothing that an agent or a page can reach may call it.
func (c *Charge) Resume() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.resumeLocked()
}

// ResumeFrom is Resume for one who knows the name of the stop in force, and reports whether they do.
func (c *Charge) ResumeFrom(stop string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	known := stop != "" && subtle.ConstantTimeCompare([]byte(stop), []byte(c.stop)) == 1
	if known {
		c.resumeLocked()
	}
	return known
}

func (c *Charge) resumeLocked() {
	if c.stop == "" {
		return
	}
	c.stop = ""
	c.working, c.halt = context.WithCancelCause(context.Background())
	for _, t := range c.tabs {
		c.showLocked(t)
	}
}

// Stopped reports whether a stop is in force.
func (c *Charge) Stopped() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.stop != ""
}

// Permit runs work unless the agent is stopped, under a context that a stop ends. stop is the
// error of the stop that prevented the work or came during it, even if it has been lifted since.
func (c *Charge) Permit(ctx context.Context, work func(context.Context)) (began bool, stop error) {
	c.mu.Lock()
	working := c.working
	c.mu.Unlock()
	if working.Err() != nil {
		return false, context.Cause(working)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(working, cancel)()
	work(ctx)
	return true, context.Cause(working)
}
