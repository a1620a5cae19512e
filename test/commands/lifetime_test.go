//go:build linux

package commands

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"tabproof/test/harness"
)

// descendants lists the live descendants of a process whose command line holds part.
func descendants(parent int, part string) (pids []int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", parent))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for field := range strings.FieldsSeq(string(children)) {
			pid, _ := strconv.Atoi(field)
			if isRunning(pid, part) {
				pids = append(pids, pid)
			}
			pids = append(pids, descendants(pid, part)...)
		}
	}
	return pids
}

// isRunning is false for a zombie, whose command line is empty.
func isRunning(pid int, part string) bool {
	line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	return len(line) > 0 && bytes.Contains(line, []byte(part))
}

func killDescendants(t *testing.T, p *harness.Product, part string) {
	t.Helper()
	pids := descendants(p.Process.PID(), part)
	if len(pids) == 0 {
		t.Fatalf("the product has no process with %q", part)
	}
	for _, pid := range pids {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
}

var pages = harness.Pages{
	"/": `<button id=ok onclick="this.append('!')">Go</button><button id=freeze onclick="for(;;);">Freeze</button>
		<button id=slow onclick="fetch('/api/200?delay=100000',{method:'POST'})">Slow</button>`,
	"/remember": `<script>localStorage.kept = 'remembered'</script>`,
	"/recall":   `<script>document.write('<h1>' + (localStorage.kept ?? 'a stranger') + '</h1>')</script>`,
}

func TestTheServerOutlivesItsPages(t *testing.T) {
	site := harness.NewSite(t, pages)
	p := harness.Start(t, harness.Options{})
	reopen := func(t *testing.T) {
		t.Helper()
		p.Call(t, "browser_open", harness.Args{"url": site.URL}).Want(t, "pass")
		p.Call(t, "browser_act", `{"action":"click","target":"#ok","expect":{"text":"Go!"}}`).Want(t, "pass")
	}
	reopen(t)
	t.Run("frozen", func(t *testing.T) {
		p.Call(t, "browser_act", `{"action":"click","target":"#freeze","expect":{"text":"Never"},"timeout_ms":1000}`).Want(t, "ambiguous")
		p.Call(t, "browser_act", `{"action":"click","target":"#ok","timeout_ms":500}`).Want(t, "error", "fail", "ambiguous")
		p.Call(t, "browser_snapshot", nil).Want(t, "error")
		p.Call(t, "browser_tabs", nil).Shows(t, site.URL)
		reopen(t)
	})
	for name, part := range map[string]string{"crashed page": "--type=renderer", "crashed browser": ""} {
		t.Run(name, func(t *testing.T) {
			site.ResetWrites()
			var wg sync.WaitGroup
			wg.Go(func() {
				if r, err := p.Try(t.Context(), "browser_act", `{"action":"click","target":"#slow","timeout_ms":50000}`); err != nil || !r.Is("ambiguous/tab_lost") {
					t.Errorf("got %s, %v; want tab_lost", r.Text, err)
				}
			})
			harness.Until(t, "the click's write", func() bool { return site.Writes() == 1 })
			killDescendants(t, p, part)
			wg.Wait()
			reopen(t)
		})
	}
	t.Run("hung browser", func(t *testing.T) {
		hung := descendants(p.Process.PID(), "--remote-debugging-pipe")[0]
		if err := syscall.Kill(hung, syscall.SIGSTOP); err != nil {
			t.Fatal(err)
		}
		p.Call(t, "browser_open", harness.Args{"url": site.URL}).Want(t, "pass").Shows(t, "stopped answering")
		if isRunning(hung, "") {
			t.Error("the hung browser was left running")
		}
	})
}

func TestNoProcessIsLeftBehind(t *testing.T) {
	site := harness.NewSite(t, pages)
	for name, end := range map[string]func(*testing.T, *harness.Process){
		"input closes": func(t *testing.T, p *harness.Process) { p.Stop(t).Want(t, 0) },
		"SIGTERM":      func(t *testing.T, p *harness.Process) { p.Signal(syscall.SIGTERM); p.Wait(t).Want(t, 0) },
		"SIGKILL":      func(_ *testing.T, p *harness.Process) { p.Kill() },
	} {
		t.Run(name, func(t *testing.T) {
			p := harness.Start(t, harness.Options{})
			p.Open(t, site.URL)
			site.ResetWrites()
			var wg sync.WaitGroup
			defer wg.Wait()
			wg.Go(func() {
				_, _ = p.Try(t.Context(), "browser_act", `{"action":"click","target":"#slow","timeout_ms":120000}`)
			})
			harness.Until(t, "the click's write", func() bool { return site.Writes() == 1 })
			browser := descendants(p.Process.PID(), "")
			if len(browser) == 0 {
				t.Error("no browser process was found")
			}
			end(t, p.Process)
			for _, pid := range browser {
				harness.Until(t, "the browser to end", func() bool { return !isRunning(pid, "") })
			}
		})
	}
}

func TestTheProfileIsKeptAndNeverShared(t *testing.T) {
	site := harness.NewSite(t, pages)
	u := harness.NewUser(t)
	first, second := harness.Start(t, harness.Options{User: u}), harness.Start(t, harness.Options{User: u})
	first.Call(t, "browser_open", harness.Args{"url": site.URL + "/remember"}).Want(t, "pass").Hides(t, "temporary")
	second.Call(t, "browser_open", harness.Args{"url": site.URL + "/recall"}).Want(t, "pass").Shows(t, "a stranger", "temporary")
	second.Process.Stop(t).Want(t, 0)
	first.Process.Stop(t).Want(t, 0)
	harness.Start(t, harness.Options{User: u}).Call(t, "browser_open", harness.Args{"url": site.URL + "/recall"}).Shows(t, "remembered")
}

func TestABrowserThatWillNotStart(t *testing.T) {
	u := harness.NewUser(t)
	broken := u.Write(t, "chrome", "#!/bin/sh\necho 'libnss3.so is missing' >&2\nexit 127\n")
	if err := os.Chmod(broken, 0o700); err != nil {
		t.Fatal(err)
	}
	for path, message := range map[string]string{broken: "libnss3.so is missing", broken + "-absent": "chrome-absent"} {
		p := harness.Start(t, harness.Options{User: u, Flags: []string{"--chrome", path}})
		p.Call(t, "browser_open", harness.Args{"url": harness.NewSite(t, nil).URL}).Want(t, "error").Shows(t, message).Hides(t, "internal_error")
		p.Call(t, "doctor", nil).Shows(t, `"ok":false`, message)
		u.Run(t, "doctor", "--chrome", path).Want(t, 1, "✗ browser", message)
		u.Run(t, "demo", "--chrome", path).Want(t, 2, message)
	}
}
