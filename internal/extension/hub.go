// Package extension writes the browser extension, pairs with it, and serves
// the socket through which cdp drives a person's own tabs.
package extension

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"tabproof/cdp"
	"tabproof/snippet"
	"tabproof/verify"
)

// Path is where a Hub is mounted. It needs the Host check and no other access check.
const Path = "/api/ws/extension"

const (
	handshakeWait = 10 * time.Second
	// connectWait is how long NewTab waits for an extension, which looks for servers every second.
	connectWait = 4 * time.Second
	// rejectionLife is how long Status reports that an extension was turned away.
	// One that still runs tries again sooner, and so renews the report.
	rejectionLife = 15 * time.Second
	maxSockets    = 16

	notConnected    = "extension_not_connected"
	extensionFailed = "extension_failed"
	rewrite         = `run "tabproof extension DIR" again, then reload the extension on the browser's extensions page`
)

// Options configure a Hub.
type Options struct {
	// Home is the folder that holds the pairing.
	Home string
	// Allow, OnTab and OnStop are as in cdp.Options.
	Allow  func(url string) bool
	OnTab  func(tab, opener *cdp.Tab)
	OnStop func(stopped bool)
	Log    *slog.Logger
}

// Status is what doctor reports.
type Status struct {
	// Paired says that the extension has been written for this home.
	Paired, Connected bool
	// Fits says that the connected extension is the one that this binary writes.
	// If not, it is not used.
	Fits bool
	// Browser names the connected browser. Problem says what is wrong, and the fix.
	Browser, Problem string
}

// Hub is the server's side of the extension, in any number of browsers. It is
// safe for concurrent use.
type Hub struct {
	options Options
	store   store
	life    context.Context // ends with Close
	end     context.CancelFunc
	serving sync.WaitGroup

	mu         sync.Mutex // guards the rest
	sockets    int
	peers      []*peer
	arrived    chan struct{} // closed, and replaced, when a peer is added
	rejection  Status
	rejectedAt time.Time
	leave      func() error
}

type peer struct {
	*cdp.Tunnel
	browser string
}

// New starts nothing.
func New(options Options) *Hub {
	if options.Log == nil {
		options.Log = slog.New(slog.DiscardHandler)
	}
	h := &Hub{options: options, store: storeIn(options.Home), arrived: make(chan struct{})}
	h.life, h.end = context.WithCancel(context.Background())
	return h
}

// Announce tells the extension, through its folder, the port that the hub is served on.
func (h *Hub) Announce(port int) {
	leave, err := h.store.join(port)
	if err != nil {
		h.options.Log.Warn("the extension may not find this server", "error", err)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.leave = leave
}

// ServeHTTP takes an extension's socket, and returns when it closes.
func (h *Hub) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodHead {
		w.WriteHeader(http.StatusNoContent) // The extension probes a port with HEAD before it opens a socket.
		return
	}
	local, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	if !ok || !strings.HasPrefix(r.Header.Get("Origin"), "chrome-extension://") {
		http.Error(w, "only the tabproof extension connects here", http.StatusForbidden)
		return
	}
	if !h.admit() {
		http.Error(w, "no more extensions are taken", http.StatusServiceUnavailable)
		return
	}
	defer h.dismiss()
	// An unpacked extension's origin depends on its folder, so it cannot be listed
	// here. What keeps others out is the handshake, which proves the pairing's secret.
	ws, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true})
	if err != nil {
		return
	}
	defer func() { _ = ws.CloseNow() }()
	p, err := h.greet(ws, local.Port)
	if err != nil {
		h.options.Log.Debug("an extension was rejected", "error", err)
		return
	}
	h.keep(p)
}

func (h *Hub) admit() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.life.Err() != nil || h.sockets == maxSockets {
		return false
	}
	h.sockets++
	h.serving.Add(1)
	return true
}

func (h *Hub) dismiss() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.sockets--
	h.serving.Done()
}

func (h *Hub) greet(ws *websocket.Conn, port int) (*peer, error) {
	ctx, cancel := context.WithTimeout(h.life, handshakeWait)
	defer cancel()
	pairing, err := h.store.read()
	if err != nil {
		return nil, err
	}
	said, err := authenticate(ctx, ws, pairing.Secret, port)
	if errors.Is(err, errOtherPairing) {
		h.reject(Status{Problem: "an extension tried to connect, but is not paired with this home; " + rewrite})
	}
	if err != nil {
		return nil, err
	}
	ours, err := snippet.Extension()
	if err != nil {
		return nil, err
	}
	if said.Build != ours.Build {
		const problem = "the extension is from another version of tabproof; " + rewrite
		h.reject(Status{Connected: true, Browser: said.Browser, Problem: problem})
		return nil, errors.Join(errors.New(problem), wsjson.Write(ctx, ws, welcome{Problem: problem}))
	}
	if err := wsjson.Write(ctx, ws, welcome{Name: serverName()}); err != nil {
		return nil, err
	}
	tunnel, err := cdp.NewTunnel(ws, cdp.Options{Allow: h.options.Allow, OnTab: h.options.OnTab, OnStop: h.options.OnStop, Log: h.options.Log})
	return &peer{tunnel, said.Browser}, err
}

// serverName lets a person tell several servers apart: an agent starts its own in its project.
func serverName() string {
	dir, err := os.Getwd()
	if err != nil || filepath.Dir(dir) == dir {
		return "tabproof"
	}
	return "tabproof in " + filepath.Base(dir)
}

func (h *Hub) reject(why Status) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.rejection, h.rejectedAt = why, time.Now()
}

// keep lists a peer for as long as it is connected.
func (h *Hub) keep(p *peer) {
	h.mu.Lock()
	h.peers, h.rejection = append(h.peers, p), Status{}
	close(h.arrived)
	h.arrived = make(chan struct{})
	h.mu.Unlock()
	h.options.Log.Debug("the extension connected", "browser", p.browser)
	select {
	case <-p.Done():
	case <-h.life.Done():
	}
	h.mu.Lock()
	h.peers = slices.DeleteFunc(h.peers, func(other *peer) bool { return other == p })
	h.mu.Unlock()
	p.Close()
}

// newest returns the peer that connected last, or else a channel that tells of the next.
func (h *Hub) newest() (*peer, <-chan struct{}) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.peers) == 0 {
		return nil, h.arrived
	}
	return h.peers[len(h.peers)-1], nil
}

// NewTab opens a blank tab in the background of the browser that connected last.
func (h *Hub) NewTab(ctx context.Context) (*cdp.Tab, error) {
	p, arrived := h.newest()
	if p == nil && h.Status().Paired {
		select {
		case <-arrived:
		case <-time.After(connectWait):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		p, _ = h.newest()
	}
	if p == nil {
		return nil, verify.Errorf(notConnected, "%s", h.absence().Problem)
	}
	tab, err := p.NewTab(ctx)
	if _, explained := errors.AsType[*verify.Error](err); err != nil && !explained && ctx.Err() == nil {
		return nil, verify.Errorf(extensionFailed, "the extension could not %v; a browser policy may forbid debugging", err)
	}
	return tab, err
}

// Status describes the connection now.
func (h *Hub) Status() Status {
	if p, _ := h.newest(); p != nil {
		return Status{Paired: true, Connected: true, Fits: true, Browser: p.browser}
	}
	return h.absence()
}

// absence says why no extension can be used.
func (h *Hub) absence() Status {
	pairing, err := h.store.read()
	if err != nil {
		return Status{Problem: err.Error()}
	}
	h.mu.Lock()
	status, recent := h.rejection, time.Since(h.rejectedAt) < rejectionLife
	h.mu.Unlock()
	switch {
	case recent && status.Problem != "":
	case len(pairing.Folders) == 0:
		status = Status{Problem: `the extension is not set up; a person runs "tabproof extension DIR", and loads that folder in Chrome or Edge`}
	default:
		status = Status{Problem: "the extension is not connected; open the browser, and check on its extensions page that " +
			pairing.Folders[len(pairing.Folders)-1] + " is loaded and on"}
	}
	status.Paired = pairing.Secret != ""
	return status
}

// Close drops the connections, and leaves the person's tabs open.
func (h *Hub) Close() error {
	h.mu.Lock()
	h.end()
	leave := h.leave
	h.leave = nil
	h.mu.Unlock()
	if leave != nil {
		if err := leave(); err != nil {
			h.options.Log.Debug("the extension's list of servers is out of date", "error", err)
		}
	}
	h.serving.Wait()
	return nil
}
