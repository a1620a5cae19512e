package verify

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// outcome is a row of the verdict table.
type outcome struct {
	verdict Verdict
	reason  string
	// hint, if set, replaces the one that goes with the reason.
	hint string
	// quote is page text that goes before the hint.
	quote string
}

// decide applies the verdict table. The first row that fits decides; row 1 is
// a Refusal, which never reaches a trial.
func (t *Trial) decide(now time.Time) outcome {
	return t.withinReach(t.withStored(t.withinSight(t.decideInTab(now))))
}

func (t *Trial) decideInTab(now time.Time) outcome {
	switch {
	case t.lost:
		return outcome{verdict: Ambiguous, reason: TabLost}
	case t.forbidden != "":
		return outcome{verdict: Fail, reason: OriginBlocked}
	case t.plan.OnlyWaits() && t.holds() && t.negated():
		return outcome{verdict: Ambiguous, reason: Negated}
	case t.plan.OnlyWaits() && t.holds():
		return outcome{verdict: Pass, reason: Expected}
	case t.plan.OnlyWaits():
		return outcome{verdict: Fail, reason: Unmet}
	case t.pending():
		return outcome{verdict: Ambiguous, reason: StillPending}
	}
	o := t.decideUnchecked()
	if len(t.plan.checks) > 0 {
		o = t.decideChecked()
	}
	o = t.heedMocks(t.heedWords(o))
	// A pass promises to have seen any write that starts within a second. With
	// timeout_ms:300, setTimeout(save, 800) would otherwise pass before it saves.
	early := t.work.Busy && now.Sub(t.actedAt) < time.Second && !t.passesAtLoad()
	switch {
	case o.verdict == Pass && !t.proven() && (early || now.Before(t.debounceUntil())):
		return outcome{verdict: Ambiguous, reason: StillPending}
	case o.verdict == Fail && t.retryMayFollow():
		return outcome{verdict: Ambiguous, reason: StillPending,
			hint: "A request failed, and the {page} has set a timer that may send it again. " + keepWaiting}
	}
	return o
}

// heedWords lets what the page says, and where it has led, withhold a pass or explain the lack of one.
func (t *Trial) heedWords(o outcome) outcome {
	unexplained := o.reason == UnexpectedChange || o.reason == AlreadyTrue || o.reason == NoVisibleEffect
	if o.verdict != Pass && o.reason != Negated && !unexplained {
		return o
	}
	if t.signedOut() {
		if t.passesAtLoad() && t.plan.Action == ActionOpen {
			o.hint = "It was redirected to a sign-in page."
			return o
		}
		if o.reason == UnexpectedChange {
			return outcome{verdict: Ambiguous, reason: UnexpectedChange, hint: hints[SignedOut]}
		}
		return outcome{verdict: Ambiguous, reason: SignedOut}
	}
	if m, shown := t.errorShown(); shown && o.reason != Negated {
		if o.verdict == Pass {
			o = outcome{verdict: Ambiguous, reason: ErrorShown}
		}
		says := strconv.Quote(t.text(strings.TrimSuffix(m.Text, "."), maxActual))
		if m.marksField() {
			says = "that the field " + says + " is invalid"
		}
		o.quote = "The page says " + says + ". "
	}
	return o
}

func (t *Trial) pending() bool {
	switch {
	case !t.work.Delivered || t.work.Loading:
		return true
	case t.passesAtLoad():
		return false
	case t.writePending() || t.unanswered():
		return true
	case len(t.plan.checks) == 0:
		_, visible := t.effects()
		return !visible && t.requestOpen() || t.showsWaiting()
	}
	return (!t.holds() || t.checksAbsence()) && t.requestOpen() || !t.holds() && t.downloading()
}

func (t *Trial) decideChecked() outcome {
	if o, ok := t.decideValue(); ok {
		return o
	}
	failed, doubtful := t.errors()
	holds := t.holds()
	effect, _ := t.effects()
	switch {
	case !holds && t.cameTrue && failed:
		return outcome{verdict: Fail, reason: Reverted}
	case !holds && t.cameTrue:
		return outcome{verdict: Ambiguous, reason: Reverted}
	case !holds && failed:
		return outcome{verdict: Fail, reason: PageError}
	case holds && failed:
		return outcome{verdict: Ambiguous, reason: MetWithErrors}
	case holds && t.alreadyTrue():
		return outcome{verdict: Ambiguous, reason: AlreadyTrue}
	case holds && doubtful:
		return outcome{verdict: Ambiguous, reason: MetWithErrors}
	case holds && t.negated():
		return outcome{verdict: Ambiguous, reason: Negated}
	case holds && t.unattributed():
		return outcome{verdict: Ambiguous, reason: Unattributed}
	case holds:
		return outcome{verdict: Pass, reason: Expected}
	case effect || doubtful:
		return outcome{verdict: Ambiguous, reason: UnexpectedChange, hint: t.keysHint()}
	}
	return outcome{verdict: Fail, reason: NoEffect, hint: t.keysHint()}
}

func (t *Trial) decideUnchecked() outcome {
	failed, doubtful := t.errors()
	effect, visible := t.effects()
	dismissed := slices.ContainsFunc(t.dialogs, func(d Dialog) bool { return d.Type != "alert" && !d.Accepted })
	switch {
	case failed:
		return outcome{verdict: Fail, reason: PageError}
	case dismissed || t.blocked != "":
		return outcome{verdict: Ambiguous, reason: Blocked}
	case t.reloadedOnly() && t.plan.Chord.Key != "F5" && len(t.downloads)+len(t.newTabs)+len(t.dialogs) == 0:
		return outcome{verdict: Ambiguous, reason: NoVisibleEffect,
			hint: "The same page was loaded again, and it reads as it did. " + toBeSure}
	case visible && doubtful:
		return outcome{verdict: Ambiguous, reason: MetWithErrors}
	case visible:
		if o, doubted := t.doubtPaste(); doubted {
			return o
		}
		return outcome{verdict: Pass, reason: Changed}
	case effect || doubtful:
		return outcome{verdict: Ambiguous, reason: NoVisibleEffect}
	}
	return outcome{verdict: Ambiguous, reason: NoEffect}
}

// errors reports whether there is an error of the action's, and one of unknown cause.
func (t *Trial) errors() (failed, doubtful bool) {
	note := func(cause Cause) {
		failed, doubtful = failed || cause == ByAction, doubtful || cause == Unknown
	}
	for _, log := range t.logs {
		if log.IsError() && !t.ownsUp() {
			note(log.Cause)
		}
	}
	for _, r := range t.requests {
		note(t.blame(r))
	}
	if t.evictedError || t.downloadFailed() {
		note(Unknown)
	}
	return failed, doubtful
}

// effects reports whether the action did anything, and anything that shows.
func (t *Trial) effects() (effect, visible bool) {
	visible = t.work.Navigated || len(t.downloads) > 0 || len(t.newTabs) > 0 ||
		slices.ContainsFunc(t.changes, func(c Change) bool { return c.Visible }) ||
		slices.ContainsFunc(t.dialogs, func(d Dialog) bool { return d.Type == "alert" })
	effect = visible || t.work.Messaged || t.blocked != "" || len(t.changes) > 0 || len(t.dialogs) > 0 ||
		slices.ContainsFunc(t.logs, func(l Log) bool { return l.Cause == ByAction }) ||
		t.anyRequest(func(r request) bool { return r.Cause == ByAction })
	return effect, visible
}

// happened reports whether the event that c looks for took place, and by whom.
func (t *Trial) happened(c check) (ok bool, cause Cause) {
	switch c.event {
	case "dialog":
		ok = slices.ContainsFunc(t.dialogs, func(d Dialog) bool { return strings.Contains(Normalize(d.Message), Normalize(c.pattern)) })
	case "download":
		ok = slices.ContainsFunc(t.downloads, func(d Download) bool {
			return d.Done && d.Failure == "" && (strings.Contains(Normalize(d.Name), Normalize(c.pattern)) || urlContains(d.URL, c.pattern))
		})
	case "new_tab":
		ok = slices.ContainsFunc(t.newTabs, func(n NewTab) bool { return urlContains(n.URL, c.pattern) })
	default:
		if i := t.proofOf(c); i >= 0 {
			return true, t.requests[i].Cause
		}
		return false, ""
	}
	return ok, ByAction
}

func (t *Trial) checksAbsence() bool {
	return slices.ContainsFunc(t.plan.checks, func(c check) bool { return c.absence })
}

func (t *Trial) passesAtLoad() bool { return t.plan.Navigates() && !t.checked() }
