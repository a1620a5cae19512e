//go:build linux

package stress

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"tabproof/test/harness"
)

var noises = map[string]string{
	"10,000 mutations a second": `noise.innerHTML = '<span>0</span> '.repeat(500)
		setInterval(() => { for (const span of noise.children) span.textContent = Math.random().toString(36).slice(2, 8) }, 50)`,
	"endless log": `setInterval(() => { for (let i = 0; i < 50; i++) console.log('row', i, 'x'.repeat(200)); console.error(new Error('ad failed')) }, 25)`,
}

// playNoisyPages needs the same verdicts, in small replies, as on a quiet page.
func playNoisyPages(t *testing.T, rounds int, modes ...harness.Mode) {
	for _, mode := range modes {
		t.Run(string(mode), func(t *testing.T) {
			p := harness.Start(t, harness.Options{Mode: mode})
			for name, script := range noises {
				t.Run(name, func(t *testing.T) {
					defer p.CloseTabs(t)
					site := newSite(t, script)
					tab := p.Open(t, site.URL)
					time.Sleep(time.Second) // An agent that was just pasted needs time to learn which parts change by themselves.
					act := func(button, text string, timeout time.Duration, want string) {
						t.Helper()
						reply := p.Call(t, "browser_act", click(tab, button, text, timeout)).Want(t, want)
						if reply.Took > timeout+grace || len(reply.Text) > 4000 {
							t.Errorf("took %v and %d bytes: %s", reply.Took, len(reply.Text), reply.Text)
						}
					}
					for round := range rounds {
						act("good", fmt.Sprint("Saved ", 2*round+1), 20*time.Second, "pass/expected")
						act("bad", fmt.Sprint("Paid ", 2*round+2), 20*time.Second, "ambiguous/met_with_errors")
					}
					act("dead", "Done", 3*time.Second, "fail/no_effect")
					if got := site.Writes(); got != 2*rounds {
						t.Errorf("%d writes, want %d", got, 2*rounds)
					}
				})
			}
			wantCleanStop(t, p.User, p.Process)
		})
	}
}

func TestNoisyPages(t *testing.T) { playNoisyPages(t, 2, harness.Managed) }

// playCrowd has 8 HTTP clients drive 16 tabs at once. Each tab counts its own
// clicks, so one that is lost, doubled or sent to another tab shows.
func playCrowd(t *testing.T, rounds int) {
	const clients, tabsEach = 8, 2
	user := harness.NewUser(t)
	server := user.Serve(t)
	site := newSite(t, "")
	var crowd sync.WaitGroup
	for range clients {
		client := user.Dial(t, harness.ClientOptions{})
		call := func(tool string, args harness.Args, want string) (harness.Reply, bool) {
			reply, err := client.Try(t.Context(), tool, args)
			if err != nil || !reply.Is(want) {
				t.Errorf("%s %v: got %s (%v), want %s\n%s", tool, args, reply.Outcome(), err, want, reply.Text)
				return reply, false
			}
			return reply, true
		}
		for range tabsEach {
			crowd.Go(func() {
				opened, ok := call("browser_open", harness.Args{"url": site.URL, "new_tab": true, "snapshot": false}, "pass")
				for round := 0; ok && round < rounds; round++ {
					_, ok = call("browser_act", click(opened.Tab, "good", fmt.Sprint("Saved ", 2*round+1), time.Minute), "pass/expected")
					call("browser_act", click(opened.Tab, "bad", fmt.Sprint("Paid ", 2*round+2), time.Minute), "ambiguous/met_with_errors")
				}
			})
		}
	}
	crowd.Wait()
	if got, want := site.Writes(), clients*tabsEach*rounds*2; got != want {
		t.Errorf("%d writes, want %d", got, want)
	}
	wantCleanStop(t, user, server)
}

func TestCrowd(t *testing.T) { playCrowd(t, 3) }
