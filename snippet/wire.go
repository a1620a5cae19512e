package snippet

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
)

// The messages between a pasted tab and the relay. pasted/wire.ts is their other half.
const (
	// WireVersion is in every message from a page.
	WireVersion = 1
	// MaxMessageBytes bounds a message from a page.
	MaxMessageBytes = 2 << 20
	// SocketPath and BridgePath are where a pasted tab looks for the relay.
	SocketPath = "/api/ws/browser-test"
	BridgePath = "/bridge"
	// HandingOver is the close code of a socket whose session another window will resume.
	HandingOver = 4000
	// Released is the reason of the close frame for a tab that was let go on purpose.
	Released = "the agent let this tab go"
)

// The types of message that a page may send. All but Pong are numbered from 1,
// and the page keeps each until the relay has acknowledged it.
const (
	WirePush  = "push"  // Body is the agent's hello, report or late
	WireReply = "reply" // Body answers the call ID
	WireGone  = "gone"  // the document ended, and a keeper awaits the next
	WireKept  = "kept"  // from now on the tab survives its documents
	WirePress = "press" // Body is the name of a button on the badge
	WirePong  = "pong"
)

// FromPage is a message from a pasted tab that has passed DecodeFromPage.
type FromPage struct {
	Version int             `json:"v"`
	Type    string          `json:"type"`
	Seq     int64           `json:"seq,omitempty"`
	ID      int64           `json:"id,omitempty"`
	Body    json.RawMessage `json:"body,omitempty"`

	// Hello marks the push with which an agent introduces itself.
	Hello bool `json:"-"`
	// Reply is the decoded Body of a WireReply.
	Reply Reply `json:"-"`
	// Pressed is the decoded Body of a WirePress.
	Pressed string `json:"-"`
}

// ToPage is a message to a pasted tab: a welcome, a ping or a call.
type ToPage struct {
	Type string `json:"type"`
	// Ack is the number of the last message that the relay has taken.
	Ack int64 `json:"ack"`

	// A welcome opens each socket. Resume is the token for the next one, and
	// NowMS the relay's clock, by which calls expire.
	Resume string `json:"resume,omitempty"`
	NowMS  int64  `json:"now,omitempty"`
	// Badge comes with a welcome or a ping.
	Badge *Badge `json:"badge,omitempty"`

	ID     int64           `json:"id,omitempty"`
	Method string          `json:"method,omitempty"`
	Params json.RawMessage `json:"params,omitempty"`
	// Document counts the documents that ended before the one that the call is for.
	Document int `json:"document,omitempty"`
	// ExpiresMS keeps a page that was frozen from acting after its caller gave up.
	ExpiresMS int64 `json:"expires,omitempty"`
}

// DecodeFromPage accepts only the closed set of messages. Its errors quote
// nothing that the page sent.
func DecodeFromPage(data []byte) (FromPage, error) {
	var m FromPage
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&m)
	if m.Version != WireVersion && (err == nil || m.Version != 0) {
		return FromPage{}, fmt.Errorf("a message that is not of version %d", WireVersion)
	}
	if _, end := decoder.Token(); err != nil || !errors.Is(end, io.EOF) {
		return FromPage{}, errMalformed
	}
	if err := m.check(); err != nil {
		return FromPage{}, err
	}
	return m, nil
}

var (
	errMalformed = errors.New("a malformed message")
	errUnknown   = errors.New("a message of an unknown type")
)

func (m *FromPage) check() error {
	var wellFormed bool
	switch m.Type {
	case WirePong:
		wellFormed = m.Seq == 0 && m.ID == 0 && m.Body == nil
	case WireGone, WireKept:
		wellFormed = m.Seq > 0 && m.ID == 0 && m.Body == nil
	case WireReply:
		wellFormed = m.Seq > 0 && m.ID > 0 && decodeObject(m.Body, &m.Reply)
	case WirePress:
		wellFormed = m.Seq > 0 && m.ID == 0 && json.Unmarshal(m.Body, &m.Pressed) == nil && (m.Pressed == PressStop || m.Pressed == PressDone)
	case WirePush:
		var push struct {
			Type string `json:"type"`
		}
		wellFormed = m.Seq > 0 && m.ID == 0 && decodeObject(m.Body, &push)
		m.Hello = push.Type == "hello"
		if wellFormed && !slices.Contains([]string{"hello", "report", "late", "mocked", "leaving", "form"}, push.Type) {
			return errUnknown
		}
	default:
		return errUnknown
	}
	if !wellFormed {
		return errMalformed
	}
	return nil
}

func decodeObject(body json.RawMessage, into any) bool {
	return len(body) > 0 && body[0] == '{' && json.Unmarshal(body, into) == nil
}
