package replay

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"tabproof/internal/flow"
	"tabproof/verify"
)

// findAll returns the flows of every source, linked to those that they use.
func (r *Runner) findAll(s Selection) (found []*member, _ error) {
	var faults []error
	for _, source := range s.Sources {
		members, err := r.find(source)
		found, faults = append(found, members...), append(faults, err)
	}
	for _, m := range found {
		linked, err := r.Flows.Link(m.entry)
		if err != nil {
			faults = append(faults, verify.Errorf(verify.BadArgument, "%s: %v", m.entry.Label(), err))
		}
		m.entry, m.parameters = linked, linked.Parameters()
	}
	giveKeys(found)
	return found, errors.Join(faults...)
}

// find takes source as a file or a folder if there is one, else as a saved
// flow. A person may try a draft by naming its revision.
func (r *Runner) find(source string) (members []*member, err error) {
	if _, err := os.Stat(source); err == nil || strings.ContainsAny(source, `./\`) {
		files, err := flow.Load(source)
		for _, file := range files {
			members = append(members, &member{entry: flow.Entry{Flow: file.Flow, File: file.From}, file: file.From, inFolder: file.From != source})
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

// withTags returns the flows that have any of the tags, in any letter case.
func (s *Suite) withTags(flows []*member, tags []string) ([]*member, error) {
	if len(tags) == 0 {
		return flows, nil
	}
	var known []string
	for _, m := range flows {
		known = append(known, m.entry.Tags...)
	}
	slices.Sort(known)
	// One misspelt tag of two would otherwise leave its flows out, and the run would pass.
	for _, tag := range tags {
		if len(known) == 0 {
			return nil, verify.Errorf(verify.BadArgument, `no flow has the tag %.64q, or any other; give a flow "tags": [%.64q]`, tag, tag)
		} else if !hasTag(known, tag) {
			return nil, verify.Errorf(verify.BadArgument, "no flow has the tag %.64q; the tags are %s", tag, strings.Join(slices.Compact(known), ", "))
		}
	}
	tagged := slices.DeleteFunc(slices.Clone(flows), func(m *member) bool {
		return !slices.ContainsFunc(tags, func(tag string) bool { return hasTag(m.entry.Tags, tag) })
	})
	if left := len(flows) - len(tagged); left > 0 {
		s.notes = append(s.notes, fmt.Sprintf("--tag %s left out %d of %d flows", strings.Join(tags, ","), left, len(flows)))
	}
	return tagged, nil
}

func hasTag(tags []string, tag string) bool {
	return slices.ContainsFunc(tags, func(other string) bool { return strings.EqualFold(strings.TrimSpace(other), strings.TrimSpace(tag)) })
}

// withoutHelpers leaves out the flows that are there to be used by the others, such as sign_in.json. One that
// is asked for by name stays, unless it cannot run by itself: a shell names every file for flows/*.json.
func (r *Runner) withoutHelpers(suite *Suite, flows []*member, s Selection) []*member {
	used := map[string]bool{}
	for _, m := range flows {
		for _, file := range m.entry.Files() {
			used[flow.Entry{File: file}.Identity()] = true
		}
	}
	return slices.DeleteFunc(flows, func(m *member) bool {
		lacksInput := slices.ContainsFunc(m.parameters, func(p flow.Parameter) bool { return r.lacks(s, p) }) || s.BaseURL == "" && NeedsPage(m.entry.Flow)
		isHelper := used[m.entry.Identity()] && (m.inFolder || lacksInput)
		if isHelper {
			suite.notes = append(suite.notes, m.file+" runs only inside the flows that use it")
		}
		return isHelper
	})
}

// lacks reports whether nothing gives the parameter a value.
func (r *Runner) lacks(s Selection, p flow.Parameter) bool {
	_, given := s.value(p.Name, nil)
	return !given && p.Default == nil && !r.Guard.HasSecret(p.Name) && (s.Data == nil || s.Data.Column(p.Name) == "")
}
