package application

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"tabproof/test/harness"
)

// startDeadline only ends a run that hangs.
const startDeadline = 400 * time.Second

// Place says where a copy of an application runs.
type Place struct {
	// Prefix is the folder that Install was given, and Log the file for the application's output.
	Prefix, Log string
	// It listens on Port, and browsers reach it as Origin, which may be a proxy's.
	Port   int
	Origin string
}

// Running is a copy of an application with fresh data, which ends with the test.
type Running struct {
	// Data is the folder with its files.
	Data string
	env  []string
}

// Run starts the application, and waits until it answers at path.
func (a Recipe) Run(ctx context.Context, t harness.TB, place Place, path string) *Running {
	r := &Running{Data: harness.TempDir(t)}
	r.env = append(os.Environ(), "PATH="+filepath.Join(place.Prefix, "bin")+":"+os.Getenv("PATH"),
		"HOME="+r.Data, "DATA="+r.Data, "ORIGIN="+place.Origin, fmt.Sprint("PORT=", place.Port))

	cmd, log := r.Script(context.Background(), a.Start), Create(t, place.Log)
	cmd.Stdout, cmd.Stderr = log, log
	// The script may leave a database and workers running, which end with its group.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	process := harness.Spawn(t, cmd)
	t.Cleanup(func() { _ = syscall.Kill(-process.PID(), syscall.SIGKILL) })

	ctx, cancel := context.WithTimeout(ctx, startDeadline)
	defer cancel()
	for !answers(ctx, place.Origin+path) {
		select {
		case <-process.Exited():
			t.Fatalf("it ended before it answered: see %s", place.Log)
		case <-ctx.Done():
			t.Fatalf("wait for it to answer: %v: see %s", context.Cause(ctx), place.Log)
		case <-time.After(200 * time.Millisecond):
		}
	}
	return r
}

// Script prepares a bash script that runs in the application's folder, with its programs on the PATH.
func (r *Running) Script(ctx context.Context, script string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "bash", "-ec", script)
	cmd.Dir, cmd.Env = r.Data, r.env
	return cmd
}

func answers(ctx context.Context, url string) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return false
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode < http.StatusInternalServerError
}

// Create makes a log file, which is closed after the test.
func Create(t harness.TB, path string) io.Writer {
	file, err := os.Create(path)
	if err != nil {
		t.Fatalf("%v", err)
	}
	t.Cleanup(func() { _ = file.Close() })
	return file
}

// LoopbackChrome returns a script that stands in for Chromium, and lets it reach only
// this machine. A tool that starts its own browser may take no flags for it.
func LoopbackChrome(t harness.TB, user *harness.User) string {
	script := user.Write(t, "chromium", fmt.Sprintf("#!/bin/sh\nexec %q %q \"$@\"\n", harness.Chrome(t), harness.LoopbackOnly))
	if err := os.Chmod(script, 0o700); err != nil {
		t.Fatalf("%v", err)
	}
	return script
}
