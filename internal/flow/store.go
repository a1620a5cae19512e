package flow

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"tabproof/verify"
)

const (
	maxFlows     = 200
	maxRevisions = 100
	// suspectAfter is the number of failures in a row that mark a flow.
	suspectAfter = 3
)

// Entry is one revision of a saved or bundled flow. A revision never changes.
type Entry struct {
	Flow
	// ID is NAME@REVISION. The bundled flow of a name is its revision 0.
	ID       string `json:"id"`
	Revision int    `json:"revision"`
	// File is where a flow that is not in the store was read from. It then has no ID.
	File string `json:"-"`
	// Previous is the ID of the revision that this one replaces, if any.
	Previous string `json:"previous,omitempty"`
	// Source is "model", "bundled" or where the flow was imported from.
	Source  string    `json:"source,omitempty"`
	Saved   time.Time `json:"saved,omitzero"`
	Enabled bool      `json:"enabled"`
	// Draft marks a revision that no person has ever enabled.
	Draft bool `json:"draft"`
	// Failures counts the runs that have failed since the last that passed.
	Failures  int  `json:"failures,omitempty"`
	Suspected bool `json:"suspected,omitempty"`
	// Problem says why the flow cannot be read; of Flow, only Name is then set.
	Problem string `json:"problem,omitempty"`
	// Notice says that a damaged file's last good copy was read in its place.
	Notice string `json:"notice,omitempty"`
}

// Status is damaged, suspected, enabled, draft or disabled.
func (e Entry) Status() string {
	switch {
	case e.Problem != "":
		return "damaged"
	case e.Enabled && e.Suspected:
		return "suspected"
	case e.Enabled:
		return "enabled"
	case e.Draft:
		return "draft"
	}
	return "disabled"
}

// Warning is what to tell whoever is about to rely on the flow, or "".
func (e Entry) Warning() string {
	if !e.Suspected {
		return e.Notice
	}
	return strings.TrimSpace(fmt.Sprintf("%s is suspected: its last %d runs failed, so the site may have changed. %s", e.Name, e.Failures, e.Notice))
}

// Store keeps flows in a folder each: NAME/1.json, NAME/2.json and state.json.
// It is safe for concurrent use, by several processes too. Its errors about a
// flow are a *verify.Error.
type Store struct {
	dir string

	mu     sync.Mutex // guards parsed
	parsed map[string]parsedFile
}

// NewStore returns the store in the folder flows of home. It writes nothing yet.
func NewStore(home string) *Store {
	return &Store{dir: filepath.Join(home, "flows"), parsed: map[string]parsedFile{}}
}

// names lists the saved flows.
func (s *Store) names() ([]string, error) {
	files, err := os.ReadDir(s.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, verify.Errorf(Damaged, "the saved flows cannot be read: %v", err)
	}
	var list []string
	for _, file := range files {
		if file.IsDir() && checkName(file.Name()) == nil {
			list = append(list, file.Name())
		}
	}
	return list, nil
}

// List returns, by name, each flow's enabled revision and its newest, if that
// is another. A damaged flow is listed with its Problem, and hides no other.
func (s *Store) List() ([]Entry, error) {
	all, err := s.names()
	if err != nil {
		return nil, err
	}
	for name := range bundled() {
		all = append(all, name)
	}
	slices.Sort(all)
	var list []Entry
	for _, name := range slices.Compact(all) {
		st, err := s.readState(name)
		if err != nil {
			list = append(list, Entry{Flow: Flow{Name: name}, ID: name, Problem: err.Error()})
			continue
		}
		for i, r := range st.Revisions {
			if r.Enabled || i == len(st.Revisions)-1 {
				list = append(list, s.linked(s.entry(st, r)))
			}
		}
	}
	return list, nil
}

// Revisions returns every revision of a flow, oldest first.
func (s *Store) Revisions(name string) ([]Entry, error) {
	st, _, err := s.locate(name)
	var list []Entry
	for _, r := range st.Revisions {
		list = append(list, s.entry(st, r))
	}
	return list, err
}

// Get returns the revision NAME@N or, for a bare name, the newest.
func (s *Store) Get(id string) (Entry, error) {
	e, err := s.get(id)
	return s.linked(e), err
}

func (s *Store) get(id string) (Entry, error) {
	st, i, err := s.locate(id)
	if err != nil {
		return Entry{}, err
	}
	return s.readable(st, st.Revisions[i])
}

// Enabled returns the enabled revision of a flow: the only one that a model may
// read or run.
func (s *Store) Enabled(id string) (Entry, error) {
	e, err := s.enabled(id)
	return s.linked(e), err
}

func (s *Store) enabled(id string) (Entry, error) {
	st, asked, err := s.locate(id)
	if err != nil {
		return Entry{}, err
	}
	i := slices.IndexFunc(st.Revisions, func(r revision) bool { return r.Enabled })
	if i < 0 || strings.Contains(id, "@") && i != asked {
		return Entry{}, verify.Errorf(NotEnabled, "%s is a draft or is disabled; a person enables it with: tabproof flow enable %s", id, id)
	}
	return s.readable(st, st.Revisions[i])
}

// locate finds the index of the revision NAME@N, or of NAME's newest.
func (s *Store) locate(id string) (st state, index int, err error) {
	name, number, numbered := strings.Cut(id, "@")
	if err := checkName(name); err != nil {
		return state{}, 0, err
	}
	if st, err = s.readState(name); err != nil {
		return state{}, 0, err
	}
	if len(st.Revisions) == 0 {
		return state{}, 0, verify.Errorf(NotFound, "there is no flow named %s; see flow_list, or tabproof flow list", name)
	}
	index = slices.IndexFunc(st.Revisions, func(r revision) bool { return strconv.Itoa(r.Number) == number })
	if newest := len(st.Revisions) - 1; !numbered {
		return st, newest, nil
	} else if index < 0 {
		return state{}, 0, verify.Errorf(NotFound, "%s has no revision %.20q; its newest is %s", name, number, st.id(st.Revisions[newest]))
	}
	return st, index, nil
}

func (s *Store) readable(st state, r revision) (Entry, error) {
	e := s.entry(st, r)
	if e.Problem != "" {
		return Entry{}, verify.Errorf(Damaged, "%s", e.Problem)
	}
	return e, nil
}

func (s *Store) entry(st state, r revision) Entry {
	e := Entry{ID: st.id(r), Revision: r.Number, Previous: r.Previous, Source: r.Source, Saved: r.Saved, Enabled: r.Enabled,
		Draft: !r.Enabled && !r.Reviewed, Failures: r.Failures, Suspected: r.Failures >= suspectAfter}
	var err error
	if r.Number == 0 {
		e.Flow = bundled()[st.name]
	} else if e.Flow, e.Notice, err = s.readRevision(st.name, r.Number); err != nil {
		e.Problem = err.Error()
	}
	e.Name, e.Notice = st.name, cmp.Or(e.Notice, st.notice)
	return e
}
