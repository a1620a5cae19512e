package harness

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/coder/websocket"
)

// Pages maps a path to its HTML, or to its script if the path ends in ".js".
// {OTHER} stands for Site.Other, and {STORED} for what /api/store keeps.
type Pages = map[string]string

// Site is a web site for tests. It serves its pages, and these:
//
//	/api/STATUS   answers any method with that status; ?to=PATH redirects, ?json=BODY answers 200 with it
//	/api/job      POST starts a job; GET says "done" from 700 ms later
//	/api/flaky    503 to the first write, 200 to later ones
//	/api/store    a write keeps its body, ?after=MS later, or with ?drop=1 only says so; GET gives it
//	/ws           a WebSocket that answers each message with "Saved", or with each ?say=TEXT in turn
//	/events       an event stream of each ?say=TEXT
//	/report.csv   a download
//	/blank        an empty page
//
// ?delay=MS holds back any answer.
type Site struct {
	URL   string // http://127.0.0.1:PORT
	Other string // the same server as another site: http://localhost:PORT

	routes http.ServeMux

	mu      sync.Mutex // guards the rest
	pages   Pages
	headers map[string]string
	writes  int
	jobDone time.Time
	// stored gives way to storing at storeAt.
	stored, storing string
	storeAt         time.Time
}

// NewSite serves pages until the test ends.
func NewSite(t TB, pages Pages) *Site {
	s := &Site{}
	s.Show(pages, nil)
	ctx, hangUp := context.WithCancel(context.Background())
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.serve(w, r.WithContext(ctx))
	}))
	t.Cleanup(func() {
		hangUp()
		server.CloseClientConnections()
		server.Close()
	})
	s.URL = "http://" + server.Listener.Addr().String()
	s.Other = strings.Replace(s.URL, "127.0.0.1", "localhost", 1)
	server.Start()
	return s
}

// Show replaces the pages and the headers sent with them, and forgets the
// writes, the job and what was stored.
func (s *Site) Show(pages Pages, headers map[string]string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pages = Pages{"/blank": "<title>blank</title>"}
	maps.Copy(s.pages, pages)
	s.headers, s.writes, s.jobDone = headers, 0, time.Time{}
	s.stored, s.storing = "", ""
}

// Handle adds a route, with a pattern of http.ServeMux, ahead of the built-in ones.
func (s *Site) Handle(pattern string, handler http.HandlerFunc) { s.routes.Handle(pattern, handler) }

// Serve adds a route that answers with data, and returns its URL.
func (s *Site) Serve(path, contentType string, data []byte) string {
	s.Handle(path, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		_, _ = w.Write(data)
	})
	return s.URL + path
}

// Writes counts the requests under /api/ that were not GETs.
func (s *Site) Writes() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.writes
}

// ResetWrites starts the count of Writes again.
func (s *Site) ResetWrites() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.writes = 0
}

func (s *Site) serve(w http.ResponseWriter, r *http.Request) {
	if strings.HasPrefix(r.URL.Path, "/api/") && r.Method != http.MethodGet {
		s.mu.Lock()
		s.writes++
		s.mu.Unlock()
	}
	switch r.URL.Path {
	case "/ws":
		answerSocket(w, r)
		return
	case "/events":
		streamEvents(w, r)
		return
	}
	delay(r)
	w.Header().Set("Cache-Control", "no-store")
	if _, pattern := s.routes.Handler(r); pattern != "" {
		s.routes.ServeHTTP(w, r)
		return
	}
	sent, _ := io.ReadAll(r.Body)
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	status, body := s.answer(w.Header(), r, string(sent))
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body) // Browsers hang up on slow answers whenever a tab closes.
}

func (s *Site) answer(header http.Header, r *http.Request, sent string) (status int, body string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	path, query := r.URL.Path, r.URL.Query()
	page, isPage := s.pages[path]
	if !time.Now().Before(s.storeAt) {
		s.stored = s.storing
	}
	page = strings.NewReplacer("{OTHER}", s.Other, "{STORED}", s.stored).Replace(page)
	switch {
	case path == "/api/store" && r.Method == http.MethodGet:
		header.Set("Content-Type", "text/plain")
		return http.StatusOK, s.stored
	case path == "/api/store":
		if after, _ := strconv.Atoi(query.Get("after")); !query.Has("drop") {
			s.storing, s.storeAt = sent, time.Now().Add(time.Duration(after)*time.Millisecond)
		}
		return http.StatusOK, ""
	case path == "/api/job":
		header.Set("Content-Type", "text/plain")
		if r.Method == http.MethodPost {
			s.jobDone = time.Now().Add(700 * time.Millisecond)
		}
		if !s.jobDone.IsZero() && time.Now().After(s.jobDone) {
			return http.StatusOK, "done"
		}
		return http.StatusOK, "waiting"
	case path == "/api/flaky" && s.writes == 1:
		return http.StatusServiceUnavailable, ""
	case path == "/api/flaky":
		return http.StatusOK, ""
	case query.Has("json"):
		header.Set("Content-Type", "application/json")
		return http.StatusOK, query.Get("json")
	case strings.HasPrefix(path, "/api/"):
		status, err := strconv.Atoi(strings.Split(path, "/")[2])
		if err != nil {
			return http.StatusNotFound, ""
		}
		if query.Has("to") {
			header.Set("Location", query.Get("to"))
		}
		return status, fmt.Sprint("status ", status)
	case path == "/report.csv":
		header.Set("Content-Type", "text/csv")
		header.Set("Content-Disposition", "attachment")
		return http.StatusOK, "a,b\n1,2\n"
	case isPage && strings.HasSuffix(path, ".js"):
		header.Set("Content-Type", "text/javascript")
		return http.StatusOK, page
	case isPage:
		for name, value := range s.headers {
			header.Set(name, value)
		}
		return http.StatusOK, "<!doctype html>" + page
	case path == "/favicon.ico":
		return http.StatusNoContent, ""
	}
	return http.StatusNotFound, ""
}

func delay(r *http.Request) {
	if ms, err := strconv.Atoi(r.URL.Query().Get("delay")); err == nil {
		select {
		case <-time.After(time.Duration(ms) * time.Millisecond):
		case <-r.Context().Done():
		}
	}
}

func answerSocket(w http.ResponseWriter, r *http.Request) {
	socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{OriginPatterns: []string{"127.0.0.1:*", "localhost:*"}})
	if err != nil {
		return
	}
	defer func() { _ = socket.CloseNow() }()
	for err == nil {
		_, _, err = socket.Read(r.Context())
		for _, text := range toSay(r) {
			if err == nil {
				delay(r)
				err = socket.Write(r.Context(), websocket.MessageText, []byte(text))
			}
		}
	}
}

func streamEvents(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, text := range toSay(r) {
		_ = http.NewResponseController(w).Flush()
		delay(r)
		_, _ = fmt.Fprintf(w, "data: %s\n\n", text)
	}
}

func toSay(r *http.Request) []string {
	if said := r.URL.Query()["say"]; len(said) > 0 {
		return said
	}
	return []string{"Saved"}
}
