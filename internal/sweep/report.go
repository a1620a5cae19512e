package sweep

import "tabproof/verify"

// Status is what a sweep makes of one button.
type Status string

// The statuses.
const (
	OK     Status = "ok"     // the click had a visible effect
	Broken Status = "broken" // it caused an error
	Unsure Status = "unsure" // nothing was seen, or it was not clicked
)

// Button is the outcome for one button.
type Button struct {
	Name string `json:"name"`
	// Row is the text beside a button that its name does not tell apart.
	Row    string `json:"row,omitempty"`
	Target string `json:"target"`
	Status Status `json:"status"`
	Reason string `json:"reason"`
	Detail string `json:"detail,omitempty"`
}

// Report is a finished sweep, in the shape of the tool's reply.
type Report struct {
	Tab     string   `json:"tab"`
	URL     string   `json:"url"`
	OK      int      `json:"ok"`
	Broken  int      `json:"broken"`
	Unsure  int      `json:"unsure"`
	Buttons []Button `json:"buttons,omitempty"`
	// Omitted counts the buttons past the most that one sweep takes.
	Omitted int         `json:"omitted,omitempty"`
	Hint    string      `json:"hint,omitempty"`
	Cost    verify.Cost `json:"cost"`
}
