package sweep

import (
	"context"
	"errors"
	"fmt"
	"time"

	"tabproof/verify"
)

// This file holds what a sweep does to keep its writes from the server.

// WritesRefuse is the value of Options.Writes that answers every write with a 500.
const WritesRefuse = "refuse"

// leavePatience bounds giving the tab back, which goes on after a cancel.
const leavePatience = 8 * time.Second

// CheckWrites returns the error for a bad value of Options.Writes.
func CheckWrites(writes string) error {
	if writes != "" && writes != WritesRefuse {
		return verify.Errorf(verify.BadArgument, `writes is %.40q, but can only be "refuse"; leave it out to let the writes reach the server`, writes)
	}
	return nil
}

// refuseWrites begins the call's refusal, if the sweep has one. Each step calls it first, so that a
// call with a bad argument, which runs none, leaves the page as it is.
func (r *run) refuseWrites(ctx context.Context) (err error) {
	if r.writes == WritesRefuse && r.refusal == nil {
		r.refusal, err = r.tab.RefuseWrites(ctx)
	}
	return err
}

// readyToRefuse comes before the call's first click, and fails if the page's writes cannot all be kept from the server.
func (r *run) readyToRefuse(ctx context.Context) error {
	loadedBefore := r.refusal == nil
	if err := r.refuseWrites(ctx); err != nil || r.refusal == nil {
		return err
	}
	if loadedBefore && !r.finished() && r.refusal.MissesWorkers(ctx) {
		if err := r.restore(ctx); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, callPatience)
	defer cancel()
	if err := r.refusal.SaveStorage(ctx); err != nil {
		return verify.Errorf(verify.Unsupported, "the page's storage cannot be copied (%v), so a refused write might stay there and be sent later. "+
			"Nothing was clicked: sweep in a fresh profile or session", err)
	}
	return nil
}

// endRefusal lets writes through again, once the page that was refused has gone: its debounce
// or its retry would otherwise reach the server. It adds to the report what was refused.
func (r *run) endRefusal(ctx context.Context, report *Report) {
	if r.refusal == nil {
		return
	}
	began := time.Now()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), leavePatience)
	defer cancel()
	address, wanted := r.addressToLeave()
	if err := r.refusal.Leave(ctx, address); err != nil {
		report.Hint = r.closeTab(ctx, err)
		report.terminalHint, report.NextOffset = report.Hint, 0
	} else if wanted {
		// With a check, the step also waits for what the page sends as it loads. If it fails, the page is no danger.
		_, _ = r.do(ctx, verify.Step{Action: verify.ActionReload, Expect: []verify.Check{{Of: "html", Exists: new(true)}}})
	}
	r.refusal.Lift()
	r.refused += r.refusal.Count()
	// A reply to an offset is of its own part, and any other report of the whole sweep.
	if report.RefusedWrites = new(r.refused); r.options.Offset > 0 {
		report.RefusedWrites = new(r.refusal.Count())
	}
	report.Cost.ElapsedMS += time.Since(began).Milliseconds()
}

// addressToLeave is where the tab should be after the call, and whether anyone will use the page there.
func (r *run) addressToLeave() (address string, wanted bool) {
	switch {
	case r.options.Open != "" || len(r.pages) == 0:
		return "about:blank", false
	case r.finished():
		return r.pages[0].home, true
	}
	return r.home, true
}

// closeTab is for a page that could not be ended, as when it is frozen. It returns the hint that says so.
func (r *run) closeTab(ctx context.Context, why error) string {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), leavePatience)
	defer cancel()
	if r.CloseTab != nil {
		_ = r.CloseTab(ctx, r.tab.ID()) // It may have closed itself.
	}
	if errors.Is(why, context.DeadlineExceeded) {
		why = errFrozen
	}
	return r.text(fmt.Sprintf("The tab is closed, since it could not be rid of its refused writes (%v). Open the page again.", why), maxDetail)
}

// refusedLines say, for a refusing sweep, how many writes it kept from the server.
func (r Report) refusedLines() []string {
	if r.RefusedWrites == nil {
		return nil
	}
	return []string{fmt.Sprint("Writes refused inside the browser: ", *r.RefusedWrites)}
}

// mustReload reports whether a click has left the page in a state that would spoil the next one's status, such as
// an error message that the next would only repeat. A dialog that was open at the start would not come back.
func (r *run) mustReload(i int, click verify.Result) bool {
	return click.Sweep.Refused != "" && !r.onTop[r.buttons[i].Target]
}
