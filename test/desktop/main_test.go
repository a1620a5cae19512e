// Package desktop tests the desktop_ tools on GTK programs, on a private display and bus.
package desktop

import (
	"testing"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }
