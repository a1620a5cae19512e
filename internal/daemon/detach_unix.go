//go:build unix

package daemon

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// detach keeps the terminal's Ctrl-C and hang-up from the server, and the caller's open files too.
func detach(server *exec.Cmd) {
	server.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	// Go passes on the descriptors that this process inherited, such as the pipe in 3>&1.
	open, _ := os.ReadDir("/dev/fd")
	for _, entry := range open {
		if fd, err := strconv.Atoi(entry.Name()); err == nil && fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
}
