//go:build linux

package desktop

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"tabproof/test/harness"
)

// session is a private X server and session bus.
type session struct {
	env []string
	bus *harness.Process
}

func startSession(t testing.TB) *session {
	t.Helper()
	// A socket's path is limited to about 100 bytes, which t.TempDir can exceed.
	dir, err := os.MkdirTemp("", "desktop") //nolint:usetesting // see above
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	// Without -noreset the server restarts whenever its last client leaves.
	x := harness.Spawn(t, exec.Command("Xvfb", "-displayfd", "1", "-screen", "0", "1400x1100x24", "-nolisten", "tcp", "-noreset"))
	harness.Until(t, "Xvfb names its display", func() bool { return strings.HasSuffix(x.Stdout.String(), "\n") })
	address := "unix:path=" + filepath.Join(dir, "bus")
	s := &session{env: []string{"DISPLAY=:" + strings.TrimSpace(x.Stdout.String()), "DBUS_SESSION_BUS_ADDRESS=" + address,
		"XDG_RUNTIME_DIR=" + dir, "LANG=C.UTF-8", "GSETTINGS_BACKEND=memory", "GIO_USE_VFS=local", "GSK_RENDERER=cairo"}}
	s.env = append(s.env, "XDG_CONFIG_HOME="+dir, "XDG_DATA_HOME="+dir, "XDG_CACHE_HOME="+dir)

	// The accessibility bus and its registry start on demand, in the daemon's process group.
	daemon := s.command("dbus-daemon", "--session", "--nofork", "--print-address", "--address="+address)
	daemon.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	s.bus = harness.Spawn(t, daemon)
	t.Cleanup(s.stopBus)
	harness.Until(t, "the session bus listens", func() bool { return s.bus.Stdout.String() != "" })
	return s
}

func (s *session) stopBus() { _ = syscall.Kill(-s.bus.PID(), syscall.SIGKILL) }

func (s *session) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME")}, s.env...)
	return cmd
}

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
	process := harness.Spawn(t, s.command(name, args...))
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
