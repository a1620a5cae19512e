// Package verify holds the types of a step, its checks and its evidence, and
// the verdict table. It is pure: it does no I/O and reads no clock.
package verify

import "fmt"

// Step is one action and what should be true afterwards, as a caller wrote it.
type Step struct {
	Action string `json:"action"`
	Target string `json:"target,omitempty"`
	// Value is a pointer because a missing value is an error, not "".
	Value      *string  `json:"value,omitempty"`
	Expect     []Check  `json:"expect,omitempty"`
	TimeoutMS  int      `json:"timeout_ms,omitempty"`
	Tab        string   `json:"tab,omitempty"`
	Button     string   `json:"button,omitempty"`
	Count      int      `json:"count,omitempty"`
	Modifiers  []string `json:"modifiers,omitempty"`
	To         string   `json:"to,omitempty"`
	Files      []string `json:"files,omitempty"`
	Dialog     string   `json:"dialog,omitempty"`
	DialogText string   `json:"dialog_text,omitempty"`
	Input      string   `json:"input,omitempty"`
	Strict     bool     `json:"strict,omitempty"`
	Snapshot   bool     `json:"snapshot,omitempty"`
}

// Check is one thing that should be true, as a caller wrote it. Operands are
// pointers because the empty string is a valid one.
type Check struct {
	Text   *string `json:"text,omitempty"`
	NoText *string `json:"no_text,omitempty"`
	URL    *string `json:"url,omitempty"`

	Of          string  `json:"of,omitempty"`
	Read        string  `json:"read,omitempty"`
	Eq          *string `json:"eq,omitempty"`
	Neq         *string `json:"neq,omitempty"`
	Contains    *string `json:"contains,omitempty"`
	NotContains *string `json:"not_contains,omitempty"`
	Matches     *string `json:"matches,omitempty"`
	Gt          *string `json:"gt,omitempty"`
	Gte         *string `json:"gte,omitempty"`
	Lt          *string `json:"lt,omitempty"`
	Lte         *string `json:"lte,omitempty"`
	Exists      *bool   `json:"exists,omitempty"`

	Request  *string `json:"request,omitempty"`
	Status   int     `json:"status,omitempty"`
	Dialog   *string `json:"dialog,omitempty"`
	Download *string `json:"download,omitempty"`
	NewTab   *string `json:"new_tab,omitempty"`
}

// Error is bad input or a broken environment, as opposed to a fail verdict.
// Reason is a stable code; Hint names the cause and the next step.
type Error struct {
	Reason string `json:"reason"`
	Hint   string `json:"hint"`
}

func (e *Error) Error() string { return e.Hint }

// BadArgument is the reason of an Error that the caller's input caused.
const BadArgument = "bad_argument"

// Errorf returns an *Error with a formatted hint.
func Errorf(reason, format string, args ...any) error {
	return &Error{Reason: reason, Hint: fmt.Sprintf(format, args...)}
}
