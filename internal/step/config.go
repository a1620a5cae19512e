package step

import (
	"context"
	"time"

	"tabproof/verify"
)

// Config holds what a Runner needs. Its zero value is the safe one.
type Config struct {
	// Timeout returns the default for a step. Nil means five seconds.
	Timeout func() time.Duration
	// AllowEval permits js: and fetch:. FullURLs keeps queries and fragments.
	AllowEval, FullURLs bool
	// IgnoreRequests are parts of URLs whose failures are not errors.
	IgnoreRequests []string
	// Guard masks secrets and applies the origin and approval rules. Nil
	// allows everything and masks nothing.
	Guard Guard
	// Trusted copies a tab that has only synthetic input into managed Chrome.
	Trusted func(context.Context, Tab) (Tab, error)
	// AutoFallback uses Trusted unasked after a synthetic no_effect.
	AutoFallback bool
	// Record is told of every finished step, and must not block.
	Record func(Record)
}

// Guard is the user's safety policy.
type Guard interface {
	// Expand replaces each ${NAME} of a known secret in the step's value and
	// checks. origin, if not empty, is the only one that may be told them.
	Expand(s verify.Step) (expanded verify.Step, origin string, err error)
	// Allows reports whether url's origin may be opened or acted on.
	Allows(url string) bool
	// NeedsApproval reports whether a person must approve the step first.
	NeedsApproval(plan *verify.Plan, subject Subject) bool
	// ScriptNeedsApproval is the same for a check or a read of the kind "js" or "fetch".
	ScriptNeedsApproval(kind string) bool
	// Risky reports whether a name is like that of a control that deletes, pays, sends or signs out.
	Risky(name string) bool
	// Approve asks a person, and reports whether they agreed in time.
	Approve(ctx context.Context, question string) bool
	// Remember adds a value, such as a typed password, to those that are masked.
	Remember(secret string)
	// Mask hides every known secret in text.
	Mask(text string) string
}

// Options are the parts of a step that are not the caller's to write.
type Options struct {
	// Source is who ran the step: "tool", "flow NAME", "sweep" or "demo".
	Source string
	// Client tells apart the agents that share a server.
	Client string
	// Flow is the trace's number for the flow that is being played, or 0. FlowStep is the step's
	// number in that flow, or 0 for opening its first page.
	Flow, FlowStep int
	// Anchors are a flow's other targets for the same element.
	Anchors []string
	// Optional, if not zero, is how long the target may take to appear before the step is skipped.
	Optional time.Duration
	// Until, if not zero, is when the budget of the call that runs the step ends.
	Until time.Time
	// Unrecorded keeps a step out of traces and saved flows, as for the checks that
	// a repeated step makes after each round, which are expected to fail at first.
	Unrecorded bool
	// WritesRefused says that the tab answers 500 to every write, as in a sweep that refuses them.
	WritesRefused bool
}

// Record is a finished step, with its secrets masked.
type Record struct {
	At  time.Time
	Tab Tab
	// URL is where the tab was before the step.
	URL     string
	Options Options
	// Step has an empty Action when it only waited for its checks.
	Step    verify.Step
	Subject Subject
	Result  verify.Result
	Waits   Waits
}

// openGuard is the Guard of a user who set no policy.
type openGuard struct{}

func (openGuard) Expand(s verify.Step) (verify.Step, string, error) { return s, "", nil }
func (openGuard) Allows(string) bool                                { return true }
func (openGuard) NeedsApproval(*verify.Plan, Subject) bool          { return false }
func (openGuard) ScriptNeedsApproval(string) bool                   { return false }
func (openGuard) Risky(string) bool                                 { return false }
func (openGuard) Approve(context.Context, string) bool              { return false }
func (openGuard) Remember(string)                                   {}
func (openGuard) Mask(text string) string                           { return text }
