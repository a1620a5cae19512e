//go:build linux

package desktop

import (
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"tabproof/test/harness"
)

// session is a desktop on which the tests start programs.
type session struct{ *harness.Desktop }

func startSession(t testing.TB) *session { return &session{harness.StartDesktop(t)} }

// program is a running program, and the product that drives it.
type program struct {
	*harness.Process
	product *harness.Product
	app     string
}

// debianPython is the interpreter that sees Debian's python3-gi and python3-pyatspi.
const debianPython = "/usr/bin/python3"

// start runs a program until the test ends, and waits for its window.
func (s *session) start(t testing.TB, product *harness.Product, name string, args ...string) program {
	t.Helper()
	if name == "workshop" {
		name, args = debianPython, append([]string{filepath.Join(harness.Root(t), "test", "desktop", "testdata", "workshop.py")}, args...)
	}
	process := harness.Spawn(t, s.Command(name, args...))
	t.Cleanup(process.Kill)
	p := program{process, product, strconv.Itoa(process.PID())}
	harness.Until(t, name+" shows a window", func() bool { return strings.Contains(p.snapshot(t).Text, "[e") })
	return p
}

func (p program) snapshot(t testing.TB, more ...string) harness.Reply {
	t.Helper()
	return p.product.Call(t, "desktop_snapshot", `{`+strings.Join(append(more, `"app":"`+p.app+`"`), ",")+`}`)
}

// act takes the members of desktop_act's JSON arguments, without their braces.
func (p program) act(t testing.TB, members string) harness.Reply {
	t.Helper()
	reply := p.product.Call(t, "desktop_act", `{"app":"`+p.app+`",`+members+`}`)
	t.Logf("%s\n\t%s", members, reply.Text)
	return reply
}
