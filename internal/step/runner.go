package step

import (
	"context"
	"errors"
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
	// checks. origins lists where the secrets in the value may be typed.
	Expand(s verify.Step) (expanded verify.Step, origins []string, err error)
	// Allows reports whether url's origin may be opened or acted on.
	Allows(url string) bool
	// NeedsApproval reports whether a person must approve the step first.
	NeedsApproval(plan *verify.Plan, subject Subject) bool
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
	// Anchors are a flow's other targets for the same element.
	Anchors []string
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
}

// Runner runs steps. It is safe for concurrent use: steps on one tab run in
// the order of their calls, and different tabs run in parallel.
type Runner struct {
	config Config
}

// NewRunner returns a Runner.
func NewRunner(config Config) *Runner { return &Runner{config: config} }

// Validate returns the *verify.Error that Do would give for a malformed step.
func (r *Runner) Validate(s verify.Step) error { _, err := verify.Compile(s); return err }

// Do runs one step. A fail verdict is not an error: errors are a *verify.Error,
// or that of ctx. The result is masked, and its Tab differs from tab's ID
// after a fallback to managed Chrome. The step's Tab and Snapshot are the
// caller's to honour.
func (r *Runner) Do(ctx context.Context, tab Tab, s verify.Step, options Options) (verify.Result, error) {
	return verify.Result{}, errors.ErrUnsupported
}

// Expect waits for checks and acts on nothing. After a still_pending verdict
// on the tab, it resumes that step.
func (r *Runner) Expect(ctx context.Context, tab Tab, checks []verify.Check, timeoutMS int, options Options) (verify.Result, error) {
	return verify.Result{}, errors.ErrUnsupported
}

// Hold waits for the tab's turn and keeps it until release is called, for a
// read or a list of steps. Calls that are given the returned context do not
// wait for that tab again.
func (r *Runner) Hold(ctx context.Context, tab Tab) (held context.Context, release func(), err error) {
	return ctx, func() {}, nil
}

// Forget drops what the runner keeps for a tab that has gone.
func (r *Runner) Forget(tabID string) {}

// Summary is the line that stands for a step in a list, such as
// `2. click text=Pay: pass expected`. It never holds a typed value.
func Summary(number int, s verify.Step, result verify.Result) string { return "" }
