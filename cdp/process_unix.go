//go:build unix

package cdp

import (
	"os"
	"os/exec"
	"syscall"
)

// configure passes the pipes as descriptors 3 and 4. A process group of its
// own keeps a Ctrl+C from ending the browser before its logins are saved.
func configure(cmd *exec.Cmd, commands, replies *os.File) {
	cmd.ExtraFiles = []*os.File{commands, replies}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	dieWithParent(cmd.SysProcAttr)
}

func kill(p *os.Process) { _ = syscall.Kill(-p.Pid, syscall.SIGKILL) }
