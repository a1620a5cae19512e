package harness

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// User is someone who runs tabproof, with a home, a port and a folder for
// temporary files of their own. They see none of the settings, the display or
// the session bus of whoever runs the tests.
type User struct {
	Home string   // TABPROOF_HOME
	Tmp  string   // TMPDIR
	Dir  string   // the working directory, empty at first
	Port int      // TABPROOF_PORT
	URL  string   // http://127.0.0.1:Port
	Env  []string // the whole environment, in which a later entry wins
}

// NewUser makes a user. env holds further NAME=value entries.
func NewUser(t TB, env ...string) *User {
	t.Helper()
	root := TempDir(t)
	u := &User{Home: filepath.Join(root, "home"), Tmp: filepath.Join(root, "tmp"), Dir: filepath.Join(root, "work"), Port: FreePort(t)}
	for _, dir := range []string{u.Home, u.Tmp, u.Dir} {
		check(t, "make a folder", os.Mkdir(dir, 0o700))
	}
	u.URL = fmt.Sprint("http://127.0.0.1:", u.Port)
	inherited := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return strings.HasPrefix(name, "TABPROOF_") && name != "TABPROOF_CHROME" ||
			slices.Contains([]string{"DISPLAY", "WAYLAND_DISPLAY", "DBUS_SESSION_BUS_ADDRESS", "AT_SPI_BUS_ADDRESS", "XDG_RUNTIME_DIR"}, name)
	})
	u.Env = slices.Concat(inherited, []string{
		"TABPROOF_HOME=" + u.Home, "TABPROOF_HEADLESS=1", fmt.Sprint("TABPROOF_PORT=", u.Port), "TMPDIR=" + u.Tmp,
		"GORACE=atexit_sleep_ms=0", // Else every exit takes a second.
	}, env)
	return u
}

// Command prepares a tabproof command, for Spawn or StartMCP.
func (u *User) Command(t TB, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(context.Background(), Binary(t), args...)
	cmd.Env, cmd.Dir = slices.Clone(u.Env), u.Dir
	return cmd
}

// Run runs a tabproof command to its end.
func (u *User) Run(t TB, args ...string) Result {
	t.Helper()
	return Spawn(t, u.Command(t, args...)).Wait(t)
}

// Serve starts `tabproof serve`, and waits until it listens and has a key.
func (u *User) Serve(t TB, flags ...string) *Process {
	t.Helper()
	server := Spawn(t, u.Command(t, append([]string{"serve"}, flags...)...))
	Until(t, "the server to listen", func() bool {
		select {
		case <-server.Exited():
			t.Fatalf("tabproof serve ended: %s", server.Stderr.String())
		default:
		}
		var dialer net.Dialer
		conn, err := dialer.DialContext(context.Background(), "tcp", strings.TrimPrefix(u.URL, "http://"))
		if err != nil {
			return false
		}
		_ = conn.Close()
		_, err = os.Stat(filepath.Join(u.Home, "key"))
		return err == nil
	})
	return server
}

// Dial connects a new MCP client to the server that Serve started.
func (u *User) Dial(t TB, options ClientOptions) *Client {
	t.Helper()
	return DialMCP(t, u.URL+"/mcp", u.Key(t), options)
}

// Key returns the bearer token of the user's server.
func (u *User) Key(t TB) string {
	t.Helper()
	key, err := os.ReadFile(filepath.Join(u.Home, "key"))
	check(t, "read the key", err)
	return strings.TrimSpace(string(key))
}

// Write makes a file under Dir and returns its whole path.
func (u *User) Write(t TB, name, content string) string {
	t.Helper()
	path := filepath.Join(u.Dir, name)
	check(t, "make a folder", os.MkdirAll(filepath.Dir(path), 0o700))
	check(t, "write "+name, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// WriteFlow makes the file flows/NAME.json under Dir and returns its whole path.
// steps is the JSON of the steps, without the brackets around them.
func (u *User) WriteFlow(t TB, name, site, steps string) string {
	t.Helper()
	return u.Write(t, "flows/"+name+".json", fmt.Sprintf("{\"format\":1,\"name\":%q,\"site\":%q,\n\"steps\":[%s]}", name, site, steps))
}
