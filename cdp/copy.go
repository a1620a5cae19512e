package cdp

import (
	"cmp"
	"context"
	"encoding/json"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"tabproof/snippet"
	"tabproof/verify"
)

// confinement is what makes a tab a copy.
type confinement struct {
	script string
	host   string
}

// OpenCopy starts to load address in a background tab that has this one's cookies and storage,
// and that Options.OnTab is not told of. script runs in each of its documents, after the agent and
// before the page. Its writes, downloads, new tabs and other sites' frames are stopped, and the first
// two come as events. The caller closes it.
func (t *Tab) OpenCopy(ctx context.Context, address, script string) (*Tab, error) {
	u, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	c, err := t.browser.newTab(ctx, t.context, true)
	if err != nil {
		return nil, err
	}
	// The tab's own size, since a narrow page may leave out the column that is checked.
	if size := t.size.Load(); size != nil {
		post(c.session, emulation.SetDeviceMetricsOverride, *size)
	}
	t.lendConditions(c)
	if err := c.loadConfined(ctx, u, script); err != nil {
		c.session.conn.inTurn(c.discard)
		return nil, err
	}
	return c, nil
}

func (t *Tab) loadConfined(ctx context.Context, address *url.URL, script string) error {
	// Chrome takes a navigation that an extension asks for as another site's, and leaves out
	// SameSite=Strict cookies. So the tab is given an empty page of the origin, which does the asking.
	fromOrigin := !t.browser.owned
	if fromOrigin {
		if err := cmp.Or(t.startStub(ctx), t.visit(ctx, address.ResolveReference(&url.URL{Path: "/robots.txt"}).String(), "0", new(0)), t.stopStub(ctx)); err != nil {
			return err
		}
	}
	err := t.session.conn.awaitInterception(ctx, func(then func(error)) {
		t.confinement = &confinement{script: script, host: address.Host}
		t.startScreencast()
		t.confine(t.session, then)
	})
	if err != nil {
		return err
	}
	t.listening.Lock()
	t.backlog = nil
	t.listening.Unlock()
	if !fromOrigin {
		return t.Navigate(ctx, address.String())
	}
	quoted, _ := json.Marshal(address.String()) // A string always encodes.
	post(t.session, runtime.Evaluate, runtime.EvaluateParams{Expression: "location.replace(" + string(quoted) + ")"})
	return nil
}

// confine restricts a copy's page, or a frame of it that has a process of its own. It needs the turn.
func (t *Tab) confine(s *session, then func(error)) {
	// A service worker may answer from its cache, and what it sends cannot be intercepted here.
	post(s, network.SetBypassServiceWorker, network.SetBypassServiceWorkerParams{Bypass: true})
	post(s, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: t.confinement.script})
	s.intercept(&interceptor{answers: true, resource: network.ResourceTypeDocument, decide: t.stopDownload}, func(error) {})
	s.intercept(&interceptor{decide: t.stopWrite}, then)
}

func (t *Tab) stop(r pausedRequest) *decision {
	kind := "fetch"
	if r.Resource == network.ResourceTypePing || r.Resource == network.ResourceTypeCSPViolationReport {
		kind = "beacon"
	}
	stopped := verify.Request{Method: r.Request.Method, URL: r.Request.URL, Kind: kind, Answered: true, Aborted: true}
	return &decision{abort: true, then: func() { t.emit(snippet.Event{Stopped: &stopped}) }}
}

// stopWrite catches what the script in the page cannot: a worker's writes, and any that get round it.
func (t *Tab) stopWrite(r pausedRequest) *decision {
	u, err := url.Parse(r.Request.URL)
	switch write := (verify.Request{Method: r.Request.Method}).IsWrite() && r.Request.Method != http.MethodOptions; {
	case write && (r.Request.Method != http.MethodPost || !isGraphQLQuery(r.Request.Body)):
		return t.stop(r)
	case r.Resource != network.ResourceTypeDocument:
		return nil
	case r.FrameID != t.top() && (err != nil || !strings.EqualFold(u.Host, t.confinement.host)):
		return &decision{abort: true}
	}
	// With Cache-Control: max-age=60, Chrome would show the page as it was before the write.
	return r.withHeader("Cache-Control", "no-cache")
}

// shownTypes are those that Chrome shows as a page. It saves most others to disk.
var shownTypes = []string{"text/html", "text/plain", "text/xml", "application/xhtml+xml", "application/xml", "application/json", "image/svg+xml"}

func (t *Tab) stopDownload(r pausedRequest) *decision {
	if r.Status < http.StatusOK || r.header("Location") != "" && r.Status/100 == 3 {
		return nil
	}
	kind, _, _ := mime.ParseMediaType(r.header("Content-Type"))
	disposition, _, _ := strings.Cut(strings.ToLower(r.header("Content-Disposition")), ";")
	shown := slices.Contains(shownTypes, kind) || strings.HasSuffix(kind, "+json") || kind == "" && r.Status >= http.StatusBadRequest
	if shown && slices.Contains([]string{"", "inline"}, strings.TrimSpace(disposition)) {
		return nil
	}
	return t.stop(r)
}
