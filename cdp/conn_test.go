package cdp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"testing"

	"github.com/chromedp/cdproto"
	cdpbrowser "github.com/chromedp/cdproto/browser"
	protocol "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/chromedp"

	"tabproof/snippet"
)

// wire is a connection whose other end is the test, playing the browser.
type wire struct {
	t        *testing.T
	root     *session
	commands *bufio.Reader
	replies  io.WriteCloser
	// log holds the warnings. Read it through warnings.
	log bytes.Buffer
}

func newWire(t *testing.T) *wire {
	commands, toBrowser := io.Pipe()
	fromBrowser, replies := io.Pipe()
	w := &wire{t: t, commands: bufio.NewReader(commands), replies: replies}
	c := newConn(chromedp.NewPipeConn(fromBrowser, toBrowser), slog.New(slog.NewTextHandler(&w.log, nil)))
	w.root = &session{conn: c, onEnd: func(*session) {}, onEvent: func(_ *session, _ cdproto.MethodType, params jsonv2.Value) error {
		return on(params, func(loadEvent) {})
	}}
	c.sessions[""] = w.root
	c.start()
	t.Cleanup(c.close)
	return w
}

func (w *wire) say(format string, values ...any) {
	w.t.Helper()
	_, err := fmt.Fprintf(w.replies, format+"\x00", values...)
	check(w.t, err)
}

// wantCommand takes the next command, which must be of that method and hold each of the texts.
func (w *wire) wantCommand(method string, texts ...string) (id int, params string) {
	w.t.Helper()
	data, err := w.commands.ReadBytes(0)
	check(w.t, err)
	var got struct {
		ID     int
		Method string
		Params json.RawMessage
	}
	check(w.t, json.Unmarshal(data[:len(data)-1], &got))
	for _, text := range append(texts, "") {
		if got.Method != method || !strings.Contains(string(got.Params), text) {
			w.t.Fatalf("got %s %s, want %s with %q", got.Method, got.Params, method, texts)
		}
	}
	return got.ID, string(got.Params)
}

// ask leaves a command waiting for its reply.
func (w *wire) ask() (id int, outcome func() error) {
	w.t.Helper()
	reply := begin(w.root, cdpbrowser.GetVersion, protocol.Empty{})
	id, _ = w.wantCommand("Browser.getVersion")
	return id, func() error { _, err := reply.wait(patient(w.t)); return err }
}

// warnings closes the connection, and returns what it logged.
func (w *wire) warnings() string {
	w.root.conn.close()
	return w.log.String()
}

func wantClosed(t *testing.T, err error, cause string) {
	t.Helper()
	if !errors.Is(err, snippet.ErrClosed) || !strings.Contains(err.Error(), cause) {
		t.Errorf("got %v, want ErrClosed with %q", err, cause)
	}
}

func TestBrokenMessageEndsTheConnectionAndSaysWhy(t *testing.T) {
	w := newWire(t)
	_, outcome := w.ask()
	w.say(`<html>`)
	wantClosed(t, outcome(), "invalid character '<'")
	wantClosed(t, run(patient(t), w.root, cdpbrowser.GetVersion, protocol.Empty{}), "invalid character '<'")
	if log := w.warnings(); strings.Count(log, "\n") != 1 || !strings.Contains(log, "invalid character '<'") {
		t.Errorf("the log has %q, want one line with the cause", log)
	}
}

func TestBrowserThatStopsReadingIsDroppedAndSaysWhy(t *testing.T) {
	w := newWire(t)
	_, outcome := w.ask()
	for range maxUnsent + 2 {
		post(w.root, cdpbrowser.GetVersion, protocol.Empty{})
	}
	wantClosed(t, outcome(), "stopped reading")
	if log := w.warnings(); !strings.Contains(log, "stopped reading") {
		t.Errorf("the log has %q, want the cause", log)
	}
}

func TestBrowserThatQuitsIsNoWarning(t *testing.T) {
	w := newWire(t)
	_, outcome := w.ask()
	check(t, w.replies.Close())
	if err, log := outcome(), w.warnings(); !errors.Is(err, snippet.ErrClosed) || log != "" {
		t.Errorf("got %v and the log %q, want ErrClosed and no warning", err, log)
	}
}

func TestEventThatDoesNotDecodeIsLoggedOnce(t *testing.T) {
	w := newWire(t)
	id, outcome := w.ask()
	for range 3 {
		w.say(`{"method":"Network.loadingFailed","params":{"errorText":404}}`)
	}
	w.say(`{"id":%d,"result":{}}`, id)
	check(t, outcome())
	if log := w.warnings(); strings.Count(log, "\n") != 1 || !strings.Contains(log, "Network.loadingFailed") || !strings.Contains(log, "errorText") {
		t.Errorf("the log has %q, want one line that names the event and its field", log)
	}
}
