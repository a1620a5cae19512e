//go:build unix && !linux

package cdp

import "syscall"

// dieWithParent has nothing to set here: the closing of its pipe ends the browser.
func dieWithParent(*syscall.SysProcAttr) {}
