// Package published tests what the binary says of itself: its help, its tools' schemas
// and its skill. It needs no browser.
package published

import (
	"testing"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }
