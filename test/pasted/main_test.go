// Package pasted tests attaching a tab by a pasted snippet, and keeping it attached.
package pasted

import (
	"testing"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }
