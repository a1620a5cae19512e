package verdicts

import (
	"flag"
	"hash/crc32"
	"slices"
	"strings"
	"testing"

	"tabproof/test/harness"
)

func TestCases(t *testing.T) {
	for _, kind := range []struct {
		name  string
		start func(*testing.T) *harness.Product
		// atOnce bounds the products, each with its own browser. Pasted tabs wait out more timeouts, and leave the processor idle.
		atOnce int
		plays  func(harness.Case) bool
	}{
		{"managed", startIn(harness.Managed), 3, func(harness.Case) bool { return true }},
		{"pasted", startIn(harness.Pasted), 4, func(c harness.Case) bool { return c.WantPasted != nil || c.Core || sampled(c, 2) }},
		// An extension tab has the agent and the protocol of a managed one.
		{"extension", startIn(harness.Extension), 2, func(c harness.Case) bool { return c.WantExtension != nil || sampled(c, 10) }},
		// Under a content policy Firefox needs a click on the badge, which test/pasted gives.
		{"firefox", startInFirefox, 2, func(c harness.Case) bool {
			return c.Core && c.Headers["Content-Security-Policy"] == "" && sampled(c, 3)
		}},
	} {
		t.Run(kind.name, func(t *testing.T) {
			cases := slices.DeleteFunc(harness.Cases(t), func(c harness.Case) bool { return !kind.plays(c) })
			playCases(t, kind.start, kind.atOnce, cases)
		})
	}
}

// sampled picks about one case in n, or all for the whole matrix. It goes by the
// name, so that adding a case changes nothing for the others.
func sampled(c harness.Case, n uint32) bool {
	return harness.WholeMatrix() || crc32.ChecksumIEEE([]byte(c.Name))%n == 0
}

func startIn(mode harness.Mode) func(*testing.T) *harness.Product {
	return func(t *testing.T) *harness.Product {
		return harness.Start(t, harness.Options{Mode: mode, Flags: []string{"--allow-eval"}})
	}
}

func startInFirefox(t *testing.T) *harness.Product {
	firefox := harness.StartFirefox(t)
	return harness.Start(t, harness.Options{Mode: harness.Pasted, Flags: []string{"--allow-eval"},
		Visit: func(t harness.TB, url string) harness.Console { return firefox.Open(t, url) }})
}

// playCases runs each case as a subtest: first those that must have the machine
// to themselves, then the rest, as many at once as -parallel and atOnce allow.
//
// Cases that run at once have a browser each. In a shared one all tabs but the
// newest would be hidden, and a hidden tab's timers are slowed to one a second.
func playCases(t *testing.T, start func(*testing.T) *harness.Product, atOnce int, cases []harness.Case) {
	t.Helper()
	idle := make(chan *harness.Product, min(flag.Lookup("test.parallel").Value.(flag.Getter).Get().(int), atOnce))
	var mode harness.Mode
	for range cap(idle) {
		p := start(t)
		// A browser is slow for its first page, which would cost a case its timing.
		p.Open(t, harness.NewSite(t, nil).URL+"/blank")
		p.CloseTabs(t)
		mode = p.Mode
		idle <- p
	}
	for _, c := range cases {
		if slices.Contains(c.NotIn, mode) {
			continue
		}
		t.Run(c.Name, func(t *testing.T) {
			if !c.Early && !c.Alone {
				t.Parallel()
			}
			p := <-idle
			defer func() { idle <- p }()
			site := harness.NewSite(t, nil) // An origin of its own keeps out other cases' storage and late writes.
			defer p.CloseTabs(t)
			reply := c.Play(t, p, site)
			if faults := c.Faults(mode, reply, site.Writes()); faults != nil {
				t.Errorf("%s: %s", c.File, strings.Join(faults, "; "))
			}
			t.Log(reply.Text)
		})
	}
}
