package page

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"

	"tabproof/cdp"
	"tabproof/internal/page/wire"
	"tabproof/internal/step"
	"tabproof/snippet"
	"tabproof/verify"
)

// This file loads the copy of a page in which stored checks are read: in a tab of
// its own where the connection can open one, and else in a frame.

// maxStopped bounds the notes of what the browser kept a copy from doing.
const maxStopped = 20

// copyOpener is a Conn that can open a tab which has its cookies, and may only read.
type copyOpener interface {
	OpenCopy(ctx context.Context, address, script string) (*cdp.Tab, error)
}

var _ copyOpener = (*cdp.Tab)(nil)

// OpenCopy implements step.Copier.
func (t *Tab) OpenCopy(ctx context.Context, address string, unrendered bool) (step.Copy, error) {
	page, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	origin := page.Scheme + "://" + strings.TrimSuffix(strings.ToLower(page.Host), map[string]string{"http": ":80", "https": ":443"}[page.Scheme])
	c := &pageCopy{tab: t, origin: origin}
	there := c.tabIsThere()
	opener, able := t.conn.(copyOpener)
	if !able {
		if !there {
			return nil, errors.New("the tab has left its site")
		}
		c.id.ID = rand.Text()
		if _, err := wire.CopyOpen.Call(ctx, t.Call, wire.CopyOpenParams{CopyID: c.id, URL: address, Unrendered: unrendered}); err != nil {
			c.Close() // The call may have arrived, though its answer did not.
			return nil, err
		}
		return c, nil
	}
	session := []wire.StorageItem{}
	if there {
		if session, err = wire.CopySession.Call(ctx, t.Call, wire.Nothing{}); err != nil {
			return nil, err
		}
	}
	terms, err := json.Marshal([]any{origin, session})
	if err != nil {
		return nil, err
	}
	// The page of another origin, to which the copy may be sent, must not be given this one's storage.
	script := fmt.Sprintf(`((origin, session) => this.%s?.confine(this, this.origin === origin ? session : []))(...%s)`, snippet.Global, terms)
	conn, err := opener.OpenCopy(ctx, address, script)
	if err != nil {
		return nil, err
	}
	c.apart = &tabCopy{conn: conn, origin: origin}
	conn.Listen(c.apart.hear)
	return c, nil
}

// pageCopy implements step.Copy. It is in a tab of its own if apart is set, and else in the frame that id names.
type pageCopy struct {
	tab    *Tab
	origin string
	apart  *tabCopy
	id     wire.CopyID
	tokens []wire.Token
}

func (c *pageCopy) tabIsThere() bool {
	return strings.HasPrefix(verify.ShortURL(c.tab.URL(), true), c.origin+"/")
}

func (c *pageCopy) Look(ctx context.Context, probes []verify.Probe, last bool) (_ verify.Copy, err error) {
	var found wire.CopyFacts
	if params := (wire.CopyLookParams{CopyID: c.id, Probes: probes, Last: last}); c.apart != nil {
		found, err = c.apart.look(ctx, params)
	} else {
		found, err = wire.CopyLook.Call(ctx, c.tab.Call, params)
	}
	c.tokens = found.Tokens
	return found.Copy, err
}

func (c *pageCopy) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	if c.apart != nil {
		_ = c.apart.conn.Close(ctx) // The command needs nothing of the page, and is sent whatever becomes of the wait.
	}
	if c.tabIsThere() {
		// A frame that does not hear this ends by itself.
		_, _ = wire.CopyClose.Call(ctx, c.tab.agent(""), wire.CopyCloseParams{CopyID: c.id, Tokens: c.tokens})
	}
}

// tabCopy is a copy in a tab of its own.
type tabCopy struct {
	conn   *cdp.Tab
	origin string

	mu sync.Mutex // guards the rest
	// seen holds what only the browser knows.
	seen verify.Copy
	// document is the origin of the top document, once it has an agent.
	document   string
	navigating bool
	committed  bool
	scripts    int
}

func (c *tabCopy) hear(e snippet.Event) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch n := e.Navigation; {
	case e.Script != nil && e.Script.Done:
		c.scripts--
	case e.Script != nil:
		c.scripts++
	case e.Stopped != nil && len(c.seen.Requests)+len(c.seen.Stopped) >= maxStopped:
	case e.Stopped != nil && e.Stopped.IsWrite():
		c.seen.Requests = append(c.seen.Requests, *e.Stopped)
	case e.Stopped != nil:
		c.seen.Stopped = []string{"a download"}
	case e.Frame != "":
	case e.Push != nil:
		c.document = e.Origin
	case e.Gone:
		c.document = ""
	case n != nil:
		c.navigatedLocked(*n)
	}
}

func (c *tabCopy) navigatedLocked(n snippet.Navigation) {
	switch n.Stage {
	case snippet.Requested:
		c.navigating = true
	case snippet.Blocked:
		c.seen.Problem = "it led to " + n.URL + ", which is outside the allowed origins"
	case snippet.Failed:
		c.seen.Problem = "it could not be loaded: " + n.Failure
	case snippet.Answered:
		if n.Status >= 400 {
			c.seen.Status = n.Status
		}
	case snippet.Committed:
		c.navigating, c.committed, c.seen.URL = false, true, n.URL
	case snippet.Abandoned:
		if c.navigating = false; !c.committed {
			c.seen.Problem = cmp.Or(c.seen.Problem, "it is a download, or an answer with no page")
		}
	}
}

func (c *tabCopy) look(ctx context.Context, params wire.CopyLookParams) (wire.CopyFacts, error) {
	c.mu.Lock()
	seen, document, ready := wire.CopyFacts{Copy: c.seen}, c.document, c.committed && !c.navigating
	c.mu.Unlock()
	select {
	case <-c.conn.Done():
		seen.Problem = "it crashed, or was closed"
	default:
	}
	switch {
	case seen.Problem != "" || seen.Status != 0 || !ready || document == "":
		return seen, nil
	case document != c.origin:
		// A check may hold a secret, which another site is not told.
		seen.Problem = "it led to " + seen.URL
		return seen, nil
	}
	var found wire.CopyFacts
	err := c.conn.Call(ctx, "", wire.CopyLook.Name, params, &found)
	if errors.Is(err, snippet.ErrNoAgent) || errors.Is(err, snippet.ErrClosed) {
		return seen, nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.navigating {
		return seen, err
	}
	found.Requests, found.Busy = slices.Concat(found.Requests, c.seen.Requests), found.Busy || c.scripts > 0
	found.Stopped = slices.Compact(slices.Sorted(slices.Values(slices.Concat(found.Stopped, c.seen.Stopped))))
	return found, err
}
