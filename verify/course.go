package verify

import (
	"slices"
	"time"
)

// This file keeps the history of each check.

// ToastMS is how long a notice must stay before a timer of the action's removes
// it, for the notice to count as shown. A shorter one is a flash that was taken back.
const ToastMS = 500

// toastSlack allows for the jitter with which observations arrive.
const toastSlack = 100 * time.Millisecond

// course is the history of one check.
type course struct {
	first, last Reading
	ok          bool
	since       time.Time
	// always is set while the check has held from before the action.
	always bool
	// renewed is set when the action added an occurrence of a text that was there.
	renewed bool
	// toast is set when a timer ended the check after it had held long enough.
	toast bool
	cause Cause // of its last turn to true
}

func (t *Trial) addSample(s Sample, now time.Time) {
	allHeld := t.holds()
	for i, c := range t.plan.checks {
		if i == len(t.courses) {
			// A check that joins a resumed step has no "before", so it earns nothing by holding.
			fresh := course{since: now}
			if c.probe >= 0 {
				r := s.Readings[c.probe]
				fresh.first, fresh.last, fresh.ok, fresh.always = r, r, c.holds(r), c.holds(r)
			}
			t.courses = append(t.courses, fresh)
		} else if c.probe >= 0 {
			t.courses[i].advance(c, s, allHeld, now)
		}
	}
	if s.Cause != Background {
		t.lastActivity = now
	}
}

func (h *course) advance(c check, s Sample, allHeld bool, now time.Time) {
	r := s.Readings[c.probe]
	ok := c.holds(r)
	switch {
	case ok && !h.ok:
		h.since, h.cause, h.toast = now, s.Cause, false
	case !ok && h.ok:
		lasted := now.Sub(h.since) >= ToastMS*time.Millisecond-toastSlack
		h.toast = allHeld && c.presence && (!h.always || h.renewed) && s.TimerMS >= ToastMS && lasted
		h.always = false
	case c.counts && r.Count > h.last.Count && s.Cause == ByAction:
		h.renewed, h.cause = true, ByAction
	}
	h.ok, h.last = ok, r
}

func (t *Trial) updateEvents() {
	for i := range t.courses {
		if c := t.plan.checks[i]; c.event != "" {
			t.courses[i].ok, t.courses[i].cause = t.happened(c)
		}
	}
}

// holds reports whether every check holds now. It does with no checks.
func (t *Trial) holds() bool {
	return len(t.courses) == len(t.plan.checks) && !slices.ContainsFunc(t.courses, func(c course) bool { return !c.ok && !c.toast })
}

// alreadyTrue reports whether the caller's checks would have passed without the action.
func (t *Trial) alreadyTrue() bool {
	if t.plan.Navigates() && t.work.Navigated {
		return false
	}
	asked := false
	for i, h := range t.courses {
		if c := t.plan.checks[i]; c.own || c.ofValue && h.always {
			continue
		}
		if !h.always || h.renewed {
			return false
		}
		asked = true
	}
	return asked
}

// unattributed reports whether something else made a check true, while the
// action did nothing that could have led to that out of sight.
func (t *Trial) unattributed() bool {
	if t.work.Messaged || t.work.Navigated || t.anyRequest(func(r request) bool { return r.Cause == ByAction && r.IsWrite() }) {
		return false
	}
	for i, h := range t.courses {
		if !t.plan.checks[i].ofValue && !h.always && h.cause != ByAction {
			return true
		}
	}
	return false
}
