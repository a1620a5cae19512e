package cdp

import (
	"errors"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/chromedp"

	"tabproof/verify"
)

const (
	maxOutputBytes = 16 << 10
	maxOutputLines = 5
	maxShownOutput = 4000
	// outputWait bounds the wait for helpers that outlive the browser and hold its output open.
	outputWait = 200 * time.Millisecond
)

// process is a browser that we started. It speaks over a pipe, not a port: no
// other program can reach it, and it exits when we die, however we die.
type process struct {
	cmd    *exec.Cmd
	pipe   *chromedp.PipeConn
	output tail
	exited chan struct{}
}

func startProcess(path string, flags []string) (*process, error) {
	commands, toBrowser, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = commands.Close() }()
	fromBrowser, replies, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, toBrowser.Close())
	}
	defer func() { _ = replies.Close() }()

	p := &process{cmd: exec.Command(path, flags...), pipe: chromedp.NewPipeConn(fromBrowser, toBrowser), exited: make(chan struct{})}
	p.cmd.Stdout, p.cmd.Stderr, p.cmd.WaitDelay = &p.output, &p.output, outputWait
	configure(p.cmd, commands, replies)
	started := make(chan error)
	go func() {
		// Linux sends its parent-death signal when the starting thread ends.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(p.exited)
		err := p.cmd.Start()
		started <- err
		if err == nil {
			_ = p.cmd.Wait()
			// A helper may have inherited the pipe, which would hide the exit.
			_ = p.pipe.Close()
		}
	}()
	if err := <-started; err != nil {
		_ = p.pipe.Close()
		return nil, err
	}
	return p, nil
}

// stop gives the browser grace to exit, then kills it and its helpers.
func (p *process) stop(grace time.Duration) {
	select {
	case <-p.exited:
	case <-time.After(grace):
	}
	kill(p.cmd.Process)
	<-p.exited
}

// tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	data []byte
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data = append(t.data, p...)
	t.data = t.data[max(0, len(t.data)-maxOutputBytes):]
	return len(p), nil
}

func (t *tail) all() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.ToValidUTF8(string(t.data), "")
}

// noise matches complaints about a missing D-Bus, and a crash's stack frames and registers.
var noise = regexp.MustCompile(`dbus/|^#|^\w+: [0-9a-f]{16}|^\[end of stack trace`)

// String gives the last lines as one, less the noise that would crowd out the cause.
func (t *tail) String() string {
	var lines []string
	for line := range strings.Lines(t.all()) {
		if line = strings.TrimSpace(line); line != "" && !noise.MatchString(line) {
			lines = append(lines, line)
		}
	}
	return verify.Clip(strings.Join(lines[max(0, len(lines)-maxOutputLines):], " | "), maxShownOutput)
}
