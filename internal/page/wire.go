package page

import (
	"tabproof/internal/outline"
	"tabproof/snippet"
	"tabproof/verify"
)

// The Go twins of the agent's messages, in snippet/agent/messages.ts. In a
// line or a target on the wire, a ref is a handle of one document.

// push is a hello, a report on a step, or the late errors of an earlier one.
type push struct {
	Type string `json:"type"`
	Doc  string `json:"doc"`
	URL  string `json:"url"`

	Watch          int             `json:"watch"`
	Work           verify.Work     `json:"work"`
	Samples        []sample        `json:"samples"`
	Requests       []request       `json:"requests"`
	Logs           []verify.Log    `json:"logs"`
	LogsOmitted    int             `json:"logs_omitted"`
	Dialogs        []verify.Dialog `json:"dialogs"`
	Changes        []change        `json:"changes"`
	ChangesOmitted int             `json:"changes_omitted"`
	Missed         bool            `json:"missed"`
	Blocked        string          `json:"blocked"`
	// Left is who began a navigation away from the document, and FrameLeft says
	// that the action began one in a same-origin frame.
	Left      verify.Cause `json:"left"`
	FrameLeft bool         `json:"frame_left"`
	// LeftTimerMS is the delay of the action's timer that left, if one did.
	LeftTimerMS int `json:"left_timer_ms"`
	// Status is a new document's own, where no browser connection reports it.
	Status int `json:"status"`
	// Refusal is what a new document that is JSON says went wrong.
	Refusal string `json:"refusal"`
}

type sample struct {
	Readings []reading    `json:"readings"`
	Cause    verify.Cause `json:"cause"`
	TimerMS  int          `json:"timer_ms"`
}

type reading struct {
	verify.Reading
	Into []descent `json:"into"`
}

// descent hands the rest of a target to the agent of another origin's frame.
type descent struct {
	Handle int           `json:"handle"`
	Of     verify.Target `json:"of"`
	// Prefix is a durable target for the frame.
	Prefix string `json:"prefix"`
	// Named says that the target is the frame itself.
	Named bool `json:"named"`
}

type request struct {
	verify.Request
	Keepalive bool `json:"keepalive"`
}

type change struct {
	Sign    string       `json:"sign"`
	Line    outline.Line `json:"line"`
	Visible bool         `json:"visible"`
}

type refusal struct {
	Reason     string         `json:"reason"`
	Hint       string         `json:"hint"`
	Candidates []outline.Line `json:"candidates"`
}

// terms are the parameters of the methods arm and watch.
type terms struct {
	Watch      int             `json:"watch"`
	Action     string          `json:"action"`
	Probes     []*verify.Probe `json:"probes"`
	TimeoutMS  int64           `json:"timeout_ms"`
	Inherit    bool            `json:"inherit,omitempty"`
	Guard      bool            `json:"guard,omitempty"`
	Accept     bool            `json:"accept,omitempty"`
	DialogText string          `json:"dialog_text,omitempty"`

	Target    verify.Target `json:"target,omitempty"`
	To        verify.Target `json:"to,omitempty"`
	Value     string        `json:"value,omitempty"`
	Chord     verify.Chord  `json:"chord,omitzero"`
	Button    string        `json:"button,omitempty"`
	Count     int           `json:"count,omitempty"`
	Modifiers []string      `json:"modifiers,omitempty"`
	Strict    bool          `json:"strict,omitempty"`
	Synthetic bool          `json:"synthetic,omitempty"`
}

// answer is the reply of arm and of the methods that carry an action on.
type answer struct {
	Refusal *refusal `json:"refusal"`
	// Final says that waiting will not lift the refusal.
	Final   bool     `json:"final"`
	Descend *descent `json:"descend"`
	// Again asks for another look after a frame, and may name the recovery used.
	Again  *string `json:"again"`
	Missed bool    `json:"missed"`
	Done   bool    `json:"done"`

	// Fetching comes with a refusal while the page waits for a request, which may bring the target.
	Fetching bool `json:"fetching"`

	// Report is the first report of a step that is armed.
	Report *push `json:"report"`
	// How names the way to send the action: see InputMethod in snippet/agent/act/action.ts.
	How     string         `json:"how"`
	At      *snippet.Point `json:"at"`
	To      *snippet.Point `json:"to"`
	Handle  int            `json:"handle"`
	Subject struct {
		Role     string   `json:"role"`
		Name     string   `json:"name"`
		Alias    string   `json:"alias"`
		Href     string   `json:"href"`
		Submits  bool     `json:"submits"`
		Password bool     `json:"password"`
		Durable  []string `json:"durable"`
	} `json:"subject"`
}

type object = map[string]any
