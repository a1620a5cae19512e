package cdp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/chromedp"
	"github.com/coder/websocket"

	"tabproof/verify"
)

const (
	// maxMessageBytes has room for a screenshot of a long page.
	maxMessageBytes = 256 << 20
	maxVersionBytes = 1 << 16
)

// socket is a chromedp.Transport over a WebSocket.
type socket struct{ ws *websocket.Conn }

func newSocket(ws *websocket.Conn) socket {
	ws.SetReadLimit(maxMessageBytes)
	return socket{ws}
}

func (s socket) Read(ctx context.Context, message *cdproto.Message) error {
	_, data, err := s.ws.Read(ctx)
	if err != nil {
		return err
	}
	return jsonv2.Unmarshal(data, message, chromedp.DefaultUnmarshalOptions)
}

func (s socket) Write(ctx context.Context, message *cdproto.Message) error {
	data, err := jsonv2.Marshal(message, chromedp.DefaultMarshalOptions)
	if err != nil {
		return err
	}
	return s.ws.Write(ctx, websocket.MessageText, data)
}

func (s socket) Close() error { return s.ws.CloseNow() }

// connect attaches to the browser at options.URL. Its other tabs are left alone.
func connect(ctx context.Context, options Options) (*instance, error) {
	address, err := url.Parse(options.URL)
	if err != nil || address.Host == "" || (address.Scheme != "http" && address.Scheme != "https" && address.Scheme != "ws" && address.Scheme != "wss") {
		return nil, verify.Errorf(verify.BadArgument, "--cdp-url must be an http:// or ws:// address, such as http://127.0.0.1:9222")
	}
	unreachable := func(err error) error {
		// The whole address may hold a token, and url.Error repeats it.
		if wrapped, ok := errors.AsType[*url.Error](err); ok {
			err = wrapped.Err
		}
		return verify.Errorf(browserFailed, "no browser answers at %s (%v); start it with --remote-debugging-port and --user-data-dir, or correct --cdp-url", address.Host, err)
	}
	ws, err := dial(ctx, *address)
	if err != nil {
		return nil, unreachable(err)
	}
	b, err := newBrowser(newSocket(ws), options, false)
	if err != nil {
		return nil, err
	}
	i := &instance{browser: b}
	if err := i.prepare(ctx); err != nil {
		b.conn.close()
		if _, explained := errors.AsType[*verify.Error](err); explained {
			return nil, err
		}
		return nil, unreachable(err)
	}
	return i, nil
}

func dial(ctx context.Context, address url.URL) (*websocket.Conn, error) {
	client := &http.Client{Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}}
	if address.Scheme == "http" || address.Scheme == "https" {
		path, err := socketPath(ctx, client, address)
		if err != nil {
			return nil, err
		}
		// Take only the path from the browser's answer. Behind a forwarded port, the host that it reports is not one
		// that we can reach.
		address.Path = path
	}
	ws, _, err := websocket.Dial(ctx, address.String(), &websocket.DialOptions{HTTPClient: client}) //nolint:bodyclose // Dial owns the body.
	return ws, err
}

func socketPath(ctx context.Context, client *http.Client, address url.URL) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.JoinPath("json/version").String(), nil)
	if err != nil {
		return "", err
	}
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	var version struct {
		Socket string `json:"webSocketDebuggerUrl"`
	}
	err = json.NewDecoder(io.LimitReader(response.Body, maxVersionBytes)).Decode(&version)
	if err != nil || version.Socket == "" {
		return "", fmt.Errorf("/json/version answered %s, and named no socket", response.Status)
	}
	socket, err := url.Parse(version.Socket)
	if err != nil {
		return "", err
	}
	return socket.Path, nil
}

// Tunnel is a person's own browser, reached through the extension. The
// extension plays the browser's part in the Target and Browser domains, for
// the tabs that were shared with it or that it opened.
type Tunnel struct{ browser *browser }

// NewTunnel takes over a socket whose peer has proved the pairing. Of the
// options, only Allow, OnTab, OnStop and Log apply.
func NewTunnel(ws *websocket.Conn, options Options) (*Tunnel, error) {
	b, err := newBrowser(newSocket(ws), Options{Allow: options.Allow, OnTab: options.OnTab, OnStop: options.OnStop, Log: options.Log}, false)
	if err != nil {
		return nil, err
	}
	b.conn.inTurn(func() { b.tunnelled = true })
	return &Tunnel{b}, nil
}

// stoppedCode is the code of the extension's error while the person has it stopped.
const stoppedCode = -32001

// NewTab opens a blank tab without taking the person's focus.
func (t *Tunnel) NewTab(ctx context.Context) (*Tab, error) {
	tab, err := t.browser.newTab(ctx, "", true)
	if refusal, ok := errors.AsType[*cdproto.Error](err); ok && refusal.Code == stoppedCode {
		return nil, verify.Errorf(verify.StoppedByPerson, "the person has stopped all agents in their browser. "+
			"Do not look for another way: only they can resume, with Resume in the extension's popup")
	}
	return tab, err
}

// Done is closed once the socket has closed and every tab has ended.
func (t *Tunnel) Done() <-chan struct{} { return t.browser.conn.done }

// Close drops the socket. The tabs stay open in the browser.
func (t *Tunnel) Close() { t.browser.conn.close() }
