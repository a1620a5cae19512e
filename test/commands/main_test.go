// Package commands tests the demo, the doctor, and the life of the server and of its browser.
package commands

import (
	"testing"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }
