package harness

import (
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"
)

// Process is a running program that ends with the test. A race report or a
// panic on its standard error fails the test.
type Process struct {
	Stdout, Stderr Output // empty if the command had its own

	cmd    *exec.Cmd
	exited chan struct{}
	quit   func() // asks the program to end
	stop   sync.Once
	dumped bool // by Goroutines, so stacks are no sign of a panic
}

// Result is how a program ended. Code is -1 if a signal ended it.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Spawn starts cmd. After the test it is interrupted, and killed if need be.
func Spawn(t TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p := &Process{cmd: cmd, exited: make(chan struct{})}
	p.quit = func() {
		if cmd.Process.Signal(os.Interrupt) != nil {
			p.Kill()
		}
	}
	if cmd.Stdout == nil {
		cmd.Stdout = &p.Stdout
	}
	if cmd.Stderr == nil {
		cmd.Stderr = &p.Stderr
	}
	cmd.WaitDelay = 2 * time.Second // A grandchild may keep the pipes open.
	check(t, "start "+cmd.Path, cmd.Start())
	go func() {
		defer close(p.exited)
		_ = cmd.Wait() // Result has the exit code.
	}()
	t.Cleanup(func() {
		p.Stop(t)
		stderr := p.Stderr.String()
		if strings.Contains(stderr, "WARNING: DATA RACE") || !p.dumped && strings.Contains(stderr, "\ngoroutine ") {
			t.Errorf("%s raced or panicked:\n%s", cmd, stderr)
		} else if t.Failed() && stderr != "" {
			const shown = 4000
			t.Logf("standard error of %s:\n%s", cmd, stderr[max(0, len(stderr)-shown):])
		}
	})
	return p
}

// PID is the process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Signal sends a signal to the process, if it still runs.
func (p *Process) Signal(signal os.Signal) { _ = p.cmd.Process.Signal(signal) }

// Kill ends the process at once, and waits for it.
func (p *Process) Kill() {
	p.Signal(os.Kill)
	<-p.exited
}

// Goroutines ends a Go program with SIGQUIT, and returns the stack of each
// goroutine that it had.
func (p *Process) Goroutines(t TB) []string {
	t.Helper()
	p.dumped = true
	p.Signal(syscall.SIGQUIT)
	return strings.Split(p.await(t, exitDeadline).Stderr, "\ngoroutine ")[1:]
}

// Exited is closed once the process has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Wait waits for the process to end by itself.
func (p *Process) Wait(t TB) Result {
	t.Helper()
	return p.await(t, commandDeadline)
}

// Stop asks the process to end, and fails the test if it has to be killed. An
// MCP server is asked by closing its input, any other program by an interrupt.
func (p *Process) Stop(t TB) Result {
	t.Helper()
	p.stop.Do(p.quit)
	return p.await(t, exitDeadline)
}

func (p *Process) await(t TB, deadline time.Duration) Result {
	t.Helper()
	select {
	case <-p.exited:
	case <-time.After(deadline):
		p.Kill()
		t.Errorf("%s was still running after %v", p.cmd, deadline)
	}
	return Result{p.Stdout.String(), p.Stderr.String(), p.cmd.ProcessState.ExitCode()}
}

// Want fails the test unless the program exited with code and printed each of
// the texts, on either stream.
func (r Result) Want(t TB, code int, texts ...string) Result {
	t.Helper()
	if r.Code != code {
		t.Fatalf("exit code %d, want %d\nstdout: %s\nstderr: %s", r.Code, code, r.Stdout, r.Stderr)
	}
	for _, text := range texts {
		if !strings.Contains(r.Stdout+r.Stderr, text) {
			t.Errorf("the output lacks %q\nstdout: %s\nstderr: %s", text, r.Stdout, r.Stderr)
		}
	}
	return r
}
