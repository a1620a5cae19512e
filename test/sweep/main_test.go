// Package sweep tests the sweep, as a tool and as a command.
package sweep

import (
	"testing"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }
