//go:build linux && stress

package stress

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"tabproof/test/harness"
)

func TestStressFaultsInMidStep(t *testing.T) { playFaults(t, harness.Modes...) }

func TestStressCrowdAtLength(t *testing.T) { playCrowd(t, 100) }

func TestStressNoisyPagesAtLength(t *testing.T) { playNoisyPages(t, 50, harness.Modes...) }

// TestStressLeaksNoGoroutine compares a server that met each fault once with
// one that met it five times: a leak grows with the count, and nothing else does.
func TestStressLeaksNoGoroutine(t *testing.T) {
	const more = 4
	for _, mode := range harness.Modes {
		t.Run(string(mode), func(t *testing.T) {
			after := func(rounds int) (stacks []string) {
				p := harness.Start(t, harness.Options{Mode: mode})
				for range rounds {
					surviveFaults(t, p)
				}
				harness.Until(t, "every tab to go", func() bool { return len(p.Tabs(t)) == 0 })
				time.Sleep(2 * time.Second) // for the goroutines that are on their way out
				for _, stack := range p.Process.Goroutines(t) {
					if strings.Contains(stack, "\ncreated by ") && !strings.Contains(stack, "\ncreated by runtime.") {
						stacks = append(stacks, stack)
					}
				}
				return stacks
			}
			once, often := after(1), after(1+more)
			if len(once) == 0 || len(often)-len(once) >= more {
				t.Errorf("%d goroutines after one round and %d after %d:\n%s", len(once), len(often), 1+more, strings.Join(often, "\n"))
			}
		})
	}
}

// TestStressLongListRepliesInTime has 20 steps of three seconds each, which would outlast a client's minute.
func TestStressLongListRepliesInTime(t *testing.T) {
	site := harness.NewSite(t, harness.Pages{"/": `<button onclick="fetch('/api/200?delay=3000',{method:'POST'}).then(()=>this.append('.'))">Go</button>`})
	p := harness.Start(t, harness.Options{})
	p.Open(t, site.URL)
	step := harness.Args{"action": "click", "target": "button", "expect": harness.Args{"request": "POST /api/200"}}
	reply := p.Call(t, "browser_act", harness.Args{"steps": slices.Repeat([]harness.Args{step}, 20)}).Want(t, "ambiguous/incomplete")
	reply.Shows(t, fmt.Sprintf("Send the rest, from step %d,", site.Writes()+1))
}
