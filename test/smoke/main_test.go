// Package smoke takes a few steps in each kind of tab, to show quickly that the whole works.
package smoke

import (
	"testing"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }
