package daemon

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"tabproof/verify"
)

const (
	// idleLimit is how long a server lasts with no command.
	idleLimit = 30 * time.Minute
	// claimWait outlasts the commands that hold the lock for a moment, to see if it is free.
	claimWait   = 2 * time.Second
	maxSessions = 1024
)

// Server is the background server's side. It is safe for concurrent use.
type Server struct {
	folder folder
	// lock is never released: the system drops it as the process ends, which is what Stop waits for.
	lock   *flock.Flock
	answer func(context.Context, Request) Reply
	ended  chan struct{}

	mu     sync.Mutex // guards the rest
	record record
	// last is the record of the server before, less the sessions that have been told of its end.
	last    record
	running int
	idle    *time.Timer
	closed  bool
}

// Claim makes this process the home's background server. Call Begin once its routes are mounted.
func Claim(ctx context.Context, home string) (*Server, error) {
	f := folderOf(home)
	if err := f.create(); err != nil {
		return nil, err
	}
	s := &Server{folder: f, lock: flock.New(f.path(lifeLock)), ended: make(chan struct{})}
	ctx, cancel := context.WithTimeout(ctx, claimWait)
	defer cancel()
	if _, err := s.lock.TryLockContext(ctx, poll); err != nil {
		return nil, verify.Errorf(reasonNoServer, "cannot lock %s (%v); if another background server runs, end it with `tabproof stop`", f.path(lifeLock), err)
	}
	s.last, _ = f.read(lastRecord)
	return s, nil
}

func (f folder) create() error {
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return verify.Errorf(reasonNoServer, "cannot use the home folder (%v); give --home a folder that you can write to", err)
	}
	return nil
}

// Begin tells the commands where the server listens. answer is called for each of their requests.
func (s *Server) Begin(version string, port int, key string, answer func(context.Context, Request) Reply) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.answer, s.record = answer, record{Version: version, PID: os.Getpid(), Port: port, Key: key}
	s.idle = time.AfterFunc(idleLimit, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.running == 0 {
			s.record.Idled = true
			s.closeLocked()
		}
	})
	_ = os.Remove(s.folder.path(lastRecord)) // If it stays, a note is given twice.
	return s.folder.write(liveRecord, s.record)
}

// Ended is closed once the server has been stopped, or has been idle for too long.
func (s *Server) Ended() <-chan struct{} { return s.ended }

// Close takes no more calls. It must come before the port is given up.
func (s *Server) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closeLocked()
}

func (s *Server) closeLocked() {
	if s.closed {
		return
	}
	s.closed = true
	s.idle.Stop()
	// If either fails, a command still learns from the lock that the server has gone.
	_ = os.Remove(s.folder.path(liveRecord))
	if len(s.record.Sessions) > 0 {
		_ = s.folder.write(lastRecord, record{Sessions: s.record.Sessions, Idled: s.record.Idled})
	}
	close(s.ended)
}

// ServeStop serves StopPath. The caller checks access to it.
func (s *Server) ServeStop(http.ResponseWriter, *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.record.Sessions = nil // An end that was asked for needs no note.
	s.closeLocked()
}

// ServeCall serves CallPath. The caller checks access to it. A command that hangs up cancels its call.
func (s *Server) ServeCall(w http.ResponseWriter, r *http.Request) {
	// net/http notices a hang-up only once the body has been read to its end.
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxMessage))
	var request Request
	if err != nil || json.Unmarshal(body, &request) != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	note, admitted := s.enter(request.Session)
	if !admitted {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	defer s.leave()
	answered := make(chan Reply, 1)
	go func() { answered <- s.answer(r.Context(), request) }()
	beat := time.NewTicker(heartbeat)
	defer beat.Stop()
	// A write fails only if the command has hung up.
	for {
		select {
		case <-beat.C:
			_, _ = io.WriteString(w, "\n")
			_ = http.NewResponseController(w).Flush()
		case reply := <-answered:
			reply.Note = note + reply.Note
			_ = json.NewEncoder(w).Encode(reply)
			return
		}
	}
}

// enter admits a call, unless the server is ending. It has a note for a session that lost its tabs with the last server.
func (s *Server) enter(session string) (note string, admitted bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return "", false
	}
	s.running++
	if !slices.Contains(s.record.Sessions, session) && len(s.record.Sessions) < maxSessions {
		s.record.Sessions = append(s.record.Sessions, session)
		_ = s.folder.write(liveRecord, s.record) // The old record stays, and only a note is lost.
	}
	if i := slices.Index(s.last.Sessions, session); i >= 0 {
		s.last.Sessions = slices.Delete(s.last.Sessions, i, i+1)
		how := "was killed"
		if s.last.Idled {
			how = fmt.Sprintf("ended after %.0f idle minutes", idleLimit.Minutes())
		}
		note = "The background server " + how + ", so its tabs are gone. A new one has been started. "
	}
	return note, true
}

func (s *Server) leave() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running--; !s.closed {
		s.idle.Reset(idleLimit)
	}
}
