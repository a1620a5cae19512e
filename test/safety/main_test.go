// Package safety tests the guard: secrets, allowed origins and files, and confirmation.
package safety

import (
	"testing"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }
