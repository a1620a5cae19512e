package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"tabproof/internal/app"
	"tabproof/internal/doctor"
	"tabproof/verify"
	"tabproof/web"
)

// statusPath is where a server tells "tabproof doctor" what only it can know.
const statusPath = "/api/status"

type doctorCommand struct {
	JSON bool `name:"json" help:"Print the report as JSON."`
}

func (d doctorCommand) Run(ctx context.Context, env *environment) error {
	a, done, err := env.open(app.Options{Command: "doctor"})
	if err != nil {
		return err
	}
	defer done()
	report := doctor.Run(ctx, a, runningServer(ctx, env))
	if err := ctx.Err(); err != nil {
		return err
	}
	if d.JSON {
		err = printJSON(env.Stdout, report)
	} else {
		printReport(env, report)
	}
	if err == nil && !report.OK {
		return exitFailed
	}
	return err
}

func runningServer(ctx context.Context, env *environment) (server doctor.Server) {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	values := env.Settings.Get()
	running, err := web.Find(values.Home, values.Port)
	if err == nil {
		err = running.Do(ctx, http.MethodGet, statusPath, &server)
	}
	if err != nil {
		env.Log.Debug("no server answered", "error", err)
	}
	return server
}

func statusHandler(a *app.App) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(doctor.Own(a)) // It fails only if the caller has hung up.
	})
}

func printReport(env *environment, report doctor.Report) {
	marks := map[doctor.Status]string{doctor.OK: env.paint(green, "✓"), doctor.Off: env.paint(faint, "–"), doctor.Failed: env.paint(red, "✗")}
	fmt.Fprintf(env.Stdout, "tabproof %s on %s\n\n", report.Version, report.System)
	for _, check := range report.Checks {
		detail := strings.ReplaceAll(verify.Printable(check.Detail), "\n", "\n             ")
		fmt.Fprintf(env.Stdout, "%s %-10s %s\n", marks[check.Status], check.Name, detail)
	}
	if report.OK {
		fmt.Fprintln(env.Stdout, "\nReady. A part marked – is optional.")
	} else {
		fmt.Fprintln(env.Stdout, "\nNot ready: see the lines marked ✗.")
	}
}
