package daemon

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// begin's server takes as many minutes over a call as its tool's name has letters.
func begin(t *testing.T, home string) *Server {
	t.Helper()
	s, err := Claim(t.Context(), home)
	if err == nil {
		err = s.Begin("v1", 1, "key", func(_ context.Context, r Request) Reply {
			time.Sleep(time.Duration(len(r.Tool)) * time.Minute)
			return Reply{}
		})
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close(); _ = s.lock.Close() })
	return s
}

func call(s *Server, request Request) (status int, reply Reply) {
	body, _ := json.Marshal(request)
	w := httptest.NewRecorder()
	s.ServeCall(w, httptest.NewRequest(http.MethodPost, CallPath, strings.NewReader(string(body))))
	_ = json.Unmarshal(w.Body.Bytes(), &reply)
	return w.Code, reply
}

func TestAnIdleServerEndsAndTheNextTellsEachSessionOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		home := t.TempDir()
		s := begin(t, home)
		if _, err := Claim(t.Context(), home); err == nil {
			t.Error("a second server could start")
		}
		time.Sleep(29 * time.Minute)
		call(s, Request{Session: "ada"})
		call(s, Request{Session: "bob", Tool: strings.Repeat("x", 45)})
		last := time.Now()
		<-s.Ended()
		if idle := time.Since(last); idle != 30*time.Minute {
			t.Errorf("it ended %v after its last call", idle)
		}
		if _, found := s.folder.serving(); found {
			t.Error("a command would still find it")
		}
		if status, _ := call(s, Request{}); status != http.StatusServiceUnavailable {
			t.Errorf("a late call got %d", status)
		}

		_ = s.lock.Close() // as the end of its process does
		next := begin(t, home)
		for i, session := range []string{"ada", "bob", "ada", "eve"} {
			if _, reply := call(next, Request{Session: session}); strings.Contains(reply.Note, "30 idle minutes, so its tabs are gone") != (i < 2) {
				t.Errorf("call %d, of %s, got the note %q", i+1, session, reply.Note)
			}
		}
	})
}
