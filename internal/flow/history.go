package flow

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"tabproof/internal/page"
	"tabproof/internal/step"
	"tabproof/verify"
)

const (
	maxClients = 64
	// resolveWait bounds the look-up of the durable targets behind a step's refs.
	resolveWait = 3 * time.Second
)

// History keeps, in memory, each client's last steps that passed. It is safe
// for concurrent use, and its zero value is ready.
type History struct {
	wg      sync.WaitGroup
	mu      sync.Mutex // guards clients
	clients *simplelru.LRU[string, *trail]
}

type trail struct {
	passed []*event
	// pending is a still_pending step, which a later wait may bring to a pass.
	pending *event
}

// event is a finished step, without the tab that it would keep alive.
type event struct {
	step    verify.Step
	subject step.Subject
	// url is where the tab was before the step.
	url, app string
	// tab is where the step began, and endTab where it ended after a fallback.
	tab, endTab string
	// durable has a target for each ref in the step's to and checks that could
	// be looked up. It may be read once resolved is closed.
	durable  map[string]string
	resolved chan struct{}
	// resumed is the wait that brought the step to a pass.
	resumed *event
	opened  []verify.NewTab
}

type reader interface {
	Read(ctx context.Context, of, read string, offset, limit int) (page.Value, error)
}

// Record notes a step that an agent took. It does not block.
func (h *History) Record(r step.Record) {
	if r.Options.Source != "tool" {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	t := h.trailLocked(r.Options.Client)
	pending := t.pending
	resumes := pending != nil && r.Step.Action == verify.ActionWait && r.Tab.ID() == pending.endTab
	switch {
	case r.Result.Reason == verify.StillPending:
		if !resumes {
			t.pending = h.newEvent(r)
		}
	case r.Result.Verdict == verify.Pass:
		e := h.newEvent(r)
		if resumes {
			pending.resumed, pending.opened, e = e, append(pending.opened, e.opened...), pending
		}
		t.passed, t.pending = append(t.passed[max(0, len(t.passed)+1-MaxSteps):], e), nil
	default:
		t.pending = nil
	}
}

func (h *History) trailLocked(client string) *trail {
	if h.clients == nil {
		// NewLRU fails only for a size below one.
		h.clients, _ = simplelru.NewLRU[string, *trail](maxClients, nil)
	}
	t, ok := h.clients.Get(client)
	if !ok {
		t = &trail{}
		h.clients.Add(client, t)
	}
	return t
}

func (h *History) newEvent(r step.Record) *event {
	e := &event{step: r.Step, subject: r.Subject, url: r.URL, tab: r.Tab.ID(), endTab: r.Tab.ID(),
		opened: slices.Clone(r.Result.NewTabs), durable: map[string]string{}, resolved: make(chan struct{})}
	if r.Result.Tab != "" {
		e.endTab = r.Result.Tab
	}
	if program, ok := r.Tab.(interface{ Name() string }); ok {
		e.app = program.Name()
	}
	refs := []string{r.Step.To}
	for _, c := range r.Step.Expect {
		refs = append(refs, c.Of)
	}
	refs = slices.DeleteFunc(refs, func(target string) bool { return !hasRef(target) || target == r.Step.Target })
	tab, canRead := r.Tab.(reader)
	if len(refs) == 0 || !canRead {
		close(e.resolved)
		return e
	}
	// Look the refs up at once: by the time the flow is saved, the page will have changed and they
	// will be stale.
	h.wg.Go(func() {
		defer close(e.resolved)
		ctx, cancel := context.WithTimeout(context.Background(), resolveWait)
		defer cancel()
		for _, target := range refs {
			ref, inside, descends := strings.Cut(target, ">>")
			value, err := tab.Read(ctx, ref, "target", 0, 0)
			if durable, _ := value.Data.(string); err == nil && durable != "" {
				if descends {
					durable += " >>" + inside
				}
				e.durable[target] = durable
			}
		}
	})
	return e
}

// Close waits for the look-ups that are under way.
func (h *History) Close() { h.wg.Wait() }

// events returns a client's passed steps, oldest first, once their refs are resolved.
func (h *History) events(client string) []*event {
	h.mu.Lock()
	passed := slices.Clone(h.trailLocked(client).passed)
	h.mu.Unlock()
	for _, e := range passed {
		<-e.resolved
		if e.resumed != nil {
			<-e.resumed.resolved
		}
	}
	return passed
}
