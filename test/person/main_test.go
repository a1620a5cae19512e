// Package person tests what a person sees and presses, in windows on a private display.
package person

import (
	"testing"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }
