package relay

import (
	"bufio"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/coder/websocket"
)

// ServeHTTP serves snippet.SocketPath until the socket closes. It takes any Origin, since the
// token is what grants access; checking Host is the caller's job.
func (r *Relay) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	query := request.URL.Query()
	origin, ok := r.pageOrigin(request.Header.Get("Origin"), query.Get("origin"))
	if !ok {
		http.Error(w, "tabproof's own pages cannot be attached", http.StatusForbidden)
		return
	}
	resume := query.Get("resume")
	session := r.resumable(resume, origin)
	if session == nil && !r.redeem(query.Get("token"), time.Now()) {
		http.Error(w, "the token is unknown, used or expired; get a fresh snippet", http.StatusUnauthorized)
		return
	}
	hijacker := &hijacker{ResponseWriter: w}
	conn, err := websocket.Accept(hijacker, request, &websocket.AcceptOptions{InsecureSkipVerify: true})
	if err != nil {
		return // Accept has answered.
	}
	conn.SetReadLimit(-1) // socket.receive has the limit, so that the page is told of it in our words.
	k := newSocket(conn, hijacker.raw)
	k.wantsProgram = session == nil && query.Has("load")
	if session = r.admit(session, origin); session == nil {
		k.close(stopped)
		return
	}
	defer r.sockets.Done()
	// seen is the last call that reached the page; later ones fail as safe to repeat. If the page
	// does not say, assume that all reached it, so that no action is sent twice.
	seen, err := strconv.ParseInt(query.Get("seen"), 10, 64)
	if err != nil {
		seen = allCalls
	}
	session.serve(k, resume, seen)
}

// admit counts a new socket, and gives it a new session if it resumes none.
// It returns nil once the relay is closed.
func (r *Relay) admit(session *Session, origin string) *Session {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return nil
	}
	r.sockets.Add(1)
	if session == nil {
		session = newSession(r, origin)
		r.sessions.Add(session, struct{}{})
	}
	return session
}

func (r *Relay) resumable(token, origin string) *Session {
	for _, s := range r.Sessions() {
		if s.origin == origin && s.resumesWith(token) {
			return s
		}
	}
	return nil
}

// pageOrigin believes a claimed origin only from the bridge window, which is
// our own code and reports what the browser told it.
func (r *Relay) pageOrigin(handshake, claimed string) (origin string, ok bool) {
	if !r.isOwn(handshake) {
		return handshake, true
	}
	return claimed, claimed != "" && !r.isOwn(claimed)
}

func (r *Relay) isOwn(origin string) bool {
	u, err := url.Parse(origin)
	if err != nil || u.Scheme != "http" || u.Port() != strconv.Itoa(r.config.Port) {
		return false
	}
	return u.Hostname() == "127.0.0.1" || strings.EqualFold(u.Hostname(), "localhost")
}

// hijacker keeps the connection under a WebSocket. Closing it is the only way
// to cut short the library's five-second wait for a silent peer.
type hijacker struct {
	http.ResponseWriter
	raw net.Conn
}

func (h *hijacker) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	raw, buffered, err := http.NewResponseController(h.ResponseWriter).Hijack()
	h.raw = raw
	return raw, buffered, err
}
