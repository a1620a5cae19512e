package sweep

import (
	"time"

	"tabproof/verify"
)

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

	took time.Duration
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
	Omitted int `json:"omitted,omitempty"`
	// Late holds errors that came after their button's verdict, from any earlier click.
	Late []string    `json:"late,omitempty"`
	Hint string      `json:"hint,omitempty"`
	Cost verify.Cost `json:"cost"`
}

// summarize counts the outcomes, and says what the report leaves open.
func (r *Report) summarize() {
	counts, skips := map[Status]int{}, 0
	for _, b := range r.Buttons {
		counts[b.Status]++
		if b.Reason == skipped.Reason {
			skips++
		}
	}
	r.OK, r.Broken, r.Unsure = counts[OK], counts[Broken], counts[Unsure]
	switch {
	case len(r.Buttons) == 0:
		r.Hint = "No visible button was found. If they are in an iframe, give it as the target."
	case len(r.Late) > 0:
		r.Hint = "Some errors came after their button had been judged, so an ok button may be their cause: see late."
	case r.Omitted > 0:
		r.Hint = "The page has more buttons than one sweep takes; give a target to sweep the rest."
	case skips > 0:
		r.Hint = "Risky buttons were not clicked. If the person agrees, include_risky clicks them too."
	}
}
