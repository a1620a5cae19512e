package sweep

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tabproof/internal/page"
	"tabproof/internal/page/wire"
)

const shop = "http://shop.test"

// crawl takes a frontier through links, of which "nav:/x" is in the navigation and "Delete:/x" has
// that word. shapes has the buttons of each page. It returns the pages opened, with twins in brackets.
func crawl(links string, shapes map[string]string) (opened string, left map[string]int) {
	f := newFrontier()
	f.Origin = shop
	for field := range strings.FieldsSeq(links) {
		words, path, _ := strings.Cut(field, "/")
		f.add("", []wire.SiteLink{{Href: shop + "/" + path, Words: words, Shared: words == "nav:"}})
	}
	for l, more := f.next(); more; l, more = f.next() {
		path, fate := strings.TrimPrefix(l.Address, shop), ""
		if f.isTwin(l, strings.Fields(shapes[path])) {
			path, fate = "["+path+"]", leftSameKind
		}
		f.done(l, fate)
		opened += " " + path
	}
	return strings.TrimSpace(opened), f.left()
}

func TestFrontierOpensOneOfEachKind(t *testing.T) {
	shapes := map[string]string{"/my/keys": "Add", "/my/name": "Save", "/ada/a": "1 2 3 4 5", "/ada/b": "1 2 3 4 5", "/ada/b/wiki": "Edit"}
	for _, c := range []struct{ links, opened, left string }{
		{"/p/1 /p/2 /p/1#top /list?o=1 /list", "/p/1 /list?o=1", "same_kind:2"},
		{"/p/1 Delete:/p/1 /p/2 /p/1", "/p/2", "risky:1"},
		{"/a.zip /{{url}}", "", "not_html:1"},
		{"/about /terms /contact", "/about /terms /contact", ""},
		{"/my/keys /my/name", "/my/keys /my/name", ""},
		{"/s/a /s/b /s/c /s/d /s/e /s/f", "/s/a [/s/b] [/s/c] [/s/d]", "same_kind:5"},
		{"/s/a /s/b nav:/s/b", "/s/a /s/b", ""},
		{"/blog/a /blog/b nav:/blog/drafts", "/blog/a /blog/drafts", "same_kind:1"},
		{"/ada/a /ada/b /ada/a/wiki /ada/b/wiki /ada/b/tags", "/ada/a [/ada/b] /ada/a/wiki /ada/b/tags", "same_kind:2"},
	} {
		if opened, left := crawl(c.links, shapes); opened != c.opened || fmt.Sprint(left) != "map["+c.left+"]" {
			t.Errorf("%s: opened %q and left %v, want %q and %s", c.links, opened, left, c.opened, c.left)
		}
	}
}

func TestOnlyTheFirstRowsOfALongTableAreClicked(t *testing.T) {
	r := run{State: &State{tested: map[string]bool{}}, progress: &progress{}}
	r.noteTested(page.Button{Name: "Theme (dark)", Shared: true}, Button{Status: OK})
	r.noteTested(page.Button{Name: "Save"}, Button{Status: OK})
	r.buttons = []page.Button{{Name: "Theme (light)", Shared: true}, {Name: "Save"}}
	for n := range maxAlike + 1 {
		r.buttons = append(r.buttons, page.Button{Name: "Edit", Row: fmt.Sprint("Order ", n)})
	}
	if r.leaveRepeated(); fmt.Sprint(r.leftOut) != "map[0:repeated 12:alike]" {
		t.Errorf("left out %v", r.leftOut)
	}
}

func TestABriefReportKeepsEveryBrokenButton(t *testing.T) {
	report := Report{Site: &Site{}}
	for range 2 * maxListed {
		report.Buttons = append(report.Buttons, Button{Status: OK}, skipped, Button{Status: Broken})
	}
	report.summarize()
	report.abridge()
	if ok, broken, unsure := count(report.Buttons); ok+unsure > 0 || broken != 2*maxListed || report.Unlisted != 4*maxListed {
		t.Errorf("it lists %d ok, %d broken and %d unsure, and counts %d more", ok, broken, unsure, report.Unlisted)
	}
}

func TestASavedSweepHasNoSecretAndIsChecked(t *testing.T) {
	path := filepath.Join(t.TempDir(), "sweep.json")
	state := State{limit: 2, frontier: newFrontier(), tested: map[string]bool{},
		pages: []*progress{{home: shop + "/?key=hunter2", buttons: []page.Button{{Name: "Copy hunter2"}}}}}
	state.frontier.Origin = shop
	state.frontier.add("", []wire.SiteLink{{Href: shop + "/a?key=hunter2"}})
	if err := state.Save(path, strings.NewReplacer("hunter2", "***").Replace); err != nil {
		t.Fatal(err)
	}
	data, _ := os.ReadFile(path)
	if loaded, err := Load(path); err != nil || !loaded.CanGoOn() || strings.Contains(string(data), "hunter2") {
		t.Errorf("saved %s, and loading gave %v", data, err)
	}
	for content, want := range map[string]string{`{"version":2}`: "version 2", `{"version":1}`: "missing", `{"vers`: "start anew"} {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", content, err, want)
		}
	}
}
