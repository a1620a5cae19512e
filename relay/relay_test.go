package relay

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"go.uber.org/goleak"

	"tabproof/snippet"
	"tabproof/verify"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	siteOrigin = "https://shop.example"
	patience   = 30 * time.Second
)

type rig struct {
	*Relay
	t        *testing.T
	ctx      context.Context
	url      string
	attached chan *Session
}

func newRig(t *testing.T, adjust ...func(*timing)) *rig {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	r := &rig{t: t, ctx: ctx, attached: make(chan *Session, 2*maxSessions)}
	server := httptest.NewUnstartedServer(nil)
	r.Relay = New(Config{Port: server.Listener.Addr().(*net.TCPAddr).Port, Attach: func(s *Session) { r.attached <- s }})
	for _, change := range adjust {
		change(&r.timing)
	}
	server.Config.Handler = r.Relay
	server.Start()
	r.url = server.URL
	t.Cleanup(func() { cancel(); r.Close(); server.Close() })
	return r
}

func (r *rig) token() string { return r.invite(false, time.Now()).Token }

func (r *rig) dial(query, origin string) (*websocket.Conn, int) {
	r.t.Helper()
	options := &websocket.DialOptions{HTTPHeader: http.Header{"Origin": {origin}}}
	conn, response, err := websocket.Dial(r.ctx, r.url+"?"+query, options) //nolint:bodyclose // Dial closes it.
	if response == nil {
		r.t.Fatal(err)
	}
	if conn != nil {
		conn.SetReadLimit(-1)
		r.t.Cleanup(func() { _ = conn.CloseNow() })
	}
	return conn, response.StatusCode
}

func (r *rig) wantStatus(query, origin string, want int) {
	r.t.Helper()
	if _, got := r.dial(query, origin); got != want {
		r.t.Errorf("?%s from %s: got %d, want %d", query, origin, got, want)
	}
}

// fakePage speaks for a pasted tab.
type fakePage struct {
	*rig
	session *Session
	conn    *websocket.Conn
	welcome snippet.ToPage
	seq     int
}

func (r *rig) attach() *fakePage {
	r.t.Helper()
	p := &fakePage{rig: r}
	p.connect("token=" + r.token())
	p.push("hello")
	p.session = receive(r, r.attached)
	return p
}

func receive[T any](r *rig, from <-chan T) (value T) {
	r.t.Helper()
	select {
	case value = <-from:
	case <-r.ctx.Done():
		r.t.Fatal("waited in vain")
	}
	return value
}

func (p *fakePage) connect(query string) {
	p.t.Helper()
	var status int
	if p.conn, status = p.dial(query, siteOrigin); p.conn == nil {
		p.t.Fatalf("?%s: got %d", query, status)
	}
	p.welcome = p.next("welcome")
}

func (p *fakePage) reconnect(seen int64) {
	p.t.Helper()
	_ = p.conn.CloseNow()
	p.connect(fmt.Sprintf("resume=%s&seen=%d", p.welcome.Resume, seen))
}

func (p *fakePage) next(kind string) snippet.ToPage {
	for {
		var message snippet.ToPage
		if err := wsjson.Read(p.ctx, p.conn, &message); err != nil {
			p.t.Errorf("waiting for a %s: %v", kind, err)
			return message
		}
		if message.Type == kind {
			return message
		}
	}
}

func (p *fakePage) write(text string) { _ = p.conn.Write(p.ctx, websocket.MessageText, []byte(text)) }

func (p *fakePage) send(kind, fields string) {
	p.seq++
	p.write(fmt.Sprintf(`{"v":1,"type":%q,"seq":%d%s}`, kind, p.seq, fields))
}

func (p *fakePage) push(kind string) {
	p.send("push", fmt.Sprintf(`,"body":{"type":%q,"n":%d}`, kind, p.seq+1))
}

func (p *fakePage) echo(call snippet.ToPage) {
	p.send("reply", fmt.Sprintf(`,"id":%d,"body":{"result":%s}`, call.ID, call.Params))
}

// start makes a call in the background, which fails unless it is echoed.
func (p *fakePage) start(text string) <-chan error {
	done := make(chan error, 1)
	go func() {
		var got string
		err := p.session.Call(p.ctx, "", "echo", text, &got)
		if err == nil && got != text {
			err = fmt.Errorf("got %q, want %q", got, text)
		}
		done <- err
	}()
	return done
}

func (p *fakePage) wantWorking() {
	p.t.Helper()
	done := p.start("still here")
	p.echo(p.next("call"))
	if err := receive(p.rig, done); err != nil {
		p.t.Error(err)
	}
}

func (p *fakePage) wantFarewell(text string) {
	p.t.Helper()
	var err error
	for err == nil {
		_, _, err = p.conn.Read(p.ctx)
	}
	if closed := (websocket.CloseError{}); !errors.As(err, &closed) || !strings.Contains(closed.Reason, text) {
		p.t.Errorf("got %v, want a close frame with %q", err, text)
	}
	receive(p.rig, p.session.Done())
}

// events returns a function that lists what the session has reported.
func (p *fakePage) events() func() string {
	var mu sync.Mutex
	var seen []string
	p.session.Listen(func(event snippet.Event) {
		var push struct {
			Type string
			N    int
		}
		text := "gone"
		if json.Unmarshal(event.Push, &push) == nil && event.Origin == siteOrigin {
			text = fmt.Sprint(push.Type, push.N)
		}
		mu.Lock()
		defer mu.Unlock()
		seen = append(seen, text)
	})
	return func() string {
		mu.Lock()
		defer mu.Unlock()
		return strings.Join(seen, " ")
	}
}

func (r *rig) until(what string, done func() bool) {
	r.t.Helper()
	for !done() {
		if r.ctx.Err() != nil {
			r.t.Fatalf("waited in vain for %s", what)
		}
		time.Sleep(time.Millisecond)
	}
}

func TestTokenIsGoodOnceForFiveMinutes(t *testing.T) {
	r := newRig(t)
	token := r.token()
	if !regexp.MustCompile(`^[0-9a-f]{32}$`).MatchString(token) {
		t.Errorf("got token %q, want 16 bytes in hex", token)
	}
	r.wantStatus("token="+token, siteOrigin, 101)
	r.wantStatus("token="+token, siteOrigin, 401)
	r.wantStatus("token="+r.invite(false, time.Now().Add(-4*time.Minute)).Token, siteOrigin, 101)
	r.wantStatus("token="+r.invite(false, time.Now().Add(-5*time.Minute)).Token, siteOrigin, 401)
	r.wantStatus("token=", siteOrigin, 401)
	r.wantStatus("resume=", siteOrigin, 401)
}

func TestOriginIsTheHandshakesOrTheBridges(t *testing.T) {
	r := newRig(t)
	for handshake, want := range map[string]string{siteOrigin: siteOrigin, r.url: "https://claimed.example"} {
		r.wantStatus("origin=https://claimed.example&token="+r.token(), handshake, 101)
		r.until(want, func() bool {
			return slices.ContainsFunc(r.Sessions(), func(s *Session) bool { return s.Origin() == want })
		})
	}
	r.wantStatus("token="+r.token(), r.url, 403)
	r.wantStatus("origin="+strings.Replace(r.url, "127.0.0.1", "localhost", 1)+"&token="+r.token(), r.url, 403)
}

func TestLoaderGetsTheProgramFirst(t *testing.T) {
	r := newRig(t)
	conn, _ := r.dial("load=1&token="+r.token(), siteOrigin)
	want, _ := snippet.Program()
	if _, got, err := conn.Read(r.ctx); err != nil || string(got) != want {
		t.Errorf("got %.80q, %v; want the program", got, err)
	}
}

func TestReconnectionLosesAndRepeatsNothing(t *testing.T) {
	r := newRig(t)
	p := r.attach()
	events := p.events()
	p.push("report")
	arrived := p.start("arrived")
	first := p.next("call")
	lost := p.start("lost")
	p.next("call")
	r.until("the report", func() bool { return events() == "hello1 report2" })

	spent := p.welcome.Resume
	p.reconnect(first.ID)
	if p.welcome.Ack != 2 || p.welcome.Resume == spent {
		t.Errorf("got %+v, want 2 acknowledged and a new token", p.welcome)
	}
	p.seq--
	p.push("report")
	p.push("late")
	p.echo(first)
	if err := receive(r, arrived); err != nil {
		t.Error(err)
	}
	if got, want := events(), "hello1 report2 late3"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if failure := new(verify.Error); !errors.As(receive(r, lost), &failure) || failure.Reason != "connection_dropped" {
		t.Errorf("the lost call gave %+v", failure)
	}
	p.wantWorking()
	r.wantStatus("resume="+spent, siteOrigin, 401)
	r.wantStatus("resume="+p.welcome.Resume, "https://other.example", 401)
}

func TestCallWaitsOutADroppedSocket(t *testing.T) {
	r := newRig(t)
	p := r.attach()
	_ = p.conn.Close(snippet.HandingOver, "")
	r.until("the drop", func() bool { return !p.session.Connected() })
	done := p.start("waiting")
	unheard := p.welcome
	p.reconnect(0)
	r.until("the call to be sent", func() bool { return p.next("call").ID == 1 })
	p.welcome = unheard // As if that welcome had been lost.
	p.reconnect(1)
	p.echo(snippet.ToPage{ID: 1, Params: []byte(`"waiting"`)})
	if err := receive(r, done); err != nil {
		t.Error(err)
	}
}

func TestKeptTabOutlivesItsDocument(t *testing.T) {
	r := newRig(t)
	p := r.attach()
	events := p.events()
	p.send("kept", "")
	during := p.start("during")
	p.next("call")
	p.send("gone", "")
	for _, err := range []error{receive(r, during), receive(r, p.start("between"))} {
		if !errors.Is(err, snippet.ErrNoAgent) {
			t.Errorf("got %v, want ErrNoAgent", err)
		}
	}
	p.push("hello")
	r.until("the hello", func() bool { return events() == "hello1 gone hello4" })
	after := p.start("after")
	call := p.next("call")
	p.echo(call)
	if err := receive(r, after); err != nil || call.Document != 1 || !p.session.Kept() || len(r.attached) > 0 {
		t.Errorf("got %v for %+v, want the same session to answer for its next document", err, call)
	}
}

func TestSessionEnds(t *testing.T) {
	t.Run("when the page leaves", func(t *testing.T) {
		r := newRig(t, func(timing *timing) { timing.resume, timing.leaving = time.Hour, time.Hour })
		p := r.attach()
		done := p.start("unanswered")
		_ = p.conn.Close(websocket.StatusNormalClosure, "")
		if err := receive(r, done); !errors.Is(err, snippet.ErrClosed) {
			t.Errorf("got %v, want ErrClosed", err)
		}
		r.until("its place to be free", func() bool { return len(r.Sessions()) == 0 })
	})
	t.Run("soon after the browser closes its socket", func(t *testing.T) {
		r := newRig(t, func(timing *timing) { timing.resume, timing.leaving = time.Hour, time.Millisecond })
		p := r.attach()
		_ = p.conn.Close(websocket.StatusGoingAway, "")
		receive(r, p.session.Done())
	})
	t.Run("when its socket goes dead and it does not come back", func(t *testing.T) {
		r := newRig(t, func(timing *timing) {
			timing.heartbeat, timing.silence, timing.resume = time.Millisecond, time.Second, time.Millisecond
		})
		receive(r, r.attach().session.Done())
	})
	t.Run("when no agent starts", func(t *testing.T) {
		r := newRig(t, func(timing *timing) { timing.hello = time.Millisecond })
		conn, _ := r.dial("token="+r.token(), siteOrigin)
		var err error
		for err == nil {
			_, _, err = conn.Read(r.ctx)
		}
		if !strings.Contains(err.Error(), agentless.reason) {
			t.Errorf("got %v", err)
		}
	})
	t.Run("with the relay", func(t *testing.T) {
		r := newRig(t)
		p := r.attach()
		r.Close()
		p.wantFarewell("stopped")
	})
}

func TestSilentPageCostsOnlyItsCaller(t *testing.T) {
	r := newRig(t)
	p := r.attach()
	ctx, cancel := context.WithTimeout(r.ctx, 20*time.Millisecond)
	defer cancel()
	if err := p.session.Call(ctx, "", "echo", "late", nil); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want the deadline", err)
	}
	p.session.mu.Lock()
	defer p.session.mu.Unlock()
	if kept := len(p.session.sent) + len(p.session.unsent); kept > 0 {
		t.Errorf("%d calls are still kept", kept)
	}
}

func TestLeastRecentlyUsedIsEvicted(t *testing.T) {
	r := newRig(t)
	var pages []*fakePage
	for range maxSessions {
		pages = append(pages, r.attach())
	}
	pages[0].wantWorking()
	for _, method := range []string{"title", "close"} { // Neither counts as a use.
		done := make(chan error, 1)
		go func() { done <- pages[1].session.Call(r.ctx, "", method, nil, nil) }()
		pages[1].echo(pages[1].next("call"))
		if err := receive(r, done); err != nil {
			t.Error(err)
		}
	}
	r.attach()
	pages[1].wantFarewell("least recently used")
	pages[0].wantWorking()
	if got := len(r.Sessions()); got != maxSessions {
		t.Errorf("got %d sessions", got)
	}
}

func TestBadInputEndsOnlyThatSession(t *testing.T) {
	r := newRig(t)
	bystander := r.attach()
	padded := func(size int) string {
		const head, tail = `{"v":1,"type":"push","seq":2,"body":{"type":"report","pad":"`, `"}}`
		return head + strings.Repeat("x", size-len(head)-len(tail)) + tail
	}
	for farewell, misbehave := range map[string]func(*fakePage){
		"malformed":    func(p *fakePage) { p.write(`{"v":1,`) },
		"unknown type": func(p *fakePage) { p.send("verdict", "") },
		"version 1":    func(p *fakePage) { p.write(`{"v":2,"type":"pong"}`) },
		"out of order": func(p *fakePage) { p.seq++; p.push("report") },
		"binary":       func(p *fakePage) { _ = p.conn.Write(p.ctx, websocket.MessageBinary, []byte{1}) },
		"over 2 MiB":   func(p *fakePage) { p.write(padded(snippet.MaxMessageBytes + 1)) },
		"flood": func(p *fakePage) {
			for range maxBacklog {
				p.push("report")
			}
		},
	} {
		p := r.attach()
		misbehave(p)
		p.wantFarewell(farewell)
	}
	bystander.write(padded(snippet.MaxMessageBytes))
	bystander.seq++
	bystander.wantWorking()
}

func TestMeter(t *testing.T) {
	now := time.Now()
	var m meter
	for i := range floodMessages {
		if !m.allows(1, now) {
			t.Fatalf("message %d was refused", i)
		}
	}
	if m.allows(1, now) || !m.allows(floodBytes, now.Add(floodWindow)) || m.allows(1, now.Add(floodWindow)) {
		t.Error("want each window to allow its messages and its bytes, and no more")
	}
}

func TestSixteenTabsCrossNoReply(t *testing.T) {
	const calls = 50
	r := newRig(t)
	var group sync.WaitGroup
	for tab := range maxSessions {
		p := r.attach()
		group.Go(func() {
			var results []<-chan error
			var received []snippet.ToPage
			for i := range calls {
				results = append(results, p.start(fmt.Sprint(tab, "/", i)))
			}
			for range calls {
				received = append(received, p.next("call"))
			}
			for _, call := range slices.Backward(received) {
				p.echo(call)
			}
			for _, done := range results {
				if err := <-done; err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
}
