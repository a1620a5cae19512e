package verify

import (
	"math/rand/v2"
	"strings"
	"testing"
)

type sightCase struct {
	story      *story
	want, hint string
}

func judgeAll(t *testing.T, cases map[string]sightCase) {
	t.Helper()
	for name, c := range cases {
		r := c.story.after(5000).Judge(c.story.now)
		if got := string(r.Verdict) + "/" + r.Reason; got != c.want || !strings.Contains(r.Hint, c.hint) {
			t.Errorf("%s: got %s (%s), want %s (%s)", name, got, r.Hint, c.want, c.hint)
		}
	}
}

func TestWhatCannotBeSeen(t *testing.T) {
	saved := func() *story { return tell(t, saves, none).reads(ByAction, once) }
	canvas, held, shown := func(w *Work) { w.Unseen = "canvas" }, func(w *Work) { w.Held = true }, func(w *Work) { w.Held = false }
	cut := Observation{CutShort: "Only 3 of the 9 keys were sent."}
	confirm := Observation{Dialogs: []Dialog{{Type: "confirm"}}}
	judgeAll(t, map[string]sightCase{
		"a canvas":                    {tell(t, saves, none).works(canvas), "ambiguous/no_effect", "canvas"},
		"a canvas, unchecked":         {tell(t, clicks).works(canvas), "ambiguous/no_visible_effect", "canvas"},
		"a canvas and a pass":         {saved().works(canvas), "pass/expected", ""},
		"a canvas and an error":       {tell(t, saves, none).works(canvas).throws(ByAction), "fail/page_error", ""},
		"a canvas takes the value":    {tell(t, fills, Reading{}).works(canvas), "ambiguous/value_changed", "canvas"},
		"another frame crashes":       {tell(t, saves, none).see(Observation{Crashed: true}), "ambiguous/no_effect", "crashed"},
		"it crashes beside a pass":    {saved().see(Observation{Crashed: true}), "pass/expected", ""},
		"the action's frame crashes":  {saved().see(Observation{Crashed: true, Lost: true}), "ambiguous/tab_lost", "frame"},
		"a hidden tab":                {tell(t, saves, none).works(held), "ambiguous/still_pending", "hidden"},
		"it holds back after a pass":  {saved().works(held), "ambiguous/still_pending", "hidden"},
		"it is shown":                 {saved().works(held).works(shown), "pass/expected", ""},
		"it throws":                   {tell(t, saves, none).works(held).throws(ByAction), "fail/page_error", ""},
		"input is cut short":          {saved().see(cut), "ambiguous/incomplete", "3 of the 9"},
		"and the page is frozen":      {saved().see(cut).works(func(w *Work) { w.Delivered = false }), "ambiguous/incomplete", "3 of the 9"},
		"and nothing came of it":      {tell(t, saves, none).see(cut), "ambiguous/incomplete", "Do not repeat"},
		"input goes wrong":            {saved().see(Observation{InputError: "the pipe broke"}), "ambiguous/incomplete", "the pipe broke"},
		"a dialog stops it":           {tell(t, clicks).see(confirm), "ambiguous/blocked", "repeat with"},
		"a dialog comes after a save": {tell(t, clicks).sends(post("1", 200)).see(confirm), "ambiguous/blocked", "also sent a write"},
	})
	if s := tell(t, clicks).works(held).after(3000); s.Wait(s.now) != untilObserved {
		t.Errorf("a hidden tab is waited for only %v", s.Wait(s.now))
	}
}

func TestFieldsThatDoNotKeepTheirValue(t *testing.T) {
	const (
		plain   = `{"action":"fill","target":"#i","value":"1234"}`
		checked = `{"action":"fill","target":"#i","value":"1234","expect":[{"text":"Visa"}]}`
	)
	becomes := func(text, field Reading) *story {
		return tell(t, checked, none, Reading{}).reads(ByAction, text, field)
	}
	long := func(of string) *story {
		return tell(t, plain, Reading{}).reads(ByAction, Reading{Problem: "too long", Values: []string{digest(of)}})
	}
	judgeAll(t, map[string]sightCase{
		"it makes a chip":          {tell(t, plain, Reading{}).changes(true), "ambiguous/value_changed", "may have taken it"},
		"it sends the value":       {tell(t, plain, Reading{}).sends(post("1", 200)), "ambiguous/value_changed", "may have taken it"},
		"the server refuses it":    {tell(t, plain, Reading{}).sends(post("1", 500)), "fail/value_rejected", ""},
		"it only redraws":          {tell(t, plain, Reading{}).changes(false), "fail/value_rejected", ""},
		"it adds spacing":          {becomes(once, Reading{Value: "12 34"}), "pass/expected", ""},
		"spacing, unchecked":       {tell(t, plain, Reading{}).reads(ByAction, Reading{Value: "12 34"}), "ambiguous/value_changed", ""},
		"spacing, checks unmet":    {becomes(none, Reading{Value: "12 34"}).changes(true), "ambiguous/unexpected_change", ""},
		"spacing, checks too weak": {tell(t, checked, once, Reading{}).reads(ByAction, once, Reading{Value: "12 34"}), "ambiguous/already_true", ""},
		"it adds a decimal point":  {becomes(once, Reading{Value: "12.34"}), "ambiguous/value_changed", ""},
		"it is spread":             {becomes(once, Reading{Value: "1", Values: []string{"1234"}}), "pass/expected", ""},
		"a box is missed":          {becomes(once, Reading{Value: "1", Values: []string{"123"}}), "ambiguous/value_changed", ""},
		"a long value":             {long("1234"), "pass/expected", ""},
		"another long value":       {long("1243"), "ambiguous/value_changed", "could not be compared"},
	})
	if s := tell(t, plain, Reading{}).changes(true).works(func(w *Work) { w.Live = true }); s.Wait(s.now) != quietLive {
		t.Errorf("a consumed value is waited for %v", s.Wait(s.now))
	}
}

func TestOnlySpacingMayBeAdded(t *testing.T) {
	random, letters := rand.New(rand.NewPCG(3, 4)), []rune("1é你 ")
	for range 2000 {
		var want, spaced string
		for range random.IntN(8) {
			letter := string(letters[random.IntN(len(letters))])
			want, spaced = want+letter, spaced+strings.Repeat(" ", random.IntN(2))+letter
		}
		if !onlyAddsSpacing(spaced, want) || onlyAddsSpacing(spaced+"1", want) || onlyAddsSpacing(want, want+" ") {
			t.Fatalf("%q for %q", spaced, want)
		}
	}
}
