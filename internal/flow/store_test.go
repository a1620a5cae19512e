package flow

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func note(name, text string) Flow { return Flow{Name: name, Notes: text} }

// wantSaved compares the listed revisions, bundled ones aside, with want.
func wantSaved(t *testing.T, s *Store, want string) {
	t.Helper()
	var got []string
	for _, e := range must(s.List()) {
		if e.Source != "bundled" {
			got = append(got, e.ID+" "+e.Status())
		}
	}
	if strings.Join(got, ", ") != want {
		t.Errorf("the store has %q, want %q", got, want)
	}
}

func succeeds(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestFormat1Opens(t *testing.T) {
	s := NewStore("testdata/format1")
	wantSaved(t, s, "order@1 suspected, order@2 draft")
	e := must(s.Enabled("order"))
	if want := string(must(os.ReadFile(s.revisionPath("order", 1)))); string(e.JSON()) != want {
		t.Errorf("it reads back as\n%s", e.JSON())
	}
}

func TestAChainHasOneEnabled(t *testing.T) {
	s, ctx := NewStore(t.TempDir()), t.Context()
	must(s.Save(ctx, note("a", "1"), "", "model"))
	_, err := s.Enabled("a")
	wantError(t, err, "tabproof flow enable a")
	must(s.Enable(ctx, "a"))
	must(s.Save(ctx, note("a", "2"), "", "model"))
	must(s.Save(ctx, note("a", "2"), "", "model"))
	wantSaved(t, s, "a@1 enabled, a@2 draft")
	_, err = s.Enabled("a@2")
	wantError(t, err, "draft")

	if b := must(s.Save(ctx, note("b", "3"), "a", "model")); b.Previous != "a@1" {
		t.Errorf("b replaces %q", b.Previous)
	}
	must(s.Save(ctx, note("c", "4"), "b", "model"))
	succeeds(t, s.Delete(ctx, "b"))
	must(s.Enable(ctx, "c"))
	wantSaved(t, s, "a@2 draft, c@1 enabled")
	must(s.Enable(ctx, "a@1"))
	succeeds(t, s.Delete(ctx, "a@2"))
	wantSaved(t, s, "a@1 enabled, c@1 disabled")

	must(s.Save(ctx, note("other", "5"), "", "model"))
	_, err = s.Save(ctx, note("other", "6"), "a", "model")
	wantError(t, err, "no revision of a")
	_, err = s.Save(ctx, note("d", "6"), "gone", "model")
	wantError(t, err, "no flow named gone")
}

func TestThreeFailuresInARow(t *testing.T) {
	s, ctx := NewStore(t.TempDir()), t.Context()
	must(s.Save(ctx, note("a", "1"), "", "model"))
	must(s.Enable(ctx, "a"))
	for i, passed := range []bool{false, false, true, false, false, false, true} {
		succeeds(t, s.Ran(ctx, "a@1", passed))
		if e := must(s.Get("a")); e.Suspected != (i == 5) || (e.Warning() != "") != e.Suspected {
			t.Errorf("after run %d: %+v", i+1, e)
		}
	}
}

func TestOnlyAnEnabledFlowOverridesABundledOne(t *testing.T) {
	s, ctx := NewStore(t.TempDir()), t.Context()
	wantSource := func(want string) {
		t.Helper()
		if e, _ := s.Enabled("sign_in"); e.Source != want {
			t.Errorf("sign_in is from %q, want %q", e.Source, want)
		}
	}
	must(s.Save(ctx, note("sign_in", "mine"), "", "model"))
	wantSource("bundled")
	must(s.Enable(ctx, "sign_in"))
	wantSource("model")
	succeeds(t, s.Delete(ctx, "sign_in"))
	wantSource("bundled")
	wantError(t, s.Delete(ctx, "sign_in"), "disable")
	succeeds(t, s.Disable(ctx, "sign_in"))
	wantSource("")
}

func TestFind(t *testing.T) {
	s, ctx := NewStore(t.TempDir()), t.Context()
	for _, f := range []Flow{
		{Name: "home", Site: "shop.example", Task: "提交订单并付款"},
		{Name: "users", Site: "https://shop.example/admin/users", Task: "Deactivate a user"},
		{Name: "route", Site: "https://shop.example", Path: "/#/orders", Task: "Refund an order of a user"},
		{Name: "draft", Site: "https://shop.example", Task: "Deactivate"},
	} {
		f.Notes = "n"
		if must(s.Save(ctx, f, "", "model")); f.Name != "draft" {
			must(s.Enable(ctx, f.Name))
		}
	}
	for _, c := range [][3]string{
		{"https://shop.example/admin/users/42?x=1", "", "users home"},
		{"https://shop.example/admin/users-old", "", "home"},
		{"https://shop.example/checkout?next=/admin/users", "", "home"},
		{"https://shop.example/#/orders/7", "", "route home"},
		{"https://shop.example:8443/admin/users", "", ""},
		{"", "how do I refund the users", "route users sign_in"},
		{"", "订单", "home"},
		{"https://other.example/", "search", "site_search"},
	} {
		var got []string
		for _, e := range must(s.Find(c[0], c[1])) {
			got = append(got, e.Name)
		}
		if strings.Join(got, " ") != c[2] {
			t.Errorf("Find(%q, %q) = %v, want %s", c[0], c[1], got, c[2])
		}
	}
}

func TestDamageLosesNoOtherFlow(t *testing.T) {
	s, ctx := NewStore(t.TempDir()), t.Context()
	for _, name := range []string{"copy", "later", "lost", "state", "whole"} {
		must(s.Save(ctx, note(name, "n"), "", "model"))
		must(s.Enable(ctx, name))
	}
	for _, path := range []string{"copy/1.json", "copy/state.json", "lost/1.json", "lost/1.json.bak", "state/state.json", "state/state.json.bak"} {
		write(t, filepath.Join(s.dir, path), `{"format":1,"na`)
	}
	const later = `{"format":2,"revisions":{}}`
	path := write(t, filepath.Join(s.dir, "later/state.json"), later)
	wantSaved(t, s, "copy@1 enabled, later damaged, lost@1 damaged, state@1 draft, whole@1 enabled")
	if e := must(s.Enabled("copy")); e.Notes != "n" || !strings.Contains(e.Warning(), "last good copy") {
		t.Errorf("got %+v", e)
	}
	wantError(t, s.Disable(ctx, "later"), "format is 2")
	if got := string(must(os.ReadFile(path))); got != later {
		t.Errorf("a later format became %s", got)
	}
	succeeds(t, s.Delete(ctx, "lost"))
}

func TestAFullStoreDropsNothing(t *testing.T) {
	s, ctx := NewStore(t.TempDir()), t.Context()
	for i := range maxFlows - 1 {
		write(t, s.revisionPath(fmt.Sprint("f", i), 1), `{"notes":"n"}`)
	}
	_, err := s.Import(ctx, []File{{note("x", "n"), "x.json"}, {note("y", "n"), "y.json"}})
	wantError(t, err, "at most 200")
	must(s.Save(ctx, note("last", "n"), "", "model"))
	_, err = s.Save(ctx, note("x", "n"), "", "model")
	wantError(t, err, "200 flows")
	must(s.Save(ctx, note("f0", "a revision still fits"), "", "model"))
	if got := len(must(s.savedNames())); got != maxFlows {
		t.Errorf("%d flows are left", got)
	}
}

// writerVariable turns the test binary into a process that writes to that home.
const writerVariable = "FLOW_TEST_WRITER"

func writeForever(home string) {
	s := NewStore(home)
	for i := 0; ; i++ {
		e := must(s.Save(context.Background(), note("shared", fmt.Sprint(os.Getpid(), " ", i)), "", "model"))
		fmt.Println(e.ID, e.Notes)
		must(s.Enable(context.Background(), e.ID))
	}
}

func TestKilledWritersLoseNothing(t *testing.T) {
	home := t.TempDir()
	var saved sync.Map
	var wg sync.WaitGroup
	for writer := range 4 {
		wg.Go(func() {
			cmd := exec.CommandContext(t.Context(), os.Args[0])
			cmd.Env = append(os.Environ(), writerVariable+"="+home)
			lines := bufio.NewScanner(must(cmd.StdoutPipe()))
			if err := cmd.Start(); err != nil {
				t.Error(err)
				return
			}
			for range 2 + writer {
				if !lines.Scan() {
					t.Error("a writer failed")
				}
				saved.Store(lines.Text(), true)
			}
			_ = cmd.Process.Kill()
			_ = cmd.Wait()
		})
	}
	wg.Wait()
	enabled := 0
	for _, e := range must(NewStore(home).Revisions("shared")) {
		if saved.Delete(e.ID + " " + e.Notes); e.Enabled {
			enabled++
		}
		if e.Problem+e.Notice != "" {
			t.Errorf("%s: %s%s", e.ID, e.Problem, e.Notice)
		}
	}
	for line := range saved.Range {
		t.Errorf("%v is lost", line)
	}
	if enabled != 1 {
		t.Errorf("%d revisions are enabled", enabled)
	}
}
