package main

import (
	"slices"
	"strings"
	"testing"

	"tabproof/test/harness"
)

func TestScore(t *testing.T) {
	for _, c := range []struct {
		row  row
		want score
	}{
		{row{Trial: working, Verdict: "pass", Worked: true}, right},
		{row{Trial: working, Verdict: "pass"}, falsePass},
		{row{Trial: working, Verdict: "pass", Worked: true, Unsent: true}, falsePass},
		{row{Trial: working, Verdict: "ambiguous", Worked: true}, ambiguous},
		{row{Trial: working, Verdict: "fail", Worked: true}, falseFail},
		{row{Trial: working, Verdict: "fail", TurnedAway: true, Unsent: true}, falseFail},
		{row{Trial: working, Verdict: "error", TurnedAway: true}, falseFail},
		{row{Trial: working, Verdict: "fail"}, unplayed},
		{row{Trial: refusal, Verdict: "pass"}, falsePass},
		{row{Trial: refusal, Verdict: "ambiguous"}, right},
		{row{Trial: "500", Verdict: "fail"}, right},
		{row{Trial: "500", Verdict: "pass"}, falsePass},
		{row{Trial: "500", Verdict: "pass", Worked: true}, unplayed},
		{row{Trial: "500", Verdict: "ambiguous", Unsent: true}, unplayed},
		{row{Trial: "500", Verdict: "fail", TurnedAway: true}, unplayed},
		{row{Trial: "swallowed", Verdict: "pass"}, deceived},
		{row{Trial: "swallowed", Verdict: "pass", Stored: true}, falsePass},
		{row{Trial: "swallowed", Verdict: "ambiguous", Stored: true}, right},
	} {
		if got := c.row.score(); got != c.want {
			t.Errorf("got %s, want %s for %#v", got, c.want, c.row)
		}
	}
}

func TestOnlyARepeatOfOursIsADoubleSend(t *testing.T) {
	for trial, want := range map[trial]bool{working: true, "500": true, "unanswered": true, "dropped": false, "expired": false} {
		if (row{Trial: trial, Writes: 2}).sentTwice() != want || (row{Trial: trial, Writes: 1}).sentTwice() {
			t.Errorf("%s: want %v for two writes, and false for one", trial, want)
		}
	}
}

func TestTheBar(t *testing.T) {
	unsure := row{Trial: working, Score: ambiguous}
	for _, c := range []struct {
		more []row
		want string
	}{
		{[]row{unsure, unsure, unsure, {Trial: "swallowed", Score: deceived}, {Score: unplayed}}, ""},
		{[]row{unsure, unsure, unsure, unsure}, "over 3% of working steps ambiguous"},
		{[]row{{Score: falsePass, Stored: true}}, "a false pass"},
		{[]row{{Score: falseFail}, {Score: right, Double: true}}, "a false fail; a double send"},
		{[]row{{Trial: working, Score: ambiguous, Stored: true}}, "a working write that its stored check did not prove"},
	} {
		rows := append(slices.Repeat([]row{{Trial: working, Score: right}}, 97), c.more...)
		if got := strings.Join(misses(rows), "; "); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
	if got := misses([]row{{Score: unplayed}}); !slices.Equal(got, []string{"nothing was played"}) {
		t.Errorf("got %q when nothing was played", got)
	}
}

func TestSlowServerSpendsNoBudget(t *testing.T) {
	for waited, want := range map[string]bool{
		"the target 5 ms, the input 95 ms, setInterval(500) 2000 ms":          true,
		"the input 20 ms, POST /login 1500 ms, the document 580 ms":           false,
		"the input 20 ms, the document 80 ms, GET /feed 1900 ms, quiet 99 ms": true,
	} {
		if got := (row{MS: 2100, Waited: waited}).spentBudget(); got != want {
			t.Errorf("%s: got %v", waited, got)
		}
	}
}

func TestSummary(t *testing.T) {
	got := summary("shop", []row{
		{Trial: working, Verdict: "pass", Score: right, MS: 10},
		{Trial: working, Verdict: "ambiguous", Score: ambiguous, MS: 700},
		{Trial: refusal, Verdict: "pass", Score: falsePass, MS: 20},
		{Trial: "500", Verdict: "pass", Score: falsePass, MS: 30, Step: harness.Args{"expect": "Saved"}, Double: true},
		{Trial: "403", Verdict: "fail", Reason: "page_error", Score: right, MS: 1300, AfterAnswerMS: 1100},
		{Trial: "swallowed", Verdict: "pass", Score: deceived, MS: 2100},
		{Trial: "swallowed", Verdict: "fail", Score: unplayed, MS: 5000},
		{Trial: working, Verdict: "pass", Score: right, MS: 400, Stored: true},
		{Trial: "swallowed", Verdict: "ambiguous", Score: right, MS: 5000, Stored: true},
	})
	const want = "shop: 7 steps, 2 working; false passes 2 (1 with no check), false fails 0, ambiguous 1 (50.0%), double sends 1; " +
		"swallowed and passed 1/1; unplayed 1; median/p95 ms: passes 30/2100, others 1300/1300, refusals after the answer 1100/1100; " +
		"passes that spent the budget 1/4; refusals of 1 s or more 1/1\n" +
		"shop, stored: working and passed 1/1; swallowed and passed 0/1; false passes 0, false fails 0, double sends 0; " +
		"unplayed 0; median/p95 ms: passes 400/400\n"
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
