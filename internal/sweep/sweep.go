// Package sweep clicks every button of a page and says which are broken.
package sweep

import (
	"context"
	"errors"

	"tabproof/internal/page"
	"tabproof/internal/step"
)

// Sweeper runs sweeps. It is safe for concurrent use. Only Runner is required.
type Sweeper struct {
	Runner *step.Runner
	// Mask hides secrets in page text.
	Mask func(text string) string
	// CloseTab closes a tab that a button opened, by its id in replies.
	CloseTab func(ctx context.Context, id string) error
	// FullURLs keeps queries and fragments in the report.
	FullURLs bool
}

// Options are the arguments of one sweep.
type Options struct {
	// Target narrows the sweep to a region; "" is the whole page.
	Target string
	// IncludeRisky also clicks controls named like delete, pay or sign out.
	IncludeRisky bool
	// Client tells apart the agents that share a server.
	Client string
	// Progress is told of each button once it is judged.
	Progress func(done, total int, button Button)
}

// Run sweeps the page in tab, and keeps the tab's turn until it is done. Its
// errors are a *verify.Error or that of ctx.
func (s *Sweeper) Run(ctx context.Context, tab *page.Tab, options Options) (Report, error) {
	return Report{}, errors.ErrUnsupported
}
