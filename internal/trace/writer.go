package trace

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const (
	// A run that reaches maxRunSteps, or one part in runShare of the bound on all
	// runs, continues in a new one. Old steps can then go while a server stays up.
	maxRunSteps = 5000
	runShare    = 8
	maxRuns     = 500
)

// writer appends to the current run. One goroutine uses it.
type writer struct {
	store    *Store
	command  string
	maxBytes int64

	current, previous span
	file              *os.File // nil until the first step, and after an error
	lock              *flock.Flock
	// running holds the outcomes that are still to come, by their Flow.
	running map[int]Outcome
}

// span is a run and the steps that went into it.
type span struct {
	id                 string
	first, last, steps int
	bytes              int64
}

// add appends a step in one write, so that a kill can cut only the last line.
func (w *writer) add(entry Entry) (run string, err error) {
	line, err := json.Marshal(entry)
	if err != nil {
		return "", fmt.Errorf("encode step %d: %w", entry.N, err)
	}
	if err := w.makeRoom(w.current.steps >= maxRunSteps || w.outgrows(len(line))); err != nil {
		return "", err
	}
	if err := w.writeLine(line); err != nil {
		w.finish()
		return "", fmt.Errorf("write the trace: %w", err)
	}
	if w.current.steps == 0 {
		w.current.first = entry.N
	}
	w.current.last = entry.N
	w.current.steps++
	return w.current.id, nil
}

// addOutcome appends an outcome. An ending stays with its steps, even in a run that is full.
func (w *writer) addOutcome(outcome Outcome) error {
	err := w.makeRoom(outcome.Ending == Running && w.outgrows(0))
	if delete(w.running, outcome.Flow); outcome.Ending == Running {
		w.running[outcome.Flow] = outcome
	}
	if err == nil {
		err = w.writeOutcome(outcome)
	}
	return err
}

func (w *writer) writeOutcome(outcome Outcome) error {
	line, _ := json.Marshal(outcome) // Strings and numbers always encode.
	file, err := os.OpenFile(filepath.Join(w.store.dir, w.current.id, outcomesFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err == nil {
		_, err = file.Write(append(line, '\n'))
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return fmt.Errorf("write the trace: %w", err)
	}
	w.current.bytes += int64(len(line) + 1)
	return nil
}

// writeRunning writes each outcome that is still to come, with that ending.
func (w *writer) writeRunning(ending string) (err error) {
	for _, outcome := range w.running {
		outcome.Ending = ending
		err = errors.Join(err, w.writeOutcome(outcome))
	}
	return err
}

func (w *writer) outgrows(bytes int) bool { return w.current.bytes+int64(bytes) >= w.maxBytes/runShare }

// makeRoom starts a new run if there is none, or if this one is full.
func (w *writer) makeRoom(full bool) error {
	if w.file != nil && !full && !w.deleted() {
		return nil
	}
	if w.current.id != "" {
		_ = w.writeRunning(Continued) // The run may be gone, or its disk full.
	}
	err := w.start()
	if err == nil {
		err = w.writeRunning(Running)
	}
	if err != nil {
		w.finish()
		return fmt.Errorf("start a trace: %w", err)
	}
	return nil
}

// deleted reports whether someone has removed the run from under the writer.
func (w *writer) deleted() bool {
	_, err := os.Stat(w.file.Name())
	return err != nil
}

func (w *writer) writeLine(line []byte) error {
	n, err := w.file.Write(append(line, '\n'))
	w.current.bytes += int64(n)
	return err
}

func (w *writer) start() (err error) {
	w.finish()
	w.store.prune(w.maxBytes)
	now := time.Now()
	id := now.UTC().Format("20060102-150405-") + strings.ToLower(rand.Text()[:4])
	dir := filepath.Join(w.store.dir, id)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	w.previous, w.current = w.current, span{id: id}
	// The lock tells other processes that the run is live. Nobody probes it
	// before the steps file exists, and a file system without locks costs only
	// that knowledge.
	w.lock = flock.New(filepath.Join(dir, lockFile))
	_, _ = w.lock.TryLock()
	if w.file, err = os.OpenFile(filepath.Join(dir, stepsFile), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err != nil {
		return err
	}
	header, err := json.Marshal(Header{Format: Format, Started: now, Command: w.command, Continues: w.previous.id})
	if err != nil {
		return err
	}
	return w.writeLine(header)
}

// addShot stores a screenshot beside its step and returns the file's name, or
// "" if the step was not written or the picture would outgrow a run.
func (w *writer) addShot(s shot) (file string, err error) {
	run := &w.current
	if s.n < run.first || run.steps == 0 {
		run = &w.previous
	}
	if s.n < run.first || s.n > run.last || int64(len(s.png)) > w.maxBytes/runShare {
		return "", nil
	}
	file = shotName(s.n, s.late)
	path := filepath.Join(w.store.dir, run.id, file)
	// Renamed into place, so that a kill leaves no half of a picture.
	if err = os.WriteFile(path+".part", s.png, 0o600); err == nil {
		err = os.Rename(path+".part", path)
	}
	if err != nil {
		return "", fmt.Errorf("save a screenshot: %w", err)
	}
	if run.bytes += int64(len(s.png)); run.bytes > w.maxBytes/runShare {
		w.store.prune(w.maxBytes)
	}
	return file, nil
}

// finish lets go of the current run. Its lines are written already, so an
// error in closing has nothing left to lose.
func (w *writer) finish() {
	if w.file != nil {
		_ = w.file.Close()
	}
	if w.lock != nil {
		_ = w.lock.Close()
	}
	w.file, w.lock = nil, nil
}
