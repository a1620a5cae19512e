package verify

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// This file holds the rules of the checks that are read in a fresh copy of a page:
// when a copy is loaded, and what the copies make of the verdict.

const (
	// maxLoads bounds the copies of a page after the action. fewLoads takes its place once
	// more are unlikely to differ: the action was refused, or the checks held before it.
	maxLoads, fewLoads = 8, 3
	// pauseGrowth is how much longer each pause between loads is than the one before.
	pauseGrowth = 1.8
	// fewPause is the pause between those few loads.
	fewPause = 250 * time.Millisecond
)

// storedChecks is the history of a plan's stored checks.
type storedChecks struct {
	deadline time.Time
	pages    []storedCourse // one for each of the plan's
}

// storedCourse is the history of one page's checks since the action.
type storedCourse struct {
	loads    int
	lastAt   time.Time
	took     time.Duration
	loading  time.Time // when the load that is under way began
	last     *Copy
	standing standing
}

// BeginLoads allows each stored page its loads until deadline. A resumed step calls it again.
func (t *Trial) BeginLoads(deadline time.Time) {
	t.stored.deadline = deadline
	for i := range t.plan.Stored {
		if i == len(t.stored.pages) {
			t.stored.pages = append(t.stored.pages, storedCourse{})
		}
		t.stored.pages[i].loads, t.stored.pages[i].loading = 0, time.Time{}
	}
}

// LoadDue reports whether the caller must load a copy of the plan's i-th stored page now, and pass it to ObserveCopy.
func (t *Trial) LoadDue(i int, now time.Time) bool {
	h := &t.stored.pages[i]
	if !t.wantsLoad(*h, now) {
		return false
	}
	// Servers keep "Saved" for the next page that is loaded. A copy that came
	// between a write and its redirect would take that message from the tab.
	acting := t.writePending() || !t.work.Delivered || t.work.Loading || (working(t.work) || t.requestOpen()) && now.Before(t.settleBy)
	if acting && !t.plan.OnlyWaits() || h.loads > 0 && now.Before(h.lastAt.Add(t.pause(*h, now))) {
		return false
	}
	h.loading = now
	return true
}

// pause spreads the loads that are left over the time that is left, so that the last ends near the timeout.
func (t *Trial) pause(h storedCourse, now time.Time) time.Duration {
	left := maxLoads - h.loads
	spare := t.stored.deadline.Sub(h.lastAt) - time.Duration(left+1)*h.took
	pause := time.Duration(float64(spare) * (pauseGrowth - 1) / (math.Pow(pauseGrowth, float64(left)) - 1))
	if t.hopeless(h, now) {
		return min(pause, fewPause)
	}
	return pause
}

func (t *Trial) wantsLoad(h storedCourse, now time.Time) bool {
	return h.standing != metAnew && h.loads < maxLoads && (h.loads < fewLoads || !t.hopeless(h, now)) &&
		(h.standing == notMet || !t.proven())
}

// hopeless reports whether waiting for the server is unlikely to change the page's standing.
func (t *Trial) hopeless(h storedCourse, now time.Time) bool {
	refused := t.wasRefused() || t.blocked != "" || t.signedOut()
	wait, _ := t.waitInTab(now)
	return h.standing != notMet || refused && !t.plan.OnlyWaits() && wait == 0
}

// ObserveCopy adds the copy that LoadDue asked for, once it is at rest or cannot be read.
func (t *Trial) ObserveCopy(i int, c Copy, now time.Time) {
	h, page := &t.stored.pages[i], t.plan.Stored[i]
	if !t.acted {
		page.Before = nil // A box that was checked already: all that is asked is whether that is stored.
	}
	h.loads, h.lastAt, h.took, h.loading = h.loads+1, now, now.Sub(h.loading), time.Time{}
	c.fleeting = c.newMessages(h.last)
	h.last, h.standing = &c, page.standingIn(c, t.rules)
}

// checked reports whether the step has a check of any kind.
func (t *Trial) checked() bool { return len(t.plan.checks) > 0 || len(t.plan.Stored) > 0 }

// storedStanding is notMet if any page's is, and else the best of them.
func (t *Trial) storedStanding() (best standing) {
	if len(t.stored.pages) < len(t.plan.Stored) {
		return notMet
	}
	for _, h := range t.stored.pages {
		if h.standing == notMet {
			return notMet
		}
		best = max(best, h.standing)
	}
	return best
}

// proven reports whether the step has stored checks, and they have come true.
func (t *Trial) proven() bool { return t.storedStanding() == metAnew }

// withStored joins the outcome in the tab with that of the stored checks.
func (t *Trial) withStored(o outcome) outcome {
	if len(t.plan.Stored) == 0 || slices.Contains([]string{TabLost, OriginBlocked, StillPending, Incomplete}, o.reason) {
		return o
	}
	// These outcomes show no failure, only a lack of proof in the tab, which a stored check that came true can
	// supply.
	unproven := o.verdict == Pass || t.holds() && slices.Contains([]string{AlreadyTrue, Unattributed, NoEffect, NoVisibleEffect, Blocked}, o.reason)
	failed, doubtful := t.errors()
	switch standing := t.storedStanding(); {
	case standing == notMet:
		return t.decideNotStored(o, failed)
	case standing == metAnew && o.verdict == Pass:
		o.reason = Expected
	case standing == metAnew && unproven && doubtful:
		return outcome{verdict: Ambiguous, reason: MetWithErrors}
	case standing == metAnew && unproven:
		return t.heedWords(outcome{verdict: Pass, reason: Expected})
	case standing == metAnew && o.verdict == Fail && !t.plan.OnlyWaits():
		// Something was saved. A fail would invite the caller to repeat the action, so answer ambiguous.
		if failed {
			return outcome{verdict: Ambiguous, reason: MetWithErrors, hint: "The stored checks came true, so do not repeat the action, but it also caused an error."}
		}
		return outcome{verdict: Ambiguous, reason: UnexpectedChange, hint: "The stored checks came true, so do not repeat the action, but the tab does not show what you expected."}
	case standing == metBefore && unproven:
		return outcome{verdict: Ambiguous, reason: AlreadyTrue,
			hint: "The stored checks held before the action too, so they prove nothing. Check for something that the action changes."}
	case standing == metUnsure && unproven:
		return outcome{verdict: Ambiguous, reason: Unattributed,
			hint: "The stored checks hold, but their page did not load properly before the action, so they may have held already. Do not repeat the action."}
	}
	return o
}

func (t *Trial) decideNotStored(o outcome, failed bool) outcome {
	i := slices.IndexFunc(t.stored.pages, func(h storedCourse) bool { return h.standing == notMet })
	if i < 0 || t.stored.pages[i].last == nil && t.stored.pages[i].loading.IsZero() && !t.plan.OnlyWaits() {
		return outcome{verdict: Ambiguous, reason: StillPending} // The action's work left no time for a load.
	}
	page, last := t.plan.Stored[i], t.stored.pages[i].copy()
	read := page.fault(last) == ""
	switch {
	case o.reason == ValueRejected || o.reason == Unmet || o.reason == PageError || t.signedOut():
		return o
	case failed && read && !t.plan.OnlyWaits() && t.surelyLacks(page, last):
		return outcome{verdict: Fail, reason: PageError}
	case t.blocked != "":
		return outcome{verdict: Ambiguous, reason: NotStored} // Its hint is the page's refusal.
	}
	name := page.name(t.redact)
	hint := "A fresh load of " + name + " does not show it, so it may not have been saved, or not yet."
	if !read || !t.surelyLacks(page, last) {
		hint = "A fresh load of " + name + " could not tell whether it was saved: see checks."
	}
	if slices.ContainsFunc(t.dialogs, func(d Dialog) bool { return d.Type != "alert" && !d.Accepted }) {
		hint += " A dialog in the tab was dismissed."
	}
	if stops := t.stopsOf(last); stops != "" {
		hint += " The copy may not act, so these were stopped: " + t.text(stops, maxMessage) + "."
	}
	if last.Unrendered {
		hint += " It refuses to be framed, so its scripts were not run."
	}
	return outcome{verdict: Ambiguous, reason: NotStored, quote: o.quote, hint: hint + " Look before you repeat the action: {expect} with the same check looks again."}
}

// surelyLacks reports whether a check is unmet because of what the copy shows, and not merely because the copy is in
// doubt.
func (t *Trial) surelyLacks(page StoredPage, c Copy) bool {
	return slices.ContainsFunc(page.checks, func(k storedCheck) bool {
		doubt, unmet := page.unmet(k, c, t.rules)
		return unmet && doubt == ""
	})
}

func (h storedCourse) copy() Copy {
	if h.last == nil {
		return Copy{Problem: "it had not come to rest by the timeout"}
	}
	return *h.last
}

// waitStored joins the wait for the tab with that for the stored checks.
func (t *Trial) waitStored(wait time.Duration, now time.Time) time.Duration {
	switch {
	case len(t.plan.Stored) == 0 || t.lost || t.forbidden != "":
		return wait
	case len(t.stored.pages) < len(t.plan.Stored), slices.ContainsFunc(t.stored.pages, func(h storedCourse) bool { return t.wantsLoad(h, now) }):
		return untilObserved
	case t.plan.OnlyWaits() || !t.holds() || t.decide(now).reason == StillPending:
		return wait
	case working(t.work) || t.requestOpen():
		return min(wait, max(0, t.settleBy.Sub(now)))
	case t.decideInTab(now).verdict != Pass && wait == untilObserved:
		return 0 // The tab would go on waiting for a proof of its own, and the copies have settled the matter.
	}
	return wait
}

// reportStored adds the stored checks to a result.
func (t *Trial) reportStored(r *Result) {
	for i, h := range t.stored.pages {
		page, last := t.plan.Stored[i], h.copy()
		inCopy := Trial{plan: &Plan{Probes: page.Probes}, redact: t.redact}
		for _, k := range page.checks {
			doubt, unmet := page.unmet(k, last, t.rules)
			label, actual := k.label, doubt
			switch {
			case k.probe < len(last.Readings) && last.Readings[k.probe].Secret:
				label = cmp.Or(k.redacted, label)
			case unmet && doubt == "":
				actual = inCopy.actual(k.check, last.Readings[k.probe])
			}
			r.Checks = append(r.Checks, CheckResult{Check: Clip("stored "+t.text(page.Source, maxActual)+": "+t.redact.Secrets(label), maxMessage),
				OK: !unmet, Actual: t.text(actual, maxActual)})
		}
		r.Lacking = r.Lacking || t.surelyLacks(page, last)
		if last.Unrendered {
			r.Fallback = append(r.Fallback, page.name(t.redact)+" refuses to be framed, so it was fetched and parsed, and its scripts were not run")
		}
	}
}
