package cdp

import (
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"tabproof/snippet"
	"tabproof/test/harness"
)

func TestNavigationEvents(t *testing.T) {
	link := func(href string) string { return `<a id=x href="` + href + `">go</a>` }
	for name, c := range map[string]struct{ html, want string }{
		"link":        {link("/next"), "requested, GET /next, 200, gone, committed, hello"},
		"cross-site":  {link("{OTHER}/next"), "requested, GET /next, 200, gone, committed, hello"},
		"redirect":    {`<form method=post action="/api/303?to=/next"><button id=x>go</button></form>`, "requested, POST /api/303, 303, GET /next, 200, gone, committed, hello"},
		"error":       {link("/api/500"), "requested, GET /api/500, 500, gone, committed, hello"},
		"empty error": {link("/missing"), "requested, GET /missing, 404, gone, committed, hello"},
		"no answer":   {link("/hang-up"), "requested, GET /hang-up, failed net::ERR_EMPTY_RESPONSE, gone, committed, hello"},
		"no content":  {link("/api/204"), "requested, GET /api/204, 204, abandoned"},
		"download":    {link("/report.csv"), "requested, GET /report.csv, 200, download report.csv false, abandoned"},
		"blank":       {link("about:blank"), "requested, gone, committed, hello"},
		"fragment":    {`<a id=x href=#b>go</a><script>onhashchange=()=>say("moved")</script>`, "moved"},
		"push state":  {`<a id=x onclick="history.pushState(0,'','/b');setTimeout(say,50,'moved')">go</a>`, "moved"},
		"import":      {`<a id=x onclick="import('/m.js')">go</a>`, "script false, script true"},
		"worker":      {`<a id=x onclick="new Worker('/m.js').onmessage=e=>say(e.data)">go</a>`, "worked"},
		"service":     {`<a id=x onclick="navigator.serviceWorker.register('/empty.js');navigator.serviceWorker.ready.then(()=>say('ready'))">go</a>`, "ready"},
		"same-origin": {`<a id=x href=/next target=f>go</a><iframe name=f></iframe>`, "frame requested, frame GET /next, frame 200, frame committed"},
		"other frame": {`<a id=x href={OTHER}/next target=f>go</a><iframe name=f></iframe>`, "frame requested, frame GET /next, frame 200, frame committed, frame hello"},
	} {
		t.Run(name, func(t *testing.T) {
			d, site := show(t, c.html, harness.Pages{"/next": "next", "/m.js": "postMessage('worked')", "/empty.js": "0"})
			site.Handle("/hang-up", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
			d.click("#x")
			d.want(strings.Split(c.want, ", ")...)
		})
	}
}

func TestHistory(t *testing.T) {
	d, site := show(t, "first", harness.Pages{"/next": "next"})
	traverse := func(delta int, want bool) {
		t.Helper()
		if moved, err := d.Traverse(d.ctx, delta); moved != want || err != nil {
			t.Fatalf("Traverse(%d) = %v, %v", delta, moved, err)
		}
	}
	traverse(-1, false)
	traverse(1, false)
	check(t, d.Navigate(d.ctx, site.URL+"/#part"))
	d.want("requested", "abandoned")
	d.wantValue("location.hash", "#part")
	d.load(site.URL + "/next")
	traverse(-1, true)
	d.want("requested", "GET /", "200", "gone", "committed", "hello")
	check(t, d.Reload(d.ctx))
	d.want("requested", "GET /", "200", "gone", "committed", "hello")
}

func TestNewerNavigationTakesOver(t *testing.T) {
	d, site := show(t, "", harness.Pages{"/next": "next"})
	site.Handle("/never", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	check(t, d.Navigate(d.ctx, site.URL+"/never"))
	d.want("requested", "GET /never")
	check(t, d.Navigate(d.ctx, site.URL+"/next"))
	d.want("GET /next", "200", "gone", "committed", "hello")
}

func TestCallEndsWithItsDocument(t *testing.T) {
	d, _ := show(t, "", harness.Pages{"/next": "next"})
	err := d.Call(d.ctx, "", `new Promise(() => location = "/next")`, nil, nil)
	if !errors.Is(err, snippet.ErrNoAgent) {
		t.Errorf("got %v, want ErrNoAgent", err)
	}
}

func TestPushComesBeforeReply(t *testing.T) {
	d, site := show(t, "", nil)
	for range 100 {
		d.eval(`console.log("\ud800"); say("first")`)
		if events := d.all()[d.seen:]; len(events) != 1 || events[0].Origin != site.URL {
			t.Fatalf("after the reply the events are %+v", events)
		}
		d.want("first")
	}
}

func TestFramesHaveAgentsBeforeTheirScripts(t *testing.T) {
	const inner = `<script>early = !!window.say</script><button style="width:100%;height:100px" onclick="say('clicked')"></button>`
	neighbour := harness.NewSite(t, harness.Pages{"/": inner}) // Another port: the same site, so the same process.
	d, site := show(t, `<iframe src={OTHER}/inner></iframe><iframe id=n src=`+neighbour.URL+`></iframe>`, harness.Pages{"/inner": inner})
	for handle, origin := range []string{site.Other, neighbour.URL} {
		frame, err := d.ChildFrame(d.ctx, "", handle)
		check(t, err)
		if got := d.evalIn(frame, "early"); got != "true" {
			t.Errorf("%s ran a script before its agent", origin)
		}
		d.evalIn(frame, `say("here")`)
		if e := d.until("frame here"); e.Frame != frame || e.Origin != origin {
			t.Errorf("got %+v, want frame %s of %s", e, frame, origin)
		}
	}
	d.click("iframe")
	d.want("frame clicked")
	d.eval(`document.querySelector("iframe").remove()`)
	d.want("frame gone")
	d.eval(`n.remove()`)
	d.want("frame gone")
}

// Chrome gives this order only now and then, under load, so the test replays it.
func TestLateNewsFromTheParentProcess(t *testing.T) {
	d, _ := show(t, `<iframe src={OTHER}/inner></iframe>`, harness.Pages{"/inner": ""})
	frame, err := d.ChildFrame(d.ctx, "", 0)
	check(t, err)
	d.session.conn.inTurn(func() {
		d.session.conn.dispatchEvent(d.session, "Runtime.executionContextCreated",
			[]byte(`{"context":{"id":99,"uniqueId":"left","auxData":{"isDefault":true,"frameId":"`+frame+`"}}}`))
		d.session.conn.dispatchEvent(d.session, "Runtime.executionContextDestroyed", []byte(`{"executionContextUniqueId":"left"}`))
	})
	d.evalIn(frame, `say("still here")`)
	d.want("frame still here")

	neighbour := harness.NewSite(t, harness.Pages{"/": ""})
	d.eval(`document.querySelector("iframe").src = "` + neighbour.URL + `"`)
	if e := d.until("frame hello"); e.Origin != neighbour.URL {
		t.Errorf("back in its parent's process, the frame said %+v", e)
	}
}

func TestDialogs(t *testing.T) {
	d, site := show(t, `<a id=x onclick="onbeforeunload=e=>e.preventDefault()">go</a><iframe src={OTHER}/next></iframe>`, harness.Pages{"/next": ""})
	d.wantValue(`confirm("Sure?")`, "false")
	d.want("confirm Sure? false")
	frame, err := d.ChildFrame(d.ctx, "", 0)
	check(t, err)
	d.evalIn(frame, `alert("Inside")`)
	d.want("frame alert Inside false")

	stop := d.AnswerDialogs(true, func(string) string { return "Ada" })
	d.wantValue(`prompt("Name?")`, "Ada")
	d.want("prompt Name? true")
	stop()

	d.click("#x")
	stop = d.AnswerDialogs(false, func(string) string { return "" })
	check(t, d.Navigate(d.ctx, site.URL+"/next"))
	d.want("requested", "beforeunload false", "abandoned")
	d.eval(`location = "/next"`)
	d.until("beforeunload false")
	d.until("abandoned")
	stop()
	check(t, d.Navigate(d.ctx, site.URL+"/next"))
	d.want("requested", "beforeunload true", "GET /next")
}

func TestLeavingAPageThatKeepsAlerting(t *testing.T) {
	d, site := show(t, "", harness.Pages{"/next": ""})
	for _, to := range []string{site.URL, site.URL, site.URL, site.Other, site.Other, site.URL} {
		d.eval(`setInterval(alert, 1, "again")`)
		d.until("alert again")
		d.load(to + "/next")
	}
}

func TestNewTabs(t *testing.T) {
	opened := make(chan *Tab, 1)
	c := headless(t, Options{OnTab: func(tab, _ *Tab) { opened <- tab }})
	site := harness.NewSite(t, harness.Pages{
		"/": `<a id=blank href="/api/302?to=/next" target=_blank>a</a> <a id=script onclick="window.open('/next')">b</a>
			<a id=middle href=/next>c</a>`,
		"/next": `<script>early = !!window.say</script>`,
	})
	for selector, button := range map[string]string{"#blank": "left", "#script": "left", "#middle": "middle"} {
		t.Run(selector, func(t *testing.T) {
			d := blank(t, c).load(site.URL)
			check(t, d.Click(d.ctx, d.centre(selector), button, 1, nil))
			id := d.until("tab /next").NewTab.ID
			popup := drive(t, <-opened)
			if popup.ID() != id {
				t.Errorf("the event names %s, and OnTab %s", id, popup.ID())
			}
			if selector == "#script" {
				popup.until("committed")
			}
			popup.until("hello")
			harness.Until(t, "the page's script", func() (ran bool) {
				return popup.Call(d.ctx, "", `"early" in window`, nil, &ran) == nil && ran
			})
			if button != "middle" { // Chrome does not hold that tab back for us.
				popup.wantValue("early", "true")
			}
		})
	}
}

func TestAllow(t *testing.T) {
	site := harness.NewSite(t, harness.Pages{"/inner": "", "/": `<iframe src={OTHER}/inner></iframe>
		<a id=link href={OTHER}/out>a</a> <a id=redirect href="/api/302?to={OTHER}/out">b</a>
		<a id=blank href={OTHER}/out target=_blank>c</a> <a id=script onclick="window.open('{OTHER}/out')">d</a>
		<a id=middle href={OTHER}/out>m</a> <a id=later href="/api/302?to={OTHER}/out" target=_blank>e</a>`})
	var fetched atomic.Int32
	site.Handle("/out", func(http.ResponseWriter, *http.Request) { fetched.Add(1) })
	c := headless(t, Options{Allow: func(url string) bool { return strings.HasPrefix(url, site.URL) }})
	for selector, want := range map[string]string{
		"#link":     "requested, blocked, abandoned",
		"#redirect": "requested, GET /api/302, 302, blocked, abandoned",
		"#blank":    "script false, blocked, script true",
		"#script":   "script false, blocked, script true",
		"#middle":   "script false, blocked, script true",
		// The wait for the tab overlaps with that for its request, and another begins at the redirect.
		"#later": "script false, tab /api/302, script false, script true, script true, script false, blocked",
	} {
		t.Run(selector, func(t *testing.T) {
			d := blank(t, c).load(site.URL)
			check(t, d.Click(d.ctx, d.centre(selector), map[string]string{"#middle": "middle"}[selector], 1, nil))
			d.want(strings.Split(want, ", ")...)
			harness.Until(t, "the new tab to close", func() (only bool) {
				d.browser.conn.inTurn(func() { only = len(d.browser.tabs) == 1 })
				return only
			})
			check(t, d.Navigate(d.ctx, site.Other+"/out"))
			d.want("requested", "blocked", "abandoned")
			d.wantValue("location.origin", site.URL)
		})
	}
	if n := fetched.Load(); n > 0 {
		t.Errorf("the blocked page was fetched %d times", n)
	}
}
