package verify

// Cause says who made a change, a request or an error.
type Cause string

// The causes. Unknown never helps a pass.
const (
	ByAction   Cause = "action"
	Background Cause = "background"
	Unknown    Cause = "unknown"
)

// Probe is something that a tab reads again whenever it may have changed.
type Probe struct {
	// Of is empty for the whole page, and when Subject is set.
	Of Target `json:"of,omitempty"`
	// Subject reads the very element that the step acts on.
	Subject bool `json:"subject,omitempty"`
	// Read is text, texts, value, count, visible, enabled, checked, focused,
	// attr, title, url, js or fetch, or one of the two constants below.
	Read string `json:"read"`
	// Arg is the attribute name, code, path or text that Read needs.
	Arg string `json:"arg,omitempty"`
}

// Reads that only this package asks for.
const (
	// ReadOccurrences counts the readable occurrences of Arg into Count, and
	// puts the nearest readable text in Value when there are none.
	ReadOccurrences = "occurrences"
	// ReadChosen puts the label and the value of each chosen option, or the
	// name of each chosen file, in Values, and a summary in Value.
	ReadChosen = "chosen"
)

// Reading is a probe's value at one moment. Booleans read "true" or "false".
type Reading struct {
	// Missing is set when no element matches, or it lacks the attribute. A
	// subject that has left the page is Missing, with its last value.
	Missing bool     `json:"missing,omitempty"`
	Value   string   `json:"value,omitempty"`
	Values  []string `json:"values,omitempty"`
	// Count is the number of visible matches or of occurrences.
	Count int `json:"count,omitempty"`
	// Secret marks a password field's value: it is compared but never shown.
	Secret bool `json:"secret,omitempty"`
	// Problem says why there is no value, such as several matches.
	Problem string `json:"problem,omitempty"`
}

// Sample is one reading for each probe of the plan, in order. The first sample
// of a step is the state before the action.
type Sample struct {
	Readings []Reading `json:"readings"`
	// Cause is who made the change that led to this sample.
	Cause Cause `json:"cause"`
	// TimerMS is the delay of the action's timer that made the change, if a
	// timer did and it put no new text on the page.
	TimerMS int `json:"timer_ms,omitempty"`
}

// Request is a fetch, XHR, beacon or navigation.
type Request struct {
	ID string `json:"id"`
	// Method is empty where the tab cannot tell, and for a message on a socket.
	Method string `json:"method"`
	URL    string `json:"url"`
	// Kind is fetch (XHR too), beacon (no-cors too), navigation or stream (a socket).
	Kind  string `json:"kind"`
	Cause Cause  `json:"cause"`
	// Key tells apart the requests that share a method and URL, such as
	// GraphQL operations. Only a request with the same key is a retry.
	Key    string `json:"key,omitempty"`
	Status int    `json:"status,omitempty"`
	// Answered is set once the outcome is known; Open while a body still flows.
	Answered bool `json:"answered,omitempty"`
	Open     bool `json:"open,omitempty"`
	Aborted  bool `json:"aborted,omitempty"`
	// CutOff says that its document went while it was open, so no more will be heard of it.
	CutOff bool `json:"cut_off,omitempty"`
	// Failure is a network error's text. Body is the answer to a write, if it is small.
	Failure string `json:"failure,omitempty"`
	Body    string `json:"body,omitempty"`
	// Redirect is the path at which a redirected write ended.
	Redirect string `json:"redirect,omitempty"`
	// Loading marks what a new document asked for while it loaded.
	Loading bool `json:"loading,omitempty"`
}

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
}

// Dialog is an alert, confirm, prompt or beforeunload, and how it was answered.
type Dialog struct {
	Type     string `json:"type"`
	Message  string `json:"message,omitempty"`
	Accepted bool   `json:"accepted"`
}

// Download is a file that the action fetched. Path is set once it is saved.
type Download struct {
	ID      string `json:"-"`
	Name    string `json:"name"`
	URL     string `json:"url,omitempty"`
	Path    string `json:"path,omitempty"`
	Done    bool   `json:"-"`
	Failure string `json:"failure,omitempty"`
}

// NewTab is a tab that the action opened.
type NewTab struct {
	ID  string `json:"id,omitempty"`
	URL string `json:"url,omitempty"`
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
	// Live is set while anything could still change the page: a long timer, a
	// socket, or something from before the tab was watched.
	Live bool `json:"live,omitempty"`
	// Messaged is set once the action has written to a socket or a worker.
	Messaged bool `json:"messaged,omitempty"`
	// Navigated is set once the action has changed the document or its URL.
	Navigated bool `json:"navigated,omitempty"`
	// Untracked says that this tab cannot follow work, so quiet must stand in.
	Untracked bool `json:"untracked,omitempty"`
}

// Observation is what a tab has newly seen. Every field is optional.
type Observation struct {
	// Sample is for one sample, and Samples for several, oldest first; with both, Sample is the
	// last. Given one by one, a "Saved" could be judged a moment before the 500 that came with it.
	Samples []Sample
	Sample  *Sample
	// Requests, Downloads and NewTabs are new, or update those with their ID.
	Requests  []Request
	Downloads []Download
	NewTabs   []NewTab
	Logs      []Log
	Dialogs   []Dialog
	// Changes, when not nil, replaces the list: it is the net effect so far.
	Changes []Change
	// ChangesOmitted and LogsOmitted count what the tab left out of those lists.
	ChangesOmitted, LogsOmitted int
	// Late holds errors and failed writes of an earlier action.
	LateLogs     []Log
	LateRequests []Request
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
	Work       *Work
	// Lost is set when the tab closed, crashed or dropped its connection.
	Lost bool
}
