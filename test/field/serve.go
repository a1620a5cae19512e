package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"tabproof/test/harness"
)

// These only end a run that hangs.
const (
	startDeadline = 400 * time.Second
	sqlDeadline   = time.Minute
)

// served is a copy of an application with fresh data, behind a proxy.
type served struct {
	*app
	proxy        *proxy
	origin, data string
	env          []string
	triggers     bool // the database is spoiling writes
}

// serve starts the application that is installed in prefix, and waits until it
// answers. Its output goes to the file logPath.
func serve(ctx context.Context, t harness.TB, a *app, prefix, logPath string) *served {
	port := harness.FreePort(t)
	s := &served{app: a, data: harness.TempDir(t), proxy: newProxy(fmt.Sprint("127.0.0.1:", port), a.Tokens)}
	s.origin = listen(ctx, t, s.proxy)
	s.env = append(os.Environ(), "PATH="+filepath.Join(prefix, "bin")+":"+os.Getenv("PATH"),
		"HOME="+s.data, "DATA="+s.data, "ORIGIN="+s.origin, fmt.Sprint("PORT=", port))

	cmd, log := s.script(context.Background(), a.Start), create(t, logPath)
	cmd.Stdout, cmd.Stderr = log, log
	// The script may leave a database and workers running, which end with its group.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	process := harness.Spawn(t, cmd)
	t.Cleanup(func() { _ = syscall.Kill(-process.PID(), syscall.SIGKILL) })

	ctx, cancel := context.WithTimeout(ctx, startDeadline)
	defer cancel()
	for !s.answers(ctx) {
		select {
		case <-process.Exited():
			t.Fatalf("it ended before it answered: see %s", logPath)
		case <-ctx.Done():
			t.Fatalf("wait for it to answer: %v: see %s", context.Cause(ctx), logPath)
		case <-time.After(200 * time.Millisecond):
		}
	}
	return s
}

// listen serves handler on loopback, and returns its origin.
func listen(ctx context.Context, t harness.TB, handler http.Handler) string {
	ctx, cancel := context.WithCancel(ctx)
	server := httptest.NewUnstartedServer(handler)
	// Without this, Close would wait for ever on an event stream, and leave sockets open.
	server.Config.BaseContext = func(net.Listener) context.Context { return ctx }
	server.Start()
	t.Cleanup(func() {
		cancel()
		server.Close()
	})
	return server.URL
}

func create(t harness.TB, path string) *os.File {
	file, err := os.Create(path)
	if err != nil {
		t.Fatalf("%v", err)
	}
	t.Cleanup(func() { _ = file.Close() })
	return file
}

func (s *served) script(ctx context.Context, script string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "bash", "-ec", script)
	cmd.Dir, cmd.Env = s.data, s.env
	return cmd
}

func (s *served) answers(ctx context.Context) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.origin+s.Scenes[0].Open, nil)
	if err != nil {
		return false
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode < http.StatusInternalServerError
}

// query runs SQL in the application's database, and returns what it printed.
func (s *served) query(t harness.TB, sql string) string {
	ctx, cancel := context.WithTimeout(context.Background(), sqlDeadline)
	defer cancel()
	var complaint strings.Builder
	cmd := s.script(ctx, s.SQL)
	cmd.Stdin, cmd.Stderr = strings.NewReader(sql), &complaint
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v: %s", sql, err, &complaint)
	}
	return string(out)
}

// proves reports whether the first value of a query is true.
func (s *served) proves(t harness.TB, sql string) bool {
	values := strings.Fields(s.query(t, sql))
	return len(values) > 0 && !slices.Contains([]string{"0", "NULL"}, values[0])
}

// arm spoils the writes that match the pattern, in the proxy or in the database.
func (s *served) arm(t harness.TB, pattern *regexp.Regexp, f fault) {
	// A proxy cannot make up an answer in Streamlit's or Gradio's protocol. So where
	// the file names its tables, the write reaches the application, and SQLite ignores it.
	raise := map[fault]string{database: "abort, 'database or disk is full'", swallowed: "ignore"}[f]
	spoils := raise != "" && len(s.Tables) > 0
	if spoils || s.triggers {
		var sql strings.Builder
		for _, table := range s.Tables {
			for _, event := range []string{"insert", "update", "delete"} {
				fmt.Fprintf(&sql, "drop trigger if exists spoil_%s_%s;\n", table, event)
				if spoils {
					fmt.Fprintf(&sql, "create trigger spoil_%[1]s_%[2]s before %[2]s on %[1]s begin select raise(%[3]s); end;\n", table, event, raise)
				}
			}
		}
		s.query(t, "begin;\n"+sql.String()+"commit;")
	}
	if s.triggers = spoils; spoils {
		f = ""
	}
	s.proxy.arm(pattern, f)
}
