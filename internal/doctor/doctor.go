// Package doctor finds out what works on this machine, and the fix for what does not.
package doctor

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"

	"tabproof/internal/app"
	"tabproof/internal/extension"
	"tabproof/internal/settings"
	"tabproof/snippet"
)

// Status is how one check came out.
type Status string

// The statuses. Only Failed makes a report not OK.
const (
	OK Status = "ok"
	// Off is an optional part that is not in use, or not available.
	Off    Status = "off"
	Failed Status = "fail"
)

// Check is one finding. Its Detail holds the fix, if one is needed.
type Check struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
}

// Report is every finding.
type Report struct {
	OK      bool    `json:"ok"`
	Version string  `json:"version"`
	System  string  `json:"system"`
	Checks  []Check `json:"checks"`
}

// Server is what is known of the server that holds the relay and the extension.
type Server struct {
	// Port is 0 if none is running.
	Port      int              `json:"port"`
	Extension extension.Status `json:"extension"`
}

// Own describes the server of a's own process.
func Own(a *app.App) Server {
	if a.Extension == nil {
		return Server{}
	}
	return Server{Port: a.Port(), Extension: a.Extension.Status()}
}

// Run makes every check. It leaves a running browser and its profile alone.
func Run(ctx context.Context, a *app.App, server Server) Report {
	ctx, cancel := context.WithTimeout(ctx, app.OpenTimeout)
	defer cancel()
	checks := []struct {
		name string
		run  func() (Status, string)
	}{
		{"home", func() (Status, string) { return checkHome(a.Settings) }},
		{"agent", checkAgent},
		{"relay", server.checkRelay},
		{"extension", server.checkExtension},
		{"desktop", func() (Status, string) { return checkDesktop(ctx, a) }},
	}
	report := Report{Version: a.Version, System: runtime.GOOS + "/" + runtime.GOARCH, Checks: make([]Check, len(checks))}
	var wg sync.WaitGroup
	for i, check := range checks {
		wg.Go(func() {
			status, detail := check.run()
			report.Checks[i] = Check{Name: check.name, Status: status, Detail: detail}
		})
	}
	browser, folders := checkBrowser(ctx, a)
	wg.Wait()
	report.Checks = slices.Insert(report.Checks, 1, append([]Check{browser}, folders...)...)
	report.OK = !slices.ContainsFunc(report.Checks, func(c Check) bool { return c.Status == Failed })
	return report
}

func checkHome(s *settings.Settings) (Status, string) {
	home := s.Get().Home
	err := os.MkdirAll(home, 0o700)
	if err == nil {
		var probe string
		if probe, err = os.MkdirTemp(home, ".doctor-"); err == nil {
			err = os.Remove(probe)
		}
	}
	if err != nil {
		return Failed, fmt.Sprintf("%v; make %s writable, or give another folder with --home", err, home)
	}
	if other := s.HomeWithoutXDG(); other != home {
		return OK, fmt.Sprintf("%s; many MCP clients drop XDG_CONFIG_HOME, and their server would then miss these settings and logins and use %s, "+
			"so give it --home %[1]s", home, other)
	}
	return OK, home
}

func checkAgent() (Status, string) {
	code, err := snippet.Agent()
	if err != nil {
		return Failed, fmt.Sprintf("%v; this build is broken, so install tabproof again", err)
	}
	return OK, fmt.Sprintf("the page agent bundles to %d KB", len(code)>>10)
}

func (s Server) checkRelay() (Status, string) {
	if s.Port == 0 {
		return Off, `not running; pasted tabs and the dashboard need "tabproof mcp" (your agent starts it) or "tabproof serve"`
	}
	return OK, fmt.Sprintf("listening on 127.0.0.1:%d", s.Port)
}

func (s Server) checkExtension() (Status, string) {
	switch status := s.Extension; {
	case status.Connected && status.Fits:
		return OK, "connected, and its version fits: " + status.Browser
	case status.Connected:
		return Failed, cmp.Or(status.Problem, `its version does not fit; run "tabproof extension DIR" again, and reload it`)
	case s.Port == 0:
		return Off, `it connects to a running server; "tabproof extension DIR" writes it`
	default:
		return Off, cmp.Or(status.Problem, `not connected; "tabproof extension DIR" writes it`)
	}
}

func checkDesktop(ctx context.Context, a *app.App) (Status, string) {
	line, err := a.Desktop.Status(ctx)
	if err != nil {
		return Off, "atspi_unavailable: " + err.Error()
	}
	return OK, line
}
