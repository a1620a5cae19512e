// Package stress tests the server under load, on noisy pages, and when things die in
// mid-step. The tests named TestStress need the build tag stress; the others are
// their short forms.
package stress

import (
	"testing"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }
