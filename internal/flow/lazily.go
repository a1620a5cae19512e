package flow

import (
	"regexp"
	"sync"
)

// lazily compiles a pattern when it is first used. Compiling all of this package's takes 3 ms, which every shell command would pay.
func lazily(source string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
}
