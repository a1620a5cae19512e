package verify

import (
	"time"
)

// This file holds the rules of the checks that are read in a fresh copy of a page.

// storedChecks is the history of a plan's stored checks.
type storedChecks struct{}

// checked reports whether the step has a check of any kind.
func (t *Trial) checked() bool { return len(t.plan.checks) > 0 }

// proven reports whether the step has stored checks, and they have come true.
func (t *Trial) proven() bool { return false }

// withStored joins the outcome in the tab with that of the stored checks.
func (t *Trial) withStored(o outcome) outcome { return o }

// waitStored joins the wait for the tab with that for the stored checks.
func (t *Trial) waitStored(wait time.Duration, _ time.Time) time.Duration { return wait }
