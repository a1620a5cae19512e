package web

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"tabproof/internal/page"
	"tabproof/relay"
	"tabproof/verify"
)

func relayServer(t *testing.T, home string, port int) *Server {
	t.Helper()
	s, err := Listen(home, port)
	if err != nil {
		t.Fatal(err)
	}
	r := relay.New(relay.Config{Port: s.Port()})
	s.MountRelay(PastedTabs{Relay: r, TabOf: func(*relay.Session) *page.Tab { return nil }})
	s.Start()
	t.Cleanup(func() { r.Close(); s.Close() })
	return s
}

func TestRouteAccess(t *testing.T) {
	s := relayServer(t, t.TempDir(), 0)
	bearer := "Bearer " + s.Key()
	for _, c := range []struct {
		request, host, origin, authorization string
		want                                 int
	}{
		{"GET /api/test/snippet", "", "", bearer, 200},
		{"POST /api/test/snippet?keep=true", "localhost:1", "http://localhost:3000", bearer, 200},
		{"POST /api/test/snippet?keep=perhaps", "", "", bearer, 400},
		{"DELETE /api/test/snippet", "", "", bearer, 405},
		{"GET /api/test/sessions", "[::1]:1", "", "bearer " + s.Key(), 200},
		{"GET /api/test/console/t9", "", "", bearer, 404},
		{"GET /api/test/snippet", "", "", "", 401},
		{"GET /api/test/sessions", "", "http://localhost:3000", "Bearer ", 401},
		{"GET /api/test/console/t1", "", "", bearer + "0", 401},
		{"GET /api/test/sessions?key=" + s.Key(), "", "", s.Key(), 401},
		{"GET /api/test/snippet", "", "https://shop.example", bearer, 403},
		{"GET /api/test/snippet", "", "https://shop.example", "", 403},
		{"GET /api/test/sessions", "", "http://localhost.shop.example", bearer, 403},
		{"GET /api/test/sessions", "", "null", bearer, 403},
		{"GET /api/test/sessions", "shop.example", "", bearer, 403},
		{"GET /api/ws/browser-test?token=0", "127.0.0.1.shop.example", "", "", 403},
		{"GET /api/ws/browser-test?token=0", "", "https://shop.example", "", 401},
		{"GET /bridge", "", "", "", 200},
		{"GET /bridge", "shop.example", "", "", 403},
	} {
		method, path, _ := strings.Cut(c.request, " ")
		request, _ := http.NewRequestWithContext(t.Context(), method, s.Origin()+path, nil)
		request.Host, request.Close = c.host, true
		request.Header.Set("Authorization", c.authorization)
		if c.origin != "" {
			request.Header.Set("Origin", c.origin)
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(response.Body)
		_ = response.Body.Close()
		if response.StatusCode != c.want || response.Header.Get("Access-Control-Allow-Origin") != "" {
			t.Errorf("%+v: got %d %.100s", c, response.StatusCode, body)
		}
	}
}

func TestTakenPortIsLeftAlone(t *testing.T) {
	holder, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer holder.Close()
	taken := holder.Addr().(*net.TCPAddr).Port
	if got := relayServer(t, t.TempDir(), taken).Port(); got <= taken || got >= taken+portTries {
		t.Errorf("got port %d, want one just after %d", got, taken)
	}
	ours, err := net.Dial("tcp4", holder.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer ours.Close()
	first, err := holder.Accept()
	if err != nil {
		t.Fatal(err)
	}
	defer first.Close()
	if first.RemoteAddr().String() != ours.LocalAddr().String() {
		t.Error("something else connected to the holder first")
	}
}

func TestServersShareOnePrivateKey(t *testing.T) {
	home := filepath.Join(t.TempDir(), "new")
	keys := make([]string, 8)
	var group sync.WaitGroup
	for i := range keys {
		group.Go(func() { keys[i], _ = ensureKey(home) })
	}
	group.Wait()
	if keys = slices.Compact(keys); len(keys) != 1 || len(keys[0]) != 2*keyBytes {
		t.Errorf("got keys %q, want one", keys)
	}
	path := filepath.Join(home, keyFile)
	if info, err := os.Stat(path); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("got %v, %v; want mode 0600", info, err)
	}
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Listen(home, 0); err == nil || !strings.Contains(err.Error(), "delete that file") {
		t.Errorf("an empty key gave %v", err)
	}
}

func TestFindTrustsOnlyALiveServer(t *testing.T) {
	home := t.TempDir()
	first, second := relayServer(t, home, 0), relayServer(t, home, 0)
	for _, s := range []*Server{first, second} {
		if found, err := Find(home, s.Port()); err != nil || found.Port != s.Port() || len(found.Others) != 1 {
			t.Errorf("got %+v, %v; want port %d and one other", found, err, s.Port())
		}
	}
	first.Close()
	// A server that is killed leaves its file behind.
	if err := os.WriteFile(lockPath(home, first.Port()), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	found, err := Find(home, first.Port())
	if err != nil || found.Port != second.Port() {
		t.Fatalf("got %+v, %v; want port %d", found, err, second.Port())
	}
	var reply struct{ Token, Snippet string }
	if err := found.Do(context.Background(), http.MethodGet, "/api/test/snippet", &reply); err != nil ||
		reply.Token == "" || !strings.Contains(reply.Snippet, reply.Token) {
		t.Errorf("got token %q, %v; want a snippet that holds it", reply.Token, err)
	}
	second.Close()
	_, err = Find(home, 0)
	if failure := new(verify.Error); !errors.As(err, &failure) || failure.Reason != "no_server" {
		t.Errorf("got %v, want no_server", err)
	}
}
