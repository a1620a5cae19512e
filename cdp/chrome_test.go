package cdp

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"

	"tabproof/snippet"
	"tabproof/test/harness"
)

const holdBrowserVariable = "CDP_TEST_HOLD_PROFILE"

// holdBrowser is the test binary playing a tabproof that is about to be killed.
func holdBrowser() {
	c := New(Options{Headless: true, Path: os.Getenv("TABPROOF_CHROME"), Profile: os.Getenv(holdBrowserVariable)})
	_, err := c.NewTab(context.Background())
	fmt.Println("started:", err)
	time.Sleep(time.Minute)
	os.Exit(1)
}

func TestCallersShareOneLaunchAndACrashIsSurvived(t *testing.T) {
	c, ctx := headless(t, Options{Profile: harness.TempDir(t)}), patient(t)
	if c.State().Running {
		t.Fatal("New started the browser")
	}
	tabs := make([]*Tab, 3)
	var callers sync.WaitGroup
	for i := range tabs {
		callers.Go(func() { tabs[i], _ = c.NewTab(ctx) })
	}
	callers.Wait()
	if slices.Contains(tabs, nil) || tabs[0].browser != tabs[1].browser || tabs[0].browser != tabs[2].browser {
		t.Fatalf("the tabs are not all of one browser: %v", tabs)
	}
	check(t, c.current.process.cmd.Process.Kill())
	blankTab, err := c.NewTab(ctx)
	check(t, err)
	if state := c.State(); !closed(tabs[0].Done()) || closed(blankTab.Done()) || !state.Running || state.Notice != "" {
		t.Errorf("after the restart the state is %+v", state)
	}
}

func TestLoginsSurviveAndASecondProcessIsTold(t *testing.T) {
	site, options := harness.NewSite(t, harness.Pages{"/": ""}), Options{Profile: harness.TempDir(t)}
	first := headless(t, options)
	d := blank(t, first).load(site.URL)
	d.eval(`document.cookie = "session=1"; document.cookie = "kept=2; max-age=999"; localStorage.token = 3`)
	check(t, d.Close(d.ctx))

	second := headless(t, options)
	blank(t, second).load(site.URL).wantValue("document.cookie", "")
	state := second.State()
	check(t, second.Close())
	if _, err := os.Stat(state.Profile); state.Notice == "" || err == nil {
		t.Errorf("the second browser's state was %+v, and its profile is left: %v", state, err == nil)
	}

	first.Stop()
	blank(t, first).load(site.URL).wantValue(`[...document.cookie.split("; ").sort(), localStorage.token]`, "[kept=2 session=1 3]")
}

func TestLaterSessionFileIsLeftAlone(t *testing.T) {
	profile := harness.TempDir(t)
	file, content := filepath.Join(profile, sessionFile), `{"format":2,"cookies":{}}`
	check(t, os.WriteFile(file, []byte(content), 0o600))
	c := headless(t, Options{Profile: profile})
	blank(t, c)
	notice := c.State().Notice
	check(t, c.Close())
	if data, _ := os.ReadFile(file); string(data) != content || !strings.Contains(notice, "format 2") {
		t.Errorf("the file holds %s, and the notice is %q", data, notice)
	}
}

func TestOnlyAbandonedProfilesAreRemoved(t *testing.T) {
	parent := t.TempDir()
	for _, name := range []string{temporaryPrefix + "live", temporaryPrefix + "dead", "other"} {
		p, err := lockProfile(filepath.Join(parent, name))
		check(t, err)
		if strings.HasSuffix(name, "live") {
			t.Cleanup(p.release)
		} else {
			p.release()
		}
	}
	removeStaleProfiles(parent, time.Now().Add(2*staleAfter))
	left, _ := filepath.Glob(filepath.Join(parent, "*"))
	if want := []string{filepath.Join(parent, "other"), filepath.Join(parent, temporaryPrefix+"live")}; !slices.Equal(left, want) {
		t.Errorf("left %q, want %q", left, want)
	}
}

func TestRendererCrashEndsCalls(t *testing.T) {
	d, _ := show(t, "", nil)
	failed := make(chan error)
	go func() { failed <- d.Call(d.ctx, "", `new Promise(() => say("waiting"))`, nil, nil) }()
	d.want("waiting")
	post(d.session, page.Crash, protocol.Empty{})
	if err := <-failed; !errors.Is(err, snippet.ErrClosed) || !closed(d.Done()) {
		t.Errorf("got %v, want ErrClosed", err)
	}
}

func TestFrozenTabTimesOutAndCloses(t *testing.T) {
	d, site := show(t, "", nil)
	ctx, cancel := context.WithTimeout(d.ctx, 200*time.Millisecond)
	defer cancel()
	if err := d.Call(ctx, "", "for (;;);", nil, nil); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want the deadline", err)
	}
	check(t, d.Close(d.ctx))
	if err := d.Click(d.ctx, snippet.Point{}, "", 1, nil); !errors.Is(err, snippet.ErrClosed) {
		t.Errorf("got %v, want ErrClosed", err)
	}
	blank(t, common).load(site.URL).wantValue("1 + 1", "2")
}

func TestTrial(t *testing.T) {
	if version, err := Trial(patient(t), Options{Path: harness.Chrome(t)}); !strings.Contains(version, "/") || err != nil {
		t.Errorf("Trial = %q, %v", version, err)
	}
	_, err := Trial(patient(t), Options{Path: filepath.Join(t.TempDir(), "absent")})
	wantReason(t, err, browserMissing)
}

func TestRemoteBrowserIsLeftRunning(t *testing.T) {
	port := harness.FreePort(t)
	address := fmt.Sprintf("http://127.0.0.1:%d", port)
	_, err := Trial(patient(t), Options{URL: address})
	wantReason(t, err, browserFailed)

	theirs := harness.StartBrowser(t, fmt.Sprintf("--remote-debugging-port=%d", port))
	site := harness.NewSite(t, harness.Pages{"/": "", "/ours": ""})
	before := theirs.Open(t, site.URL)
	c := ownChrome(t, Options{URL: address})
	blank(t, c).load(site.URL+"/ours").wantValue("location.pathname", "/ours")
	for _, tab := range []*harness.Page{before, theirs.Open(t, site.URL)} {
		if tab.Eval(t, "typeof __tabproof") != "undefined" {
			t.Error("a tab that is not ours has the agent")
		}
	}
	check(t, c.Close())
	harness.Until(t, "our tab to close", func() bool {
		return !slices.ContainsFunc(theirs.Targets(t), func(x harness.Target) bool { return strings.HasSuffix(x.URL, "/ours") })
	})
	before.Until(t, "true")
}

func TestCandidates(t *testing.T) {
	getenv := func(name string) string {
		return map[string]string{"HOME": "/Users/a", "ProgramFiles(x86)": `C:\P`}[name]
	}
	for system, want := range map[string]string{
		"linux":   "/Users/a/.local/share/flatpak/exports/bin/org.chromium.Chromium",
		"darwin":  "/Users/a/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
		"windows": `C:\P\Microsoft\Edge\Application\msedge.exe`,
	} {
		if got := candidates(system, getenv); !slices.Contains(got, want) {
			t.Errorf("%s: %q lacks %q", system, got, want)
		}
	}
}
