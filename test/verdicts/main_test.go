// Package verdicts plays the verdict cases of test/cases, and the table of actions, in each kind of tab.
package verdicts

import (
	"testing"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }
