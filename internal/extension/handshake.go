package extension

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

const (
	maxHandshakeBytes = 1024
	// wrongPairing is the close code of an extension that refuses our proof.
	wrongPairing websocket.StatusCode = 4001
)

var (
	errOtherPairing = errors.New("the extension is paired with another home")
	browserName     = regexp.MustCompile(`^[\w .]{1,40}$`)
)

// The handshake, whose other side is snippet/extension/handshake.ts:
//
//	extension: greeting, with a fresh nonce
//	server:    challenge, with a one-time token and the server's proof
//	extension: response, with its own proof
//	server:    welcome
//
// The secret never crosses the socket, and no proof is good on another one.
type (
	greeting struct {
		Format int    `json:"format"`
		Nonce  string `json:"nonce"`
	}
	challenge struct {
		Token string `json:"token"`
		Proof string `json:"proof"`
	}
	response struct {
		Proof   string `json:"proof"`
		Build   string `json:"build"`
		Browser string `json:"browser"`
	}
	welcome struct {
		Name    string `json:"name,omitempty"`
		Problem string `json:"problem,omitempty"`
	}
)

// prove signs for one side of one socket. The port is signed so that a program
// on another port cannot pass the messages on and sit in the middle.
func prove(secret, side string, port int, nonce, token string) string {
	mac := hmac.New(sha256.New, []byte(secret))
	_, _ = fmt.Fprintf(mac, "%s\n%d\n%s\n%s", side, port, nonce, token)
	return hex.EncodeToString(mac.Sum(nil))
}

// authenticate runs the handshake up to the welcome.
func authenticate(ctx context.Context, ws *websocket.Conn, secret string, port int) (response, error) {
	ws.SetReadLimit(maxHandshakeBytes)
	var hello greeting
	if err := wsjson.Read(ctx, ws, &hello); err != nil {
		return response{}, err
	}
	if hello.Format != format {
		return response{}, fmt.Errorf("the handshake has format %d, not %d", hello.Format, format)
	}
	if secret == "" {
		secret = rand.Text() // Without a pairing, no proof is right.
	}
	token := rand.Text()
	if err := wsjson.Write(ctx, ws, challenge{token, prove(secret, "server", port, hello.Nonce, token)}); err != nil {
		return response{}, err
	}
	var r response
	err := wsjson.Read(ctx, ws, &r)
	if err != nil && websocket.CloseStatus(err) != wrongPairing {
		return response{}, err
	}
	if !hmac.Equal([]byte(r.Proof), []byte(prove(secret, "extension", port, hello.Nonce, token))) {
		return response{}, errOtherPairing
	}
	if !browserName.MatchString(r.Browser) {
		r.Browser = "a browser"
	}
	return r, nil
}
