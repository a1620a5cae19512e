// Package tools tests the MCP server: its protocol and the browser_ tools.
package tools

import (
	"testing"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }
