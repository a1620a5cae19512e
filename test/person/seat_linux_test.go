package person

import (
	"image"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"tabproof/test/harness"
)

// A person finds things by how they look. These are the colours of the badge, its
// buttons and its Done; of the dashboard's Resume and Chromium's Cancel; and two for the tests' own use.
const (
	badgeColour   = 0x1f2328
	buttonColour  = 0x3d444d
	doneColour    = 0x1a7f37
	primaryColour = 0x4450c9
	cancelColour  = 0x0b57d0
	markedColour  = 0x00ffff
	pageColour    = 0xff00ff
)

const (
	style    = `<style>.mine{background:#f0f;border:0;width:120px;height:40px} .corner{position:fixed;left:0;bottom:0;width:300px;height:40px;border:0}</style>`
	clickAdd = `{"action":"click","target":"#add","expect":[{"request":"POST /api/200"}]}`
	add      = `<button id=add onclick="fetch('/api/200', {method: 'POST'})">Add</button>`
)

var pages = harness.Pages{
	"/": style + `<title>Shop</title>` + add + `<button id=hold onclick="fetch('/held', {method: 'POST'})">Hold</button>
		<button class=mine onclick="o.textContent = 'Answer ' + confirm('Sure?')">Mine</button><p id=o></p>`,
	"/corner": style + `<a href=/ onclick="window.open(href); return false">New</a><button class=corner onclick="textContent = 'Pressed'">Under</button>`,
	"/framed": style + `<iframe class=corner src={OTHER}/inner></iframe>`,
	"/inner":  `<body style=margin:0><button style="width:100%;height:40px" onclick="textContent = 'Pressed'">Under</button>`,
	"/code":   style + `<form action=/modal><input name=code class=mine></form>`,
	"/modal": `<dialog id=d>Welcome <script>document.write(location.search.slice(6))</script></dialog>
		<style>::backdrop{background:#0008}</style><script>d.showModal()</script>`,
	"/alone": `<p id=o>Waiting</p><script>fetch('/release').then(() => o.textContent = 'Answer ' + confirm('Still there?'))</script>`,
}

// seat is a person at a screen, on which the product has its windows.
type seat struct {
	*harness.Product
	screen *harness.Screen
	site   *harness.Site
	// held gets a token for each request that #hold makes, which is never answered.
	held      chan struct{}
	lastClick time.Time
}

func sit(t *testing.T, mode harness.Mode) *seat {
	t.Helper()
	s := &seat{screen: harness.StartScreen(t), site: harness.NewSite(t, pages), held: make(chan struct{}, 1)}
	s.site.Handle("/held", func(_ http.ResponseWriter, r *http.Request) { s.held <- struct{}{}; <-r.Context().Done() })
	s.Product = harness.Start(t, harness.Options{Mode: mode, Display: s.screen.Display})
	return s
}

// show opens a page in front, in place of any other. A pasted one is kept.
func (s *seat) show(t *testing.T, path string) {
	t.Helper()
	if len(s.Tabs(t)) > 0 {
		s.Call(t, "browser_act", harness.Args{"action": "open", "value": s.site.URL + path}).Want(t, "pass")
		return
	}
	if s.Mode != harness.Pasted {
		s.Open(t, s.site.URL+path)
		s.Call(t, "browser_tabs", `{"action":"focus"}`).Want(t, "reply")
		return
	}
	s.Paste(t, s.site.URL+path, s.Loader(t, harness.Args{"keep": true}))
	s.Page.Send(t, "Page.bringToFront", nil, nil)
}

// see waits until the screen has count patches of a colour, and returns them.
func see(t *testing.T, screen *harness.Screen, colour uint32, count int) (patches []image.Rectangle) {
	t.Helper()
	defer func() {
		if len(patches) != count {
			t.Logf("the screen has %v in %06x, want %d patches", patches, colour, count)
			screen.Keep(t, "failed-"+strings.ReplaceAll(t.Name(), "/", "-"))
		}
	}()
	var before []image.Rectangle
	harness.Until(t, "the screen to show it", func() bool {
		// Twice in the same place, since a bar or a window may still be sliding in.
		before, patches = patches, harness.Patches(screen.Look(t), colour)
		return len(patches) == count && slices.Equal(before, patches)
	})
	return patches
}

// click clicks the middle of an area, as a click of its own and not the second of a double click.
func (s *seat) click(t *testing.T, area image.Rectangle) {
	t.Helper()
	const doubleClick = 600 * time.Millisecond
	time.Sleep(time.Until(s.lastClick.Add(doubleClick)))
	s.screen.Click(t, area.Min.Add(area.Max).Div(2))
	s.lastClick = time.Now()
}

// firstButton is Stop or Resume, whichever the badge shows. A pasted tab has Detach beside it.
func (s *seat) firstButton(t *testing.T) image.Rectangle {
	t.Helper()
	if s.Mode == harness.Pasted {
		return see(t, s.screen, buttonColour, 2)[0]
	}
	return see(t, s.screen, buttonColour, 1)[0]
}

// begin starts a call, and returns the function that waits for its reply.
func (s *seat) begin(t *testing.T, tool, args string) func() harness.Reply {
	replies := make(chan harness.Reply, 1)
	go func() {
		reply, _ := s.Try(t.Context(), tool, args) // With an error the reply is empty, and fails its Want.
		replies <- reply
	}()
	return func() harness.Reply { return <-replies }
}

func (s *seat) awaitStopped(t *testing.T, stopped bool) {
	t.Helper()
	harness.Until(t, "the stop to begin or end", func() bool {
		return s.Call(t, "browser_tabs", nil).Is("error/stopped_by_person") == stopped
	})
}

// wantNoWayRound tries every way in which an agent could go on.
func (s *seat) wantNoWayRound(t *testing.T) {
	t.Helper()
	s.site.ResetWrites()
	for _, call := range []struct {
		tool string
		args any
	}{
		{"browser_act", clickAdd}, {"browser_snapshot", nil}, {"browser_screenshot", nil}, {"browser_sweep", nil},
		{"browser_read", `{"values":[{"read":"content"}]}`}, {"browser_expect", `{"expect":[{"text":"Add"}]}`},
		{"browser_open", harness.Args{"url": s.site.URL, "new_tab": true}}, {"browser_open", harness.Args{"url": s.site.URL, "via": "extension"}},
		{"browser_document", harness.Args{"url": s.site.URL}}, {"browser_tabs", `{"action":"attach"}`},
		{"browser_tabs", `{"action":"handover","message":"Press Done"}`}, {"flow_run", `{"name":"site_search"}`}, {"desktop_snapshot", nil},
	} {
		s.Call(t, call.tool, call.args).Want(t, "error/stopped_by_person").Shows(t, "Nothing was done")
	}
	if writes := s.site.Writes(); writes > 0 {
		t.Errorf("a stopped agent made %d writes", writes)
	}
}
