package sweep

import (
	"fmt"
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
	// place is the button's in page order.
	place int
}

// Report is a sweep, or the part of one that a call made, in the shape of the tool's reply.
type Report struct {
	Tab     string   `json:"tab"`
	URL     string   `json:"url"`
	OK      int      `json:"ok"`
	Broken  int      `json:"broken"`
	Unsure  int      `json:"unsure"`
	Buttons []Button `json:"buttons,omitempty"`
	// Remaining counts the buttons whose turn has not come, and NextOffset continues with them.
	Remaining  int `json:"remaining,omitempty"`
	NextOffset int `json:"next_offset,omitempty"`
	// Omitted counts the buttons past the most that one sweep takes.
	Omitted int `json:"omitted,omitempty"`
	// Late holds errors that came after their button's verdict, from any earlier click.
	Late []string    `json:"late,omitempty"`
	Hint string      `json:"hint,omitempty"`
	Cost verify.Cost `json:"cost"`

	// terminalHint is Hint in the words of the command line.
	terminalHint string
}

// hint is one piece of advice, worded with the tool's arguments and with the command's flags.
type hint struct{ tool, terminal string }

const lateAdvice = "Some errors came after their button had been judged, so an ok button may be their cause: see late."

var (
	hintNoButtons = hint{
		"No visible button was found. If they are in an iframe, give it as the target.",
		"No visible button was found. If they are in an iframe, give it as --target.",
	}
	hintLate    = hint{lateAdvice, lateAdvice}
	hintOmitted = hint{
		"The page has more buttons than one sweep takes; give a target to sweep the rest.",
		"The page has more buttons than one sweep takes; give --target to sweep the rest.",
	}
	hintSkipped = hint{
		"Risky buttons were not clicked. If the person agrees, include_risky clicks them too.",
		"Risky buttons were not clicked. --include-risky clicks them too.",
	}
)

// summarize counts the outcomes, and says what the report leaves open.
func (r *Report) summarize() {
	counts, skips := map[Status]int{}, 0
	for _, b := range r.Buttons {
		counts[b.Status]++
		if b.Reason == reasonSkipped {
			skips++
		}
	}
	r.OK, r.Broken, r.Unsure = counts[OK], counts[Broken], counts[Unsure]
	var advice hint
	switch {
	case r.Remaining > 0:
		advice.tool = fmt.Sprintf("The sweep is not finished. Call browser_sweep with offset:%d to go on; without it, every button is clicked again.", r.NextOffset)
	case len(r.Buttons) == 0:
		advice = hintNoButtons
	case len(r.Late) > 0:
		advice = hintLate
	case r.Omitted > 0:
		advice = hintOmitted
	case skips > 0:
		advice = hintSkipped
	}
	r.Hint, r.terminalHint = advice.tool, advice.terminal
}
