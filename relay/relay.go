// Package relay attaches tabs in which a person has pasted the snippet. It
// issues one-time tokens, accepts their WebSockets and hands out sessions.
package relay

import (
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"tabproof/snippet"
)

const (
	tokenBytes  = 16
	tokenLife   = 5 * time.Minute
	maxTokens   = 1024
	maxSessions = 16
)

// timing holds the relay's waits, which tests shorten.
type timing struct {
	// heartbeat is the time between pings; silence is how long one may go unanswered.
	heartbeat, silence time.Duration
	// resume is how long a session outlives its socket. pasted/link.ts tries for as long.
	resume time.Duration
	// leaving takes the place of resume when the browser, not the page, closed the
	// socket. Firefox does so as a navigation starts, even one that ends as a download.
	leaving time.Duration
	// hello is how long a new session may go without an agent.
	hello time.Duration
}

var defaultTiming = timing{
	heartbeat: 5 * time.Second, silence: 15 * time.Second,
	resume: 20 * time.Second, leaving: time.Second, hello: time.Minute,
}

// Config holds what a Relay needs.
type Config struct {
	// Port is where ServeHTTP and ServeBridge are served, on 127.0.0.1.
	Port int
	// Attach is given each session once, when its agent first says hello. The
	// session reads nothing more until Attach returns, so Attach must not wait for a Call.
	Attach func(*Session)
}

// Relay holds the tokens and the sessions. It is safe for concurrent use.
type Relay struct {
	config   Config
	timing   timing
	sessions *lru.Cache[*Session, struct{}]
	sockets  sync.WaitGroup

	mu     sync.Mutex // guards tokens and closed
	tokens *lru.Cache[string, time.Time]
	closed bool
}

// New returns a Relay with no tokens and no sessions.
func New(config Config) *Relay {
	// Both constructors fail only on a size below one.
	tokens, _ := lru.New[string, time.Time](maxTokens)
	sessions, _ := lru.NewWithEvict(maxSessions, func(s *Session, _ struct{}) { s.stop(evicted) })
	return &Relay{config: config, timing: defaultTiming, tokens: tokens, sessions: sessions}
}

// Loader returns a one-line snippet with a fresh token. With keep, the tab
// stays attached across reloads and same-origin navigation.
func (r *Relay) Loader(keep bool) string {
	return snippet.Loader(r.invite(keep, time.Now()))
}

// Snippet returns a self-contained snippet, and the fresh token that is in it.
func (r *Relay) Snippet(keep bool) (code, token string, err error) {
	invitation := r.invite(keep, time.Now())
	if code, err = snippet.SelfContained(invitation); err != nil {
		return "", "", fmt.Errorf("make a snippet: %w", err)
	}
	return code, invitation.Token, nil
}

// Sessions lists the live sessions, the least recently used first.
func (r *Relay) Sessions() []*Session { return r.sessions.Keys() }

// Close ends every session, tells each page why, and waits for their sockets.
func (r *Relay) Close() {
	r.mu.Lock()
	r.closed = true
	r.mu.Unlock()
	for _, s := range r.Sessions() {
		s.end(stopped)
	}
	r.sockets.Wait()
}

func (r *Relay) invite(keep bool, now time.Time) snippet.Invitation {
	token := newToken()
	r.tokens.Add(token, now.Add(tokenLife))
	return snippet.Invitation{Port: r.config.Port, Token: token, Keep: keep}
}

// redeem uses a token up, and reports whether it was still good.
func (r *Relay) redeem(token string, now time.Time) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	expires, ok := r.tokens.Peek(token)
	r.tokens.Remove(token)
	return ok && now.Before(expires)
}

func newToken() string {
	token := make([]byte, tokenBytes)
	_, _ = rand.Read(token) // It never fails.
	return hex.EncodeToString(token)
}
