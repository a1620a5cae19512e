package wire

import (
	"encoding/json"
	"fmt"

	"tabproof/internal/outline"
	"tabproof/verify"
)

// Hello says which document an agent is in, and comes again when its URL changes.
type Hello struct {
	Type string `json:"type"`
	Doc  string `json:"doc"`
	URL  string `json:"url"`
	// Redirected says that a pasted tab's document came by a redirect, and so by a GET.
	Redirected bool `json:"redirected,omitempty"`
}

// Leaving says that a pasted tab has begun to load another document. Method is empty for a reload or a move through the history.
type Leaving struct {
	Type   string `json:"type"`
	Method string `json:"method"`
}

// Report is what an agent has seen of a step. Its lists hold what is new, and the rest is the state now.
type Report struct {
	Type  string      `json:"type"`
	Watch int         `json:"watch"`
	Work  verify.Work `json:"work"`

	Samples     []Sample         `json:"samples,omitempty"`
	Requests    []verify.Request `json:"requests,omitempty"`
	Channels    []verify.Channel `json:"channels,omitempty"`
	Logs        []verify.Log     `json:"logs,omitempty"`
	LogsOmitted int              `json:"logs_omitted,omitempty"`
	Dialogs     []verify.Dialog  `json:"dialogs,omitempty"`
	// Changes, when not nil, replaces the list.
	Changes        []Change `json:"changes,omitzero"`
	ChangesOmitted int      `json:"changes_omitted,omitempty"`
	// Messages, when not nil, replaces the list. Before is sent once, and After whenever it changes.
	Messages []verify.Message `json:"messages,omitzero"`
	Before   *verify.Summary  `json:"before,omitempty"`
	After    *verify.Summary  `json:"after,omitempty"`

	// Missed says that the input is over, and that it was stopped for landing on another element.
	Missed bool `json:"missed,omitempty"`
	// Blocked is the validation message that stopped a form.
	Blocked string `json:"blocked,omitempty"`
	// Left is who began a navigation away from the document, and LeftTimerMS the
	// delay of the action's timer that did, as in setTimeout(() => location = "/list", 800).
	Left        verify.Cause `json:"left,omitempty"`
	LeftTimerMS int          `json:"left_timer_ms,omitempty"`
	// FrameLeft says that the action began a navigation in a same-origin frame.
	FrameLeft bool `json:"frame_left,omitempty"`
	// Status and Redirected are a new document's own, in a pasted tab. Body is its text, if it is a small piece of JSON.
	Status     int    `json:"status,omitempty"`
	Redirected bool   `json:"redirected,omitempty"`
	Body       string `json:"body,omitempty"`
}

// Sample is a reading for each probe.
type Sample struct {
	Readings []Reading    `json:"readings"`
	Cause    verify.Cause `json:"cause"`
	TimerMS  int          `json:"timer_ms,omitempty"`
}

// Reading is a probe's value in one document, and the frames in which the probe goes on.
type Reading struct {
	verify.Reading
	Descents
}

// Change is one line of the action's net effect.
type Change struct {
	Sign    string       `json:"sign"`
	Line    outline.Line `json:"line"`
	Visible bool         `json:"visible"`
	// Busy marks a spinner, or a part of the page with aria-busy.
	Busy bool `json:"busy,omitempty"`
}

// Late is something that ended outside any step, and may be an earlier action's error.
type Late struct {
	Type    string          `json:"type"`
	Log     *verify.Log     `json:"log,omitempty"`
	Request *verify.Request `json:"request,omitempty"`
	// Messages are those that the page has shown since a step that wrote to a socket.
	Messages []verify.Message `json:"messages,omitempty"`
	// Previous is the page's last request like it, unless Request is traced to an action.
	Previous *verify.Request `json:"previous,omitempty"`
}

// DownloadLink is the ID of the request that a link with "download" makes. The
// agent sees it start, and only the browser sees it answered.
const DownloadLink = "download"

// pushes makes an empty message of each Type.
var pushes = map[string]func() any{
	"hello":   func() any { return new(Hello) },
	"report":  func() any { return new(Report) },
	"late":    func() any { return new(Late) },
	"leaving": func() any { return new(Leaving) },
	"form":    func() any { return new(FormRead) },
	"mocked":  func() any { return new(MockUsed) },
}

// DecodePush returns a pointer to one of the messages in pushes.
func DecodePush(data []byte) (any, error) {
	var head struct {
		Type string `json:"type"`
	}
	if err := json.Unmarshal(data, &head); err != nil {
		return nil, err
	}
	empty, known := pushes[head.Type]
	if !known {
		return nil, fmt.Errorf("a push of type %.32q", head.Type)
	}
	push := empty()
	return push, json.Unmarshal(data, push)
}
