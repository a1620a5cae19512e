package web

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"tabproof/internal/page"
	"tabproof/internal/tabs"
	"tabproof/relay"
	"tabproof/snippet"
	"tabproof/verify"
)

// pageWait is how long a route waits for a page.
const pageWait = 5 * time.Second

// PastedTabs is what the relay's routes need.
type PastedTabs struct {
	Relay *relay.Relay
	// TabOf returns the tab that was made of a session, or nil.
	TabOf func(*relay.Session) *page.Tab
	// Mask hides known secrets in a text. Nil hides nothing.
	Mask func(string) string
	// FullURLs keeps queries and fragments.
	FullURLs bool
}

// MountRelay mounts the pasted tabs' socket, their bridge window and /api/test/.
func (s *Server) MountRelay(pasted PastedTabs) {
	s.HandlePublic("GET "+snippet.SocketPath, pasted.Relay)
	s.HandlePublic("GET "+snippet.BridgePath, http.HandlerFunc(pasted.Relay.ServeBridge))
	s.Handle("GET /api/test/snippet", http.HandlerFunc(pasted.serveSnippet))
	s.Handle("POST /api/test/snippet", http.HandlerFunc(pasted.serveSnippet))
	s.Handle("GET /api/test/sessions", http.HandlerFunc(pasted.serveSessions))
	s.Handle("GET /api/test/console/{id}", http.HandlerFunc(pasted.serveConsole))
}

func (p PastedTabs) serveSnippet(w http.ResponseWriter, r *http.Request) {
	keep := false
	if given := r.URL.Query().Get("keep"); given != "" {
		var err error
		if keep, err = strconv.ParseBool(given); err != nil {
			apiError(w, http.StatusBadRequest, verify.BadArgument, "keep is true or false")
			return
		}
	}
	code, token, err := p.Relay.Snippet(keep)
	if err != nil {
		apiError(w, http.StatusInternalServerError, reasonInternal, err.Error())
		return
	}
	apiReply(w, http.StatusOK, map[string]string{"token": token, "snippet": code})
}

type sessionRow struct {
	ID         string `json:"id"`
	Origin     string `json:"origin"`
	URL        string `json:"url"`
	Title      string `json:"title"`
	Keep       bool   `json:"keep"`
	Responding bool   `json:"responding"`
}

func (p PastedTabs) serveSessions(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), pageWait)
	defer cancel()
	rows := []*sessionRow{}
	var titles sync.WaitGroup
	for _, session := range p.Relay.Sessions() {
		tab := p.TabOf(session)
		if tab == nil {
			continue
		}
		row := &sessionRow{
			ID: tab.ID(), Origin: session.Origin(), URL: p.redact().URL(tab.URL()),
			Keep: session.Kept(), Responding: session.Responding(),
		}
		rows = append(rows, row)
		titles.Go(func() { row.Title = p.redact().Text(tab.Title(ctx)) })
	}
	titles.Wait()
	slices.SortFunc(rows, func(a, b *sessionRow) int {
		if len(a.ID) != len(b.ID) {
			return len(a.ID) - len(b.ID)
		}
		return strings.Compare(a.ID, b.ID)
	})
	apiReply(w, http.StatusOK, map[string]any{"sessions": rows})
}

func (p PastedTabs) serveConsole(w http.ResponseWriter, r *http.Request) {
	tab := p.tabByID(r.PathValue("id"))
	if tab == nil {
		apiError(w, http.StatusNotFound, tabs.UnknownTab, "no pasted tab has that id; /api/test/sessions lists them")
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), pageWait)
	defer cancel()
	entries, dropped, err := tab.Console(ctx)
	if err != nil {
		failure := &verify.Error{Reason: reasonNoAnswer, Hint: "the page did not answer; close any dialog in it and try again"}
		_ = errors.As(err, &failure)
		apiError(w, http.StatusBadGateway, failure.Reason, p.redact().Text(failure.Hint))
		return
	}
	cleaned := make([]page.Entry, len(entries))
	for i, entry := range entries {
		entry.Message = p.redact().Text(entry.Message)
		cleaned[i] = entry
	}
	apiReply(w, http.StatusOK, map[string]any{"entries": cleaned, "dropped": dropped})
}

func (p PastedTabs) tabByID(id string) *page.Tab {
	for _, session := range p.Relay.Sessions() {
		if tab := p.TabOf(session); tab != nil && tab.ID() == id {
			return tab
		}
	}
	return nil
}

func (p PastedTabs) redact() verify.Redactor {
	return verify.Redactor{Mask: p.Mask, FullURLs: p.FullURLs}
}
