package trace

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"tabproof/verify"
)

const (
	stepsFile    = "steps.jsonl"
	outcomesFile = "outcomes.jsonl"
	lockFile     = "lock"
)

// NotFound is the reason of the *verify.Error for a run or screenshot that is not there.
const NotFound = "trace_not_found"

const reasonLaterFormat = "later_format"

var (
	idPattern   = regexp.MustCompile(`^\d{8}-\d{6}-[a-z0-9]{4}$`)
	shotPattern = regexp.MustCompile(`^\d+(-late)?\.png$`)
)

func shotName(n int, late bool) string {
	if late {
		return fmt.Sprintf("%d-late.png", n)
	}
	return fmt.Sprintf("%d.png", n)
}

// Store reads the runs in a folder, which several processes may be writing to.
// It is safe for concurrent use.
type Store struct {
	dir string

	mu    sync.Mutex // guards known
	known map[string]Summary
}

// NewStore returns the Store of dir, which need not exist.
func NewStore(dir string) *Store { return &Store{dir: dir} }

// folder is a run as its files show it, without reading them.
type folder struct {
	id       string
	bytes    int64
	modified time.Time // of the steps file; zero if there is none
	shots    map[string]bool
}

// folders lists the runs, the most recently written first.
func (s *Store) folders() ([]folder, error) {
	entries, err := os.ReadDir(s.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("list traces: %w", err)
	}
	var folders []folder
	for _, entry := range entries {
		if entry.IsDir() && idPattern.MatchString(entry.Name()) {
			folders = append(folders, s.folder(entry.Name()))
		}
	}
	slices.SortFunc(folders, func(a, b folder) int {
		return cmp.Or(b.modified.Compare(a.modified), cmp.Compare(b.id, a.id))
	})
	return folders, nil
}

func (s *Store) folder(id string) folder {
	f := folder{id: id, shots: map[string]bool{}}
	files, _ := os.ReadDir(filepath.Join(s.dir, id)) // another process may have just pruned it
	for _, file := range files {
		info, err := file.Info()
		if err != nil {
			continue
		}
		f.bytes += info.Size()
		if file.Name() == stepsFile {
			f.modified = info.ModTime()
		} else if shotPattern.MatchString(file.Name()) {
			f.shots[file.Name()] = true
		}
	}
	return f
}

// live reports whether a process is still writing the run.
func (s *Store) live(id string) bool {
	lock := flock.New(filepath.Join(s.dir, id, lockFile), flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryRLock()
	_ = lock.Close()
	return err == nil && !free
}

// List describes every run, the most recently written first. One that cannot
// be read is listed with its Problem.
func (s *Store) List() ([]Summary, error) {
	folders, err := s.folders()
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	summaries, known := []Summary{}, map[string]Summary{}
	for _, f := range folders {
		if f.modified.IsZero() {
			continue
		}
		summary, seen := s.known[f.id]
		if !seen || summary.Bytes != f.bytes || summary.Live {
			if summary, _, err = s.scan(f, func(Entry) {}); err != nil {
				summary.Started, summary.Problem = f.modified, err.Error()
			}
		}
		summaries, known[f.id] = append(summaries, summary), summary
	}
	s.known = known
	return summaries, nil
}

// Read returns a run with all its steps.
func (s *Store) Read(id string) (Run, error) {
	if !idPattern.MatchString(id) {
		return Run{}, noSuchRun(id)
	}
	run := Run{Entries: []Entry{}}
	summary, flows, err := s.scan(s.folder(id), func(entry Entry) { run.Entries = append(run.Entries, entry) })
	run.Summary = summary
	run.Groups = group(run, flows)
	return run, err
}

// Screenshot returns the PNG that an Entry's Run and Screenshot name.
func (s *Store) Screenshot(id, file string) ([]byte, error) {
	if idPattern.MatchString(id) && shotPattern.MatchString(file) {
		if png, err := os.ReadFile(filepath.Join(s.dir, id, file)); !errors.Is(err, fs.ErrNotExist) {
			return png, err
		}
	}
	return nil, verify.Errorf(NotFound, "trace %q has no screenshot %q; old traces are removed to make room", id, file)
}

func noSuchRun(id string) error {
	return verify.Errorf(NotFound, "there is no trace %q; `tabproof trace list` names those that are kept", id)
}

// prune removes the oldest runs until the rest fit in maxBytes, leaving room for a new run and for
// the live ones to fill up. It keeps live runs, and those that a later version of tabproof wrote.
func (s *Store) prune(maxBytes int64) {
	folders, _ := s.folders() // the write that follows reports a broken folder
	total, count := maxBytes/runShare, 1
	var finished []folder
	for _, f := range folders {
		// A folder without steps may be a run that another process is starting.
		if f.modified.IsZero() {
			continue
		}
		if s.live(f.id) {
			total, count = total+max(f.bytes, maxBytes/runShare), count+1
		} else {
			finished = append(finished, f)
		}
	}
	for _, f := range finished {
		total, count = total+f.bytes, count+1
		if (total > maxBytes || count > maxRuns) && !s.laterFormat(f.id) {
			_ = os.RemoveAll(filepath.Join(s.dir, f.id)) // tried again at the next run
		}
	}
}
