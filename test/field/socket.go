package main

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"

	"github.com/coder/websocket"
)

// socketMethod stands for the method when a socket's message is matched against a write's pattern.
const socketMethod = "SOCKET"

// relaySocket carries a WebSocket message by message. ReverseProxy would carry it
// as masked and compressed bytes, in which no write can be found.
func (p *proxy) relaySocket(w http.ResponseWriter, r *http.Request) {
	header := r.Header.Clone()
	header.Del("Sec-WebSocket-Extensions")
	protocols := strings.FieldsFunc(header.Get("Sec-WebSocket-Protocol"), func(c rune) bool { return c == ',' || c == ' ' })
	//nolint:bodyclose // Dial owns the body.
	server, _, err := websocket.Dial(r.Context(), "ws://"+p.backend+r.URL.RequestURI(), &websocket.DialOptions{
		HTTPClient: &http.Client{Transport: p.reverse.Transport}, HTTPHeader: header, Host: r.Host, Subprotocols: protocols,
	})
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer server.CloseNow() //nolint:errcheck // It may be closed already.
	browser, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: strings.Fields(server.Subprotocol())})
	if err != nil {
		return // Accept has answered.
	}
	var down sync.WaitGroup
	down.Go(func() { carry(r.Context(), server, browser, func([]byte) fault { return "" }) })
	carry(r.Context(), browser, server, func(message []byte) fault {
		if f, isWrite := p.match(socketMethod, r.URL.RequestURI(), message); isWrite {
			return f
		}
		return ""
	})
	down.Wait()
}

// carry copies messages until either side ends, and then ends the other in the same way.
func carry(ctx context.Context, from, to *websocket.Conn, faultOf func(message []byte) fault) {
	defer from.CloseNow() //nolint:errcheck // It may be closed already.
	defer to.CloseNow()   //nolint:errcheck // The same.
	from.SetReadLimit(maxWrite)
	for {
		kind, message, err := from.Read(ctx)
		if closed, ok := errors.AsType[websocket.CloseError](err); ok {
			_ = to.Close(closed.Code, closed.Reason)
		}
		if err != nil {
			return
		}
		f := faultOf(message)
		if f == dropped || f != unanswered && to.Write(ctx, kind, message) != nil {
			return
		}
	}
}
