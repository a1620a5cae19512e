package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
)

// proxied puts a proxy in front of handler, and returns a context that ends a test that hangs.
func proxied(t *testing.T, handler http.HandlerFunc) (ctx context.Context, p *proxy, origin string) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	p = newProxy(strings.TrimPrefix(listen(ctx, t, handler), "http://"), "_csrf|x-csrf-token")
	return ctx, p, listen(ctx, t, p)
}

func TestEachFaultOfARequest(t *testing.T) {
	ctx, p, origin := proxied(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("Set-Cookie", "new")
		fmt.Fprintf(w, "%s %s|%s|%s|%s", r.Method, r.URL, r.Header.Get("Cookie"), r.Header.Get("X-Csrf-Token"), body)
	})
	const whole = "200 POST /save?_csrf=abcdefg|_csrf=abcdefg; session=1|abcdefg|name=Rake&_csrf=%41bcdefg"
	for _, c := range []struct {
		fault         fault
		pattern, mode string
		writes        int
		want          string
	}{
		{"", "^POST /save.*\nname=Rake", "cors", 1, whole + " new"},
		{status500, "^PUT", "cors", 0, whole},
		{status500, "^POST", "cors", 1, "500 <h1>That did not work</h1>"},
		{status403, "^POST", "cors", 1, "403 <h1>That did not work</h1>"},
		{dropped, "^POST", "cors", 1, "no answer"},
		{expired, "^PUT", "cors", 0, strings.Replace(whole, "; session=1", "", 1)},
		{staleToken, "^POST", "cors", 1, "200 POST /save?_csrf=000000g|_csrf=abcdefg; session=1|000000g|name=Rake&_csrf=000000g"},
		{swallowed, "^POST", "cors", 1, "200 {}"},
		{swallowed, "^POST", "navigate", 1, "200 GET /form?page=2|_csrf=abcdefg; session=1|abcdefg|"},
	} {
		p.arm(regexp.MustCompile(c.pattern), c.fault)
		request, _ := http.NewRequestWithContext(ctx, http.MethodPost, origin+"/save?_csrf=abcdefg", strings.NewReader("name=Rake&_csrf=%41bcdefg"))
		request.Header = http.Header{
			"Cookie": {"_csrf=abcdefg; session=1"}, "X-Csrf-Token": {"abcdefg"}, "Referer": {origin + "/form?page=2"}, "Sec-Fetch-Mode": {c.mode},
		}
		got := "no answer"
		if response, err := http.DefaultClient.Do(request); err == nil {
			body, _ := io.ReadAll(response.Body)
			response.Body.Close()
			got = strings.TrimSpace(fmt.Sprintf("%d %s %s", response.StatusCode, body, response.Header.Get("Set-Cookie")))
		}
		if got != c.want || p.writes() != c.writes {
			t.Errorf("%s of %s: got %q and %d writes, want %q and %d", c.fault, c.pattern, got, p.writes(), c.want, c.writes)
		}
	}
}

func TestAnEventArrivesWhileItsStreamIsOpen(t *testing.T) {
	ctx, _, origin := proxied(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, "data: http://%s\n\n", r.Host)
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	request, _ := http.NewRequestWithContext(ctx, http.MethodGet, origin, nil)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if line, err := bufio.NewReader(response.Body).ReadString('\n'); line != "data: "+origin+"\n" {
		t.Errorf("got %q, %v, want the proxy's own origin", line, err)
	}
}

func TestEachFaultOfASocket(t *testing.T) {
	ctx, p, origin := proxied(t, func(w http.ResponseWriter, r *http.Request) {
		conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{"second"}})
		for err == nil {
			var message []byte
			if _, message, err = conn.Read(r.Context()); string(message) == "bye" {
				_ = conn.Close(4001, "")
			}
			_ = conn.Write(r.Context(), websocket.MessageBinary, message)
		}
	})
	for f, want := range map[fault]string{"": "look save look 4001", unanswered: "look look 4001", dropped: "look -1"} {
		p.arm(regexp.MustCompile("^SOCKET /ws\nsave"), f)
		//nolint:bodyclose // Dial owns the body.
		conn, _, err := websocket.Dial(ctx, origin+"/ws", &websocket.DialOptions{
			Subprotocols: []string{"first", "second"}, HTTPHeader: http.Header{"Origin": {origin}}, CompressionMode: websocket.CompressionContextTakeover,
		})
		if err != nil {
			t.Fatal(err)
		}
		var heard []string
		for _, batch := range [][]string{{"look"}, {"save", "look", "bye"}, nil, nil, nil} {
			for _, message := range batch {
				_ = conn.Write(ctx, websocket.MessageBinary, []byte(message)) // The read tells of a cut.
			}
			_, message, err := conn.Read(ctx)
			if err != nil {
				heard = append(heard, fmt.Sprintf("%d", websocket.CloseStatus(err)))
				break
			}
			heard = append(heard, string(message))
		}
		_ = conn.CloseNow()
		if got := strings.Join(heard, " "); got != want || p.writes() != 1 || conn.Subprotocol() != "second" {
			t.Errorf("%q: got %q and %d writes over %q, want %q and 1 over second", f, got, p.writes(), conn.Subprotocol(), want)
		}
	}
}
