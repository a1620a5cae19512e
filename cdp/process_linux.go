package cdp

import "syscall"

// dieWithParent also ends a browser that is too stuck to notice its pipe close.
func dieWithParent(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGKILL }
