package verify

import "unicode/utf8"

// This file holds what a tab is asked to read, and what it answers.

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
	// ReadOccurrences counts the readable occurrences of Arg into Count, describes
	// them in Found, and puts the nearest readable text in Value when there are none.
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
	// Found describes the occurrences that Count counts, or of many the first and the last, MaxListed in all.
	Found []Occurrence `json:"found,omitempty"`
	// Editable describes occurrences inside editors, which Count leaves out.
	Editable []Occurrence `json:"editable,omitempty"`
	// Secret marks a password field's value: it is compared but never shown.
	Secret bool `json:"secret,omitempty"`
	// Problem says why there is no value, such as several matches.
	Problem string `json:"problem,omitempty"`
	// Unread is the origin of a frame that the probe leads into, and that may not be read. No page sets it.
	Unread string `json:"-"`
	// Partial says that the problem is an editor which shows only a part of its text.
	Partial bool `json:"partial,omitempty"`
	// Chosen counts the options that a list of several is seen to have chosen, for ReadChosen.
	Chosen int `json:"chosen,omitempty"`
	// Chips are the words that a custom list shows in its closed box, for ReadChosen.
	Chips []Chip `json:"chips,omitempty"`
	// Numeric marks the value of a slider or of a spinbutton that the page draws.
	Numeric bool `json:"numeric,omitempty"`
}

// Chip is a piece of text in a list's box. Those of one Kind have the same markup, as its choices do.
type Chip struct {
	Text string `json:"text"`
	Kind int    `json:"kind"`
}

// Bounds on what a reading says of occurrences.
const (
	// MaxListed is the most that it describes.
	MaxListed = 40
	// Margin is how many characters it gives on each side of one.
	Margin = 60
)

// Occurrence is what stands around one match of a text. It is judged, and never shown.
type Occurrence struct {
	// Before and After are the normalised text beside it, as far as its block goes.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	// Place names the kinds of container around it, such as "dialog item".
	Place string `json:"place,omitempty"`
	// Lang is the language that the page declares there, such as "pt".
	Lang string `json:"lang,omitempty"`
}

// OccurrenceAt describes passage[start:end] by the text on either side of it.
func OccurrenceAt(passage string, start, end int) Occurrence {
	before := []rune(passage[max(0, start-utf8.UTFMax*Margin):start])
	after := []rune(passage[end:min(len(passage), end+utf8.UTFMax*Margin)])
	return Occurrence{Before: string(before[max(0, len(before)-Margin):]), After: string(after[:min(len(after), Margin)])}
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
