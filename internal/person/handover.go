package person

// handover is a request to the person, on one tab's badge.
type handover struct {
	request string
	done    chan struct{} // closed when they press Done
}

// waiting reports whether the person has yet to answer. h may be nil.
func (h *handover) waiting() bool {
	if h == nil {
		return false
	}
	select {
	case <-h.done:
		return false
	default:
		return true
	}
}

// HandOver shows a request on a tab's badge until TakeBack. done is closed once the person has
// pressed Done. If the same request stands already, it goes on, and is not fresh: a press between
// two of the agent's calls is not lost. An empty request stands for whichever does; with none, done is nil.
func (c *Charge) HandOver(id, request string) (done <-chan struct{}, fresh bool) {
	c.mu.Lock()
	if t := c.tabs[id]; t != nil {
		if fresh = request != "" && (t.handover == nil || t.handover.request != request); fresh {
			t.handover = &handover{request: request, done: make(chan struct{})}
			c.showLocked(t)
		}
		if t.handover != nil {
			done = t.handover.done
		}
	}
	c.mu.Unlock()
	if fresh {
		c.options.Taken(id)
	}
	return done, fresh
}

// TakeBack ends a tab's hand-over, if it has one.
func (c *Charge) TakeBack(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if t := c.tabs[id]; t != nil && t.handover != nil {
		t.handover = nil
		c.showLocked(t)
	}
}

func (c *Charge) finish(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if t := c.tabs[id]; t != nil && t.handover.waiting() {
		close(t.handover.done)
		c.showLocked(t)
	}
}
