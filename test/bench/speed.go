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
	tableRounds = 3
	// A tool whose click takes longer than this gets one round, since it is far from the fastest.
	slowClickMS = 250

	twoButtons = `<title>Bench</title><button id=b>Save</button><button id=c>Keep</button><p id=o></p>`
	smallPage  = twoButtons + `<script>let n=0;b.onclick=c.onclick=()=>o.textContent='Saved '+ ++n+' times'</script>`
	postPage   = twoButtons + `<script>let n=0;b.onclick=c.onclick=async()=>{` +
		`await(await fetch('/api/200',{method:'POST',body:'{}'})).text();o.textContent='Saved '+ ++n+' times'}</script>`
)

func nestedPage(sections, groups int) string {
	group := "<div>" + strings.Repeat("<div><span>item</span><a href=#x>open</a></div>", 33) + "</div>"
	return smallPage + "<div>" + strings.Repeat("<section>"+strings.Repeat(group, groups)+"</section>", sections) + "</div>"
}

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

// clicks times a verified click on each of the page's two buttons in turn, so that the mouse must move. It also weighs the replies.
func (b *bench) clicks(t harness.TB, tl tool, page string) (took []float64, weight figure) {
	s := show(t, tl, page)
	targets := []string{s.target("#b", "Save"), s.target("#c", "Keep")}
	took = b.sample(func(n int) { weight = size(len(s.do(s.click(targets[n%2], saved(n), s.patience)...))) })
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

// inTurns times the clicks of each tool and of bare CDP on one page, pooling several rounds.
func (b *bench) inTurns(t harness.TB, page string, rounds int) (times, weights []figure, bare figure) {
	ms := map[string][]float64{}
	var floor []float64
	for round := range min(b.samples, rounds) {
		harness.Within("bare CDP", func(t harness.TB) { floor = append(floor, b.bareClicks(t, page)...) })
		weighed := b.each(func(t harness.TB, tl tool) figure {
			if round > 0 && ms[tl.name] != nil && median(ms[tl.name]) > slowClickMS {
				return figure{}
			}
			took, weight := b.clicks(t, tl, page)
			ms[tl.name] = append(ms[tl.name], took...)
			return weight
		})
		if round == 0 {
			weights = weighed
		}
	}
	if floor == nil {
		t.Fatalf("no bare click was measured")
	}
	return b.timings(ms), weights, timing(floor)
}

func (b *bench) click(t harness.TB) {
	figures, weights, bare := b.inTurns(t, smallPage, clickRounds)
	b.compare("verified click on a new target, small page", figures, "10× the fastest peer", 10)
	b.within("the same, beside a bare CDP click and read: "+bare.text, figures[0], bare, "within 3×", 3)
	b.judge("its reply", weights, "under 300 B", weights[0].value < 300)
}

// within prints a line whose target is to take at most factor times as long as base.
func (b *bench) within(measure string, ours, base figure, target string, factor float64) {
	ratio := ours.value / base.value
	b.print(measure, []figure{ours}, target, result(ours, ratio <= factor, fmt.Sprintf(": %.2f×", ratio)))
}

// bareClicks is the floor: a move, a press and a release sent together to a
// known point, and one read, with nothing between us and Chrome.
func (b *bench) bareClicks(t harness.TB, html string) []float64 {
	site := harness.NewSite(t, harness.Pages{"/": html})
	page := harness.StartBrowser(t, "--disable-features=DeferRendererTasksAfterInput").Open(t, site.URL)
	time.Sleep(rest)
	return b.sample(func(n int) {
		mouse := func(kind, button string) args {
			return args{"type": kind, "x": 20 + n%2*50, "y": 18, "button": button, "clickCount": 1}
		}
		page.Post(t, "Input.dispatchMouseEvent", mouse("mouseMoved", "none"))
		page.Post(t, "Input.dispatchMouseEvent", mouse("mousePressed", "left"))
		page.Send(t, "Input.dispatchMouseEvent", mouse("mouseReleased", "left"), nil)
		var read struct{ Result struct{ Value string } }
		page.Send(t, "Runtime.evaluate", args{"expression": "o.textContent"}, &read)
		if read.Result.Value != saved(n) {
			t.Fatalf("a bare click left %q, want %q", read.Result.Value, saved(n))
		}
	})
}

func (b *bench) post(harness.TB) {
	figures := b.each(func(t harness.TB, tl tool) figure {
		took, _ := b.clicks(t, tl, postPage)
		return timing(took)
	})
	b.compare("click that posts and renders", figures, "3× the fastest peer", 3)
}

func (b *bench) table(t harness.TB) {
	figures, _, bare := b.inTurns(t, tablePage(5000), tableRounds)
	b.compare("verified click, 5,000 rows; bare CDP: "+bare.text, figures, "5× the fastest peer", 5)
	took, _ := b.clicks(t, b.tools[0], tablePage(50_000))
	b.within("verified click, 50,000 rows", timing(took), figures[0], "at most 10× that of 5,000", 10)
}

// tree clicks above 100,000 elements, nested so that none has many children, and above the same as one long list.
func (b *bench) tree(t harness.TB) {
	var inList, inTree, first []float64
	for range min(b.samples, tableRounds) {
		harness.Within("list", func(t harness.TB) {
			took, _ := b.clicks(t, b.tools[0], nestedPage(1000, 1))
			inList = append(inList, took...)
		})
		harness.Within("tree", func(t harness.TB) {
			s := show(t, b.tools[0], nestedPage(100, 10))
			inTree = append(inTree, b.sample(func(n int) {
				began := time.Now()
				if s.do(s.click([]string{"#b", "#c"}[n%2], saved(n), s.patience)...); n == 1 {
					first = append(first, milliseconds(began))
				}
			})...)
		})
	}
	if inList == nil || inTree == nil {
		t.Fatalf("no click was measured")
	}
	list := timing(inList)
	b.within("verified click, 100,000 elements in a tree; in a list: "+list.text, timing(inTree), list, "within 2× the list", 2)
	b.print("the first click on that tree", []figure{timing(first)}, "", "")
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
