package tools

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/mark3labs/mcp-go/mcp"

	"tabproof/internal/app"
	"tabproof/internal/document"
	"tabproof/internal/page"
	"tabproof/internal/page/wire"
	"tabproof/internal/tabs"
	"tabproof/verify"
)

// frozenAfter is how long a page may stay silent before browser_open gives up
// its tab. Chrome would make the navigation wait for the page.
const frozenAfter = 2 * time.Second

// isSessionName uses no pattern, since one that counts letters of any script takes 2 ms to compile, at the start of every shell command.
func isSessionName(name string) bool {
	return utf8.RuneCountInString(name) <= 64 && !strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.In(r, unicode.L, unicode.M, unicode.N) && !strings.ContainsRune(" _.@+-", r)
	})
}

type openArgs struct {
	URL       string         `json:"url"`
	NewTab    bool           `json:"new_tab"`
	Session   string         `json:"session"`
	Via       tabs.Kind      `json:"via"`
	Expect    []verify.Check `json:"expect"`
	Snapshot  *bool          `json:"snapshot"`
	Tab       string         `json:"tab"`
	TimeoutMS int            `json:"timeout_ms"`
}

func (a openArgs) check() error {
	switch {
	case strings.TrimSpace(a.URL) == "":
		return verify.Errorf(verify.BadArgument, "give url: an http, https or file address")
	case a.Via != "" && a.Via != tabs.Managed && a.Via != tabs.Extension:
		return verify.Errorf(verify.BadArgument, "via is %q; use managed or extension", a.Via)
	case a.NewTab && a.Tab != "":
		return verify.Errorf(verify.BadArgument, "give tab to reuse one, or new_tab, but not both")
	case !isSessionName(a.Session):
		return verify.Errorf(verify.BadArgument, "session is %.80q; give a name of up to 64 letters, digits, spaces and _.@+-, such as alice", a.Session)
	case a.Session != "" && a.Via == tabs.Extension:
		return verify.Errorf(verify.Unsupported, "the tabs of the person's browser all share its cookies; leave out via, and the session opens in managed Chrome")
	}
	return nil
}

func browserOpen(ctx context.Context, c *call, a openArgs) (*mcp.CallToolResult, error) {
	s := verify.Step{Action: verify.ActionOpen, Value: &a.URL, Expect: a.Expect, TimeoutMS: a.TimeoutMS}
	if err := cmp.Or(a.check(), c.app.Runner.Validate(s)); err != nil {
		return nil, err
	}
	if err := c.admitAddress(ctx, s); err != nil {
		return nil, err
	}
	began := time.Now()
	if a.Session == "" && a.Tab == "" && a.Via != tabs.Extension {
		a.Session = tabs.SessionOf(ctx)
	}
	last := c.app.Tabs.Current(c.client)
	held, tab, err := c.tabToReuse(ctx, &a)
	if err != nil {
		return nil, err
	}
	fresh, earlier := tab == nil, c.app.Tabs.Current(c.client)
	if fresh {
		if strings.ContainsAny(strings.TrimSpace(a.URL)[:1], "/#?") {
			return nil, verify.Errorf(verify.BadArgument, "%q is only part of an address, and a new tab has no page to complete it; give the whole URL", a.URL)
		}
		if tab, err = c.tabFor(ctx, a); err != nil {
			return nil, err
		}
		if held, err = c.hold(ctx, tab.Tab); err != nil {
			return nil, err
		}
	}
	if tab.Kind == tabs.Managed {
		s.Dialog = "accept" // "Leave site?" would keep the old page.
	}
	result, err := c.app.Runner.Do(held, tab.Tab, s, c.options())
	if err != nil {
		return nil, err
	}
	if fresh && !result.Acted && tab.Close(ctx) == nil {
		// Nothing was opened, so the new tab has been closed again. Left open and blank, it would
		// be the default for the calls that follow.
		if result.Tab = ""; earlier != nil {
			c.app.Tabs.Use(c.client, earlier.ID())
		}
		return c.result(result)
	}
	wantsOutline := (a.Snapshot == nil || *a.Snapshot) && showsPage(result)
	if isDocument(result) {
		result.Hint, wantsOutline = document.OpenHint, false
	}
	var emptyNote string
	if result.Verdict == verify.Pass && len(a.Expect) == 0 && !isDocument(result) {
		emptyNote = c.awaitContent(held, tab, &result, began.Add(cmp.Or(time.Duration(a.TimeoutMS)*time.Millisecond, app.OpenTimeout)))
	}
	for _, note := range []string{emptyNote, a.sessionNote(tab), conditionsNote(last, tab), c.flowsHint(tab.URL()), c.server.browserNotice(tab)} {
		if note != "" {
			result.Hint = strings.TrimPrefix(result.Hint+"; "+c.app.Redact.Secrets(note), "; ")
		}
	}
	return c.withOutline(held, result, tab.Tab, wantsOutline)
}

// emptyNotes say what to do about a page whose outline has nothing, or nothing yet.
var emptyNotes = map[page.Content]string{
	page.NoControls: "the page has no controls to list; use browser_read with markdown, browser_snapshot with candidates, or browser_screenshot",
	page.Loading:    "the page still seems to be loading; wait for a text that it should show with browser_expect, and then call browser_snapshot",
	page.Hollow:     "the page shows only its header or navigation; if more should come, wait for a text of it with browser_expect",
	page.Blank: "the page is blank; read its console and requests with browser_read, " +
		"or if it is only slow, wait for a text that it should show with browser_expect",
}

// awaitContent waits for an application's empty shell to fill, and brings result up to date. The verdict
// is of the load, and stands. It returns advice if the page is still empty.
func (c *call) awaitContent(ctx context.Context, tab *tabs.Tab, result *verify.Result, until time.Time) string {
	ctx, cancel := context.WithDeadline(ctx, until)
	defer cancel()
	began, address := time.Now(), tab.URL()
	content := tab.AwaitContent(ctx)
	result.Cost.ElapsedMS += time.Since(began).Milliseconds()
	if now := tab.URL(); now != address { // An application may go to its sign-in page once it has started.
		result.URL = c.app.Redact.URL(now)
	}
	return emptyNotes[content]
}

// showsPage is false where an outline would be of the old page, a blank one or
// the browser's own error page.
func showsPage(result verify.Result) bool {
	answered := result.Verdict == verify.Pass || result.Status != 0 || len(result.Requests) == 0
	return result.Acted && answered && result.URL != "about:blank" && result.Reason != verify.TabLost
}

func isDocument(result verify.Result) bool {
	return document.Looks(result.ContentType, "") ||
		slices.ContainsFunc(result.Downloads, func(d verify.Download) bool { return document.Looks("", d.Name) })
}

// tabToReuse holds the tab whose page is to be replaced, or gives nil if a new
// one is needed. Unless it is named, that is never a person's or another client's.
// If it closes a frozen tab, it sets a.Session to that tab's, for the one that replaces it.
func (c *call) tabToReuse(ctx context.Context, a *openArgs) (context.Context, *tabs.Tab, error) {
	id := a.Tab
	if id == "" {
		current := c.app.Tabs.Current(c.client)
		if a.Session != "" && (current == nil || current.Session != a.Session) {
			current = c.app.Tabs.InSession(a.Session)
		}
		if a.NewTab || current == nil || current.Personal || a.Via != "" && a.Via != current.Kind {
			return ctx, nil, nil
		}
		id = current.ID()
	} else if named, err := c.app.Tabs.Get(id); err == nil && a.Session != "" && named.Session != a.Session {
		return ctx, nil, verify.Errorf(verify.BadArgument, "%s is not in session %q, and a tab cannot change its session; leave out tab", id, a.Session)
	}
	held, tab, err := c.tab(ctx, id)
	if err != nil || tab.Kind != tabs.Managed || responds(held, tab) {
		return held, tab, err
	}
	c.app.Log.Debug("replacing a tab that does not answer", "tab", tab.ID())
	if err := tab.Close(ctx); err != nil {
		c.app.Log.Warn("a frozen tab did not close", "tab", tab.ID(), "error", err)
	}
	a.Session = tab.Session
	return ctx, nil, ctx.Err()
}

// responds reports whether the tab is open and its page runs. Only silence counts against it: an
// error is an answer, and an error page, which has no agent, is not frozen.
func responds(ctx context.Context, tab *tabs.Tab) bool {
	probe, cancel := context.WithTimeout(ctx, frozenAfter)
	defer cancel()
	err := tab.Conn.Call(probe, "", wire.Ping.Name, nil, nil)
	select {
	case <-tab.Conn.Done():
		return false
	default:
		return ctx.Err() != nil || !errors.Is(err, context.DeadlineExceeded)
	}
}

// newTab opens a blank tab, and makes it the client's current one.
func (c *call) newTab(ctx context.Context, via tabs.Kind) (*tabs.Tab, error) {
	tab, err := c.app.NewTab(ctx, cmp.Or(via, tabs.Managed))
	if err == nil {
		c.app.Tabs.Use(c.client, tab.ID())
	}
	return tab, err
}

// tabFor is newTab, in the session that a names if it names one.
func (c *call) tabFor(ctx context.Context, a openArgs) (*tabs.Tab, error) {
	if a.Session == "" {
		return c.newTab(ctx, a.Via)
	}
	tab, err := c.app.NewTabInSession(ctx, a.Session)
	if err == nil {
		c.app.Tabs.Use(c.client, tab.ID())
	}
	return tab, err
}

// sessionNote tells a caller who named neither a session nor a tab whose cookies the page was opened with.
func (a openArgs) sessionNote(tab *tabs.Tab) string {
	if tab.Session == "" || a.Session != "" || a.Tab != "" {
		return ""
	}
	return "this tab is in session " + tab.Session + "; new_tab opens one outside it"
}

// browserNotice gives, once, what a person should know about managed Chrome.
func (s *Server) browserNotice(tab *tabs.Tab) string {
	if notice := s.app.Chrome.State().Notice; tab.Kind == tabs.Managed && s.noticeGiven.Swap(notice) != any(notice) {
		return notice
	}
	return ""
}
