package cdp

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"tabproof/test/harness"
)

func processesOn(profile string) (n int) {
	commands, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, path := range commands {
		if command, _ := os.ReadFile(path); bytes.Contains(command, []byte("--user-data-dir="+profile)) {
			n++
		}
	}
	return n
}

func TestNoProcessOutlivesAKill(t *testing.T) {
	profile := harness.TempDir(t)
	cmd := exec.Command(os.Args[0])
	cmd.Env = append(os.Environ(), holdBrowserVariable+"="+profile, "TMPDIR="+harness.TempDir(t))
	holder := harness.Spawn(t, cmd)
	harness.Until(t, "the launch", func() bool { return strings.Contains(holder.Stdout.String(), "started") })
	if processesOn(profile) == 0 {
		t.Fatalf("no browser runs: %s", holder.Stdout.String())
	}
	holder.Kill()
	harness.Until(t, "the browser to end", func() bool { return processesOn(profile) == 0 })

	c := headless(t, Options{Profile: profile})
	blank(t, c)
	notice := c.State().Notice
	check(t, c.Close())
	if n := processesOn(profile); n > 0 || notice != "" {
		t.Errorf("the next run left %d processes, with the notice %q", n, notice)
	}
}

func TestFailedLaunchQuotesTheBrowser(t *testing.T) {
	t.Setenv("DISPLAY", "")
	t.Setenv("WAYLAND_DISPLAY", "")
	c := ownChrome(t, Options{Path: harness.Chrome(t)})
	_, err := c.NewTab(patient(t))
	if hint := wantReason(t, err, browserFailed); !strings.Contains(hint, "X server") || !strings.Contains(hint, "--headless") {
		t.Errorf("the hint is %q", hint)
	}
	c.SetOptions(Options{Path: harness.Chrome(t), Headless: true})
	blank(t, c)
}

func TestVisibleBrowserKeepsLoginsPastItsLastTab(t *testing.T) {
	x := harness.Spawn(t, exec.Command("Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1400x1000x24"))
	harness.Until(t, "the display", func() bool { return strings.HasSuffix(x.Stdout.String(), "\n") })
	t.Setenv("DISPLAY", ":"+strings.TrimSpace(x.Stdout.String()))
	site := harness.NewSite(t, harness.Pages{"/": `<button onclick="document.cookie = 'session=1'">in</button>`})
	c := ownChrome(t, Options{Path: harness.Chrome(t)})
	first := blank(t, c).load(site.URL)
	first.click("button")
	check(t, first.Focus(first.ctx))
	check(t, first.Close(first.ctx))
	blank(t, c).load(site.URL).wantValue("document.cookie", "session=1")
}
