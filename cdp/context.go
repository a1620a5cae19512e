package cdp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"

	"tabproof/snippet"
	"tabproof/verify"
)

// maxOrigins bounds, for each context, the origins whose storage is saved.
const maxOrigins = 500

// Context is a set of tabs with cookies and storage of their own, which are
// never written to disk. It ends with its browser.
type Context struct {
	browser *browser
	id      protocol.BrowserContextID
}

func (b *browser) newContext(ctx context.Context, from *Storage) (*Context, error) {
	created, err := call(ctx, b.root, target.CreateBrowserContext, target.CreateBrowserContextParams{DisposeOnDetach: new(true)})
	if err != nil {
		return nil, fmt.Errorf("create a browser context: %w", err)
	}
	c := &Context{b, created.BrowserContextID}
	if err = b.watchDownloads(ctx, c.id); err == nil {
		err = c.restore(ctx, from)
	}
	if err != nil {
		post(b.root, target.DisposeBrowserContext, target.DisposeBrowserContextParams{BrowserContextID: c.id})
		return nil, err
	}
	return c, nil
}

// NewTab returns a blank tab.
func (c *Context) NewTab(ctx context.Context) (*Tab, error) {
	c.browser.dropIfHung()
	return c.browser.newTab(ctx, c.id, false)
}

// Close closes the context's tabs and forgets its data.
func (c *Context) Close(ctx context.Context) error {
	b := c.browser
	b.abortHeldIn(ctx, func(t *Tab) bool { return t.context == c.id })
	err := run(ctx, b.root, target.DisposeBrowserContext, target.DisposeBrowserContextParams{BrowserContextID: c.id})
	b.conn.inTurn(func() {
		delete(b.origins, c.id)
		for _, t := range b.tabs {
			if t.context == c.id {
				t.session.end()
			}
		}
	})
	if errors.Is(err, snippet.ErrClosed) {
		return nil
	}
	return err
}

func (b *browser) noteOrigin(in protocol.BrowserContextID, origin string) {
	if b.origins[in] == nil {
		b.origins[in] = map[string]bool{}
	}
	if seen := b.origins[in]; !seen[origin] && len(seen) < maxOrigins && isWebOrigin(origin) {
		seen[origin] = true
	}
}

func (c *Context) restore(ctx context.Context, from *Storage) error {
	if from == nil {
		return nil
	}
	if err := c.browser.setCookies(ctx, c.id, from.Cookies); err != nil || len(from.Origins) == 0 {
		return err
	}
	return c.withStubbedTab(ctx, func(t *Tab) error {
		for _, o := range from.Origins {
			if err := t.fill(ctx, o.Origin, o.LocalStorage, nil); err != nil {
				return err
			}
		}
		return nil
	})
}

// Storage returns the context's cookies, and the local storage of the origins
// that its tabs have shown.
func (c *Context) Storage(ctx context.Context) (*Storage, error) {
	cookies, err := c.browser.cookies(ctx, c.id)
	if err != nil {
		return nil, err
	}
	for i := range cookies {
		if cookies[i].SameSite == "" {
			cookies[i].SameSite = "Lax" // Chrome leaves out its default, and Playwright requires the field.
		}
	}
	state := &Storage{Cookies: cookies, Origins: []OriginStorage{}}
	var origins []string
	c.browser.conn.inTurn(func() { origins = slices.Sorted(maps.Keys(c.browser.origins[c.id])) })
	if len(origins) == 0 {
		return state, nil
	}
	err = c.withStubbedTab(ctx, func(t *Tab) error {
		const read = `Array.from({length: localStorage.length}, (_, i) => localStorage.key(i)).sort()
			.map(name => ({name, value: localStorage.getItem(name)}))`
		for _, origin := range origins {
			var items []Item
			if err := t.visit(ctx, origin, read, &items); err != nil {
				return err
			}
			if len(items) > 0 {
				state.Origins = append(state.Origins, OriginStorage{origin, items})
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return state, nil
}

func (c *Context) withStubbedTab(ctx context.Context, use func(*Tab) error) error {
	t, err := c.browser.newTab(ctx, c.id, true) // In front, it would take the keys of a person who is signing in.
	if err != nil {
		return err
	}
	defer c.browser.conn.inTurn(t.discard)
	if err := t.startStub(ctx); err != nil {
		return err
	}
	return use(t)
}

// Seed puts items into the local and session storage of origin, without asking
// the site for anything. The tab must be blank, and is left so.
func (t *Tab) Seed(ctx context.Context, origin string, local, session []Item) error {
	if len(local)+len(session) == 0 {
		return nil
	}
	if err := t.startStub(ctx); err != nil {
		return err
	}
	err := t.fill(ctx, origin, local, session)
	if err == nil {
		err = t.visit(ctx, blankURL, "0", new(0))
	}
	post(t.session, page.ResetNavigationHistory, protocol.Empty{})
	return errors.Join(err, t.stopStub(ctx))
}

// startStub answers every page that the tab asks for with an empty one. Only a
// document of an origin can reach that origin's storage, and this gives us one
// without asking the site.
func (t *Tab) startStub(ctx context.Context) error {
	// A service worker would answer before the request could be intercepted.
	post(t.session, network.SetBypassServiceWorker, network.SetBypassServiceWorkerParams{Bypass: true})
	return t.session.conn.awaitInterception(ctx, func(then func(error)) {
		if t.stub != nil {
			then(nil)
			return
		}
		t.stub = &interceptor{resource: network.ResourceTypeDocument, decide: func(pausedRequest) *decision {
			// The link keeps Chrome from asking the site for /favicon.ico.
			return &decision{status: http.StatusOK, contentType: "text/html", body: `<link rel=icon href="data:,">`}
		}}
		t.session.intercept(t.stub, then)
	})
}

func (t *Tab) stopStub(ctx context.Context) error {
	return t.session.conn.awaitInterception(ctx, func(then func(error)) {
		post(t.session, network.SetBypassServiceWorker, network.SetBypassServiceWorkerParams{Bypass: t.bypassesWorkers()})
		t.session.stopIntercepting(t.stub, then)
		t.stub = nil
	})
}

func (t *Tab) fill(ctx context.Context, origin string, local, session []Item) error {
	if !isWebOrigin(origin) {
		return verify.Errorf(badStorage, "%q is not an http or https origin", origin)
	}
	lists, err := json.Marshal([][]Item{local, session})
	if err != nil {
		return err
	}
	script := string(lists) + `.map((items, i) => items?.forEach(
		item => [localStorage, sessionStorage][i].setItem(item.name, item.value))).length`
	return t.visit(ctx, origin, script, new(0))
}

// visit loads url, and evaluates an expression there.
func (t *Tab) visit(ctx context.Context, url, expression string, result any) error {
	loaded, err := call(ctx, t.session, page.Navigate, page.NavigateParams{URL: url})
	if err == nil && loaded.ErrorText != "" {
		err = errors.New(loaded.ErrorText)
	}
	if err == nil {
		err = t.evaluateTop(ctx, expression, result)
	}
	if err != nil {
		return fmt.Errorf("reach the storage of %s: %w", url, err)
	}
	return nil
}

// evaluateTop evaluates in whichever document the top frame has once it has
// stopped navigating.
func (t *Tab) evaluateTop(ctx context.Context, expression string, result any) error {
	ctx, stop := t.unlessDialog(ctx)
	defer stop(nil)
	reply, err := call(ctx, t.session, runtime.Evaluate, runtime.EvaluateParams{Expression: expression, ReturnByValue: new(true)})
	switch {
	case err != nil:
		return cause(ctx, err)
	case reply.ExceptionDetails != nil:
		return thrown(reply.ExceptionDetails)
	case reply.Result == nil:
		return snippet.ErrNoAgent
	}
	return json.Unmarshal(reply.Result.Value, result)
}
