// Package step is the loop that every caller shares: arm, act, observe, judge.
package step

import (
	"context"
	"errors"

	"tabproof/verify"
)

// Tab is what the loop drives: a browser tab or a desktop program.
type Tab interface {
	// ID names the tab in replies. Steps on one ID run in order.
	ID() string
	// URL is the current address, or "" where there is none.
	URL() string
	// Supports returns a *verify.Error if the tab cannot do the plan's action
	// or observe one of its checks, and ErrNeedsTrusted if it lacks the input.
	Supports(plan *verify.Plan) error
	// Arm finds the target, waits until ctx ends for it to be fit to act on,
	// and starts watching. It does nothing to the page but scroll. It fails
	// with a *verify.Refusal, a *verify.Error or ErrLost.
	//
	// Before it returns, it passes observe the first sample. From then until
	// Close it passes on all that it sees, one call at a time. The watch
	// outlives ctx. observe never blocks.
	Arm(ctx context.Context, plan *verify.Plan, observe func(verify.Observation)) (Watch, error)
}

// Watch is a step that is armed.
type Watch interface {
	Subject() Subject
	// Act sends the action, once; the loop calls it for every plan that has an
	// action, unless a check or uncheck already holds. It must lead to an
	// observation whose Work is Delivered. A *verify.Error promises that nothing
	// reached the page. So does ErrMissed, unless ErrPartlySent comes with it, and
	// a *verify.Refusal, unless it says Acted. A CutShort says that the rest of the input
	// will never be sent. Any other error is of input that may have arrived, and is shown in
	// the hint. For a type, ctx outlasts the step's timeout, and Act returns at the last key.
	Act(ctx context.Context) error
	// Reprobe takes the probes of a plan that has gained checks, and observes a sample of them.
	Reprobe(ctx context.Context, plan *verify.Plan) error
	// Close stops watching. It does not block.
	Close()
}

// Subject describes the element that a step's input is about to reach.
type Subject struct {
	Role, Name string
	// Alias is its tooltip, and the text that its name overrides.
	Alias string
	// Origin is that of the element's document, as the connection knows it.
	Origin string
	// Foreign is the origin of a frame that the input goes on into, where what it sets off is not known.
	Foreign string
	// Href is where a link leads, or the action's destination when it navigates.
	Href string
	// Password marks a password field. Submits marks an action that sends a form.
	Password, Submits bool
	// Durable lists targets that will find the element on a later visit, best first.
	Durable []string
	// Row is the text of the row that it is in, if any. RowKey is that without its counts, prices and times.
	Row, RowKey string
	// InRow and Field are zero where they do not apply.
	InRow InRow
	Field Field
	// Input is "trusted" or "synthetic": how the action will be sent.
	Input string
	// Mod is what verify.Mod means in the element's browser, "Meta" or "Control", if the step holds a modifier.
	Mod string
	// Fallback lists the recovery that was used, such as "anchor text=Pay".
	Fallback []string
	// Anchor is the spare target that found it, if the step's own did not.
	Anchor string
}

// InRow has the parts of a target that finds an element in another row like its own.
type InRow struct {
	// Role is row or listitem, or "" for a card. CSS matches the row and its like.
	Role, CSS string
	// Target finds the element inside the row.
	Target string
}

// Field has the attributes of an <input> or a <textarea> that say what it takes.
type Field struct {
	Type, Name, Pattern string
	MaxLength           int
}

// The outcomes of a Tab that the loop branches on.
var (
	ErrLost   = errors.New("the tab closed or its connection dropped")
	ErrMissed = errors.New("the target moved before the input reached it")
	// ErrPartlySent joins ErrMissed when earlier input of the same action did
	// arrive, such as the click that opened a combobox whose option then moved.
	ErrPartlySent   = errors.New("a part of the input reached the page")
	ErrNeedsTrusted = errors.New("this tab can only make synthetic input")
)
