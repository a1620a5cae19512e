// Package launch tests how tabproof gets onto a machine and starts its browser there. Scripts
// round Chromium play the conditions of other machines.
package launch

import (
	"testing"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }
