package trace

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"

	"tabproof/internal/step"
	"tabproof/verify"
)

const (
	// DefaultMaxBytes bounds all runs together, unless Options says otherwise.
	DefaultMaxBytes = 200 << 20
	// maxQueued bounds the steps that wait for the disk. More are dropped.
	maxQueued = 4096
)

// Options configure a Recorder. With the zero value nothing reaches the disk.
type Options struct {
	// Dir holds the runs. It is made when the first step is written.
	Dir string
	// Command names the tabproof command that is running, such as "mcp" or "run".
	Command string
	// Enabled is the off switch, asked at each step, so it must be quick. Nil
	// means on. While it is off, the recent steps are still kept in memory.
	Enabled func() bool
	// MaxBytes bounds all the runs in Dir together; 0 is DefaultMaxBytes.
	MaxBytes int64
	// FullURLs keeps queries and fragments.
	FullURLs bool
}

// Recorder keeps the steps of one process. It is safe for concurrent use, and
// Record, AwaitScreenshots and Close do nothing on a nil one.
type Recorder struct {
	options Options
	recent  recent
	camera  *camera
	queue   chan *job     // of values, its buffer alone would take 4 MB
	written chan struct{} // closed when the writer has drained the queue
	closing sync.Once
	flows   atomic.Int64 // how many have begun

	mu      sync.Mutex // guards the fields below, and orders the queue by N
	count   int
	closed  bool
	problem error
	// lastTrouble has, for each flow under way, the last of its steps that did not pass.
	lastTrouble map[int]trouble
}

// job is a step to keep, the screenshot of an earlier one, or an outcome.
type job struct {
	entry   Entry
	toDisk  bool
	shot    *shot
	outcome *Outcome
}

// New starts a Recorder, which touches no file until something is recorded.
func New(options Options) *Recorder {
	options.MaxBytes = cmp.Or(options.MaxBytes, DefaultMaxBytes)
	r := &Recorder{options: options, queue: make(chan *job, maxQueued), written: make(chan struct{}), lastTrouble: map[int]trouble{}}
	r.camera = newCamera(func(s shot) { r.queue <- &job{shot: &s} })
	go r.write()
	return r
}

// Store reads the folder that the Recorder writes to.
func (r *Recorder) Store() *Store { return NewStore(r.options.Dir) }

// Enabled reports whether steps are being written to disk.
func (r *Recorder) Enabled() bool {
	return r.options.Dir != "" && (r.options.Enabled == nil || r.options.Enabled())
}

// Record is the step.Config.Record of a runner. It never waits for the disk or
// the browser.
func (r *Recorder) Record(record step.Record) {
	if r != nil {
		r.keep(r.newEntry(record), record)
	}
}

// redactor only shortens addresses, since all that is recorded has been masked.
func (r *Recorder) redactor() verify.Redactor { return verify.Redactor{FullURLs: r.options.FullURLs} }

func (r *Recorder) keep(entry Entry, record step.Record) {
	next := &job{entry: entry, toDisk: r.Enabled()}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return
	}
	r.count++
	next.entry.N = r.count
	r.camera.note(next.entry.Tab, next.entry.N, record)
	if entry.Flow != 0 && entry.Result.Verdict != verify.Pass {
		r.lastTrouble[entry.Flow] = troubleOf(entry)
	}
	var take func()
	if next.toDisk && entry.Troubled() && record.Tab != nil {
		take, next.entry.NoScreenshot = r.camera.prepare(record.Tab, next.entry)
	}
	r.enqueueLocked(next)
	// Start the screenshot after the step is queued, or the writer could get it first and have no
	// run to put it in.
	if take != nil {
		take()
	}
}

func (r *Recorder) enqueueLocked(next *job) {
	select {
	case r.queue <- next:
	default:
	}
}

// AwaitScreenshots returns once the tab's screenshots have been taken, which is
// at once if its steps passed. Call it before closing or reusing a tab whose
// last step may have failed.
func (r *Recorder) AwaitScreenshots(ctx context.Context, tabID string) {
	if r != nil {
		r.camera.await(ctx, tabID)
	}
}

// MayShowSecret reports whether a secret was typed into the tab where it can be read.
func (r *Recorder) MayShowSecret(tabID string) bool { return r != nil && r.camera.showsSecret(tabID) }

// Recent returns, oldest first, the recent steps that are new or have gained a
// screenshot since cursor, which is 0 at first and then the last next. changed
// is closed when there is more. A reader that falls behind holds nothing up: it
// only misses the steps that have left the list.
func (r *Recorder) Recent(cursor int) (entries []Entry, next int, changed <-chan struct{}) {
	return r.recent.since(cursor)
}

// Problem returns why the last step could not be written, or nil.
func (r *Recorder) Problem() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.problem
}

// Close waits briefly for the screenshots under way, writes what is queued and
// returns Problem. Call it before the browser closes.
func (r *Recorder) Close() error {
	if r == nil {
		return nil
	}
	r.closing.Do(func() {
		r.mu.Lock()
		r.closed = true
		r.mu.Unlock()
		r.camera.close()
		close(r.queue)
	})
	<-r.written
	return r.Problem()
}

// write owns the files of the current run.
func (r *Recorder) write() {
	defer close(r.written)
	w := writer{store: r.Store(), command: r.options.Command, maxBytes: r.options.MaxBytes, running: map[int]Outcome{}}
	defer w.finish()
	for next := range r.queue {
		switch {
		case next.shot != nil:
			file, err := w.addShot(*next.shot)
			if file != "" {
				r.recent.setScreenshot(next.shot.n, file)
			}
			if err != nil {
				r.report(err)
			}
		case next.outcome != nil:
			r.report(w.addOutcome(*next.outcome))
		case next.toDisk:
			var err error
			next.entry.Run, err = w.add(next.entry)
			r.report(err)
			r.recent.add(next.entry)
		default:
			r.recent.add(next.entry)
		}
	}
}

func (r *Recorder) report(problem error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.problem = problem
}
