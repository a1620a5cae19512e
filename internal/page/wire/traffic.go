package wire

// The methods that serve debugging.
var (
	// Passwords gives what the page's password fields hold, for masking what only the browser has seen.
	Passwords = method[Nothing, PasswordsResult]("passwords")
	Storage   = method[Nothing, StorageResult]("storage")
	// Details and SetMocks are for a pasted tab, whose browser cannot be asked.
	Details  = method[DetailsParams, DetailsResult]("details")
	SetMocks = method[MocksParams, Nothing]("setMocks")
)

// PasswordsResult is never shown.
type PasswordsResult struct {
	Values []string `json:"values"`
	Fields Fields   `json:"fields"`
}

// Fields are the names of hidden inputs and of password fields.
type Fields struct {
	Hidden    []string `json:"hidden"`
	Passwords []string `json:"passwords"`
}

// FormRead says that a form with such fields has been submitted, or read into a FormData.
type FormRead struct {
	Type   string `json:"type"`
	Fields Fields `json:"fields"`
}

// Named is a header or an entry of storage.
type Named struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// StorageResult has the cookies that script can read, and the storage. Omitted counts the entries that did not fit.
type StorageResult struct {
	// Cookie is document.cookie.
	Cookie  string  `json:"cookie"`
	Local   []Named `json:"local"`
	Session []Named `json:"session"`
	Omitted int     `json:"omitted,omitempty"`
}

// DetailsParams name a request, as the agent numbers it.
type DetailsParams struct {
	ID string `json:"id"`
}

// DetailsResult is what the page saw of a request and its answer.
type DetailsResult struct {
	Sent     Side `json:"sent"`
	Received Side `json:"received"`
}

// Side is a request or an answer. Text is the start of its body, if that is kept.
type Side struct {
	Headers []Named `json:"headers,omitempty"`
	Text    *string `json:"text,omitempty"`
	// HasBody says that there is one, Cut that it is longer than Text, and Dropped that it went to make room.
	HasBody bool `json:"has_body,omitempty"`
	Cut     bool `json:"cut,omitempty"`
	Dropped bool `json:"dropped,omitempty"`
}

// MocksParams replace the mocks. The first that matches a request takes it.
type MocksParams struct {
	Mocks []Mock `json:"mocks"`
}

// Mock is a setup.Rule. Left is how many more requests it takes, or 0 for all.
type Mock struct {
	ID          int    `json:"id"`
	Request     string `json:"request"`
	Status      int    `json:"status"`
	Body        string `json:"body"`
	ContentType string `json:"content_type"`
	DelayMS     int    `json:"delay_ms"`
	Abort       bool   `json:"abort"`
	Left        int    `json:"left"`
}

// MockUsed says that a mock has taken a request, so that the count outlasts the document.
type MockUsed struct {
	Type string `json:"type"`
	ID   int    `json:"id"`
}
