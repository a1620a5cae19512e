// Package test holds the end-to-end tests, which drive the real binary and real
// browsers through test/harness.
package test

import (
	"testing"

	"go.uber.org/goleak"

	"tabproof/test/harness"
)

type suite struct{ *testing.M }

func (s suite) Run() int { return harness.Main(s.M.Run) }

func TestMain(m *testing.M) { goleak.VerifyTestMain(suite{m}) }
