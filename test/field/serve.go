package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"time"

	"tabproof/test/harness"
	"tabproof/test/internal/application"
)

// sqlDeadline only ends a run that hangs.
const sqlDeadline = time.Minute

// served is a copy of an application with fresh data, behind a proxy.
type served struct {
	*app
	*application.Running
	proxy    *proxy
	origin   string
	triggers bool // the database is spoiling writes
}

// serve starts the application that is installed in prefix, and waits until it
// answers. Its output goes to the file logPath.
func serve(ctx context.Context, t harness.TB, a *app, prefix, logPath string) *served {
	port := harness.FreePort(t)
	s := &served{app: a, proxy: newProxy(fmt.Sprint("127.0.0.1:", port), a.Tokens)}
	s.origin = listen(ctx, t, s.proxy)
	s.Running = a.Run(ctx, t, application.Place{Prefix: prefix, Log: logPath, Port: port, Origin: s.origin}, a.Scenes[0].Open)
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

// query runs SQL in the application's database, and returns what it printed.
func (s *served) query(t harness.TB, sql string) string {
	ctx, cancel := context.WithTimeout(context.Background(), sqlDeadline)
	defer cancel()
	var complaint strings.Builder
	cmd := s.Script(ctx, s.SQL)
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
