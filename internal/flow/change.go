package flow

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"tabproof/verify"
)

// Save keeps f as a draft: the next revision of its name. previous, if given,
// is the flow that it replaces, which may have another name. What is enabled
// stays so. Saving the newest revision again adds nothing.
func (s *Store) Save(ctx context.Context, f Flow, previous, source string) (saved Entry, err error) {
	if err := f.Normalize(); err != nil {
		return Entry{}, err
	}
	err = s.locked(ctx, func() error {
		st, err := s.readState(f.Name)
		if err != nil {
			return err
		}
		r := revision{Number: 1, Source: source, Saved: time.Now().UTC().Truncate(time.Second)}
		if n := len(st.Revisions); n > 0 {
			saved = s.entry(st, st.Revisions[n-1])
			if previous == "" && bytes.Equal(saved.JSON(), f.JSON()) {
				return nil
			}
			r.Number, r.Previous = saved.Revision+1, st.id(st.current())
		}
		if err := s.checkRoom(st); err != nil {
			return err
		}
		if previous != "" {
			if r.Previous, err = s.join(&st, previous); err != nil {
				return err
			}
		}
		st.Revisions = append(st.Revisions, r)
		// Write the state first. If the process is killed in between, a listed revision with no
		// file is ignored, whereas a file that is not listed would have lost what it replaces.
		if err := s.writeState(st); err != nil {
			return err
		}
		err = writeWithCopy(s.revisionPath(f.Name, r.Number), f.JSON())
		saved = s.entry(st, r)
		return err
	})
	return s.linked(saved), err
}

// current is the enabled revision, else the newest.
func (st state) current() revision {
	if i := slices.IndexFunc(st.Revisions, func(r revision) bool { return r.Enabled }); i >= 0 {
		return st.Revisions[i]
	}
	return st.Revisions[len(st.Revisions)-1]
}

func (s *Store) checkRoom(st state) error {
	if len(st.Revisions) >= maxRevisions {
		return verify.Errorf(StoreFull, "%s has %d revisions, the most that are kept; a person deletes one with: tabproof flow delete %s@N",
			st.name, maxRevisions, st.name)
	}
	saved, err := s.savedNames()
	if err != nil || slices.Contains(saved, st.name) {
		return err
	}
	// macOS and Windows ignore case, and would put Login and login in one folder.
	if i := slices.IndexFunc(saved, func(name string) bool { return strings.EqualFold(name, st.name) }); i >= 0 {
		return verify.Errorf(verify.BadArgument, "name %s differs from the flow %s only in case; use that name or another", st.name, saved[i])
	}
	if len(saved) >= maxFlows {
		return verify.Errorf(StoreFull, "%d flows are saved, the most that are kept; a person deletes one with: tabproof flow delete NAME", maxFlows)
	}
	return nil
}

// savedNames leaves out the folders that hold only a bundled flow's state.
func (s *Store) savedNames() ([]string, error) {
	all, err := s.names()
	return slices.DeleteFunc(all, func(name string) bool {
		_, isBundled := bundled()[name]
		return isBundled && len(s.numbers(name)) == 1
	}), err
}

// join puts st in the chain of previous, and returns the ID of the revision that it replaces. A
// chain is the flows of different names that revise one another, of which only one is enabled.
func (s *Store) join(st *state, previous string) (string, error) {
	old, i, err := s.locate(previous)
	if err != nil {
		return "", err
	}
	replaced := old.Revisions[i]
	if !strings.Contains(previous, "@") {
		replaced = old.current()
	}
	if old.name == st.name {
		return old.id(replaced), nil
	}
	if len(st.Revisions) > 0 && (st.Chain == "" || st.Chain != old.Chain) {
		return "", verify.Errorf(verify.BadArgument, "%s exists and is no revision of %s; use another name", st.name, old.name)
	}
	old.Chain = cmp.Or(old.Chain, rand.Text())
	st.Chain = old.Chain
	return old.id(replaced), s.writeState(old)
}

// Enable enables the revision NAME@N, or NAME's newest, and disables the rest
// of its chain. Only a person's request may lead here.
func (s *Store) Enable(ctx context.Context, id string) (enabled Entry, err error) {
	err = s.locked(ctx, func() error {
		st, i, err := s.locate(id)
		if err != nil {
			return err
		}
		if _, err := s.readable(st, st.Revisions[i]); err != nil {
			return err
		}
		// The others go first, so that a kill never leaves two enabled.
		if err := s.disableRelatives(st); err != nil {
			return err
		}
		st.disable()
		st.Revisions[i].Enabled, st.Revisions[i].Reviewed = true, true
		enabled = s.entry(st, st.Revisions[i])
		return s.writeState(st)
	})
	return enabled, err
}

func (s *Store) disableRelatives(st state) error {
	if st.Chain == "" {
		return nil
	}
	all, err := s.names()
	for _, name := range all {
		if other, err := s.readState(name); err == nil && other.Chain == st.Chain && name != st.name {
			other.disable()
			if err := s.writeState(other); err != nil {
				return err
			}
		}
	}
	return err
}

func (st state) disable() {
	for i := range st.Revisions {
		st.Revisions[i].Enabled = false
	}
}

// Disable hides a flow from models, whichever of its revisions is enabled.
func (s *Store) Disable(ctx context.Context, id string) error {
	return s.locked(ctx, func() error {
		st, _, err := s.locate(id)
		if err != nil {
			return err
		}
		st.disable()
		return s.writeState(st)
	})
}

// Delete removes the revision NAME@N, or all of NAME's. A bundled flow of that
// name comes back once the last has gone.
func (s *Store) Delete(ctx context.Context, id string) error {
	return s.locked(ctx, func() error {
		st, i, err := s.locate(id)
		if err != nil {
			return err
		}
		number := st.Revisions[i].Number
		if number == 0 {
			return verify.Errorf(verify.BadArgument, "%s is bundled with tabproof; hide it with: tabproof flow disable %s", st.name, st.name)
		}
		st.Revisions = slices.Delete(st.Revisions, i, i+1)
		if strings.Contains(id, "@") && slices.ContainsFunc(st.Revisions, func(r revision) bool { return r.Number > 0 }) {
			path := s.revisionPath(st.name, number)
			return cmp.Or(s.writeState(st), os.RemoveAll(path+copySuffix), os.RemoveAll(path))
		}
		// Renaming takes the whole flow away at once.
		gone := filepath.Join(s.dir, ".deleted")
		return cmp.Or(os.RemoveAll(gone), os.Rename(filepath.Join(s.dir, st.name), gone), os.RemoveAll(gone))
	})
}

// Ran counts a run of the revision: a pass clears its failures.
func (s *Store) Ran(ctx context.Context, id string, passed bool) error {
	// The usual pass writes nothing, so it works in a read-only home.
	if st, i, err := s.locate(id); err != nil || passed && st.Revisions[i].Failures == 0 {
		return err
	}
	return s.locked(ctx, func() error {
		st, i, err := s.locate(id)
		if err != nil {
			return err
		}
		if st.Revisions[i].Failures++; passed {
			st.Revisions[i].Failures = 0
		}
		return s.writeState(st)
	})
}
