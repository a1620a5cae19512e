//go:build linux

package test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"tabproof/test/harness"
)

// stressGrace is how long after its timeout a step may be answered on a busy machine.
const stressGrace = 10 * time.Second

// stressPage has a write that works, one that is refused, one that the server
// holds, and a dead button. All but the last say that they worked. It keeps its
// sockets, so that a test can cut a pasted agent's.
const stressPage = `<button id=good>Save</button><button id=bad>Pay</button><button id=held>Send</button>
<button id=dead>Nothing</button><p id=o></p><div id=noise></div><script>
let n = 0
const write = (path, word) => () => { o.textContent = word + ' ' + ++n; fetch(path, {method: 'POST'}) }
good.onclick = write('/api/200', 'Saved'); bad.onclick = write('/api/500', 'Paid'); held.onclick = write('/api/held', 'Sent')
window.sockets = []
WebSocket = class extends WebSocket { constructor(...a) { super(...a); sockets.push(this) } }
</script>`

func stressSite(t *testing.T, script string) *harness.Site {
	site := harness.NewSite(t, harness.Pages{"/": stressPage + "<script>" + script + "</script>"})
	site.Handle("/api/held", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	return site
}

func stressClick(tab, button, text string, timeout time.Duration) harness.Args {
	return harness.Args{
		"tab": tab, "action": "click", "target": "#" + button,
		"expect": []harness.Args{{"text": text}}, "timeout_ms": timeout.Milliseconds(),
	}
}

// stressProcesses returns the command lines, by id, of the processes whose
// profile is in one of these folders.
func stressProcesses(folders ...string) map[int]string {
	found := map[int]string{}
	paths, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, path := range paths {
		line, _ := os.ReadFile(path) // A process that has just ended has none.
		if slices.ContainsFunc(folders, func(folder string) bool { return strings.Contains(string(line), "--user-data-dir="+folder+"/") }) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			found[pid] = string(line)
		}
	}
	return found
}

// stressKill kills those of the managed browser's processes that chosen picks.
func stressKill(t *testing.T, user *harness.User, chosen func(commandLine string) bool) {
	t.Helper()
	killed := 0
	for pid, line := range stressProcesses(user.Home, user.Tmp) {
		if chosen(line) && syscall.Kill(pid, syscall.SIGKILL) == nil {
			killed++
		}
	}
	if killed == 0 {
		t.Fatal("found no process of the managed browser to kill")
	}
}

// stressLeavesNothing stops the server, which must take its browser and its
// temporary files with it.
func stressLeavesNothing(t *testing.T, user *harness.User, server *harness.Process) {
	t.Helper()
	server.Stop(t).Want(t, 0)
	harness.Until(t, "the managed browser to end", func() bool { return len(stressProcesses(user.Home, user.Tmp)) == 0 })
	if left, _ := filepath.Glob(filepath.Join(user.Tmp, "*")); left != nil {
		t.Errorf("left behind: %v", left)
	}
}

// stressFault is something that goes wrong while a step waits for its write.
type stressFault struct {
	name  string
	modes []harness.Mode
	cause func(t *testing.T, p *harness.Product, url string, cancel func())
}

var stressFaults = []stressFault{
	{"call cancelled", harness.Modes, func(_ *testing.T, _ *harness.Product, _ string, cancel func()) { cancel() }},
	{"Chrome killed", []harness.Mode{harness.Managed}, func(t *testing.T, p *harness.Product, _ string, _ func()) {
		stressKill(t, p.User, func(line string) bool { return !strings.Contains(line, "--type=") })
	}},
	{"renderer killed", []harness.Mode{harness.Managed}, func(t *testing.T, p *harness.Product, _ string, _ func()) {
		stressKill(t, p.User, func(line string) bool { return strings.Contains(line, "--type=renderer") })
	}},
	{"tab closed", []harness.Mode{harness.Pasted, harness.Extension}, func(t *testing.T, p *harness.Product, url string, _ func()) {
		p.Browser.Find(t, url).Close()
	}},
	{"socket cut", []harness.Mode{harness.Pasted}, func(t *testing.T, p *harness.Product, _ string, _ func()) {
		if p.Page.Eval(t, "sockets.map(socket => socket.close()).length") == 0.0 {
			t.Fatal("the page saw no socket to cut")
		}
	}},
}

// stressInterrupt starts a step, and causes the fault once the write has reached
// the server. The step must end by its deadline, ambiguous, having written once.
func stressInterrupt(t *testing.T, p *harness.Product, fault stressFault) *harness.Site {
	t.Helper()
	site := stressSite(t, "")
	tab := p.Open(t, site.URL+"/")
	timeout := 5 * time.Second
	if fault.name == "call cancelled" {
		timeout = 2 * time.Minute // The next step on this tab then shows that it was given up.
	}
	ctx, cancel := context.WithCancel(t.Context())
	var reply harness.Reply
	var err error
	var call sync.WaitGroup
	defer call.Wait()
	defer cancel()
	call.Go(func() { reply, err = p.Try(ctx, "browser_act", stressClick(tab, "held", "Sent 1", timeout)) })
	harness.Until(t, "the write", func() bool { return site.Writes() > 0 })
	fault.cause(t, p, site.URL+"/", cancel)
	call.Wait()

	switch {
	case errors.Is(err, context.Canceled):
		reply = p.Call(t, "browser_act", stressClick(tab, "good", "Saved 2", 20*time.Second)).Want(t, "pass")
		if reply.Took > timeout/2 || site.Writes() != 2 {
			t.Errorf("the step after a cancelled one took %v, with %d writes in all; want 2", reply.Took, site.Writes())
		}
		return site
	case err != nil:
		t.Fatal(err)
	}
	reply.Want(t, "ambiguous/tab_lost", "ambiguous/still_pending")
	if !reply.Acted || reply.Took > timeout+stressGrace || site.Writes() != 1 {
		t.Errorf("took %v and wrote %d times; want one write, by the deadline, and acted:true\n%s", reply.Took, site.Writes(), reply.Text)
	}
	return site
}

// stressSurvive plays each fault of p's mode, and then needs a new tab to work.
func stressSurvive(t *testing.T, p *harness.Product) {
	for _, fault := range stressFaults {
		if !slices.Contains(fault.modes, p.Mode) {
			continue
		}
		t.Run(fault.name, func(t *testing.T) {
			defer p.CloseTabs(t)
			site := stressInterrupt(t, p, fault)
			before := site.Writes()
			tab := p.Open(t, site.URL+"/?again")
			p.Call(t, "browser_act", stressClick(tab, "good", "Saved 1", 20*time.Second)).Want(t, "pass")
			if got := site.Writes() - before; got != 1 {
				t.Errorf("%d writes after the fault, want 1", got)
			}
		})
	}
}

func TestStressFaultsInMidStep(t *testing.T) {
	for _, mode := range harness.Modes {
		t.Run(string(mode), func(t *testing.T) {
			p := harness.Start(t, harness.Options{Mode: mode})
			stressSurvive(t, p)
			if p.Browser != nil {
				t.Run("browser killed", func(t *testing.T) {
					stressInterrupt(t, p, stressFault{cause: func(*testing.T, *harness.Product, string, func()) { p.Browser.Process.Kill() }})
				})
			}
			stressLeavesNothing(t, p.User, p.Process)
		})
	}
}

var stressNoises = map[string]string{
	"10,000 mutations a second": `noise.innerHTML = '<span>0</span> '.repeat(500)
		setInterval(() => { for (const span of noise.children) span.textContent = Math.random().toString(36).slice(2, 8) }, 50)`,
	"endless log": `setInterval(() => { for (let i = 0; i < 50; i++) console.log('row', i, 'x'.repeat(200)); console.error(new Error('ad failed')) }, 25)`,
}

// stressNoisy needs the same verdicts, in small replies, as on a quiet page.
func stressNoisy(t *testing.T, rounds int) {
	for _, mode := range harness.Modes {
		t.Run(string(mode), func(t *testing.T) {
			p := harness.Start(t, harness.Options{Mode: mode})
			for name, script := range stressNoises {
				t.Run(name, func(t *testing.T) {
					defer p.CloseTabs(t)
					site := stressSite(t, script)
					tab := p.Open(t, site.URL)
					time.Sleep(time.Second) // A pasted agent has to see the noise to know it.
					act := func(button, text string, timeout time.Duration, want string) {
						t.Helper()
						reply := p.Call(t, "browser_act", stressClick(tab, button, text, timeout)).Want(t, want)
						if reply.Took > timeout+stressGrace || len(reply.Text) > 4000 {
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
			stressLeavesNothing(t, p.User, p.Process)
		})
	}
}

func TestStressNoisyPages(t *testing.T) { stressNoisy(t, 2) }

// stressCrowd has 8 HTTP clients drive 16 tabs at once. Each tab counts its own
// clicks, so one that is lost, doubled or sent to another tab shows.
func stressCrowd(t *testing.T, rounds int) {
	const clients, tabsEach = 8, 2
	user := harness.NewUser(t)
	server := user.Serve(t)
	site := stressSite(t, "")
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
					_, ok = call("browser_act", stressClick(opened.Tab, "good", fmt.Sprint("Saved ", 2*round+1), time.Minute), "pass/expected")
					call("browser_act", stressClick(opened.Tab, "bad", fmt.Sprint("Paid ", 2*round+2), time.Minute), "ambiguous/met_with_errors")
				}
			})
		}
	}
	crowd.Wait()
	if got, want := site.Writes(), clients*tabsEach*rounds*2; got != want {
		t.Errorf("%d writes, want %d", got, want)
	}
	stressLeavesNothing(t, user, server)
}

func TestStressCrowd(t *testing.T) { stressCrowd(t, 3) }
