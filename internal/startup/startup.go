// Package startup holds back the garbage collector while the program starts. Initialising the
// packages allocates just enough to set off a collection, which would add a fifth to the time of
// every shell command. This package imports almost nothing, so Go initialises it early.
package startup

import "runtime/debug"

var gcPercent = debug.SetGCPercent(-1)

// Done lets the collector run. A command that ends within moments need not call it.
func Done() { debug.SetGCPercent(gcPercent) }
