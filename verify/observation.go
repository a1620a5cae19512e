package verify

// Cause says who made a change, a request or an error.
type Cause string

// The causes. Unknown never helps a pass.
const (
	ByAction   Cause = "action"
	Background Cause = "background"
	Unknown    Cause = "unknown"
)

// Log is a console entry or an uncaught exception.
type Log struct {
	Level   string `json:"level"`
	Message string `json:"message"`
	// Source is the file and line, when known.
	Source string `json:"source,omitempty"`
	Cause  Cause  `json:"cause,omitempty"`
	// Thrown marks an exception, a rejection or console.error given an Error.
	Thrown bool `json:"thrown,omitempty"`
	// Loading marks what a new document logged while it loaded.
	Loading bool `json:"loading,omitempty"`
}

// Change is one effect of the action on the page, as a line for the reply.
type Change struct {
	Line string
	// Visible is false for an effect that a person would not notice.
	Visible bool
	// Sign is +, ~ or -. Role and Text are those of the line, where the tab gives them apart.
	Sign, Role, Text string
	// Busy marks a spinner, or a part of the page with aria-busy. Disabled marks a control that is.
	Busy, Disabled bool
}

// Subject is the control that an action sets off.
type Subject struct {
	// Href is where it leads, and Submits says that it sends a form.
	Name, Href string
	Submits    bool
	// Discloses says that it shows or hides a part of the page, as a tab or a <summary> does.
	Discloses bool
}

// Dialog is an alert, confirm, prompt or beforeunload, and how it was answered.
type Dialog struct {
	Type     string `json:"type"`
	Message  string `json:"message,omitempty"`
	Accepted bool   `json:"accepted"`
}

// NewTab is a tab that the action opened.
type NewTab struct {
	ID  string `json:"id,omitempty"`
	URL string `json:"url,omitempty"`
	// ForMock says that a mock of its opener's would answer a POST to its URL. A new tab has no mocks.
	ForMock bool `json:"-"`
}

// Document describes the response that a navigation ended in.
type Document struct {
	Status      int
	Redirected  bool
	ContentType string
}

// Work is the state of what the action started, apart from its requests.
type Work struct {
	// Delivered is set once the tab has seen the end of the input.
	Delivered bool `json:"delivered,omitempty"`
	// Rendering is set from a change until the page has come to rest.
	Rendering bool `json:"rendering,omitempty"`
	// Loading is set from the start of a navigation until its document is parsed,
	// and while the tab does not answer.
	Loading bool `json:"loading,omitempty"`
	// Loaded is set once a new document has fired its load event.
	Loaded bool `json:"loaded,omitempty"`
	// Busy covers short timers, frames, animations, scripts and first replies.
	Busy bool `json:"busy,omitempty"`
	// BusyWith names the oldest piece of that work, for the debug log.
	BusyWith string `json:"busy_with,omitempty"`
	// Live is set while anything could still change the page: a long timer, a
	// socket, or something from before the tab was watched.
	Live bool `json:"live,omitempty"`
	// TimerMS is the shortest delay among the action's pending timers that are too long to count as Busy.
	TimerMS int `json:"timer_ms,omitempty"`
	// Later is set while a new document has sockets, workers or timers that may yet draw on it.
	Later bool `json:"later,omitempty"`
	// Messaged is set once the action has written to a socket or a worker.
	Messaged bool `json:"messaged,omitempty"`
	// Navigated is set once the action has changed the document or its URL.
	Navigated bool `json:"navigated,omitempty"`
	// Held says that a frame callback of the action's waits for a hidden tab to be shown.
	Held bool `json:"held,omitempty"`
	// Unseen names what the action may have affected, and the tab cannot read:
	// frame, canvas, closed_root, style or browser.
	Unseen string `json:"unseen,omitempty"`
	// Untracked says that this tab cannot follow work, so quiet must stand in.
	Untracked bool `json:"untracked,omitempty"`
}

// Observation is what a tab has newly seen. Every field is optional.
type Observation struct {
	// Sample is for one sample, and Samples for several, oldest first; with both, Sample is the
	// last. Given one by one, a "Saved" could be judged a moment before the 500 that came with it.
	Samples []Sample
	Sample  *Sample
	// HasMocks says that the tab has a mock which stands in for the server.
	HasMocks bool
	// Requests, Downloads and NewTabs are new, or update those with their ID.
	Requests  []Request
	Downloads []Download
	NewTabs   []NewTab
	Channels  []Channel
	Logs      []Log
	Dialogs   []Dialog
	// Changes, when not nil, replaces the list: it is the net effect so far.
	Changes []Change
	// ChangesOmitted and LogsOmitted count what the tab left out of those lists.
	ChangesOmitted, LogsOmitted int
	// Messages, when not nil, replaces the list of those that are new since the action.
	Messages []Message
	// Subject describes the action's target. Before and After sum up the page as the action
	// found it and as it is now; they are given when they have a bearing, as after a navigation.
	Subject       *Subject
	Before, After *Summary
	// Late holds errors and failed writes of an earlier action.
	LateLogs     []Log
	LateRequests []Request
	LateMessages []Message
	// URL is set when it has changed.
	URL      string
	Document *Document
	// Blocked says why the page refused to go on: a field's validation message.
	Blocked string
	// Forbidden is a URL outside the allowed origins that the action led to.
	Forbidden string
	// InputError says what went wrong with input that may have reached the page,
	// such as a click on an upload button that opened no file chooser.
	InputError string
	// CutShort is a sentence that says how much of the input was sent, if the rest never will be.
	CutShort string
	// Crashed is set when the process of a watched frame died. If the action went there, Lost is set too.
	Crashed bool
	Work    *Work
	// Lost is set when the tab closed, crashed or dropped its connection.
	Lost bool
}
