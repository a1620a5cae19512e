// Package web is tabproof's HTTP side: the routes and their access checks, the dashboard and the demo shop.
package web

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"

	"tabproof/verify"
)

const (
	// portTries is how many ports are tried in a row before any free one is taken.
	portTries      = 20
	maxPort        = 65535
	maxHeaderBytes = 64 << 10
	idleWait       = 2 * time.Minute
	shutdownWait   = 500 * time.Millisecond
	// headerWait is as long as a snippet is good for. Chromium connects, then asks the person whether the
	// page may reach this device, and sends its request only once they have clicked Allow.
	headerWait = 5 * time.Minute
)

// Server listens on 127.0.0.1, and answers only requests whose Host is local.
// Mount the routes, then call Start.
type Server struct {
	home, key string
	listener  net.Listener
	mux       *http.ServeMux
	http      *http.Server
	cancel    context.CancelFunc
	serving   sync.WaitGroup
	withdraw  func()
}

// Listen takes port, or the next one that is free; 0 is any. It makes the home
// folder and its key if need be.
func Listen(home string, port int) (*Server, error) {
	key, err := ensureKey(home)
	if err != nil {
		return nil, err
	}
	listener, err := listenFrom(port)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	s := &Server{home: home, key: key, listener: listener, mux: http.NewServeMux(), cancel: cancel}
	s.http = &http.Server{
		Handler:           localHostOnly(s.mux),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		MaxHeaderBytes:    maxHeaderBytes,
		ReadHeaderTimeout: headerWait,
		IdleTimeout:       idleWait,
		ErrorLog:          slog.NewLogLogger(slog.Default().Handler(), slog.LevelDebug),
	}
	if s.withdraw, err = announce(home, s.Port()); err != nil {
		cancel()
		_ = listener.Close()
		return nil, err
	}
	return s, nil
}

// listenFrom only ever binds: it never connects to what holds a port. Any
// failure moves it on, since systems differ in how they say "taken".
func listenFrom(port int) (net.Listener, error) {
	if port < 0 || port > maxPort {
		return nil, verify.Errorf(verify.BadArgument, "%d is not a port; give --port a number from 0 to %d", port, maxPort)
	}
	for next := port; port != 0 && next < port+portTries && next <= maxPort; next++ {
		if listener, err := net.Listen("tcp4", "127.0.0.1:"+strconv.Itoa(next)); err == nil {
			return listener, nil
		}
	}
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return nil, verify.Errorf(reasonNoPort, "cannot listen on 127.0.0.1 (%v); allow this program to use the loopback interface", err)
	}
	return listener, nil
}

// Port is the port that was taken.
func (s *Server) Port() int { return s.listener.Addr().(*net.TCPAddr).Port }

// Origin is the server's address, such as http://127.0.0.1:7878.
func (s *Server) Origin() string { return originAt(s.Port()) }

// Key is the content of the home folder's key file.
func (s *Server) Key() string { return s.key }

func originAt(port int) string { return fmt.Sprintf("http://127.0.0.1:%d", port) }

// Handle mounts a route that needs a local Origin (or none) and the key as a
// bearer token. Patterns are those of http.ServeMux.
func (s *Server) Handle(pattern string, handler http.Handler) {
	s.mux.Handle(pattern, keyHoldersOnly(s.key, handler))
}

// HandlePublic mounts a route with no access check but that of Host: for files that hold no
// data, and for sockets that check their own peers.
func (s *Server) HandlePublic(pattern string, handler http.Handler) { s.mux.Handle(pattern, handler) }

// Start serves in the background until Close.
func (s *Server) Start() {
	s.serving.Go(func() { _ = s.http.Serve(s.listener) })
}

// Close ends the context of every request, and stops listening. WebSockets are
// for their handlers to close.
func (s *Server) Close() {
	s.withdraw()
	s.cancel()
	ctx, cancel := context.WithTimeout(context.Background(), shutdownWait)
	defer cancel()
	if s.http.Shutdown(ctx) != nil {
		_ = s.http.Close()
	}
	_ = s.listener.Close() // Shutdown knows of it only after Start.
	s.serving.Wait()
}
