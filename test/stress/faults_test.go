//go:build linux

package stress

import (
	"context"
	"errors"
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

// grace is how long after its timeout a step may be answered on a busy machine.
const grace = 10 * time.Second

// writesPage has a write that works, one that is refused, one that the server
// holds, and a dead button. All but the last say that they worked. It keeps its
// sockets, so that a test can cut a pasted agent's.
const writesPage = `<button id=good>Save</button><button id=bad>Pay</button><button id=held>Send</button>
<button id=dead>Nothing</button><p id=o></p><div id=noise></div><script>
let n = 0
const write = (path, word) => () => { o.textContent = word + ' ' + ++n; fetch(path, {method: 'POST'}) }
good.onclick = write('/api/200', 'Saved'); bad.onclick = write('/api/500', 'Paid'); held.onclick = write('/api/held', 'Sent')
window.sockets = []
WebSocket = class extends WebSocket { constructor(...a) { super(...a); sockets.push(this) } }
</script>`

func newSite(t *testing.T, script string) *harness.Site {
	site := harness.NewSite(t, harness.Pages{"/": writesPage + "<script>" + script + "</script>"})
	site.Handle("/api/held", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	return site
}

func click(tab, button, text string, timeout time.Duration) harness.Args {
	return harness.Args{
		"tab": tab, "action": "click", "target": "#" + button,
		"expect": []harness.Args{{"text": text}}, "timeout_ms": timeout.Milliseconds(),
	}
}

// browserProcesses returns the command lines, by id, of the processes whose
// profile is in one of these folders.
func browserProcesses(folders ...string) map[int]string {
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

// killManaged kills those of the managed browser's processes that chosen picks.
func killManaged(t *testing.T, user *harness.User, chosen func(commandLine string) bool) {
	t.Helper()
	killed := 0
	for pid, line := range browserProcesses(user.Home, user.Tmp) {
		if chosen(line) && syscall.Kill(pid, syscall.SIGKILL) == nil {
			killed++
		}
	}
	if killed == 0 {
		t.Fatal("found no process of the managed browser to kill")
	}
}

// wantCleanStop stops the server, which must take its browser and its
// temporary files with it.
func wantCleanStop(t *testing.T, user *harness.User, server *harness.Process) {
	t.Helper()
	server.Stop(t).Want(t, 0)
	harness.Until(t, "the managed browser to end", func() bool { return len(browserProcesses(user.Home, user.Tmp)) == 0 })
	if left, _ := filepath.Glob(filepath.Join(user.Tmp, "*")); left != nil {
		t.Errorf("left behind: %v", left)
	}
}

// fault is something that goes wrong while a step waits for its write.
type fault struct {
	name  string
	modes []harness.Mode
	cause func(t *testing.T, p *harness.Product, url string, cancel func())
}

var faults = []fault{
	{"call cancelled", harness.Modes, func(_ *testing.T, _ *harness.Product, _ string, cancel func()) { cancel() }},
	{"Chrome killed", []harness.Mode{harness.Managed}, func(t *testing.T, p *harness.Product, _ string, _ func()) {
		killManaged(t, p.User, func(line string) bool { return !strings.Contains(line, "--type=") })
	}},
	{"renderer killed", []harness.Mode{harness.Managed}, func(t *testing.T, p *harness.Product, _ string, _ func()) {
		killManaged(t, p.User, func(line string) bool { return strings.Contains(line, "--type=renderer") })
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

// interrupt starts a step, and causes the fault once the write has reached
// the server. The step must end by its deadline, ambiguous, having written once.
func interrupt(t *testing.T, p *harness.Product, f fault) *harness.Site {
	t.Helper()
	site := newSite(t, "")
	tab := p.Open(t, site.URL+"/")
	timeout := 5 * time.Second
	if f.name == "call cancelled" {
		timeout = 2 * time.Minute // If cancelling did not end the step, the tab's next one would queue for this long.
	}
	ctx, cancel := context.WithCancel(t.Context())
	var reply harness.Reply
	var err error
	var call sync.WaitGroup
	defer call.Wait()
	defer cancel()
	call.Go(func() { reply, err = p.Try(ctx, "browser_act", click(tab, "held", "Sent 1", timeout)) })
	harness.Until(t, "the write", func() bool { return site.Writes() > 0 })
	f.cause(t, p, site.URL+"/", cancel)
	call.Wait()

	switch {
	case errors.Is(err, context.Canceled):
		reply = p.Call(t, "browser_act", click(tab, "good", "Saved 2", 20*time.Second)).Want(t, "pass")
		if reply.Took > timeout/2 || site.Writes() != 2 {
			t.Errorf("the step after a cancelled one took %v, with %d writes in all; want 2", reply.Took, site.Writes())
		}
		return site
	case err != nil:
		t.Fatal(err)
	}
	reply.Want(t, "ambiguous/tab_lost", "ambiguous/still_pending")
	if !reply.Acted || reply.Took > timeout+grace || site.Writes() != 1 {
		t.Errorf("took %v and wrote %d times; want one write, by the deadline, and acted:true\n%s", reply.Took, site.Writes(), reply.Text)
	}
	return site
}

// surviveFaults plays each fault of p's mode, and then needs a new tab to work.
func surviveFaults(t *testing.T, p *harness.Product) {
	for _, f := range faults {
		if !slices.Contains(f.modes, p.Mode) {
			continue
		}
		t.Run(f.name, func(t *testing.T) {
			defer p.CloseTabs(t)
			site := interrupt(t, p, f)
			before := site.Writes()
			tab := p.Open(t, site.URL+"/?again")
			p.Call(t, "browser_act", click(tab, "good", "Saved 1", 20*time.Second)).Want(t, "pass")
			if got := site.Writes() - before; got != 1 {
				t.Errorf("%d writes after the fault, want 1", got)
			}
		})
	}
}

// playFaults has a new product meet each fault, and then the death of the user's browser.
func playFaults(t *testing.T, modes ...harness.Mode) {
	for _, mode := range modes {
		t.Run(string(mode), func(t *testing.T) {
			p := harness.Start(t, harness.Options{Mode: mode})
			surviveFaults(t, p)
			if p.Browser != nil {
				t.Run("browser killed", func(t *testing.T) {
					interrupt(t, p, fault{cause: func(*testing.T, *harness.Product, string, func()) { p.Browser.Process.Kill() }})
				})
			}
			wantCleanStop(t, p.User, p.Process)
		})
	}
}

// test/commands and test/extension interrupt a step in the other kinds of tab.
func TestFaultsInAPastedTab(t *testing.T) { playFaults(t, harness.Pasted) }
