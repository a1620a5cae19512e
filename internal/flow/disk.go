package flow

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"tabproof/internal/jsonfile"
	"tabproof/verify"
)

const (
	stateFile   = "state.json"
	stateFormat = 1
	copySuffix  = ".bak"
	lockWait    = 30 * time.Second
	lockRetry   = 5 * time.Millisecond
)

// state is what is kept beside a flow's files.
type state struct {
	Format int `json:"format"`
	// Chain is shared by the flows of other names that revise this one.
	Chain     string     `json:"chain,omitempty"`
	Revisions []revision `json:"revisions"`

	name, notice string
}

type revision struct {
	Number   int       `json:"number"`
	Previous string    `json:"previous,omitempty"`
	Source   string    `json:"source,omitempty"`
	Saved    time.Time `json:"saved,omitzero"`
	Enabled  bool      `json:"enabled,omitempty"`
	// Reviewed is set once a person has enabled the revision.
	Reviewed bool `json:"reviewed,omitempty"`
	Failures int  `json:"failures,omitempty"`
}

func (st state) id(r revision) string { return fmt.Sprintf("%s@%d", st.name, r.Number) }

// readState takes the list of revisions from the folder's files, and only their status from
// state.json. So a lost state.json, or a kill between two writes, loses no flow: a revision that
// it does not list is a draft.
func (s *Store) readState(name string) (state, error) {
	var stored state
	notice, err := readOrCopy(filepath.Join(s.dir, name, stateFile), func(data []byte) error {
		stored = state{}
		err := json.Unmarshal(data, &stored)
		if stored.Format > stateFormat {
			return laterFormat(stored.Format, stateFormat)
		} else if err == nil && stored.Format != stateFormat {
			return errors.New("it has no format")
		}
		return err
	})
	if errors.Is(err, errLaterFormat) {
		return state{}, verify.Errorf(Damaged, "%v", err)
	} else if err != nil {
		if stored = (state{}); !errors.Is(err, fs.ErrNotExist) {
			notice = fmt.Sprintf("%v; the flow is a draft until it is enabled again.", err)
		}
	}
	st := state{Format: stateFormat, Chain: stored.Chain, name: name, notice: notice}
	for _, number := range s.numbers(name) {
		r := revision{Number: number}
		if i := slices.IndexFunc(stored.Revisions, func(r revision) bool { return r.Number == number }); i >= 0 {
			r = stored.Revisions[i]
		} else if number == 0 {
			overridden := slices.ContainsFunc(stored.Revisions, func(r revision) bool { return r.Reviewed })
			r = revision{Source: "bundled", Enabled: !overridden, Reviewed: true}
		}
		st.Revisions = append(st.Revisions, r)
	}
	return st, nil
}

// numbers lists the revisions of a name that exist, in order.
func (s *Store) numbers(name string) (list []int) {
	if _, ok := bundled()[name]; ok {
		list = append(list, 0)
	}
	// A folder that is not there has no revisions.
	files, _ := os.ReadDir(filepath.Join(s.dir, name))
	for _, file := range files {
		digits, isJSON := strings.CutSuffix(strings.TrimSuffix(file.Name(), copySuffix), ".json")
		if n, err := strconv.Atoi(digits); isJSON && err == nil && n > 0 {
			list = append(list, n)
		}
	}
	slices.Sort(list)
	return slices.Compact(list)
}

func (s *Store) writeState(st state) error {
	data, err := jsonfile.Marshal(st)
	if err != nil {
		return err
	}
	return writeWithCopy(filepath.Join(s.dir, st.name, stateFile), data)
}

func (s *Store) revisionPath(name string, number int) string {
	return filepath.Join(s.dir, name, strconv.Itoa(number)+".json")
}

// parsedFile spares each browser_open the parsing of every enabled flow.
type parsedFile struct {
	info fs.FileInfo
	flow Flow
}

func (s *Store) readRevision(name string, number int) (f Flow, notice string, err error) {
	path := s.revisionPath(name, number)
	info, statErr := os.Stat(path)
	s.mu.Lock()
	defer s.mu.Unlock()
	if old, ok := s.parsed[path]; ok && statErr == nil && os.SameFile(old.info, info) &&
		old.info.ModTime().Equal(info.ModTime()) && old.info.Size() == info.Size() {
		return old.flow, "", nil
	}
	notice, err = readOrCopy(path, func(data []byte) (err error) { f, err = parse(data, name); return err })
	if err != nil {
		return Flow{}, "", err
	}
	if len(s.parsed) >= 2*maxFlows {
		clear(s.parsed)
	}
	if notice == "" && statErr == nil {
		s.parsed[path] = parsedFile{info, f}
	}
	return f, notice, nil
}

// readOrCopy gives decode a file or, if that is damaged, its last good copy.
func readOrCopy(path string, decode func([]byte) error) (notice string, err error) {
	read := func(path string) error {
		data, err := jsonfile.Read(path, maxBytes)
		if err == nil {
			err = decode(data)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		return nil
	}
	if err = read(path); err == nil || errors.Is(err, errLaterFormat) || read(path+copySuffix) != nil {
		return "", err
	}
	return fmt.Sprintf("%v; its last good copy is in use.", err), nil
}

// writeWithCopy keeps a copy of the new content rather than of the old, so that
// recovering from it never enables again what a person has disabled.
func writeWithCopy(path string, data []byte) error {
	if err := jsonfile.Write(path, data, 0o600); err != nil {
		return err
	}
	return jsonfile.Write(path+copySuffix, data, 0o600)
}

// locked runs change while no other goroutine or process changes the store.
func (s *Store) locked(ctx context.Context, change func() error) error {
	ctx, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	lock := flock.New(filepath.Join(s.dir, ".lock"))
	err := os.MkdirAll(s.dir, 0o700)
	if err == nil {
		_, err = lock.TryLockContext(ctx, lockRetry)
	}
	if err == nil {
		defer func() { _ = lock.Unlock() }()
		err = change()
	}
	if _, explained := errors.AsType[*verify.Error](err); err == nil || explained {
		return err
	}
	return verify.Errorf(reasonStore, "the flows in %s cannot be changed: %v; check the folder, or give another --home", s.dir, err)
}
