package step

import (
	"context"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"tabproof/internal/origin"
	"tabproof/verify"
)

// This file loads the copies of a page in which stored checks are read.

const (
	// loadTimeout bounds one load of a copy, so that one which hangs leaves time for another.
	loadTimeout = 10 * time.Second
	// leastBefore is the time that the load before the action gets, however short the step's timeout.
	leastBefore = 6 * time.Second
	// lookEvery is how often a copy is asked whether it is at rest, and the trial whether a load is due.
	lookEvery = 25 * time.Millisecond
)

// Copier is a Tab that can load a page afresh, out of sight, with its own login.
type Copier interface {
	// OpenCopy starts to load the page, which may not write, download or open anything.
	// With unrendered, a tab that could not render the last copy need not try again.
	OpenCopy(ctx context.Context, address string, unrendered bool) (Copy, error)
}

// Copy is one load of a page. It is used by one goroutine.
type Copy interface {
	// Look reports on the copy as it is now, and if it is the last look, on its messages too.
	// Its error is a *verify.Error for a bad probe, or that of ctx.
	Look(ctx context.Context, probes []verify.Probe, last bool) (verify.Copy, error)
	// Close ends the copy, whatever state it is in, within a few seconds.
	Close()
}

// placeStored works out the address of each stored page that has none yet, and refuses one that may not be loaded.
func (r *Runner) placeStored(ctx context.Context, tab Tab, plan *verify.Plan) error {
	if len(plan.Stored) == 0 {
		return nil
	}
	start := tab.URL()
	if plan.Action == verify.ActionOpen && origin.Of(plan.Value) != origin.Of(start) {
		start = plan.Value
	}
	base, err := url.Parse(start)
	if err != nil || origin.Of(start) == "" {
		return verify.Errorf(verify.BadArgument, "stored needs a tab that is on a site; open the page first")
	}
	for i := range plan.Stored {
		page := &plan.Stored[i]
		if page.Address != "" {
			continue
		}
		address := base
		if page.Source != "." {
			if address, err = base.Parse(page.Source); err != nil {
				return verify.Errorf(verify.BadArgument, "stored %q is not an address; give a path such as /orders", page.Source)
			}
		}
		page.Address = address.String()
		if err := r.checkStored(plan, page.Probes, address, origin.Of(start)); err != nil {
			return err
		}
		// A ref names an element of the tab, so the copy needs another target for it.
		if translator, ok := tab.(refTranslator); ok {
			inCopy := verify.Plan{Probes: page.Probes}
			if err := translator.WithoutRefs(ctx, &inCopy); err != nil {
				return err
			}
			page.Probes = inCopy.Probes
		}
	}
	return nil
}

func (r *Runner) checkStored(plan *verify.Plan, probes []verify.Probe, address *url.URL, site string) error {
	holdsSecret := func(text string) bool { return r.redact.Secrets(text) != text }
	tellsSecret := holdsSecret(address.String()) || slices.ContainsFunc(probes, func(p verify.Probe) bool { return holdsSecret(p.Arg) })
	shown := r.redact.URL(address.String())
	switch {
	case origin.Of(address.String()) != site:
		return verify.Errorf(verify.BadArgument, "stored names %s, which is not on the tab's origin, %s; give a path on that site", shown, site)
	case !r.origins.AllowsPage(address.String()):
		return r.blockedOrigin(address.String())
	case plan.SecretOrigin != "" && plan.SecretOrigin != site && tellsSecret:
		return ForeignSecret(plan.SecretOrigin, site)
	}
	return r.checkRisk(address)
}

// checkSources refuses, with no look at a tab, the stored pages that no tab could allow.
func (r *Runner) checkSources(plan *verify.Plan) error {
	for _, page := range plan.Stored {
		if source, err := url.Parse(page.Source); err == nil {
			if err := r.checkRisk(source); err != nil {
				return r.maskError(err)
			}
		}
	}
	return nil
}

func (r *Runner) checkRisk(address *url.URL) error {
	if r.config.Guard.Risky(wordsOf(address)) {
		return verify.Errorf(verify.BadArgument, "stored names %s, whose address reads as if loading it could delete, pay, send or sign out; "+
			"name a page that only shows the result, such as a list", r.redact.URL(address.String()))
	}
	return nil
}

// filterParameter matches the parameters that only narrow a list: ?status=trash deletes nothing, and ?action=trash does.
var filterParameter = regexp.MustCompile(`(?i)^(q|s)$|search|query|keyword|filter|status|state|sort|order`)

// wordsOf returns the parts of an address that may name what loading it does.
func wordsOf(address *url.URL) string {
	words := []string{address.Path, address.Fragment}
	for name, values := range address.Query() {
		if !filterParameter.MatchString(name) {
			words = append(append(words, name), values...)
		}
	}
	return strings.Join(words, " / ")
}

// originOf is empty for anything but an http or https URL.
// readBefore reads each stored page before the action. That has a timeout of its own, so the step's is moved back.
func (r *Runner) readBefore(ctx context.Context, tab Tab, j *job, deadline *time.Time) error {
	if len(j.plan.Stored) == 0 || j.plan.OnlyWaits() || j.plan.Navigates() {
		return nil
	}
	limited, cancel := context.WithTimeout(ctx, max(r.timeout(j), leastBefore))
	defer cancel()
	j.plan.Stored = slices.Clone(j.plan.Stored)
	problems := make([]error, len(j.plan.Stored))
	var wg sync.WaitGroup
	for i, page := range j.plan.Stored {
		wg.Go(func() {
			var before verify.Copy
			before, problems[i] = r.load(limited, tab, page, true, false)
			j.plan.Stored[i].Before = &before
		})
	}
	wg.Wait()
	*deadline = time.Now().Add(r.timeout(j))
	return errors.Join(append(problems, ctx.Err())...)
}

// load reads one copy of a page once it is at rest, and closes it. Its error is
// a *verify.Error for a check that the page rejects; any other trouble is the copy's Problem.
func (r *Runner) load(ctx context.Context, tab Tab, page verify.StoredPage, before, unrendered bool) (verify.Copy, error) {
	ctx, cancel := context.WithTimeout(ctx, loadTimeout)
	defer cancel()
	var seen verify.Copy
	copier, able := tab.(Copier)
	if !able {
		return verify.Copy{Problem: "this tab cannot load a copy"}, nil
	}
	opened, err := copier.OpenCopy(ctx, page.Address, unrendered)
	if err == nil {
		defer opened.Close()
	}
	for resting := false; err == nil; {
		var now verify.Copy
		if now, err = opened.Look(ctx, page.Probes, resting); err != nil {
			break
		}
		last := resting
		if seen, resting = now, page.AtRest(now, before, verify.Rules{Ignore: r.config.IgnoreRequests}); resting && last {
			return seen, nil
		} else if !resting {
			err = pause(ctx, lookEvery)
		}
	}
	seen.Readings, seen.Problem = nil, "it could not be loaded: "+err.Error()
	if ctx.Err() != nil {
		seen.Problem = "it did not come to rest in time"
	}
	if misuse, ok := errors.AsType[*verify.Error](err); ok && misuse.Reason == verify.BadArgument {
		return seen, misuse
	}
	return seen, nil
}

func pause(ctx context.Context, d time.Duration) error {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// awaitWithCopies is a.await, and meanwhile loads the stored pages as the trial asks. Every copy is closed when it returns.
func (r *Runner) awaitWithCopies(ctx context.Context, tab Tab, a *attempt, deadline time.Time) (verify.Result, error) {
	var pages []verify.StoredPage
	a.with(func(t *verify.Trial) {
		pages = a.plan.Stored
		t.BeginLoads(deadline)
	})
	if len(pages) == 0 {
		return a.await(ctx, deadline)
	}
	ctx, stop := context.WithCancelCause(ctx)
	var wg sync.WaitGroup
	defer wg.Wait()
	defer stop(nil)
	for i, page := range pages {
		wg.Go(func() {
			// A step that acts has already met a bad selector in the load before its action. One that only waits has
			// no such load and has sent nothing, so it can still end with an error here.
			if err := r.keepLoading(ctx, tab, a, i, page); err != nil && a.plan.OnlyWaits() {
				stop(err)
			}
		})
	}
	result, err := a.await(ctx, deadline)
	if err != nil {
		err = context.Cause(ctx)
	}
	return result, err
}

func (r *Runner) keepLoading(ctx context.Context, tab Tab, a *attempt, i int, page verify.StoredPage) error {
	// An error page may refuse a frame where the page itself would not.
	refusesFrames := func(c *verify.Copy) bool { return c != nil && c.Unrendered && c.Status < 400 }
	unrendered := refusesFrames(page.Before)
	for {
		var due bool
		a.with(func(t *verify.Trial) { due = t.LoadDue(i, time.Now()) })
		if due {
			seen, err := r.load(ctx, tab, page, false, unrendered)
			if ctx.Err() != nil {
				return nil
			}
			unrendered = refusesFrames(&seen)
			a.with(func(t *verify.Trial) { t.ObserveCopy(i, seen, time.Now()) })
			select {
			case a.news <- struct{}{}:
			default:
			}
			if err != nil {
				return err
			}
		}
		if pause(ctx, lookEvery) != nil {
			return nil
		}
	}
}
