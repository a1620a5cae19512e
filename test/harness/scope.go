package harness

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

// scope stands in for a test: what the harness starts in it ends with it, and a
// failure ends the scope but not the run.
type scope struct {
	name     string
	cleanups []func()
	failed   bool
}

var anyFailed atomic.Bool

// AnyFailed reports whether a scope of Within has failed.
func AnyFailed() bool { return anyFailed.Load() }

// Within runs f as if it were a test, for a program that is none, and reports
// whether nothing failed. Failures go to standard error, after the name.
func Within(name string, f func(TB)) bool {
	s := &scope{name: name}
	apart(func() { f(s) })
	for _, cleanup := range slices.Backward(s.cleanups) {
		apart(cleanup)
	}
	return !s.failed
}

// apart runs f on a goroutine that Fatalf may end.
func apart(f func()) {
	var done sync.WaitGroup
	done.Go(f)
	done.Wait()
}

func (s *scope) Helper()          {}
func (s *scope) Cleanup(f func()) { s.cleanups = append(s.cleanups, f) }
func (s *scope) Failed() bool     { return s.failed }

func (s *scope) Logf(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "%s: %s\n", s.name, fmt.Sprintf(format, args...))
}

func (s *scope) Errorf(format string, args ...any) {
	s.failed = true
	anyFailed.Store(true)
	s.Logf(format, args...)
}

func (s *scope) Fatalf(format string, args ...any) {
	s.Errorf(format, args...)
	runtime.Goexit()
}
