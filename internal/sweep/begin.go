package sweep

import (
	"cmp"
	"context"
	"time"

	"tabproof/internal/origin"
	"tabproof/internal/page/wire"
	"tabproof/verify"
)

// begin starts a new sweep at the tab's page, or at Options.Open.
func (r *run) begin(ctx context.Context) (err error) {
	began := time.Now()
	r.State = cmp.Or(r.options.State, &State{})
	*r.State = State{asked: r.options.Target, target: r.options.Target, includeRisky: r.options.IncludeRisky, writes: r.options.Writes,
		limit: max(r.options.Pages, 1), frontier: newFrontier(), tested: map[string]bool{}}
	r.progress = &progress{}
	if r.options.Open != "" {
		if err := r.openFirst(ctx); err != nil {
			return err
		}
	}
	var found wire.LinksResult
	if r.isSite() {
		found, err = r.read(ctx, r.progress)
	} else if err = r.listButtons(ctx); err == nil || isAbsent(err) {
		found, _ = r.links(ctx) // Without it, the address alone tells a sign-in page.
	}
	r.home, r.summary = r.tab.URL(), summaryOf(found)
	r.url, r.took = r.text(r.home, maxDetail), time.Since(began)
	switch {
	case r.options.Open != "" && r.ledToSignIn(r.options.Open, r.progress):
		return r.signedOut(r.options.Open)
	case err != nil:
		return err
	}
	r.atSignIn = r.options.Open == "" && verify.WasSentToSignIn(r.home, found.Redirected, r.summary)
	if r.atSignIn && r.isSite() {
		return verify.Errorf(verify.SignedOut, "the tab was sent to the sign-in page %s; sign in, open the site's first page, and sweep again", r.url)
	}
	r.makeTargetDurable(ctx)
	if r.isSite() {
		first := link{Address: pageOf(r.home)}
		r.frontier.Origin = origin.Of(r.home)
		r.frontier.arrive(first, cmp.Or(r.options.Open, r.home))
		r.frontier.arrive(first, r.home)
		r.frontier.isTwin(first, shapeOf(r.buttons, found))
		r.frontier.add(r.url, found.Links)
	}
	if !r.options.Deadline.IsZero() {
		r.kept().Add(sweepKey{r.tab.ID(), r.options.Client}, r.State)
	}
	return r.enter(ctx, r.progress)
}

// openFirst fails unless the page loaded, since an error page has no broken button.
func (r *run) openFirst(ctx context.Context) error {
	result, err := r.do(ctx, verify.Step{Action: verify.ActionOpen, Value: &r.options.Open})
	why := loadFailure(result)
	switch {
	case err != nil:
		return err
	case result.Status >= 400:
		why += "; check the URL, or sign in with --storage-state"
	case !isPage(result):
		why = "it is a file, not a page"
	case why == "":
		return nil
	case len(result.Requests) > 0 && result.Requests[0].Error != "":
		why += "; check the URL, and that its server is running"
	case result.Reason == verify.StillPending:
		why += "; a longer --timeout gives it more"
	}
	return verify.Errorf(result.Reason, "cannot sweep %s: %s", r.Redact.URL(r.options.Open), why)
}
