// Package htmlreport writes the report of a run or a sweep as one HTML file, which needs no
// script, no network and no other file.
package htmlreport

import (
	"bytes"
	"cmp"
	_ "embed" // for the template
	"fmt"
	"html/template"
	"slices"
	"time"

	"tabproof/internal/jsonfile"
	"tabproof/verify"
)

// Tone gives a thing its colour, and its place: the worst comes first.
type Tone int

// The tones, from the worst. A thing with no tone is Plain.
const (
	Bad      Tone = iota - 3 // failed, broken
	Doubtful                 // flaky, healed, unsure
	Good                     // passed, ok
	Plain                    // skipped, not run
)

// String is the tone's CSS class.
func (t Tone) String() string {
	return cmp.Or(map[Tone]string{Bad: "bad", Doubtful: "doubtful", Good: "good"}[t], "plain")
}

// Report is the whole file. Any text is safe to put in it: it is escaped, and loses its controls.
type Report struct {
	// Title says what was done, and Subject to what.
	Title, Subject string
	Began          time.Time
	Took           time.Duration
	Counts         []Count
	// Notes say what was left out, and whatever else holds for the whole report.
	Notes  []string
	Groups []Group
}

// Count is one figure of the summary, such as 3 failed. A zero has no colour.
type Count struct {
	N     int
	Label string
	Tone  Tone
}

// Group is a flow or a page. It starts unfolded if it is Bad or Doubtful.
type Group struct {
	Title, Subtitle string
	// Label is the word beside the title, such as "failed".
	Label string
	Tone  Tone
	Took  time.Duration
	Notes []string
	// Items are shown in the order given.
	Items []Item
}

// Item is a step or a button.
type Item struct {
	Title, Label string
	Tone         Tone
	// Detail follows the title, in grey.
	Detail string
	Facts  []Fact
	// Picture is a PNG, or nil. PictureFile names one to read in its place, if there is room for it.
	Picture     []byte
	PictureFile string
}

// Fact is a labelled piece of evidence, such as "request" and "POST /orders: 500".
type Fact struct{ Label, Text string }

//go:embed report.html
var source string

// Marshal returns the file, with the worst groups first.
func Marshal(r Report) ([]byte, error) {
	r.Groups = slices.SortedStableFunc(slices.Values(r.Groups), func(a, b Group) int { return cmp.Compare(a.Tone, b.Tone) })
	if dropped := fitPictures(r.Groups); dropped > 0 {
		r.Notes = append(slices.Clone(r.Notes), fmt.Sprintf("Pictures left out, to keep those of this file under %d MiB: %d.", MaxPictureBytes>>20, dropped))
	}
	page, err := template.New("report").Funcs(template.FuncMap{
		"text":    verify.Printable,
		"took":    roundedTime,
		"picture": dataURL,
		"unfold":  func(g Group) bool { return g.Tone < Good || len(r.Groups) == 1 },
	}).Parse(source)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = page.Execute(&out, r)
	return out.Bytes(), err
}

// Write puts the report at path, making its folder if need be.
func Write(path string, r Report) error {
	data, err := Marshal(r)
	if err == nil {
		err = jsonfile.Write(path, data, 0o644)
	}
	if err != nil {
		return fmt.Errorf("write the HTML report %s: %w", path, err)
	}
	return nil
}

func roundedTime(d time.Duration) time.Duration {
	if d < time.Second {
		return d.Round(time.Millisecond)
	}
	return d.Round(100 * time.Millisecond)
}
