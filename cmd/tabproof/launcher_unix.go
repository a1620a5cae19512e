//go:build unix

package main

import (
	"io"
	"os"
	"syscall"
	"time"
)

const (
	// The npm package's launcher sets launcherVariable, and holds the other end of the descriptor launcherPipe.
	launcherVariable = "TABPROOF_LAUNCHER_PIPE"
	launcherPipe     = 3
	// orphanGrace is the time to save the logins and close the browser.
	orphanGrace = 15 * time.Second
)

// endWithLauncher ends this process once the npm launcher that started it has gone. A client that
// kills the launcher would otherwise leave a server and its browser running.
func endWithLauncher() {
	if os.Getenv(launcherVariable) == "" {
		return
	}
	// A background server that this command starts is meant to outlive it.
	_ = os.Unsetenv(launcherVariable)
	syscall.CloseOnExec(launcherPipe)
	go func() {
		if _, err := io.Copy(io.Discard, os.NewFile(launcherPipe, "launcher")); err != nil {
			return // It is no pipe, so there is no launcher to follow.
		}
		_ = syscall.Kill(os.Getpid(), syscall.SIGTERM)
		time.AfterFunc(orphanGrace, func() { os.Exit(int(exitInterrupted)) })
	}()
}
