package flow

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"tabproof/internal/args"
	"tabproof/internal/jsonfile"
	"tabproof/verify"
)

// Limits on a flow with all that it uses.
const (
	maxDepth = 8
	// maxLinkedSteps counts a flow's steps each time that it is used. Eight files that each
	// use the next 100 times would otherwise never finish being checked.
	maxLinkedSteps = 2000
)

// Label names the flow in a message: its file, or else its name.
func (e Entry) Label() string { return cmp.Or(e.File, e.Name) }

// Identity is the same for two entries that are one flow, however its path is spelt.
func (e Entry) Identity() string {
	if e.File == "" {
		return cmp.Or(e.ID, e.Name)
	}
	path, _ := filepath.Abs(e.File)
	if followed, err := filepath.EvalSymlinks(path); err == nil {
		return followed
	}
	return path
}

// Uses lists the flows that a linked flow uses, at every depth.
func (f Flow) Uses() (used []Entry) {
	for _, s := range f.AllSteps() {
		if s.Used != nil {
			used = append(append(used, s.Used.Uses()...), *s.Used)
		}
	}
	return used
}

// Files lists the files that a linked flow uses, and those that they use.
func (f Flow) Files() (paths []string) {
	for _, used := range f.Uses() {
		if used.File != "" {
			paths = append(paths, used.File)
		}
	}
	return paths
}

// Link returns the flow with Used set in each use step, at every depth. Only a flow that has a File
// can use files. Its errors are a *verify.Error that names each file and step on the way to the fault.
func (s *Store) Link(e Entry) (Entry, error) {
	return (&linker{store: s}).link(e, nil)
}

// linked is Link for those who only describe a flow. Whoever runs it will be told what is wrong.
func (s *Store) linked(e Entry) Entry {
	if linked, err := s.Link(e); err == nil {
		return linked
	}
	return e
}

type linker struct {
	store *Store
	steps int
}

func (l *linker) link(e Entry, callers []Entry) (Entry, error) {
	all, chain := e.AllSteps(), append(slices.Clip(callers), e)
	if l.steps += len(all); !slices.ContainsFunc(all, func(s Step) bool { return s.Use != "" }) {
		return e, nil
	}
	for i := range all {
		if all[i].Use == "" {
			continue
		}
		used, err := l.linkStep(all[i], chain)
		if err != nil {
			return Entry{}, e.StepError(i, err)
		}
		all[i].Used = &used
	}
	e.Steps, e.Finally = slices.Clip(all[:len(e.Steps)]), all[len(e.Steps):]
	_, err := e.parameters()
	return e, err
}

// linkStep returns the flow that a step of the last flow in chain uses.
func (l *linker) linkStep(s Step, chain []Entry) (Entry, error) {
	caller := chain[len(chain)-1]
	used, err := l.store.findUsed(s.Use, caller)
	if err != nil {
		return Entry{}, fmt.Errorf("use %s: %w", s.Use, err)
	}
	var labels []string
	for _, e := range append(slices.Clip(chain), used) {
		labels = append(labels, e.Label())
	}
	switch way := strings.Join(labels, " -> "); {
	case slices.ContainsFunc(chain, func(e Entry) bool { return e.Identity() == used.Identity() }):
		return Entry{}, fmt.Errorf("%s uses itself, in the cycle %s; take out one of those use steps", used.Label(), way)
	case len(chain) > maxDepth:
		return Entry{}, fmt.Errorf("use is nested more than %d deep: %s; join some of those flows", maxDepth, way)
	case l.steps > maxLinkedSteps:
		return Entry{}, fmt.Errorf("with all that it uses, the flow has more than %d steps; split it", maxLinkedSteps)
	case len(used.Steps) == 0:
		return Entry{}, fmt.Errorf("%s has only notes, and no steps to run", used.Label())
	case used.App != chain[0].App && used.App+used.Site != "":
		return Entry{}, fmt.Errorf("%s is for %s, and a flow stays in its browser or its program", used.Label(), used.App+used.Site)
	}
	linked, err := l.link(used, chain)
	if err != nil {
		return Entry{}, fmt.Errorf("%s: %w", used.Label(), err)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Params)) {
		if !slices.Contains(linked.InputNames(), name) {
			return Entry{}, fmt.Errorf("%s has no parameter %.64q; %s", used.Label(), name, args.Suggest(name, linked.ParameterNames()))
		}
	}
	return linked, nil
}

// findUsed reads the flow that caller names. A stored flow has no folder, so for it a path stands for
// the flow of that file's name: what a model has saved can lead to no file.
func (s *Store) findUsed(name string, caller Entry) (Entry, error) {
	if caller.File == "" {
		used, err := s.enabled(stem(name))
		// A model may try its own drafts together, as a task with its sign_in and not with the bundled one.
		// Once a person has enabled a flow, it runs no draft.
		if ownDraft := func(e Entry) bool { return e.Draft && e.Source == "model" }; (err != nil || used.Source == "bundled") && ownDraft(caller) {
			if draft, _ := s.get(stem(name)); ownDraft(draft) {
				return draft, nil
			}
		}
		return used, err
	}
	path := caller.Beside(name)
	if !strings.ContainsAny(name, `./\`) {
		path += ".json"
		if _, err := os.Stat(path); err != nil || (Entry{File: path}).Identity() == caller.Identity() {
			// sign_in.json may use the bundled sign_in. With none, it is found to use itself.
			if used, notStored := s.enabled(name); notStored == nil {
				return used, nil
			} else if err != nil {
				return Entry{}, verify.Errorf(verify.BadArgument, "there is no file %s, and %v", path, notStored)
			}
		}
	}
	data, err := jsonfile.Read(path, maxBytes)
	file, err := decode(path, data, err)
	return Entry{Flow: file.Flow, File: path}, err
}

// Beside resolves a path that is written in the flow's file, on whichever system that was written.
func (e Entry) Beside(path string) string {
	if path = filepath.FromSlash(strings.ReplaceAll(path, `\`, "/")); filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(e.File), path)
}
