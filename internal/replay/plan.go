package replay

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"tabproof/internal/flow"
	"tabproof/verify"
)

// Selection says which flows make a suite, and what they are given.
type Selection struct {
	// Sources are files, folders, and saved flows as NAME or NAME@N.
	Sources []string
	Params  map[string]string
	// MoreParams, if set, is asked for a parameter that Params lacks. It returns "" if it has none.
	MoreParams func(name string) string
	// BaseURL, if set, takes the place of each flow's site.
	BaseURL string
	// Shard is the part to run of Shards, counted from 1. Zero Shards means all.
	Shard, Shards int
}

// Suite is flows that have been checked, and can be run.
type Suite struct {
	// UnusedParams names the Params that no flow of any shard uses.
	UnusedParams []string

	members []*member
}

// member is one flow of a suite.
type member struct {
	entry flow.Entry
	// file is "" for a saved flow.
	file string
	// key is the flow's name, made unique among those of all shards.
	key string
	// prepared is nil for a flow that has only notes.
	prepared *prepared
}

// Plan checks every flow before any runs, and returns those of one shard. It
// checks those of other shards too, so that bad input fails on every machine alike.
func (r *Runner) Plan(s Selection) (*Suite, error) {
	var members []*member
	var faults []error
	for _, source := range s.Sources {
		found, err := r.find(source)
		members, faults = append(members, found...), append(faults, err)
	}
	unused := maps.Clone(s.Params)
	for _, m := range members {
		if err := r.prepareMember(m, s); err != nil {
			faults = append(faults, verify.Errorf(verify.BadArgument, "%s: %s", cmp.Or(m.file, m.entry.Name), r.Guard.Mask(err.Error())))
		}
		for _, name := range m.entry.ParameterNames() {
			delete(unused, name)
		}
	}
	if err := errors.Join(faults...); err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(members, func(m *member) bool { return m.prepared != nil }) {
		return nil, verify.Errorf(verify.BadArgument, "%s: there are only notes here, and no steps to replay", strings.Join(s.Sources, ", "))
	}
	return &Suite{UnusedParams: slices.Sorted(maps.Keys(unused)), members: takeShard(members, s.Shard, s.Shards)}, nil
}

var pathLike = regexp.MustCompile(`[./\\]`)

// find takes source as a file or a folder if there is one, else as a saved
// flow. A person may try a draft by naming its revision.
func (r *Runner) find(source string) (members []*member, err error) {
	if _, err := os.Stat(source); err == nil || pathLike.MatchString(source) {
		files, err := flow.Load(source)
		for _, file := range files {
			members = append(members, &member{entry: flow.Entry{Flow: file.Flow}, file: file.From})
		}
		return members, err
	}
	entry, err := r.Flows.Get(source)
	if err == nil && !strings.Contains(source, "@") {
		newest := entry.ID
		if entry, err = r.Flows.Enabled(source); err != nil {
			err = fmt.Errorf("%w (or try it first: tabproof run %s)", err, newest)
		}
	}
	if err != nil {
		return nil, err
	}
	return []*member{{entry: entry}}, nil
}

func (r *Runner) prepareMember(m *member, s Selection) (err error) {
	if len(m.entry.Steps) == 0 {
		return nil
	}
	in := input{params: map[string]string{}, baseURL: s.BaseURL}
	for _, name := range m.entry.ParameterNames() {
		if value, given := s.Params[name]; given {
			in.params[name] = value
		} else if s.MoreParams != nil && s.MoreParams(name) != "" {
			in.params[name] = s.MoreParams(name)
		}
	}
	if m.file != "" {
		// The files that a flow uploads are usually committed beside it.
		in.uploads = func(paths []string) ([]string, error) {
			folder, err := filepath.Abs(filepath.Dir(m.file))
			if err != nil {
				return nil, err
			}
			return r.Uploads(paths, folder)
		}
	}
	if m.prepared, err = r.prepare(m.entry, in); err == nil && m.prepared.needsPage() {
		return errors.New("the flow names no site; add site, or give --base-url")
	}
	return err
}

// takeShard deals the flows out in the order of their names, so that machines
// agree whatever order their shells list files in. It also gives each flow its key.
func takeShard(members []*member, shard, shards int) []*member {
	sorted := slices.SortedStableFunc(slices.Values(members), func(a, b *member) int {
		return cmp.Or(cmp.Compare(a.entry.Name, b.entry.Name), cmp.Compare(filepath.ToSlash(a.file), filepath.ToSlash(b.file)))
	})
	mine, seen := map[*member]bool{}, map[string]int{}
	for i, m := range sorted {
		mine[m], m.key = shards == 0 || i%shards == shard-1, m.entry.Name
		if seen[m.entry.Name]++; seen[m.entry.Name] > 1 {
			m.key += fmt.Sprint(".", seen[m.entry.Name])
		}
	}
	return slices.DeleteFunc(members, func(m *member) bool { return !mine[m] })
}
