package main

import (
	"fmt"
	"strings"
	"time"

	"tabproof/test/harness"
)

const (
	// rest lets a new Chrome finish starting: until then clicks take twice as long.
	rest = 2 * time.Second
	// budget ends the sampling of one figure, once it has minSamples.
	budget     = 3 * time.Second
	minSamples = 3
	// startSamples is lower than the rest since each starts a browser.
	startSamples = 5
	// clickRounds is how often the tools take turns at the small page. A round
	// lasts a second, and a shared machine's speed drifts by more than the margin.
	clickRounds = 5

	saveButton = `<title>Bench</title><button id=b>Save</button><p id=o></p>`
	counting   = `<script>let n=0;b.onclick=()=>o.textContent='Saved '+ ++n+' times'</script>`
	smallPage  = saveButton + counting
	pairPage   = smallPage + `<button id=c onclick=b.onclick()>Keep</button>`
	postPage   = saveButton + `<script>let n=0;b.onclick=async()=>{` +
		`await(await fetch('/api/200',{method:'POST',body:'{}'})).text();o.textContent='Saved '+ ++n+' times'}</script>`
)

func tablePage(rows int) string {
	var page strings.Builder
	page.WriteString(smallPage + "<table>")
	for row := range rows {
		fmt.Fprintf(&page, "<tr><td>Order %d<td><button>Open</button>", row)
	}
	return page.String() + "</table>"
}

func saved(n int) string { return fmt.Sprint("Saved ", n, " times") }

func milliseconds(since time.Time) float64 { return time.Since(since).Seconds() * 1000 }

// sample times step, which gets the number of the attempt. The first attempt
// warms up and is not counted.
func (b *bench) sample(step func(n int)) (ms []float64) {
	step(1)
	for start := time.Now(); len(ms) < b.samples && (len(ms) < minSamples || time.Since(start) < budget); {
		before := time.Now()
		step(len(ms) + 2)
		ms = append(ms, milliseconds(before))
	}
	return ms
}

// show starts a tool with the page open and its browser at rest.
func show(t harness.TB, tl tool, page string) *session {
	site := harness.NewSite(t, harness.Pages{"/": page})
	s := tl.start(t, usualPatience)
	s.do(s.open(site.URL))
	time.Sleep(rest)
	return s
}

// clicks times a verified click on the page's Save button, and weighs its replies.
func (b *bench) clicks(t harness.TB, tl tool, page string) (took []float64, weight figure) {
	s := show(t, tl, page)
	target := s.target("#b", "Save")
	took = b.sample(func(n int) { weight = size(len(s.do(s.click(target, saved(n), s.patience)...))) })
	return took, weight
}

func (b *bench) start(t harness.TB) {
	site := harness.NewSite(t, harness.Pages{"/": smallPage})
	// The tools take turns, since a start depends on what the system has cached.
	ms := map[string][]float64{}
	for round := range min(b.samples, startSamples) + 1 {
		b.each(func(t harness.TB, tl tool) figure {
			s := tl.start(t, usualPatience)
			s.do(s.open(site.URL))
			if round > 0 {
				ms[tl.name] = append(ms[tl.name], milliseconds(s.began))
			}
			return figure{}
		})
	}
	b.compare("from process start to first page", b.timings(ms), "level with the fastest peer (0.95×)", 0.95)
}

// timings makes a figure of each tool's samples.
func (b *bench) timings(ms map[string][]float64) []figure {
	figures := make([]figure, len(b.tools))
	for i, tl := range b.tools {
		if ms[tl.name] != nil {
			figures[i] = timing(ms[tl.name])
		}
	}
	return figures
}

func (b *bench) click(t harness.TB) {
	ms := map[string][]float64{}
	var floor []float64
	var weights []figure
	for range min(b.samples, clickRounds) {
		harness.Within("bare CDP", func(t harness.TB) { floor = append(floor, b.bareClicks(t)...) })
		weights = b.each(func(t harness.TB, tl tool) figure {
			took, weight := b.clicks(t, tl, smallPage)
			ms[tl.name] = append(ms[tl.name], took...)
			return weight
		})
	}
	if floor == nil {
		t.Fatalf("no bare click was measured")
	}
	figures, bare := b.timings(ms), timing(floor)
	b.compare("verified click, small page", figures, "8× the fastest peer", 8)
	ratio := figures[0].value / bare.value
	b.print("the same, beside a bare CDP click and read: "+bare.text, figures[:1], "within 3×",
		result(figures[0], ratio <= 3, fmt.Sprintf(": %.2f×", ratio)))
	b.judge("its reply", weights, "under 300 B", weights[0].value < 300)
}

// bareClicks is the floor: a press and a release sent together to a known
// point, and one read, with nothing between us and Chrome.
func (b *bench) bareClicks(t harness.TB) []float64 {
	site := harness.NewSite(t, harness.Pages{"/": smallPage})
	page := harness.StartBrowser(t, "--disable-features=DeferRendererTasksAfterInput").Open(t, site.URL)
	time.Sleep(rest)
	mouse := func(kind string) args { return args{"type": kind, "x": 20, "y": 18, "button": "left", "clickCount": 1} }
	return b.sample(func(n int) {
		page.Post(t, "Input.dispatchMouseEvent", mouse("mousePressed"))
		page.Send(t, "Input.dispatchMouseEvent", mouse("mouseReleased"), nil)
		var read struct{ Result struct{ Value string } }
		page.Send(t, "Runtime.evaluate", args{"expression": "o.textContent"}, &read)
		if read.Result.Value != saved(n) {
			t.Fatalf("a bare click left %q, want %q", read.Result.Value, saved(n))
		}
	})
}

func (b *bench) eachClicks(page string) []figure {
	return b.each(func(t harness.TB, tl tool) figure {
		took, _ := b.clicks(t, tl, page)
		return timing(took)
	})
}

// move clicks two buttons in turn, so that each click moves the mouse too.
func (b *bench) move(harness.TB) {
	figures := b.each(func(t harness.TB, tl tool) figure {
		s := show(t, tl, pairPage)
		targets := []string{s.target("#b", "Save"), s.target("#c", "Keep")}
		return timing(b.sample(func(n int) { s.do(s.click(targets[n%2], saved(n), s.patience)...) }))
	})
	b.compare("verified click, the mouse moving to it", figures, "8× the fastest peer", 8)
}

func (b *bench) post(harness.TB) {
	b.compare("click that posts and renders", b.eachClicks(postPage), "3× the fastest peer", 3)
}

func (b *bench) table(t harness.TB) {
	figures := b.eachClicks(tablePage(5000))
	b.compare("verified click, 5,000 rows", figures, "2× the fastest peer", 2)
	took, _ := b.clicks(t, b.tools[0], tablePage(50_000))
	larger := timing(took)
	ratio := larger.value / figures[0].value
	b.print("verified click, 50,000 rows", []figure{larger}, "at most 10× that of 5,000",
		result(figures[0], ratio <= 10, fmt.Sprintf(": %.2f×", ratio)))
}

func (b *bench) outline(harness.TB) {
	var weights []figure
	figures := b.each(func(t harness.TB, tl tool) figure {
		weights = append(weights, figure{})
		s := show(t, tl, tablePage(5000))
		return timing(b.sample(func(int) {
			outline := s.do(s.outline)
			if !strings.Contains(outline, "Open") {
				t.Fatalf("the outline lacks the rows' buttons: %.300s", outline)
			}
			weights[len(weights)-1] = size(len(outline))
		}))
	})
	b.compare("outline of 5,000 rows", figures, "10× the fastest peer", 10)
	b.judge("the same", figures[:1], "under 200 ms", figures[0].value < 200)
	b.judge("its reply (tabproof's is the first page)", weights, "under 6 KB", weights[0].value < 6000)
}

func (b *bench) sweep(t harness.TB) {
	const buttons = 50
	var page strings.Builder
	page.WriteString("<p id=o></p><script>let n=0;onclick=()=>o.textContent='Clicked '+ ++n</script>")
	for n := range buttons {
		fmt.Fprintf(&page, "<button>Option %d</button>", n)
	}
	s := show(t, b.tools[0], page.String())
	took := timing(b.sample(func(int) {
		if report := s.do(call{"browser_sweep", nil}); strings.Count(report, `"status":"ok"`) != buttons {
			t.Fatalf("want %d buttons ok: %s", buttons, report)
		}
	}))
	b.judge("sweep of 50 buttons", []figure{took}, "under 10 s", took.value < 10_000)
}
