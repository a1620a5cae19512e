package htmlreport

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"
)

// elements parses a report as a browser would, and returns those of one tag.
func elements(t *testing.T, r Report, tag string) (found []*html.Node) {
	t.Helper()
	data, err := Marshal(r)
	if err != nil {
		t.Fatal(err)
	}
	root, err := html.Parse(strings.NewReader(string(data)))
	if err != nil {
		t.Fatal(err)
	}
	for node := range root.Descendants() {
		if node.Type == html.ElementNode && node.Data == tag {
			found = append(found, node)
		}
	}
	return found
}

func TestFailuresComeFirstAndUnfolded(t *testing.T) {
	r := Report{Groups: []Group{{Title: "skipped"}, {Title: "passed", Tone: Good}, {Title: "b", Tone: Bad}, {Title: "flaky", Tone: Doubtful}, {Title: "a", Tone: Bad}}}
	var got []string
	for _, title := range elements(t, r, "h2") {
		open := slices.ContainsFunc(title.Parent.Parent.Parent.Attr, func(a html.Attribute) bool { return a.Key == "open" })
		got = append(got, title.FirstChild.Data+map[bool]string{true: "+"}[open])
	}
	if want := []string{"b+", "a+", "flaky+", "passed", "skipped"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPageTextStaysText(t *testing.T) {
	const text = "\"></title><script>alert(1)</script>\x1b\u202e"
	r := Report{Title: text, Subject: text, Notes: []string{text}, Counts: []Count{{1, text, Bad}}, Groups: []Group{{
		Title: text, Subtitle: text, Label: text, Notes: []string{text},
		Items: []Item{{Title: text, Label: text, Detail: text, Facts: []Fact{{text, text}}, Picture: []byte(text)}},
	}}}
	if scripts := elements(t, r, "script"); len(scripts) > 0 {
		t.Errorf("the report has %d scripts", len(scripts))
	}
	if got, want := elements(t, r, "dd")[0].FirstChild.Data, `"></title><script>alert(1)</script>  `; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPicturesAreBoundedAndFailuresKeepTheirs(t *testing.T) {
	picture := make([]byte, MaxPictureBytes/2+1)
	r := Report{Groups: []Group{
		{Tone: Doubtful, Items: []Item{{Title: "flaky", Picture: picture}}},
		{Tone: Bad, Items: []Item{{Title: "failed", Picture: picture}}},
	}}
	data, err := Marshal(r)
	if page := string(data); err != nil || strings.Count(page, "<img") != 1 || !strings.Contains(page, "The page after failed") || !strings.Contains(page, "16 MiB: 1.") {
		t.Errorf("want the failure's picture and a note of the other; got %d pictures, error %v", strings.Count(page, "<img"), err)
	}
	if r.Groups[0].Items[0].Picture == nil {
		t.Error("Marshal changed its argument")
	}
}
