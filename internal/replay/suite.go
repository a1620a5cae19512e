package replay

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"tabproof/internal/jsonfile"
	"tabproof/internal/step"
	"tabproof/internal/trace"
)

// cleanUpWait bounds a failure's screenshot, and the closing of a flow's context.
const cleanUpWait = 10 * time.Second

// SuiteOptions say how a suite is run.
type SuiteOptions struct {
	// Jobs is how many flows run at once. Zero means one.
	Jobs int
	// Retries is how many more times a flow that does not pass is tried, each time from its start.
	Retries int
	// Screenshots is the folder for a picture of each failure.
	Screenshots string
	// Progress, if set, is given a line for each step as it ends, and for each
	// flow's warning. Flows that run at once call it at once.
	Progress func(line string)
}

// RunSuite starts the flows in order, and returns when all have ended. One that
// fails does not stop the rest. Once ctx ends, the rest are reported as cancelled.
func (r *Runner) RunSuite(ctx context.Context, suite *Suite, options SuiteOptions) Report {
	began := time.Now()
	flows := make([]FlowReport, len(suite.members))
	shared := new(sharedRuns)
	var wg sync.WaitGroup
	slots := make(chan struct{}, max(options.Jobs, 1))
	for i, m := range suite.members {
		report := &flows[i]
		if *report = r.newFlowReport(m); m.prepared == nil {
			report.Ending, report.Hint = Skipped, "it has only notes"
			r.Traces.BeginFlow(m.key, m.file).End(trace.Skipped, report.Hint)
			continue
		}
		title := report.Title()
		say := func(line string) {
			if options.Progress != nil {
				options.Progress(fmt.Sprintf("[%d/%d] %s: %s", i+1, len(flows), title, line))
			}
		}
		slots <- struct{}{}
		wg.Go(func() {
			defer func() { <-slots }()
			if report.Warning != "" {
				say("warning: " + report.Warning)
			}
			*report = r.tryMember(ctx, m, *report, shared, options, say)
		})
	}
	wg.Wait()
	return newReport(flows, suite.notes, began)
}

// tryMember plays a flow until it passes or has no retry left, and fills in blank with the last try.
func (r *Runner) tryMember(ctx context.Context, m *member, blank FlowReport, shared *sharedRuns, options SuiteOptions, say func(line string)) FlowReport {
	var first *FlowReport
	start := time.Now()
	for try := 1; ; try++ {
		report, began := blank, time.Now()
		name, picture := report.uniqueTitle(), m.key
		if m.row != nil {
			picture += fmt.Sprint(".row", m.row.number)
		}
		if try > 1 {
			name, picture = fmt.Sprintf("%s, try %d", name, try), fmt.Sprint(picture, ".try", try)
		}
		r.rememberSecrets(m.row)
		p := &player{runner: r, flow: m.prepared, shared: shared, retry: try > 1, progress: func(_, _ int, line string) { say(line) }}
		out, screenshot, err := r.playApart(ctx, p, name, filepath.Join(options.Screenshots, picture+".png"))
		report.finish(out, err, time.Since(began), r.Guard.Mask)
		report.Screenshot = screenshot
		if !report.Failed() || try > options.Retries || ctx.Err() != nil || report.forbidden() {
			if first != nil {
				report.Flaky, report.Tries, report.FirstFailure = !report.Failed(), try, first
				report.Cost.ElapsedMS = time.Since(start).Milliseconds()
			}
			return report
		}
		first = cmp.Or(first, &report)
		say(fmt.Sprintf("try %d of %d", try+1, options.Retries+1))
	}
}

// playApart plays a flow in a browser context of its own, or in its program. name is its
// name in the trace. If a browser flow does not pass, it saves a screenshot at picture.
func (r *Runner) playApart(ctx context.Context, p *player, name, picture string) (out outcome, screenshot string, err error) {
	told := r.tellStart(p.flow.Flow, name, p.flow.File, "")
	tab, end, err := r.openFor(ctx, p.flow)
	if err == nil {
		if p.tab, p.options = tab, told.options; end != nil {
			p.onFailure = func(failed step.Tab) { screenshot = r.screenshot(ctx, failed.ID(), picture, name) }
		}
		out, err = r.play(ctx, p)
	}
	if r.tellEnd(told, out, err); end == nil {
		return out, "", err
	}

	// The context is closed after Ctrl+C too, since a browser at --cdp-url outlives us.
	cleanUp, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpWait)
	defer cancel()
	r.Traces.AwaitScreenshots(cleanUp, out.last.ID())
	if err := end(cleanUp); err != nil {
		r.Log.Debug("a flow's context did not close", "flow", name, "error", err)
	}
	return out, screenshot, err
}

// screenshot saves a picture of the tab at path, and returns that, or "" if it has none.
func (r *Runner) screenshot(ctx context.Context, tabID, path, name string) string {
	open, err := r.Tabs.Get(tabID)
	if err != nil || ctx.Err() != nil || !r.Allows.AllowsPage(open.Tab.URL()) {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, cleanUpWait)
	defer cancel()
	if r.Traces.MayShowSecret(tabID) {
		r.Log.Warn("the failure has no screenshot, since the tab may show a secret that was typed into it", "flow", name)
		return ""
	}
	image, err := open.Screenshot(ctx)
	if err == nil {
		err = jsonfile.Write(path, image, 0o644)
	}
	if err != nil {
		r.Log.Warn("the failure has no screenshot", "flow", name, "error", err)
		return ""
	}
	return path
}
