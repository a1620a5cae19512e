package replay

import (
	"fmt"
	"slices"
	"testing"

	"tabproof/verify"
)

// pager has a #next that turns the page, and is gone on the last one.
func pager(last int) site {
	page := 1
	return site{"#next": func(t *fakeTab) {
		if page++; page == last {
			t.gone = []string{"#next"}
		}
		t.text = fmt.Sprint("Page ", page)
		t.next.Requests = []verify.Request{{ID: "r", Method: "GET", URL: fmt.Sprint(shop, "/api/", page), Cause: verify.ByAction, Answered: true, Status: 200}}
	}}
}

func nextUntil(check string, repeat int) string {
	return fmt.Sprintf(`{"action":"click","target":"#next","repeat":%d,"expect":[%s]}`, repeat, check)
}

func TestRepeat(t *testing.T) {
	for name, c := range map[string]struct {
		check, line, hint string
		repeat, clicks    int
	}{
		"found on the first page": {`{"text":"Page 1"}`, "pass expected (done 0 of at most 9 times)", "", 9, 0},
		"found on a later page":   {`{"text":"Page 3"}`, "pass expected (done 2 of at most 9 times)", "", 9, 2},
		"found on the last round": {`{"text":"Page 3"}`, "pass expected (done 2 of at most 2 times)", "", 2, 2},
		"out of rounds":           {`{"text":"Page 4"}`, "fail unmet (done 2 of at most 2 times)", "raise repeat", 2, 2},
		"out of pages":            {`{"text":"Page 7"}`, "fail not_found (done 4 of at most 9 times)", "cannot be repeated", 9, 4},
		"a check of the target":   {`{"read":"text","eq":"Page 3"}`, "pass expected (done 2 of at most 9 times)", "", 9, 2},
		"a check of an event":     {`{"request":"GET /api/4"}`, "pass expected (done 3 of at most 9 times)", "", 9, 3},
	} {
		t.Run(name, func(t *testing.T) {
			tell(t, pager(5), func(s *story) {
				s.atCart(fakeTab{text: "Page 1"})
				result := s.play(nextUntil(c.check, c.repeat))
				s.wantLines(result.Steps, "1. click #next: "+c.line)
				s.wantText(result.Hint, c.hint)
				s.wantDone(slices.Repeat([]string{"t1 click #next"}, c.clicks)...)
			})
		})
	}
}

func TestRepeatLeavesNoFailureInTheTraceOnItsWay(t *testing.T) {
	tell(t, pager(5), func(s *story) {
		s.play(nextUntil(`{"text":"Page 3"}`, 9))
		if n := len(s.recorded); n != 2 || <-s.recorded != verify.Pass || <-s.recorded != verify.Pass {
			s.t.Errorf("%d steps were recorded, want the two clicks that passed", n)
		}
	})
}

func TestRepeatStopsAtAnError(t *testing.T) {
	tell(t, site{"#next": func(t *fakeTab) {
		t.text, t.next.Logs = "Page 2", []verify.Log{{Level: "error", Message: "boom", Thrown: true, Cause: verify.ByAction}}
	}}, func(s *story) {
		s.wantLines(s.play(nextUntil(`{"text":"Page 2"}`, 9)).Steps, "1. click #next: fail page_error (done 1 of at most 9 times)")
	})
}

func TestRepeatStopsAtALateError(t *testing.T) {
	tell(t, site{"#next": failsLater("Page 2")}, func(s *story) {
		s.wantText(s.play(nextUntil(`{"text":"Page 3"}`, 9)).Steps[0], "fail unmet; late: ")
		s.wantDone("t1 click #next")
	})
}

func TestScrollIsNotCountedWhileMoreMayLoad(t *testing.T) {
	const scroll = `{"action":"scroll","value":"bottom","repeat":1,"expect":[{"text":"The end"}]}`
	scrolls := 0
	tell(t, site{"scroll": func(t *fakeTab) {
		if scrolls++; scrolls == 4 {
			t.text = "The end"
		}
	}}, func(s *story) {
		s.wantLines(s.play(scroll).Steps, "1. scroll: pass expected (done 1 of at most 1 times)")
	})
	tell(t, site{}, func(s *story) {
		s.wantLines(s.play(scroll).Steps, "1. scroll: fail unmet (done 1 of at most 1 times)")
	})
}

func TestRepeatEndsOnceThereIsNothingToSend(t *testing.T) {
	for check, ending := range map[string]string{`{"text":"Done"}`: "fail unmet", `{"request":"POST /api/save"}`: "fail no_effect"} {
		tell(t, site{"#box": nothing}, func(s *story) {
			result := s.play(`{"action":"check","target":"#box","repeat":3,"expect":[` + check + `]}`)
			s.wantLines(result.Steps, "1. check #box: "+ending+" (done 1 of at most 3 times)")
			s.wantDone("t1 check #box")
		})
	}
}

func TestRepeatGoesOnPastANegation(t *testing.T) {
	states := []string{"Still not ready", "It is ready"}
	tell(t, site{"#next": func(t *fakeTab) { t.text, states = states[0], states[1:] }}, func(s *story) {
		s.atCart(fakeTab{text: "Not ready"})
		s.wantLines(s.play(nextUntil(`{"read":"text","contains":"ready"}`, 9)).Steps, "1. click #next: pass expected (done 2 of at most 9 times)")
	})
}
