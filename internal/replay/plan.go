package replay

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"tabproof/internal/flow"
	"tabproof/internal/sheet"
	"tabproof/verify"
)

// Selection says which flows make a suite, and what they are given.
type Selection struct {
	// Sources are files, folders, and saved flows as NAME or NAME@N.
	Sources []string
	// Tags, if any, keep only the flows that have one of them.
	Tags   []string
	Params map[string]string
	// Data, if set, has each flow that uses one of its columns run once for each row.
	Data *sheet.Sheet
	// MoreParams, if set, is asked for a parameter that Params and Data lack. It returns "" if it has none.
	MoreParams func(name string) string
	// BaseURL, if set, takes the place of each flow's site.
	BaseURL string
	// Shard is the part to run of Shards, counted from 1. Zero Shards means all.
	Shard, Shards int
}

// Suite is flows that have been checked, and can be run.
type Suite struct {
	// Warnings name what was given and is not used by any flow of any shard.
	Warnings []string

	members []*member
	// notes say what was found and is not run.
	notes []string
}

// member is one flow of a suite or, with a data file, one row of one.
type member struct {
	entry flow.Entry
	// file is "" for a saved flow.
	file string
	// key is the flow's name, made unique among those of all shards.
	key string
	// row is nil unless the flow uses a column of the data file.
	row *row
	// parameters include those of the flows that it uses.
	parameters []flow.Parameter
	// inFolder says that it was found in a folder, and not asked for by name.
	inFolder bool
	// prepared is nil for a flow that has only notes.
	prepared *prepared
}

// Plan checks every flow before any runs, and returns those of one shard. It
// checks those of other shards too, so that bad input fails on every machine alike.
func (r *Runner) Plan(s Selection) (*Suite, error) {
	found, err := r.findAll(s)
	if err != nil {
		// A flow that could not be read may be the one that has the tag, the column or the helper.
		return nil, err
	}
	suite := &Suite{}
	flows, err := suite.withTags(found, s.Tags)
	if err != nil {
		return nil, err
	}
	flows = r.withoutHelpers(suite, flows, s)
	if err := r.checkColumns(flows, s); err != nil {
		return nil, err
	}
	var faults []error
	for _, m := range flows {
		runs, err := r.runsOf(m, flows, s)
		suite.members, faults = append(suite.members, runs...), append(faults, err)
	}
	if err := errors.Join(faults...); err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(suite.members, func(m *member) bool { return m.prepared != nil }) {
		return nil, verify.Errorf(verify.BadArgument, "%s: there are only notes here, and no steps to replay", strings.Join(s.Sources, ", "))
	}
	suite.Warnings = unused(flows, s)
	suite.takeShard(s.Shard, s.Shards)
	return suite, nil
}

// runsOf returns the flow m, prepared, or a copy of it for each row. flows are all that were chosen.
func (r *Runner) runsOf(m *member, flows []*member, s Selection) ([]*member, error) {
	rows := rowsFor(m, flows, s)
	if len(rows) == 0 {
		return []*member{m}, r.prepareMember(m, s)
	}
	var runs []*member
	for _, row := range rows {
		run := *m
		run.row = row
		if err := r.prepareMember(&run, s); err != nil {
			return nil, err // The next thousand rows would most likely repeat it.
		}
		runs = append(runs, &run)
	}
	return runs, nil
}

// value returns what a run gives a parameter. If that is nothing, a secret or a default may still do.
func (s Selection) value(name string, row *row) (value string, given bool) {
	if value, given = s.Params[name]; !given && row != nil {
		value, given = row.values[name]
	}
	if !given && s.MoreParams != nil {
		value = s.MoreParams(name)
	}
	return value, given || value != ""
}

func (r *Runner) prepareMember(m *member, s Selection) (err error) {
	if len(m.entry.Steps) == 0 {
		return nil
	}
	r.rememberSecrets(m.row)
	in := input{baseURL: s.BaseURL, more: func(name string) (string, bool) { return s.value(name, m.row) }}
	if m.prepared, err = r.prepare(m.entry, in); err == nil && m.prepared.needsPage() {
		err = errors.New("the flow names no site; add site, or give --base-url")
	}
	if err == nil {
		return nil
	}
	place := m.entry.Label()
	if m.row != nil {
		place = m.row.place + ": " + place
	}
	return verify.Errorf(verify.BadArgument, "%s: %s", place, r.Guard.Mask(err.Error()))
}

// parameterNames lists, in order and once each, the parameters of all the flows.
func parameterNames(flows []*member) (names []string) {
	for _, m := range flows {
		for _, p := range m.parameters {
			names = append(names, p.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func unused(flows []*member, s Selection) (warnings []string) {
	names := parameterNames(flows)
	for _, name := range slices.Sorted(maps.Keys(s.Params)) {
		if !slices.Contains(names, name) && !flow.IsBuiltIn(name) {
			warnings = append(warnings, "no flow uses --param "+name)
		} else if s.Data != nil && s.Data.Column(name) != "" {
			warnings = append(warnings, fmt.Sprintf("--param %s takes the place of the column %q in every row", name, s.Data.Column(name)))
		}
	}
	for _, column := range spareColumns(s.Data, names) {
		warnings = append(warnings, fmt.Sprintf("no flow uses the column %.40q of %s", column, s.Data.File))
	}
	return warnings
}

// byName orders flows so that machines agree, whatever order their shells list files in.
func byName(members []*member) []*member {
	return slices.SortedStableFunc(slices.Values(members), func(a, b *member) int {
		return cmp.Or(cmp.Compare(a.entry.Name, b.entry.Name), cmp.Compare(filepath.ToSlash(a.file), filepath.ToSlash(b.file)))
	})
}

func giveKeys(flows []*member) {
	seen := map[string]int{}
	for _, m := range byName(flows) {
		m.key = m.entry.Name
		if seen[m.key]++; seen[m.key] > 1 {
			m.key += fmt.Sprint(".", seen[m.key])
		}
	}
}

// takeShard deals the members out in the order of their names and rows, and keeps one hand.
func (s *Suite) takeShard(shard, shards int) {
	if shards <= 1 {
		return
	}
	all, mine := len(s.members), map[*member]bool{}
	for i, m := range byName(s.members) {
		mine[m] = i%shards == shard-1
	}
	s.members = slices.DeleteFunc(s.members, func(m *member) bool { return !mine[m] })
	s.notes = append(s.notes, fmt.Sprintf("--shard %d/%d left %d of %d to the other shards", shard, shards, all-len(s.members), all))
}
