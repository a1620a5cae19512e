//go:build !linux

package desktop

import "context"

// process cannot learn how another's child ended, on this system.
type process struct{}

func watchProcess(int) *process { return &process{} }

func (*process) release() {}

func (*process) killed(context.Context) bool { return false }
