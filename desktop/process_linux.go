package desktop

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// exitPatience is how long a process may take to end after leaving the bus.
const exitPatience = 250 * time.Millisecond

// process learns how a process ended that is not our child.
type process struct {
	pid int

	mu sync.Mutex // guards fd
	fd int        // a pidfd, or -1
}

func watchProcess(pid int) *process {
	fd, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		fd = -1
	}
	return &process{pid: pid, fd: fd}
}

func (p *process) release() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.fd >= 0 {
		_ = unix.Close(p.fd) // nothing was written to it
		p.fd = -1
	}
}

func (p *process) killed(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, exitPatience)
	defer cancel()
	for {
		status, known := p.unreapedStatus()
		if !known {
			status, known = p.reapedStatus()
		}
		if known {
			return status.Signaled()
		}
		select {
		case <-ctx.Done():
			return false
		case <-time.After(2 * time.Millisecond):
		}
	}
}

// unreapedStatus works until the parent has waited for the process.
func (p *process) unreapedStatus() (unix.WaitStatus, bool) {
	const stateField, exitCodeField = 0, 49 // counted from the end of the command's name
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.pid))
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	if err != nil || len(fields) <= exitCodeField || string(fields[stateField]) != "Z" {
		return 0, false
	}
	code, err := strconv.ParseUint(string(fields[exitCodeField]), 10, 32)
	return unix.WaitStatus(code), err == nil
}

// reapedStatus works from then on, since Linux 6.15.
func (p *process) reapedStatus() (unix.WaitStatus, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	info := unix.PidfdInfo{Mask: unix.PIDFD_INFO_EXIT}
	if err := unix.IoctlPidfdInfo(p.fd, &info); err != nil || info.Mask&unix.PIDFD_INFO_EXIT == 0 {
		return 0, false
	}
	return unix.WaitStatus(info.Exit_code), true
}
