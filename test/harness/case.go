package harness

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/BurntSushi/toml"
)

// CaseTimeout is the timeout of a case's steps, unless they give their own.
const CaseTimeout = 2500 * time.Millisecond

// Case is a page whose real outcome is known, with the verdict that it must
// get. docs/contributing.md explains the fields.
type Case struct {
	File string `toml:"-"` // such as "network.toml"
	Name string
	Core bool

	HTML    string
	Pages   Pages
	Headers map[string]string
	Start   string
	WarmMS  int `toml:"warm_ms"`

	Before []Args
	Tool   string
	Act    Args

	Worked        bool
	Want          []string
	WantPasted    []string `toml:"want_pasted"`
	WantExtension []string `toml:"want_extension"`
	Shows, Hides  []string
	Writes        *int
	MaxBytes      int `toml:"max_bytes"`
	Early, Alone  bool
	NotIn         []Mode `toml:"not_in"`
}

// Cases loads every file of test/cases.
func Cases(t TB) []Case {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(Root(t), "test", "cases", "*.toml"))
	check(t, "list the cases", err)
	var cases []Case
	for _, path := range paths {
		var file struct{ Case []Case }
		meta, err := toml.DecodeFile(path, &file)
		check(t, "read "+path, err)
		for _, key := range meta.Undecoded() {
			if len(key) <= 2 { // Deeper keys are a step's, and the server's to judge.
				t.Fatalf("%s: unknown field %s", path, key)
			}
		}
		for _, c := range file.Case {
			if c.Name == "" || slices.ContainsFunc(cases, func(other Case) bool { return other.Name == c.Name }) {
				t.Fatalf("%s: case %q needs a name of its own", path, c.Name)
			}
			check(t, path+": case "+c.Name, c.checkWants())
			c.File = filepath.Base(path)
			cases = append(cases, c)
		}
	}
	if len(cases) == 0 {
		t.Fatalf("test/cases holds no case")
	}
	return cases
}

// checkWants refuses a verdict with no reason. A bare "fail" would be met by
// fail/not_found, so the case would pass even if its target were misspelt.
func (c Case) checkWants() error {
	if len(c.Want) == 0 {
		return errors.New("it needs a want")
	}
	for _, want := range slices.Concat(c.Want, c.WantPasted, c.WantExtension) {
		if _, reason, _ := strings.Cut(want, "/"); reason == "" && want != "reply" {
			return fmt.Errorf("%q names no reason: write verdict/reason", want)
		}
	}
	return nil
}

// Show puts the case's pages on site, and returns the URL to open.
func (c Case) Show(site *Site) string {
	pages := Pages{"/": c.HTML}
	maps.Copy(pages, c.Pages)
	site.Show(pages, c.Headers)
	return site.URL + cmp.Or(c.Start, "/")
}

// Warm lets the page run by itself for as long as the case asks.
func (c Case) Warm() { time.Sleep(time.Duration(c.WarmMS) * time.Millisecond) }

// Play opens the case in a new tab and returns the reply under test. After it,
// site.Writes counts the writes of that call alone.
func (c Case) Play(t TB, p *Product, site *Site) Reply {
	t.Helper()
	var tab string
	if url := c.Show(site); p.Mode == Pasted && c.Headers != nil {
		tab = p.Paste(t, url, p.Snippet(t)) // A strict policy forbids what the loader does.
	} else {
		tab = p.Open(t, url)
	}
	c.Warm()

	tool := cmp.Or(c.Tool, "browser_act")
	arguments := func(tool string, given Args) Args {
		args := Args{"tab": tab}
		if tool == "browser_act" || tool == "browser_expect" {
			args["timeout_ms"] = CaseTimeout.Milliseconds()
		}
		maps.Copy(args, given)
		return args
	}
	act := arguments(tool, c.Act)
	if target, _ := act["target"].(string); strings.HasPrefix(target, "@") {
		act["target"] = p.Call(t, "browser_snapshot", Args{"tab": tab}).Ref(t, target[1:])
	}
	for _, step := range c.Before {
		if reply := p.Call(t, "browser_act", arguments("browser_act", step)); !reply.Acted {
			t.Fatalf("an earlier step did not act: %s", reply.Text)
		}
	}
	site.ResetWrites()
	reply := p.Call(t, tool, act)
	if c.Writes != nil {
		time.Sleep(150 * time.Millisecond) // for a write that must not come
	}
	return reply
}

// Faults lists the ways in which a reply, and the writes that came with it,
// fall short of the case.
func (c Case) Faults(mode Mode, reply Reply, writes int) (faults []string) {
	fault := func(format string, args ...any) { faults = append(faults, fmt.Sprintf(format, args...)) }
	want, shows := c.Want, c.Shows
	if own := map[Mode][]string{Pasted: c.WantPasted, Extension: c.WantExtension}[mode]; own != nil {
		want, shows = own, nil
	}
	if !reply.Is(want...) {
		kind := "wrong verdict"
		if reply.Is("pass") && !c.Worked {
			kind = "FALSE PASS"
		} else if reply.Is("fail") && c.Worked {
			kind = "FALSE FAIL"
		}
		fault("%s: got %s, want %s", kind, reply.Outcome(), strings.Join(want, " or "))
		shows = nil
	}
	for _, text := range shows {
		if !strings.Contains(reply.Text, text) {
			fault("the reply lacks %q", text)
		}
	}
	for _, text := range c.Hides {
		if strings.Contains(reply.Text, text) {
			fault("the reply leaks %q", text)
		}
	}
	if c.Writes != nil && writes != *c.Writes {
		fault("%d writes, want %d", writes, *c.Writes)
	}
	if limit := cmp.Or(c.MaxBytes, 4000); len(reply.Text) > limit {
		fault("the reply is %d bytes, want at most %d", len(reply.Text), limit)
	}
	refusals := []string{"not_found", "multiple_matches", "stale_ref", "disabled", "covered", "not_editable"}
	if slices.Contains(refusals, reply.Reason) && reply.Data["acted"] != false {
		fault("the reply lacks acted:false")
	}
	if c.Early && (mode != Pasted || reply.Is("pass")) && reply.Took > CaseTimeout/2 {
		fault("took %v with nothing left to wait for", reply.Took.Round(time.Millisecond))
	}
	return faults
}
