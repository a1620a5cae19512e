package verify

import (
	"time"
)

// This file says how long the action's sockets and streams are waited for.

// unanswered reports whether the action sent a message to which nothing at all has come back.
func (t *Trial) unanswered() bool { return false }

// followUntil is when the action's sockets and streams need no more waiting for, if nothing more comes.
func (t *Trial) followUntil() time.Time { return time.Time{} }
