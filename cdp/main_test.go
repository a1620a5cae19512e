package cdp

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"tabproof/snippet"
	"tabproof/test/harness"
)

// evalAgent stands in for the page agent, so that a test can run any code in a
// frame. Like the real one it leaves same-origin frames to their parent.
const evalAgent = `(() => {
	const push = __tabproofPush;
	window.say = text => push(JSON.stringify(text));
	window.__tabproof = {
		call: async (code, params) => JSON.stringify({result: await eval(code)}),
		element: n => document.querySelectorAll("iframe,input")[n],
	};
	if (!window.frameElement) say("hello");
})()`

// common serves the tests that need no browser of their own.
var common = New(Options{Headless: true, Path: os.Getenv("TABPROOF_CHROME")})

type closingM struct{ *testing.M }

func (m closingM) Run() int {
	defer common.Close()
	return m.M.Run()
}

func TestMain(m *testing.M) {
	if os.Getenv(holdBrowserVariable) != "" {
		holdBrowser()
	}
	goleak.VerifyTestMain(closingM{m})
}

func patient(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	t.Cleanup(cancel)
	return ctx
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func headless(t testing.TB, options Options) *Chrome {
	options.Headless, options.Path = true, harness.Chrome(t)
	return ownChrome(t, options)
}

func ownChrome(t testing.TB, options Options) *Chrome {
	c := New(options)
	t.Cleanup(func() { _ = c.Close() })
	return c
}

// driven is a tab under test, with its events as lines of text.
type driven struct {
	*Tab
	t   testing.TB
	ctx context.Context

	mu     sync.Mutex
	events []snippet.Event
	seen   int
}

func withEvalAgent(t testing.TB, c *Chrome) *Chrome {
	t.Helper()
	b, err := c.running(patient(t))
	check(t, err)
	b.conn.inTurn(func() { b.agent = evalAgent })
	return c
}

func blank(t testing.TB, c *Chrome) *driven {
	t.Helper()
	tab, err := withEvalAgent(t, c).NewTab(patient(t))
	check(t, err)
	d := drive(t, tab)
	d.want("hello")
	return d
}

func drive(t testing.TB, tab *Tab) *driven {
	d := &driven{Tab: tab, t: t, ctx: patient(t)}
	tab.Listen(func(e snippet.Event) {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.events = append(d.events, e)
	})
	t.Cleanup(func() { check(t, tab.Close(context.Background())) })
	return d
}

// show opens a page, served beside others, in the common browser.
func show(t testing.TB, html string, others harness.Pages) (*driven, *harness.Site) {
	t.Helper()
	pages := harness.Pages{"/": html}
	maps.Copy(pages, others)
	site := harness.NewSite(t, pages)
	return blank(t, common).load(site.URL + "/"), site
}

// load opens a page, and forgets the events up to its load.
func (d *driven) load(url string) *driven {
	d.t.Helper()
	check(d.t, d.Navigate(d.ctx, url))
	d.until("committed")
	d.until("hello")
	d.eval(`new Promise(done => document.readyState == "complete" ? done() : addEventListener("load", () => done()))`)
	d.eval(`new Promise(done => requestAnimationFrame(() => requestAnimationFrame(() => done())))`)
	d.seen = len(d.lines())
	return d
}

func (d *driven) eval(code string) string { d.t.Helper(); return d.evalIn("", code) }

func (d *driven) evalIn(frame, code string) string {
	d.t.Helper()
	var result any
	check(d.t, d.Call(d.ctx, frame, code, nil, &result))
	return fmt.Sprint(result)
}

func (d *driven) wantValue(code, want string) {
	d.t.Helper()
	if got := d.eval(code); got != want {
		d.t.Errorf("%s = %q, want %q", code, got, want)
	}
}

func (d *driven) centre(selector string) (p snippet.Point) {
	d.t.Helper()
	const code = `(r => ({x: r.x + r.width / 2, y: r.y + r.height / 2}))(document.querySelector(params).getBoundingClientRect())`
	check(d.t, d.Call(d.ctx, "", code, selector, &p))
	return p
}

func (d *driven) click(selector string) {
	d.t.Helper()
	check(d.t, d.Click(d.ctx, d.centre(selector), "", 1, nil))
}

func (d *driven) all() []snippet.Event {
	d.mu.Lock()
	defer d.mu.Unlock()
	// How much of a new tab's first load is seen depends on how soon it attaches.
	return slices.DeleteFunc(slices.Clone(d.events), func(e snippet.Event) bool { return e.Opening != nil })
}

func (d *driven) lines() (lines []string) {
	for _, e := range d.all() {
		lines = append(lines, describe(e))
	}
	return lines
}

// until skips to the next event whose line starts so, and returns it.
func (d *driven) until(prefix string) snippet.Event {
	d.t.Helper()
	for {
		if i := slices.IndexFunc(d.lines()[d.seen:], func(l string) bool { return strings.HasPrefix(l, prefix) }); i >= 0 {
			d.seen += i + 1
			return d.all()[d.seen-1]
		}
		d.pause(prefix)
	}
}

// want checks the very next events.
func (d *driven) want(want ...string) {
	d.t.Helper()
	for {
		got := d.lines()[d.seen:]
		n := min(len(got), len(want))
		if !slices.Equal(got[:n], want[:n]) {
			d.t.Fatalf("events:\n got %q\nwant %q", got, want)
		}
		if n == len(want) {
			d.seen += n
			return
		}
		d.pause(want)
	}
}

func (d *driven) pause(awaited any) {
	d.t.Helper()
	select {
	case <-d.ctx.Done():
		d.t.Fatalf("waited for %q, and got %q", awaited, d.lines()[d.seen:])
	case <-time.After(5 * time.Millisecond):
	}
}

func describe(e snippet.Event) string {
	var words []any
	if e.Frame != "" {
		words = append(words, "frame")
	}
	path := func(address string) string {
		u, _ := url.Parse(address)
		return u.Path
	}
	switch n := e.Navigation; {
	case e.Push != nil:
		var text string
		_ = json.Unmarshal(e.Push, &text)
		words = append(words, text)
	case e.Gone:
		words = append(words, "gone")
	case e.Script != nil:
		words = append(words, "script", e.Script.Done)
	case e.Dialog != nil:
		words = append(words, e.Dialog.Type, e.Dialog.Message, e.Dialog.Accepted)
	case e.Download != nil:
		words = append(words, "download", e.Download.Name, e.Download.Done)
	case e.NewTab != nil:
		words = append(words, "tab", path(e.NewTab.URL))
	case n.Stage == snippet.Sent:
		words = append(words, n.Method, path(n.URL))
	case n.Stage == snippet.Answered:
		words = append(words, n.Status)
	default:
		words = append(words, n.Stage, n.Failure)
	}
	return strings.Join(strings.Fields(fmt.Sprintln(words...)), " ")
}
