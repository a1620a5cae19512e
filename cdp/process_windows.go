package cdp

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// configure passes the pipes as inherited handles, which a flag names.
func configure(cmd *exec.Cmd, commands, replies *os.File) {
	cmd.Args = append(cmd.Args, fmt.Sprintf("--remote-debugging-io-pipes=%d,%d", commands.Fd(), replies.Fd()))
	cmd.SysProcAttr = &syscall.SysProcAttr{
		CreationFlags:              syscall.CREATE_NEW_PROCESS_GROUP,
		AdditionalInheritedHandles: []syscall.Handle{syscall.Handle(commands.Fd()), syscall.Handle(replies.Fd())},
	}
}

// kill ends the browser, whose helpers are in a job that ends with it.
func kill(p *os.Process) { _ = p.Kill() }
