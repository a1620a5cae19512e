package harness

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// Desktop is a private X server and session bus.
type Desktop struct {
	Env []string // what a program, or tabproof, needs to find them
	Bus string   // the address of the session bus

	daemon *Process
}

// StartDesktop starts a desktop with no program on it.
func StartDesktop(t TB) *Desktop {
	t.Helper()
	dir := TempDir(t)
	address := "unix:path=" + filepath.Join(dir, "bus")
	d := &Desktop{Bus: address, Env: []string{
		"DISPLAY=" + startXvfb(t), "DBUS_SESSION_BUS_ADDRESS=" + address,
		"XDG_RUNTIME_DIR=" + dir, "XDG_CONFIG_HOME=" + dir, "XDG_DATA_HOME=" + dir, "XDG_CACHE_HOME=" + dir,
		"LANG=C.UTF-8", "GSETTINGS_BACKEND=memory", "GIO_USE_VFS=local", "GSK_RENDERER=cairo",
	}}

	// The accessibility bus and its registry start on demand, in the daemon's process group.
	daemon := d.Command("dbus-daemon", "--session", "--nofork", "--print-address", "--address="+address)
	daemon.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	d.daemon = Spawn(t, daemon)
	t.Cleanup(d.StopBus)
	Until(t, "the session bus to listen", func() bool { return d.daemon.Stdout.String() != "" })
	return d
}

// startXvfb starts an X server, and returns its display.
func startXvfb(t TB) string {
	t.Helper()
	// Without -noreset the server restarts whenever its last client leaves.
	x := Spawn(t, exec.CommandContext(context.Background(), "Xvfb", "-displayfd", "1", "-screen", "0", "1400x1100x24", "-nolisten", "tcp", "-noreset"))
	Until(t, "Xvfb to name its display", func() bool { return strings.HasSuffix(x.Stdout.String(), "\n") })
	return ":" + strings.TrimSpace(x.Stdout.String())
}

// StopBus kills the session bus, and the accessibility bus with it.
func (d *Desktop) StopBus() { _ = syscall.Kill(-d.daemon.PID(), syscall.SIGKILL) }

// Command prepares a program that shows on this desktop, for Spawn.
func (d *Desktop) Command(name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(context.Background(), name, args...)
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME")}, d.Env...)
	return cmd
}
