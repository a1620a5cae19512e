package verdicts

import (
	"slices"
	"strings"
	"testing"

	"tabproof/test/harness"
)

func TestCases(t *testing.T) {
	for _, mode := range harness.Modes {
		t.Run(string(mode), func(t *testing.T) {
			playCases(t, harness.Start(t, harness.Options{Mode: mode, Flags: []string{"--allow-eval"}}), harness.Cases(t))
		})
	}
	t.Run("firefox", func(t *testing.T) {
		firefox := harness.StartFirefox(t)
		p := harness.Start(t, harness.Options{Mode: harness.Pasted, Flags: []string{"--allow-eval"},
			Visit: func(t harness.TB, url string) harness.Console { return firefox.Open(t, url) }})
		// Under a content policy Firefox needs a click on the badge, which test/pasted gives.
		playCases(t, p, slices.DeleteFunc(harness.Cases(t), func(c harness.Case) bool {
			return !c.Core || c.Headers["Content-Security-Policy"] != ""
		}))
	})
}

// playCases runs each case that applies to p's mode as a subtest. Some need p
// to have --allow-eval.
func playCases(t *testing.T, p *harness.Product, cases []harness.Case) {
	t.Helper()
	for _, c := range cases {
		if slices.Contains(c.NotIn, p.Mode) {
			continue
		}
		t.Run(c.Name, func(t *testing.T) {
			site := harness.NewSite(t, nil) // An origin of its own keeps out other cases' storage and late writes.
			defer p.CloseTabs(t)
			reply := c.Play(t, p, site)
			if faults := c.Faults(p.Mode, reply, site.Writes()); faults != nil {
				t.Error(strings.Join(faults, "; "))
			}
			t.Log(reply.Text)
		})
	}
}
