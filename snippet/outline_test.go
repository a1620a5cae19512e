package snippet_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"tabproof/cdp"
	"tabproof/internal/outline"
	"tabproof/internal/page"
	"tabproof/test/harness"
)

// Each case compares an outline of testdata/PAGE.html with testdata/GOLDEN.golden.
// To write those files afresh, run it with UPDATE_GOLDEN=1.
var outlineCases = []struct {
	golden, page string
	options      outline.Options
}{
	{"checkout", "checkout", outline.Options{}},
	{"checkout-form", "checkout", outline.Options{Mode: "form"}},
	{"orders", "orders", outline.Options{}},
	{"orders-candidates", "orders", outline.Options{Candidates: true, Target: "main"}},
	{"dialog", "dialog", outline.Options{}},
	{"frames", "frames", outline.Options{}},
	{"frames-inner", "frames", outline.Options{Target: "#editor"}},
	{"list", "list", outline.Options{Limit: 12}},
	{"list-query", "list", outline.Options{Query: "Track 742"}},
}

func TestOutlines(t *testing.T) {
	chrome := cdp.New(cdp.Options{Path: harness.Chrome(t), Headless: true})
	t.Cleanup(func() {
		if err := chrome.Close(); err != nil {
			t.Error(err)
		}
	})
	site := harness.NewSite(t, nil)
	for _, c := range outlineCases {
		t.Run(c.golden, func(t *testing.T) {
			site.Show(harness.Pages{"/": readFile(t, c.page+".html"), "/editor": `<button>Bold</button><textarea aria-label=Notes></textarea>`}, nil)
			got := strings.ReplaceAll(outlineOf(t, chrome, site.URL, c.options), site.URL, "http://site") + "\n"
			if os.Getenv("UPDATE_GOLDEN") != "" {
				if err := os.WriteFile(filepath.Join("testdata", c.golden+".golden"), []byte(got), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			if want := readFile(t, c.golden+".golden"); got != want {
				t.Errorf("got\n%swant\n%sIf the change is meant, run the test with UPDATE_GOLDEN=1.", got, want)
			}
		})
	}
}

// outlineOf opens url in a tab of its own, so that refs count from 1.
func outlineOf(t *testing.T, chrome *cdp.Chrome, url string, options outline.Options) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	conn, err := chrome.NewTab(ctx)
	if err != nil {
		t.Fatal(err)
	}
	tab := page.New("t1", conn, page.Options{AllowEval: true})
	if err := conn.Navigate(ctx, url); err != nil {
		t.Fatal(err)
	}
	harness.Until(t, "the page to load", func() bool {
		state, err := tab.Read(ctx, "", "js:location.protocol + document.readyState", 0, 0)
		return err == nil && state.Data == "http:complete"
	})
	text, err := tab.Snapshot(ctx, options)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func readFile(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}
