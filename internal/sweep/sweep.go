// Package sweep clicks every button of a page, or of a site, and says which are broken.
package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"tabproof/cdp"
	"tabproof/internal/page"
	"tabproof/internal/step"
	"tabproof/verify"
)

// Sweeper runs sweeps. It is safe for concurrent use. Only Runner is required.
type Sweeper struct {
	Runner *step.Runner
	// Redact makes the page's text fit for a report.
	Redact verify.Redactor
	// CloseTab closes a tab that a button opened, by its id in replies.
	CloseTab func(ctx context.Context, id string) error

	once   sync.Once
	sweeps *lru.Cache[sweepKey, *State] // see kept
}

// Options are the arguments of one sweep.
type Options struct {
	// Target narrows the sweep to a region; "" is the whole page.
	Target string
	// IncludeRisky also clicks controls named like delete, pay or sign out.
	IncludeRisky bool
	// Writes is WritesRefuse, or "" to let them reach the server.
	Writes string
	// Pages above 1 follows links, until so many pages have been swept.
	Pages int
	// Open is an address to open first. Without it the sweep begins at the tab's page, as it is.
	Open string
	// State is for a caller that keeps the sweep itself. An empty one is filled, and another is continued.
	State *State
	// Pictures takes a screenshot after the click of each broken button.
	Pictures bool
	// Brief keeps the report of a site small, by listing only its most telling buttons.
	Brief bool
	// Deadline, unless it is zero, is when the report is due. One that is cut short has a NextOffset.
	Deadline time.Time
	// Offset continues the client's last sweep of the tab. Buttons that have had their turn since
	// that NextOffset was given are reported again, and not clicked again.
	Offset int
	// Client tells apart the agents that share a server.
	Client string
	// Progress is told of each button once it is judged, and of each page of a site. total grows with each page.
	Progress func(done, total int, line string)
}

const (
	// maxLate bounds the late errors in a report, and maxPictures the screenshots of one call.
	maxLate     = 10
	maxPictures = 50
)

// run is one call's part of a sweep.
type run struct {
	*Sweeper
	options Options
	tab     *page.Tab
	*State
	// progress is that of the page under way.
	*progress
	// pasted marks a tab that has only the page's own script to work with. A navigation would end
	// its connection, so the sweep stops those and never reloads.
	pasted bool
	// loading is set after going back or reloading, while the page may still be drawing its
	// buttons.
	loading bool
	// worked is set once this call has judged a button or opened a page.
	worked      bool
	slowestLoad time.Duration
	pictures    int
	// refusal is set while the tab's writes are refused.
	refusal *cdp.WriteRefusal
}

// Run sweeps the page in tab, and keeps the tab's turn until it is done. Its
// errors are a *verify.Error or that of ctx. One that cuts the sweep short comes with the report so far.
func (s *Sweeper) Run(ctx context.Context, tab *page.Tab, options Options) (report Report, _ error) {
	ctx, release, err := s.Runner.Hold(ctx, tab)
	if err != nil {
		return Report{}, err
	}
	defer release()
	start := time.Now()
	trusted := verify.Plan{Action: verify.ActionClick, Input: "trusted"}
	r := &run{Sweeper: s, options: options, tab: tab, pasted: errors.Is(tab.Supports(&trusted), step.ErrNeedsTrusted)}
	defer r.releasePage(ctx)
	defer r.endRefusal(ctx, &report)
	switch {
	case options.Pages > 1 && r.pasted:
		return Report{}, verify.Errorf(verify.Unsupported, "a pasted tab would not survive going to another page; leave out pages, "+
			"or open the site in managed Chrome with browser_open and new_tab, or share the tab through the extension")
	case options.Offset > 0:
		err = r.resume(ctx)
	case options.State != nil && len(options.State.pages) > 0:
		err = r.resumeSaved(ctx)
	default:
		err = r.begin(ctx)
	}
	if err == nil {
		err = r.readyToRefuse(ctx)
	}
	if err != nil {
		return Report{}, r.explain(ctx, err)
	}

	if err = r.sweepPages(ctx); err != nil {
		err = r.explain(ctx, err)
	} else if r.isSite() && options.Open == "" && r.finished() && !r.hasNextPage() && tab.URL() != r.pages[0].home {
		_, _ = r.load(ctx, r.pages[0].home) // It is a courtesy to whoever uses the tab next.
	}
	r.leftAt = tab.URL()
	report = r.report(err)
	report.Cost.ElapsedMS = time.Since(start).Milliseconds()
	return report, err
}

// explain makes an error one of those that Run promises.
func (r *run) explain(ctx context.Context, err error) error {
	if known, ok := errors.AsType[*verify.Error](err); ok && ctx.Err() == nil {
		return verify.Errorf(known.Reason, "%s", r.text(known.Hint, maxDetail))
	}
	return cmp.Or(ctx.Err(), verify.Errorf(reasonUnresponsive, "the page did not answer (%v); reload it and sweep again", err))
}

// clickAll gives an outcome to each button that has none, until the deadline. Once the
// page is out of reach the rest are unsure, and what was learnt until then is kept.
func (r *run) clickAll(ctx context.Context) error {
	var stuck error
	order := r.clickOrder()
	for _, i := range order[min(len(r.outcomes), len(order)):] {
		if ctx.Err() != nil || stuck == nil && r.outOfTime() {
			return ctx.Err()
		}
		start := time.Now()
		var outcome Button
		if stuck == nil {
			outcome, stuck = r.try(ctx, i)
		}
		signedOut := isSignedOut(stuck)
		switch {
		case ctx.Err() != nil && (outcome.Status == "" || outcome.Status == Unsure):
			outcome = unsure(reasonInterrupted, "the sweep was interrupted at this button, which may have been clicked")
		case signedOut && outcome.Status == "":
			return stuck // It was not clicked, and keeps its turn.
		case signedOut:
			outcome = unsure(verify.SignedOut, "the session had ended by the end of this click")
		case outcome.Status == "":
			outcome = unsure(reasonUnreachable, fmt.Sprintf("not clicked: %v", stuck))
		}
		b := r.buttons[i]
		outcome.Name, outcome.Row, outcome.Target = r.text(b.Name, maxName), r.text(b.Row, maxName), r.Redact.Secrets(b.Target)
		outcome.Detail, outcome.took, outcome.place = r.text(outcome.Detail, maxDetail), time.Since(start), i
		r.outcomes, r.worked = append(r.outcomes, outcome), true
		r.noteTested(b, outcome)
		if r.tell(outcome.Line()); signedOut {
			return stuck
		}
	}
	return ctx.Err()
}

func (r *run) tell(line string) {
	if r.options.Progress != nil {
		done := r.offset()
		if r.isSite() {
			done -= len(r.pages)
		}
		r.options.Progress(done, done+r.remaining(), line)
	}
}

// clickOrder is page order, with two exceptions. The buttons of an open dialog, such as a cookie
// notice, go first, since it covers the rest and may not come back. Submit, tab and Close buttons
// go last in their group, since they tend to take the others away. A Sign out button goes last of all.
func (r *run) clickOrder() []int {
	var ranks [5][]int
	for i, b := range r.buttons {
		if r.leftOut[i] != "" {
			continue
		}
		rank := 2
		if r.onTop[b.Target] {
			rank = 0
		}
		if b.Submits || b.Role == "tab" || closerPattern().MatchString(b.Name) {
			rank++
		}
		if r.includeRisky && signsOut(b) {
			rank = 4
		}
		ranks[rank] = append(ranks[rank], i)
	}
	return slices.Concat(ranks[:]...)
}

// try clicks button i, at most once, and cleans up after it. An error means
// that the sweep cannot go on; it may come with an outcome.
func (r *run) try(ctx context.Context, i int) (Button, error) {
	if outcome, skips := r.skip(r.buttons[i]); skips {
		return outcome, nil
	}
	// What an earlier click put into a field would be saved with the form, or have the page ask before it is left.
	if b := r.buttons[i]; r.spoilt || r.isSite() && r.edited && (b.Submits || b.Href != "") {
		if err := r.restore(ctx); err != nil {
			return Button{}, err
		}
	}
	outcome, result, err := r.reach(ctx, i, 0)
	if err == nil && !result.Acted && r.touched && r.mayBeSideEffect(i, outcome) {
		// Nothing was sent, so a second try on a fresh page repeats no action.
		if err = r.restore(ctx); err == nil {
			outcome, result, err = r.reach(ctx, i, renderPatience)
		}
	}
	switch {
	case err != nil:
		return Button{}, err
	case result.Reason == verify.TabLost:
		return outcome, errors.New("the tab closed or lost its connection")
	case !result.Acted:
		return outcome, nil
	}
	r.touched = true
	if outcome.Status == Broken && r.options.Pictures && r.pictures < maxPictures {
		r.pictures++
		outcome.picture, _ = r.tab.Screenshot(ctx, "", false) // There is none of a page that shows a secret.
	}
	r.discover(ctx, r.buttons[i], result)
	held, err := r.cleanUp(ctx, result)
	if err == nil && r.touched && r.mustReload(i, result) {
		err = r.restoreSoon(ctx)
	}
	if isSignedOut(err) && signsOut(r.buttons[i]) && r.remaining() == 1 {
		err = nil // It did what it says, and no button is left.
	}
	if held != "" && outcome.Status != Broken {
		outcome = unsure(reasonHeld, "stopped, to keep the pasted tab; it leads to "+held)
	}
	if errors.Is(err, errFrozen) && outcome.Status != Broken {
		outcome = unsure(verify.StillPending, "the page stopped answering after this click")
	}
	return outcome, err
}

// mayBeSideEffect reports whether an earlier click may be why button i was out of reach.
func (r *run) mayBeSideEffect(i int, outcome Button) bool {
	if outcome.Reason == verify.Disabled {
		return !r.buttons[i].Disabled
	}
	return slices.Contains([]string{verify.NotFound, verify.Covered, verify.MultipleMatches}, outcome.Reason)
}

// reach is click, with a second try if a dialog was in the way.
func (r *run) reach(ctx context.Context, i int, patience time.Duration) (Button, verify.Result, error) {
	outcome, result, err := r.click(ctx, i, patience)
	if err != nil || result.Reason != verify.Covered || r.onTop[r.buttons[i].Target] {
		return outcome, result, err
	}
	if shut, err := r.uncover(ctx); err != nil || !shut {
		return outcome, result, err
	}
	return r.click(ctx, i, 0)
}

// click finds button i again, waiting for it as long as patience, and clicks it.
func (r *run) click(ctx context.Context, i int, patience time.Duration) (Button, verify.Result, error) {
	button, found, err := r.find(ctx, i, patience)
	switch outcome, skips := r.skip(button); {
	case err != nil:
		return Button{}, verify.Result{}, err
	case !found:
		return unsure(verify.NotFound, "it went away during the sweep, and could not be brought back"), verify.Result{}, nil
	case skips:
		return outcome, verify.Result{}, nil
	case button.Disabled:
		return unsure(verify.Disabled, ""), verify.Result{}, nil
	}
	result, err := r.do(ctx, verify.Step{Action: verify.ActionClick, Target: button.Target})
	if known, ok := errors.AsType[*verify.Error](err); ok {
		return unsure(known.Reason, known.Hint), result, nil
	}
	result, r.shown = result.AfterShowing(r.shown), append(r.shown, result.Changes...)
	return describe(result), result, err
}

// do runs one step of the sweep.
func (r *run) do(ctx context.Context, s verify.Step) (verify.Result, error) {
	if r.pasted {
		// Under --fallback auto the loop would otherwise repeat a click that had no effect in
		// managed Chrome, and so click twice.
		s.Input = "synthetic"
	}
	if err := r.refuseWrites(ctx); err != nil {
		return verify.Result{}, err
	}
	if r.refusal != nil && verify.TraitsOf(s.Action).Navigates {
		s.Dialog = "accept" // A page whose save was refused may ask before it is left.
	}
	result, err := r.Runner.Do(ctx, impatientTab{r.tab}, s, step.Options{Source: "sweep", Client: r.options.Client, WritesRefused: r.refusal != nil})
	for _, line := range result.Late {
		// A late error that comes with the first click belongs to a step from before the sweep.
		if r.clicked && len(r.late) < maxLate {
			r.late = append(r.late, r.text(line, maxDetail))
		}
	}
	r.clicked = r.clicked || result.Acted
	return result, err
}

// armPatience is how long a click waits for its button to become clickable.
const armPatience = 1500 * time.Millisecond

// impatientTab shortens only the wait for a button to become clickable, so that each covered one
// does not cost the whole timeout. A click that is sent keeps the whole timeout for its effects.
type impatientTab struct{ *page.Tab }

func (t impatientTab) Arm(ctx context.Context, plan *verify.Plan, observe func(verify.Observation)) (step.Watch, error) {
	if plan.Action == verify.ActionClick {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, armPatience)
		defer cancel()
	}
	return t.Tab.Arm(ctx, plan, observe)
}
