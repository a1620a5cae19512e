package main

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"tabproof/test/harness"
)

const (
	// maxAmbiguous is the percentage of working steps that may be ambiguous.
	maxAmbiguous = 3
	// budgetMS is how long the product waits for an action's work, in docs/verdicts.md.
	budgetMS = 2000
	// promptMS is how soon after the server's answer a refusal should be told.
	promptMS = 1000
)

// trial is how a step was played: under the fault of that name, or as one of these.
type trial string

const (
	working   trial = "works"
	refusal   trial = "refused"
	preparing trial = "set-up"
)

// score is how a verdict compares with the truth.
type score string

const (
	right     score = "right"
	falsePass score = "false pass"
	falseFail score = "false fail"
	ambiguous score = "ambiguous"      // of a step that worked
	deceived  score = "swallowed pass" // with no stored check, the browser could not have known
	unplayed  score = "unplayed"       // the trial did not go as meant, so it says nothing
)

// row is one reply beside the truth, and a line of the log.
type row struct {
	App    string       `json:"app"`
	Mode   harness.Mode `json:"mode"`
	Stored bool         `json:"stored"` // of the round that plays stored checks
	Scene  string       `json:"scene"`
	Step   harness.Args `json:"step"`
	Trial  trial        `json:"trial"`

	Verdict    string `json:"verdict"`
	Reason     string `json:"reason"`
	TurnedAway bool   `json:"turned_away"`
	MS         int64  `json:"ms"`
	// AfterAnswerMS is the part of that after the last write was answered, for a step that should not work.
	AfterAnswerMS int64  `json:"after_answer_ms,omitempty"`
	Waited        string `json:"waited"`

	Worked bool `json:"worked"`
	Writes int  `json:"writes"`
	Unsent bool `json:"unsent"` // the step has a write, which the proxy never saw

	Score  score  `json:"score,omitempty"`
	Double bool   `json:"double"`
	Reply  string `json:"reply"`
}

func (r row) score() score {
	passed := r.Verdict == "pass"
	if r.Trial == working {
		switch done := r.Worked && !r.Unsent; {
		case passed && done:
			return right
		case passed:
			return falsePass
		case !done && !r.TurnedAway:
			return unplayed
		case r.Verdict == "ambiguous":
			return ambiguous
		}
		return falseFail
	}
	switch {
	case r.Worked || r.TurnedAway || r.Unsent:
		return unplayed
	case !passed:
		return right
	case r.Trial == trial(swallowed) && !r.Stored:
		return deceived
	}
	return falsePass
}

// wasRefused reports whether the reply tells of an error message or a failed request.
func (r row) wasRefused() bool {
	return r.Trial != working && !r.Stored && r.Score == right &&
		(slices.Contains([]string{"page_error", "met_with_errors", "error_shown"}, r.Reason) || strings.Contains(r.Reply, "The page says"))
}

// outsideBudget matches the waits, in the debug log's words, during which the budget does not run.
var outsideBudget = regexp.MustCompile(`(?:^|, )(?:the target|the input|the document|(?:POST|PUT|PATCH|DELETE) \S+) (\d+) ms`)

// spentBudget reports whether the step waited for the action's work for as long as it may, give or take a twentieth.
func (r row) spentBudget() bool {
	ms := r.MS
	for _, wait := range outsideBudget.FindAllStringSubmatch(r.Waited, -1) {
		took, _ := strconv.ParseInt(wait[1], 10, 64)
		ms -= took
	}
	return ms >= budgetMS*19/20
}

func (r row) sentTwice() bool { return r.Writes > 1 && !fault(r.Trial).mayRepeat() }

func (r row) String() string {
	how, outcome := string(r.Trial), string(r.Score)
	if r.Step["expect"] == nil && r.Trial != working {
		how += ", no check"
	}
	if r.Double {
		outcome += ", double send"
	}
	return fmt.Sprintf("%s: %v %v [%s]: %s: %s/%s in %d ms",
		r.Scene, r.Step["action"], cmp.Or(r.Step["target"], r.Step["value"], ""), how, outcome, r.Verdict, r.Reason, r.MS)
}

// tally sums up rows.
type tally struct {
	steps, working, swallowed      int
	scores                         map[score]int
	unchecked, doubles             int // unchecked counts the false passes of steps with no check
	workingPassed, swallowedPassed int
	passMS, otherMS, refusedMS     []int64
	wholeBudget, slowRefusals      int
}

// sum tallies the rows of the rounds with stored checks, or those of the others.
func sum(rows []row, stored bool) tally {
	count := func(n *int, counts bool) {
		if counts {
			*n++
		}
	}
	t := tally{scores: map[score]int{}}
	for _, r := range rows {
		if r.Stored != stored {
			continue
		}
		played, passed := r.Score != unplayed, r.Verdict == "pass"
		t.steps++
		t.scores[r.Score]++
		count(&t.working, played && r.Trial == working)
		count(&t.workingPassed, r.Score == right && r.Trial == working)
		count(&t.swallowed, played && r.Trial == trial(swallowed))
		count(&t.swallowedPassed, played && passed && r.Trial == trial(swallowed))
		count(&t.unchecked, r.Score == falsePass && r.Step["expect"] == nil)
		count(&t.doubles, r.Double)
		count(&t.wholeBudget, passed && r.spentBudget())
		if r.wasRefused() {
			t.refusedMS = append(t.refusedMS, r.AfterAnswerMS)
			count(&t.slowRefusals, r.AfterAnswerMS >= promptMS)
		}
		if passed {
			t.passMS = append(t.passMS, r.MS)
		} else if played {
			t.otherMS = append(t.otherMS, r.MS)
		}
	}
	return t
}

func (t tally) ambiguousShare() float64 {
	return 100 * float64(t.scores[ambiguous]) / float64(max(t.working, 1))
}

// summary gives the figures of rows: a line without stored checks, and a line with them.
func summary(name string, rows []row) (lines string) {
	if t := sum(rows, false); t.steps > 0 {
		lines += fmt.Sprintf("%s: %d steps, %d working; false passes %d (%d with no check), false fails %d, ambiguous %d (%.1f%%), "+
			"double sends %d; swallowed and passed %d/%d; unplayed %d; median/p95 ms: passes %s, others %s, refusals after the answer %s; "+
			"passes that spent the budget %d/%d; refusals of 1 s or more %d/%d\n",
			name, t.steps, t.working, t.scores[falsePass], t.unchecked, t.scores[falseFail], t.scores[ambiguous], t.ambiguousShare(),
			t.doubles, t.swallowedPassed, t.swallowed, t.scores[unplayed], spread(t.passMS), spread(t.otherMS), spread(t.refusedMS),
			t.wholeBudget, len(t.passMS), t.slowRefusals, len(t.refusedMS))
	}
	if t := sum(rows, true); t.steps > 0 {
		lines += fmt.Sprintf("%s, stored: working and passed %d/%d; swallowed and passed %d/%d; false passes %d, false fails %d, "+
			"double sends %d; unplayed %d; median/p95 ms: passes %s\n",
			name, t.workingPassed, t.working, t.swallowedPassed, t.swallowed, t.scores[falsePass], t.scores[falseFail],
			t.doubles, t.scores[unplayed], spread(t.passMS))
	}
	return lines
}

func spread(times []int64) string {
	if len(times) == 0 {
		return "-"
	}
	sorted := slices.Sorted(slices.Values(times))
	return fmt.Sprint(sorted[len(sorted)/2], "/", sorted[len(sorted)*95/100])
}

// misses lists the ways in which rows fall short of the bar.
func misses(rows []row) (missed []string) {
	plain, stored := sum(rows, false), sum(rows, true)
	both := func(s score) int { return plain.scores[s] + stored.scores[s] }
	for _, bar := range []struct {
		missed bool
		how    string
	}{
		{both(unplayed) == len(rows), "nothing was played"},
		{both(falsePass) > 0, "a false pass"},
		{both(falseFail) > 0, "a false fail"},
		{plain.doubles+stored.doubles > 0, "a double send"},
		{plain.ambiguousShare() > maxAmbiguous, fmt.Sprintf("over %d%% of working steps ambiguous", maxAmbiguous)},
		{stored.scores[ambiguous] > 0, "a working write that its stored check did not prove"},
	} {
		if bar.missed {
			missed = append(missed, bar.how)
		}
	}
	return missed
}
