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
	// At is "X,Y", in CSS pixels from the corner of Target, or of the viewport if there is none.
	// ToAt is where a drag ends: from the corner of To, or else from the same corner as At.
	At   string `json:"at,omitempty"`
	ToAt string `json:"to_at,omitempty"`
	// Values stands in for Value in a select of several options.
	Values []string `json:"values,omitempty"`
}

// Check is one thing that should be true, as a caller wrote it. Operands are
// pointers because the empty string is a valid one. The tags "kind" and "is"
// drive the one walk over its fields, in operands.go.
type Check struct {
	Text   *string `json:"text,omitempty" kind:"sought"`
	NoText *string `json:"no_text,omitempty" kind:"sought"`
	URL    *string `json:"url,omitempty" kind:"address"`

	Of          string  `json:"of,omitempty" kind:"target"`
	Read        string  `json:"read,omitempty" kind:"read"`
	Eq          *string `json:"eq,omitempty" is:"operator"`
	Neq         *string `json:"neq,omitempty" is:"operator"`
	Contains    *string `json:"contains,omitempty" is:"operator"`
	NotContains *string `json:"not_contains,omitempty" is:"operator"`
	Matches     *string `json:"matches,omitempty" is:"operator" kind:"pattern"`
	Gt          *string `json:"gt,omitempty" is:"operator"`
	Gte         *string `json:"gte,omitempty" is:"operator"`
	Lt          *string `json:"lt,omitempty" is:"operator"`
	Lte         *string `json:"lte,omitempty" is:"operator"`
	Exists      *bool   `json:"exists,omitempty" is:"operator"`

	Request  *string `json:"request,omitempty" is:"event"`
	Status   int     `json:"status,omitempty"`
	Dialog   *string `json:"dialog,omitempty" is:"event"`
	Download *string `json:"download,omitempty" is:"event"`
	NewTab   *string `json:"new_tab,omitempty" is:"event" kind:"address"`

	// Stored, if set, is the page in a fresh load of which the check is read: a path, a URL or ".".
	Stored string `json:"stored,omitempty" kind:"page"`
}

// Error is bad input or a broken environment, as opposed to a fail verdict.
// Reason is a stable code; Hint names the cause and the next step.
type Error struct {
	Reason string `json:"reason"`
	Hint   string `json:"hint"`
}

func (e *Error) Error() string { return e.Hint }

// Errorf returns an *Error with a formatted hint.
func Errorf(reason, format string, args ...any) error {
	return &Error{Reason: reason, Hint: fmt.Sprintf(format, args...)}
}
