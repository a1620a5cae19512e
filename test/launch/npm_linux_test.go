package launch

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"tabproof/test/harness"
)

// program prepares any program as u would run it.
func program(u *harness.User, path string, args ...string) *exec.Cmd {
	cmd := exec.Command(path, args...) //nolint:noctx // Spawn ends it.
	cmd.Env, cmd.Dir = u.Env, u.Dir
	return cmd
}

func run(t *testing.T, cmd *exec.Cmd) harness.Result {
	t.Helper()
	return harness.Spawn(t, cmd).Wait(t)
}

// inRepository prepares a command at the top of the repository, with the environment of whoever runs the tests.
func inRepository(t *testing.T, path string, args ...string) *exec.Cmd {
	t.Helper()
	return program(&harness.User{Dir: harness.Root(t), Env: os.Environ()}, path, args...)
}

// running lists the processes whose command line holds part. A zombie's is empty.
func running(part string) (lines []string) {
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, file := range files {
		if line, _ := os.ReadFile(file); strings.Contains(string(line), part) {
			lines = append(lines, string(line))
		}
	}
	return lines
}

func TestNPMPackages(t *testing.T) {
	u := harness.NewUser(t)
	// The second system shows that npm does without the packages of other systems.
	run(t, inRepository(t, "go", "run", "./internal/npmpack", "v1.2.3-4-g0abcdef", u.Tmp,
		"linux/"+runtime.GOARCH+"="+harness.Binary(t), "windows/amd64=LICENSE")).Want(t, 0)
	own, _ := filepath.Glob(filepath.Join(u.Tmp, "tabproof-linux-*-1.2.4-4.g0abcdef.tgz"))
	if len(own) != 1 {
		t.Fatalf("want this system's package, got %q", own)
	}
	u.Write(t, "package.json", "{}")
	run(t, program(u, "npm", "install", "--offline", "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier",
		"--cache", filepath.Join(u.Tmp, "cache"), own[0], filepath.Join(u.Tmp, "tabproof-1.2.4-4.g0abcdef.tgz"))).Want(t, 0)
	modules := filepath.Join(u.Dir, "node_modules")
	launcher := func(args ...string) *exec.Cmd { return program(u, filepath.Join(modules, ".bin", "tabproof"), args...) }
	site := harness.NewSite(t, harness.Pages{"/": `<button onclick="this.textContent='Saved'">Save</button>`})

	t.Run("output and exit status", func(t *testing.T) {
		run(t, launcher("demo")).Want(t, 0, "✓ pass", "✗ fail", "? ambiguous")
		if r := run(t, launcher("mcp", "--viewport", "very wide")).Want(t, 2, `"very wide"`); r.Stdout != "" {
			t.Errorf("standard output held %q", r.Stdout)
		}
	})

	for name, end := range map[string]func(*testing.T, *harness.Process){
		"SIGTERM": func(t *testing.T, p *harness.Process) { p.Signal(syscall.SIGTERM); p.Wait(t).Want(t, 0) },
		"Ctrl+C": func(t *testing.T, p *harness.Process) {
			_ = syscall.Kill(-p.PID(), syscall.SIGINT)
			p.Wait(t).Want(t, 0)
		},
		"SIGKILL": func(_ *testing.T, p *harness.Process) { p.Kill() },
	} {
		t.Run("an MCP session, ended by "+name, func(t *testing.T) {
			cmd := launcher("mcp")
			cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			client, process := harness.StartMCP(t, cmd, harness.ClientOptions{})
			client.Call(t, "browser_open", harness.Args{"url": site.URL}).Want(t, "pass")
			client.Call(t, "browser_act", `{"action":"click","target":"button","expect":[{"text":"Saved"}]}`).Want(t, "pass/expected")
			if found := running(modules); len(found) != 2 {
				t.Errorf("want the launcher and the binary, got %q", found)
			}
			end(t, process) // The server's input stays open.
			harness.Until(t, "the binary and its browser to end", func() bool { return len(running(modules))+len(running(u.Home)) == 0 })
			if _, err := os.Stat(filepath.Join(u.Home, "profile", "tabproof-session.json")); err != nil {
				t.Errorf("the logins were not saved: %v", err)
			}
		})
	}

	t.Run("without the system's package", func(t *testing.T) {
		if err := os.RemoveAll(filepath.Join(modules, "@tabproof")); err != nil {
			t.Fatal(err)
		}
		run(t, launcher("demo")).Want(t, 2, "@tabproof/linux-", "@1.2.4-4.g0abcdef", "is not installed", "--omit=optional")
	})
}
