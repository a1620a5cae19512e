//go:build linux && stress

package stress

import (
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
