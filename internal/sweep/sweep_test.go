package sweep

import (
	"strings"
	"testing"

	"tabproof/internal/page"
)

// buttons reads "name/row/target" triples.
func buttons(list string) (parsed []page.Button) {
	for field := range strings.FieldsSeq(list) {
		parts := strings.Split(field, "/")
		parsed = append(parsed, page.Button{Role: "button", Name: parts[0], Row: strings.ReplaceAll(parts[1], "_", " "), Target: parts[2]})
	}
	return parsed
}

func TestMatchFindsTheSecondButtonAgain(t *testing.T) {
	for name, c := range map[string]struct{ before, now, want string }{
		"a row has gone":           {"Edit/a/b>>nth=0 Edit/b/b>>nth=1 Edit/c/b>>nth=2", "Edit/b/b>>nth=0 Edit/c/b>>nth=1", "b>>nth=0"},
		"its own row has gone":     {"Edit/a/b>>nth=0 Edit/b/b>>nth=1 Edit/c/b>>nth=2", "Edit/a/b>>nth=0 Edit/c/b>>nth=1", ""},
		"the rows were sorted":     {"Edit/a/b>>nth=0 Edit/b/b>>nth=1", "Edit/b/b>>nth=0 Edit/a/b>>nth=1", "b>>nth=0"},
		"its row was rewritten":    {"Add/1/b>>nth=0 Add/2/b>>nth=1", "Add/1/b>>nth=0 Add/3/b>>nth=1", "b>>nth=1"},
		"the rows were renumbered": {"Go/1_Ada/b>>nth=0 Go/2_Bo/b>>nth=1 Go/3_Cy/b>>nth=2", "Go/1_Bo/b>>nth=0 Go/2_Cy/b>>nth=1", "b>>nth=0"},
		"twins":                    {"Go//b>>nth=0 Go//b>>nth=1", "Go//b>>nth=0 Go//b>>nth=1", "b>>nth=1"},
		"one twin has gone":        {"Go//b>>nth=0 Go//b>>nth=1", "Go//b>>nth=0", ""},
		"it was renamed":           {"Next//#next Play//#play", "Next//#next Pause//#play", "#play"},
		"its words hold nth=":      {`Next//#next A//text="month=1"`, `Next//#next B//text="month=1"`, `text="month=1"`},
		"a CSS position":           {"Next//#next Play//b:nth-of-type(2)", "Next//#next Stop//b:nth-of-type(2)", ""},
		"another has its place":    {"Next//b>>nth=0 Play//b>>nth=1", "Next//b>>nth=0 Stop//b>>nth=1", ""},
	} {
		if got, _ := match(buttons(c.before), 1, buttons(c.now)); got.Target != c.want {
			t.Errorf("%s: got %q, want %q", name, got.Target, c.want)
		}
	}
}

func TestOnlyHarmlessNamesCloseADialog(t *testing.T) {
	for name, want := range map[string]bool{
		"Close": true, "×": true, "Close dialog": true, "取 消": true, "Annuler": true,
		"OK": false, "Close account": false, "Cancel order": false, "取消订单": false, "": false,
	} {
		if closerPattern().MatchString(name) != want {
			t.Errorf("%q: want %v", name, want)
		}
	}
}

func TestAHintSpeaksToItsReader(t *testing.T) {
	report := Report{Buttons: []Button{skipped}}
	report.summarize()
	if text := report.Text(false); !strings.Contains(report.Hint, " include_risky") || !strings.Contains(text, " --include-risky") {
		t.Errorf("the tool says %q, and the terminal:\n%s", report.Hint, text)
	}
}

func TestTextAlignsWideNamesAndEndsWithTheBroken(t *testing.T) {
	report := Report{URL: "http://shop.test/", Buttons: []Button{
		{Name: "Save", Status: Broken, Detail: "POST /save 500"},
		{Name: "保存する", Status: OK, Detail: `+ "Saved"`},
		{Name: "Pay", Status: Unsure, Reason: "disabled"},
	}}
	report.summarize()
	want := `http://shop.test/

✓ ok      保存する  + "Saved"
⚠ unsure  Pay       disabled
✗ broken  Save      POST /save 500

1 ok, 1 broken, 1 unsure in 0.0 s
`
	if got := report.Text(false); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}
