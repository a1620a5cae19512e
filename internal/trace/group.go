package trace

import (
	"slices"
	"strings"
)

// Group is the steps of one flow. With no Name, it is a stretch of steps that belong to none.
type Group struct {
	Outcome
	// Entries are indexes into those of the Run.
	Entries []int `json:"entries"`
}

// group puts the steps of each flow together, where its first one stands. The flows of a command,
// which do not depend on one another, are then sorted by name, with the failed ones first. An agent's
// steps and flows stay in the order in which it took them.
func group(run Run, flows []Outcome) []Group {
	type key struct {
		flow int
		name string
	}
	groups, places, outcomes := []Group{}, map[key]int{}, map[int]Outcome{}
	for _, outcome := range flows {
		outcomes[outcome.Flow] = outcome
	}
	isSuite := run.Command == "run"
	for i, entry := range run.Entries {
		k, outcome := key{flow: entry.Flow}, outcomes[entry.Flow]
		if name, named := strings.CutPrefix(entry.Source, "flow "); named && outcome.Name == "" && (isSuite || entry.Flow != 0) {
			// outcomes.jsonl does not name this flow, so take its name from the step's source.
			k.name, outcome.Name = name, name
		}
		place, known := places[k]
		if !known || k == (key{}) && place != len(groups)-1 {
			place, groups = len(groups), append(groups, Group{Outcome: outcome})
			places[k] = place
		}
		groups[place].Entries = append(groups[place].Entries, i)
	}
	for _, outcome := range flows {
		if _, known := places[key{flow: outcome.Flow}]; !known {
			groups = append(groups, Group{Outcome: outcome, Entries: []int{}})
		}
	}
	if !isSuite {
		return groups
	}
	slices.SortStableFunc(groups, func(a, b Group) int { return strings.Compare(a.Name, b.Name) })
	var failed, rest []Group
	for _, g := range groups {
		if g.Failed() || g.Ending == "" && slices.ContainsFunc(g.Entries, func(i int) bool { return run.Entries[i].Troubled() }) {
			failed = append(failed, g)
		} else {
			rest = append(rest, g)
		}
	}
	return append(append(groups[:0], failed...), rest...)
}
