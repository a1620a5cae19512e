// Package replay is the one runner of flows: it replays their steps with no
// model, on any tab or program.
//
// Runner.Run replays one flow for a client, in that client's tab; the flow_run
// tool and the dashboard call it. Runner.Plan and Runner.RunSuite replay many,
// each in a browser context of its own, for "tabproof run". Either way a flow is
// first prepared (prepare.go), so that bad input is found before any step runs,
// and then played (play.go).
package replay

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"time"

	"tabproof/internal/flow"
	"tabproof/internal/guard"
	"tabproof/internal/step"
	"tabproof/internal/trace"
	"tabproof/verify"
)

// Runner runs flows. Every exported field is required. It is safe for concurrent use.
type Runner struct {
	Steps *step.Runner
	// Flows counts each saved flow's failures.
	Flows *flow.Store
	// Guard holds the secrets that parameters may name, and masks them.
	Guard *guard.Guard
	Tabs  Tabs
	// Timeout returns the default for a step.
	Timeout func() time.Duration
	// AllowEval permits a mock with a body.
	AllowEval bool
	// UnlessStopped runs work under a context that a person's stop ends, or fails if there is a stop.
	UnlessStopped func(ctx context.Context, work func(context.Context) error) error
	// Uploads resolves a step's files, which must be in one of folders or under --files.
	Uploads func(paths []string, folders ...string) ([]string, error)
	// Allows and Traces say whether the page of a failure may be pictured. Traces is told how each flow ends.
	Allows verify.Origins
	Traces *trace.Recorder
	Log    *slog.Logger

	paused pausedFlows
}

// Request asks for one run of one flow.
type Request struct {
	Flow   flow.Entry
	Params map[string]string
	// Client is who asks. Tab names where to run, and "" leaves that to the runner.
	Client, Tab string
	// Until, if set, is when the caller must have a reply. The flow then pauses, and Resume goes on with it.
	Until  time.Time
	Resume bool
	// Trial marks the run of a draft by the agent that saved it. It starts on the flow's first page, and is not counted.
	Trial bool

	// Uploads, if set, resolves a step's files in place of the runner's.
	Uploads func(paths []string) ([]string, error)
	// Queue, if set, is called once the tab is known and before any step. It
	// waits for the caller's earlier calls on that tab, and returns the context to run under.
	Queue func(context.Context, step.Tab) (context.Context, error)
	// Progress, if set, is given each step's line as it ends.
	Progress func(done, total int, line string)
}

// Run checks a flow, finds its tab and replays it. The result is that of the
// last step that ran, with a line for each; its hint also names the steps that
// were healed, and the flow's warning. An error is a *verify.Error, or that of ctx.
func (r *Runner) Run(ctx context.Context, request Request) (verify.Result, error) {
	told := r.tellStart(request.Flow.Flow, request.Flow.Name, "", request.Client)
	told.options.Until = request.Until
	out, err := r.playRequest(ctx, request, told.options)
	if r.tellEnd(told, out, err); err != nil {
		return verify.Result{}, err
	}
	notes := append([]string{out.Hint}, out.healed...)
	if warning := request.Flow.Warning(); warning != "" {
		notes = append(notes, "warning: "+warning)
	}
	out.Hint = strings.Join(slices.DeleteFunc(notes, func(note string) bool { return note == "" }), "; ")
	return out.Result, nil
}

func (r *Runner) playRequest(ctx context.Context, request Request, options step.Options) (outcome, error) {
	p, err := r.playerFor(ctx, request)
	if err == nil && request.Queue != nil {
		ctx, err = request.Queue(ctx, p.tab)
	}
	if err != nil {
		return outcome{}, err
	}
	p.options, p.progress, p.trial = options, request.Progress, request.Trial
	return r.play(ctx, p)
}

// playerFor returns the player that was paused, or a new one in the tab where the flow is to start.
func (r *Runner) playerFor(ctx context.Context, request Request) (*player, error) {
	// A run that starts again also ends the paused one, which could else repeat its steps later.
	switch paused := r.paused.take(request.Client, request.Flow.Name); {
	case request.Resume && paused == nil:
		return nil, nothingToResume(request.Flow.Name)
	case request.Resume:
		return paused, nil
	case paused != nil:
		paused.abandon(ctx)
	}
	linked, err := r.Flows.Link(request.Flow)
	if err == nil {
		err = checkParams(linked.Flow, request.Params)
	}
	if err != nil {
		return nil, err
	}
	f, err := r.prepare(linked, input{params: request.Params, uploads: request.Uploads})
	if err != nil {
		return nil, err
	}
	tab, err := r.chooseTab(ctx, f, request.Client, request.Tab)
	return &player{runner: r, flow: f, tab: tab}, err
}

// play replays a flow. It leaves the client in the flow's last tab, and
// counts the run if the flow is a saved one.
func (r *Runner) play(ctx context.Context, p *player) (outcome, error) {
	f, options := p.flow, p.options
	out, err := p.play(ctx)
	if err != nil {
		return out, err
	}
	if _, err := r.Tabs.Get(out.last.ID()); err == nil && options.Client != "" {
		r.Tabs.Use(options.Client, out.last.ID())
	}
	if out.paused {
		r.paused.put(options.Client, p)
		return out, nil
	}
	// A run that the person's own rules stopped does not show that the site has changed.
	if f.ID != "" && !p.trial && out.Reason != verify.NotConfirmed && out.Reason != verify.OriginBlocked {
		if err := r.Flows.Ran(ctx, f.ID, out.Verdict == verify.Pass); err != nil {
			r.Log.Warn("the flow's run was not counted", "flow", f.ID, "error", err)
		}
	}
	return out, nil
}
