package web

import (
	"context"
	"crypto/rand"
	"net/http"
	"net/url"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

const (
	ticketPath = dashboardAPI + "ticket"
	ticketLife = 2 * time.Minute
	maxTickets = 16
)

// SignedIn is the dashboard's address with the key in its fragment, which a
// browser never sends.
func (r Running) SignedIn() string { return r.Origin + "/#key=" + url.QueryEscape(r.Key) }

// SignedInOnce is an address that signs in one tab, within two minutes. It is
// for a browser's command line, which other users of the machine can read for
// as long as the browser runs.
func (r Running) SignedInOnce(ctx context.Context) (string, error) {
	var reply struct{ Ticket string }
	if err := r.Do(ctx, http.MethodPost, ticketPath, &reply); err != nil {
		return "", err
	}
	return r.Origin + "/#ticket=" + reply.Ticket, nil
}

func (s *Server) mountSignIn() {
	issued, _ := lru.New[string, time.Time](maxTickets) // It fails only for a size below one.
	s.Handle("POST "+ticketPath, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		ticket := rand.Text()
		issued.Add(ticket, time.Now())
		apiReply(w, http.StatusOK, object{"ticket": ticket})
	}))
	s.HandlePublic("POST /dashboard/sign-in", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Origin") != "http://"+r.Host {
			apiError(w, http.StatusForbidden, reasonForeignOrigin, "only the dashboard's own page signs in")
			return
		}
		var form struct {
			Ticket string `json:"ticket"`
		}
		r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
		err := readForm(r, &form)
		at, _ := issued.Peek(form.Ticket)
		if err != nil || !issued.Remove(form.Ticket) || time.Since(at) > ticketLife {
			apiError(w, http.StatusUnauthorized, reasonUnauthorized, "that address is used or too old; run tabproof dashboard again")
			return
		}
		apiReply(w, http.StatusOK, object{"key": s.key})
	}))
}
