package flow

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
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
	// resolveWait bounds the look-ups after a step: the durable targets behind its refs, and the page's text.
	resolveWait = 3 * time.Second
	// maxPageText is how many characters are kept of a page.
	maxPageText = 20_000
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
	// lostWrite describes a step since the last pass that wrote to the server and did not pass.
	lostWrite string
	// login is the sign-in that the next step will have behind it.
	login *login
	// drafts has a digest of each revision that this client saved, oldest first.
	drafts [][sha256.Size]byte
}

// event is a finished step, without the tab that it would keep alive.
type event struct {
	step    verify.Step
	subject step.Subject
	// url is where the tab was before the step, and after where it was at the verdict.
	url, after, app string
	// added has the lines that the step added to the page, and writes the addresses that it wrote to.
	added, writes []string
	// page is the text of the page after a step that wrote or navigated. It may be read once resolved is closed.
	page string
	// lostWrite is the trail's, as this step found it.
	lostWrite string
	// login is the sign-in that the step had behind it, and signedIn the one that it completed.
	login, signedIn *login
	// savedIn names the last flow that the step was saved in. The history's mutex guards it.
	savedIn string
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
	if pending != nil && !resumes && len(pending.writes) > 0 {
		t.lostWrite = describe(pending.step, pending.subject)
	}
	switch {
	case r.Result.Reason == verify.StillPending:
		if !resumes {
			t.pending = h.newEvent(r)
		}
	case r.Result.Verdict == verify.Pass:
		e := h.newEvent(r)
		if resumes {
			pending.resumed, pending.opened, pending.after = e, append(pending.opened, e.opened...), e.after
			pending.added, pending.writes, e = append(pending.added, e.added...), append(pending.writes, e.writes...), pending
		}
		e.lostWrite, t.lostWrite = t.lostWrite, ""
		t.passed, t.pending = append(t.passed[max(0, len(t.passed)+1-MaxSteps):], e), nil
		t.followLogin()
	default:
		t.pending = nil
		if r.Result.Verdict == verify.Ambiguous && len(writesOf(r.Result)) > 0 {
			t.lostWrite = describe(r.Step, r.Subject)
		}
	}
}

func describe(s verify.Step, subject step.Subject) string {
	return fmt.Sprintf("%s %.40q", s.Action, cmp.Or(subject.Name, s.Target))
}

// writesOf lists the addresses of a step's writes that no server refused.
func writesOf(result verify.Result) (addresses []string) {
	for _, r := range result.Requests {
		if (verify.Request{Method: r.Method}).IsWrite() && r.Status < 400 && r.Error == "" {
			addresses = append(addresses, r.URL)
		}
	}
	return addresses
}

// addedLine matches a line of a result's changes, such as: + link "Order 17" [e5].
var addedLine = lazily(`^[+~] (\w+) ("(?:[^"\\]|\\.)*")`)

func addedBy(result verify.Result) (lines []string) {
	for _, change := range result.Changes {
		if m := addedLine().FindStringSubmatch(change); m != nil {
			line, _ := strconv.Unquote(m[2])
			lines = append(lines, line)
		}
	}
	return lines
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
	e.after, e.added, e.writes = r.Tab.URL(), addedBy(r.Result), writesOf(r.Result)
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
	// Only the text of the pages can tell the order that a task has made from those that were there.
	readsPage := len(e.writes) > 0 || e.after != e.url || verify.TraitsOf(e.step.Action).Navigates
	if len(refs) == 0 && !readsPage || !canRead {
		close(e.resolved)
		return e
	}
	// Look the refs up at once: by the time the flow is saved, the page will have changed and they
	// will be stale.
	h.wg.Go(func() {
		defer close(e.resolved)
		ctx, cancel := context.WithTimeout(context.Background(), resolveWait)
		defer cancel()
		if readsPage {
			value, _ := tab.Read(ctx, "", "text", 0, maxPageText)
			e.page, _ = value.Data.(string)
		}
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

// events returns copies of a client's passed steps, oldest first, once their look-ups are over.
func (h *History) events(client string) (copies, originals []*event) {
	h.mu.Lock()
	originals = slices.Clone(h.trailLocked(client).passed)
	h.mu.Unlock()
	for _, e := range originals {
		<-e.resolved
		if e.resumed != nil {
			<-e.resumed.resolved
		}
		h.mu.Lock()
		c := *e
		if c.login != nil {
			c.login = new(*c.login)
		}
		h.mu.Unlock()
		if c.resumed != nil {
			c.page = cmp.Or(c.resumed.page, c.page)
		}
		copies = append(copies, &c)
	}
	return copies, originals
}

// Saved notes that the client has saved a revision, from that recording if it has one.
func (h *History) Saved(client string, saved Entry, from Recording) {
	h.mu.Lock()
	defer h.mu.Unlock()
	t := h.trailLocked(client)
	t.drafts = append(t.drafts[max(0, len(t.drafts)+1-maxFlows):], digest(saved))
	for _, e := range from.events {
		e.savedIn = saved.Name
		if e.signedIn != nil && from.onlySignsIn {
			e.signedIn.flow = saved
		}
	}
}

// digest covers the content, since a number is given out again once its revision is deleted.
func digest(e Entry) [sha256.Size]byte { return sha256.Sum256(append([]byte(e.ID), e.JSON()...)) }

// HasSaved reports whether the client saved the revision.
func (h *History) HasSaved(client string, e Entry) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Contains(h.trailLocked(client).drafts, digest(e))
}

// lostWrite describes a step after the client's last pass that wrote to the server, or is "".
func (h *History) lostWrite(client string) string {
	h.mu.Lock()
	defer h.mu.Unlock()
	t := h.trailLocked(client)
	if t.pending != nil && len(t.pending.writes) > 0 {
		return describe(t.pending.step, t.pending.subject)
	}
	return t.lostWrite
}
