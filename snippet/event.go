package snippet

import (
	"encoding/json"
	"errors"

	"tabproof/verify"
)

// The two globals through which a CDP connection and the agent talk.
//
// The agent pushes by calling the binding with one JSON string. The connection
// evaluates Global.call(method, params), whose value, awaited, is a Reply as a
// JSON string, and Global.element(handle), whose value is that element.
const (
	Global  = "__tabproof"
	Binding = "__tabproofPush"
)

// Reply is the agent's answer to a call.
type Reply struct {
	Result json.RawMessage `json:"result,omitempty"`
	Error  *verify.Error   `json:"error,omitempty"`
}

// Decode returns the agent's error, or else stores its result, if result is not nil.
func (r Reply) Decode(result any) error {
	if r.Error != nil {
		return r.Error
	}
	if result == nil || r.Result == nil {
		return nil
	}
	return json.Unmarshal(r.Result, result)
}

// How a call to the agent fails, besides its context and the agent's own errors.
var (
	// ErrClosed says that the tab has gone for good: closed, crashed or detached.
	ErrClosed = errors.New("the tab is closed")
	// ErrNoAgent says that the frame has no agent now, or lost it during the
	// call, as between two documents. A new one will push a hello.
	ErrNoAgent = errors.New("the page is between documents")
)

// Event is one thing that a connection reports, in the order seen. Beside
// Frame and Origin, one field is set. A pasted tab has only Push, Gone and Pressed.
type Event struct {
	// Frame is "" for the top document.
	Frame string
	// Origin is that of the frame's document, by the browser's word or the
	// socket's handshake. It comes with Push.
	Origin string
	// Push is a message from the frame's agent.
	Push json.RawMessage
	// Gone says that the frame's document, and its agent, are no more.
	Gone bool
	// Crashed says that the process of a cross-site frame has died. Gone follows.
	Crashed bool
	// Pressed names the button of the tab's badge that a person has pressed.
	Pressed string

	Navigation *Navigation
	// Opening is a stage in the first load of a tab that this one opened. Frame is that tab's ID.
	Opening *Navigation
	Script  *Script
	Dialog  *verify.Dialog
	// Write comes when the page fetches one, and again with its status, which the page may not get to see.
	Write *verify.Request
	// WorkerWrite comes when a worker of the page sends one, and again with its outcome.
	WorkerWrite *verify.Request
	// Stopped is a write that a copy of a page was kept from sending, or a download that it was kept from saving.
	Stopped *verify.Request
	// Download comes when one begins, and again when it is Done.
	Download *verify.Download
	// NewTab comes when the tab opens another, and again when that one's URL
	// changes during its first load. Its ID is the connection's own.
	NewTab *verify.NewTab
}

// Navigation is a stage in the life of a frame's cross-document navigation.
type Navigation struct {
	// Stage is one of the constants below. Every Requested is followed, in the
	// end, by Committed or Abandoned.
	Stage string
	// ID is the same for the stages Sent, Answered and Failed of one request.
	// Each hop of a redirect is a request of its own.
	ID          string
	Method, URL string
	Status      int
	ContentType string
	// Failure is the browser's word for a network error, such as net::ERR_FAILED.
	Failure string
}

// The stages of a navigation.
const (
	Requested = "requested" // the earliest sign, before any request
	Sent      = "sent"
	Answered  = "answered"
	Failed    = "failed"    // a network error; not a download, a 204 or a cancel
	Blocked   = "blocked"   // URL is outside the allowed origins, and was not fetched
	Committed = "committed" // a new document, or an error page, is in the frame
	Abandoned = "abandoned" // the old document stays
)

// Script is the start or the end of a script's load, import() included.
type Script struct {
	ID   string
	Done bool
}

// Point is a place in the top document's viewport, in CSS pixels.
type Point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// Rect is an area of the top document's viewport, in CSS pixels.
type Rect struct {
	Point
	Width  float64 `json:"width"`
	Height float64 `json:"height"`
}
