package daemon

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"tabproof/internal/jsonfile"
	"tabproof/verify"
)

// start returns a server that takes calls. Of the commands that get here at once, one starts it and the others find it.
func (c Client) start(parent context.Context) (record, error) {
	f := folderOf(c.Home)
	if err := f.create(); err != nil {
		return record{}, err
	}
	ctx, cancel := context.WithTimeout(parent, patience)
	defer cancel()
	turn := flock.New(f.path(startLock))
	defer turn.Close()
	_, err := turn.TryLockContext(ctx, poll)
	var exited <-chan error
	for err == nil {
		if server, found := f.serving(); found {
			return server, nil
		}
		// A server that is alive and has no record is ending. It still holds the browser's profile.
		if exited == nil && !f.alive() {
			if exited, err = c.spawn(f); err != nil {
				break
			}
		}
		select {
		case status := <-exited:
			return record{}, f.failure(status)
		case <-ctx.Done():
			err = ctx.Err()
		case <-time.After(poll):
		}
	}
	if parent.Err() != nil {
		return record{}, parent.Err()
	}
	return record{}, verify.Errorf(reasonNoServer, "the background server did not start (%v); see %s, and run `tabproof stop`", err, f.path(logFile))
}

// spawn starts the server with none of the command's streams. If it had them, x=$(tabproof open …) would wait for its end.
func (c Client) spawn(f folder) (exited <-chan error, err error) {
	if err := os.Rename(f.path(liveRecord), f.path(lastRecord)); err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	log, err := os.OpenFile(f.path(logFile), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	server := exec.Command(program, c.Arguments...) //nolint:noctx // It must outlive this command.
	// It does not stay in the command's folder, which could then not be removed or unmounted.
	server.Dir, server.Stderr = string(f), log
	detach(server)
	if err := server.Start(); err != nil {
		return nil, err
	}
	status := make(chan error, 1)
	go func() { status <- server.Wait() }()
	return status, nil
}

// failure quotes what a server said as it failed to start, such as the fault in a file of secrets.
func (f folder) failure(status error) error {
	const maxLog = 1 << 20
	said, _ := jsonfile.ReadBytes(f.path(logFile), maxLog)
	if _, cause, found := strings.Cut(string(said), "tabproof: "); found {
		return verify.Errorf(reasonNoServer, "%s", strings.TrimSpace(cause))
	}
	return verify.Errorf(reasonNoServer, "the background server ended as it started (%v); see %s", status, f.path(logFile))
}

// forget removes the records of servers that have ended, unless a command is starting the next.
func (f folder) forget() {
	turn := flock.New(f.path(startLock))
	defer turn.Close()
	if mine, _ := turn.TryLock(); mine && !f.alive() {
		_, _ = os.Remove(f.path(liveRecord)), os.Remove(f.path(lastRecord))
	}
}
