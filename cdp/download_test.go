package cdp

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"tabproof/test/harness"
)

func TestDownloads(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "not yet made")
	site := harness.NewSite(t, harness.Pages{"/inner": `<a href=/report.csv style="display:block;height:140px">a</a>`,
		"/": `<a id=a href=/report.csv>a</a> <a id=tab href=/report.csv target=_blank>b</a><iframe src={OTHER}/inner></iframe>
		<a id=made download=report.csv href="data:text/csv,a,b%0A1,2%0A">c</a>`})
	d := blank(t, headless(t, Options{Downloads: folder})).load(site.URL)
	for _, c := range [][2]string{{"#a", "report.csv"}, {"#made", "report (1).csv"}, {"iframe", "report (2).csv"}, {"#tab", "report (3).csv"}} {
		d.click(c[0])
		d.until("download report.csv false")
		path := d.until("download report.csv true").Download.Path
		if data, err := os.ReadFile(path); path != filepath.Join(folder, c[1]) || string(data) != "a,b\n1,2\n" {
			t.Errorf("%s saved %q holding %q (%v), want %s", c[0], path, data, err, c[1])
		}
	}
}

func TestSafeName(t *testing.T) {
	for suggested, want := range map[string]string{
		"Bericht März.pdf":                "Bericht März.pdf",
		"../../.bashrc":                   "_.._.bashrc",
		"..":                              "download",
		"a\x1b[2J\u202egpj.exe":           "a_[2J_gpj.exe",
		strings.Repeat("日", 100) + ".csv": strings.Repeat("日", 65) + ".csv",
	} {
		if got := safeName(suggested); got != want {
			t.Errorf("safeName(%q) = %q, want %q", suggested, got, want)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		name := safeName(rapid.String().Draw(t, "suggested"))
		if filepath.Base(name) != name || name[0] == '.' || len(name) > maxNameBytes || !utf8.ValidString(name) {
			t.Fatalf("%q is not a plain name", name)
		}
	})
}
