// Package dashboard tests the dashboard and exported traces, in a browser.
package dashboard

import (
	"testing"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }
