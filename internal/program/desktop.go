// Package program lets the step loop drive a running desktop program.
package program

import (
	"context"
	"errors"

	"tabproof/internal/outline"
	"tabproof/internal/step"
	"tabproof/verify"
)

// Desktop finds the running programs. It connects on first use, and again
// after a loss. It is safe for concurrent use, and its zero value is ready.
type Desktop struct{}

// Status says in one line what works, for doctor. Its error is a *verify.Error
// with the reason atspi_unavailable, whose hint is the fix.
func (d *Desktop) Status(ctx context.Context) (string, error) {
	return "", verify.Errorf("atspi_unavailable", "no accessibility bus")
}

// Find returns the program that app names, by name or process id. It waits a
// moment for one that is starting. Its errors are a *verify.Error.
func (d *Desktop) Find(ctx context.Context, app string) (*Program, error) {
	return nil, verify.Errorf("atspi_unavailable", "no accessibility bus")
}

// Close drops the connection.
func (d *Desktop) Close() {}

// Program is one running program. It implements step.Tab.
type Program struct{}

// ID names the program in replies, as in "zenity:4242".
func (p *Program) ID() string { return "" }

// Name is the program's name, which a flow keeps as its app.
func (p *Program) Name() string { return "" }

// URL is empty: a program has no address.
func (p *Program) URL() string { return "" }

// Supports implements step.Tab.
func (p *Program) Supports(plan *verify.Plan) error { return nil }

// Arm implements step.Tab.
func (p *Program) Arm(ctx context.Context, plan *verify.Plan, observe func(verify.Observation)) (step.Watch, error) {
	return nil, errors.ErrUnsupported
}

// Snapshot returns the outline.
func (p *Program) Snapshot(ctx context.Context, options outline.Options) (string, error) {
	return "", errors.ErrUnsupported
}
