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
	// initial counts its text's occurrences before the action, and met those when it last held.
	initial, met tally
	// renewed is set when the action added an occurrence of a text that was there,
	// and moved while the text stands in a new place that the action brought it to.
	renewed, moved bool
	// denial is the negation that the newest occurrence came under, if any.
	denial string
	// toast is set when a timer ended the check after it had held long enough.
	toast bool
	cause Cause // of its last turn to true
}

func (t *Trial) addSample(s Sample, now time.Time) {
	t.samplePaste(s)
	allHeld := t.holds()
	for i, c := range t.plan.checks {
		if i == len(t.courses) {
			// A check that joins a resumed step has no "before", so it earns nothing by holding.
			fresh := course{since: now}
			if c.probe >= 0 {
				r := s.Readings[c.probe]
				fresh.first, fresh.last, fresh.ok, fresh.always = r, r, c.holds(r), c.holds(r)
				fresh.initial = c.tally(r)
				fresh.met = fresh.initial
			}
			t.courses = append(t.courses, fresh)
		} else if c.probe >= 0 {
			r := s.Readings[c.probe]
			if len(r.Editable) > 0 && t.opensEditors(t.courses[i].first) {
				r = r.withEditors()
			}
			t.courses[i].advance(c, r, s, allHeld, now)
		}
	}
	if s.Cause != Background {
		t.lastActivity = now
	}
}

func (h *course) advance(c check, r Reading, s Sample, allHeld bool, now time.Time) {
	ok := c.holds(r)
	switch {
	case ok && !h.ok:
		h.since, h.cause, h.toast = now, s.Cause, false
	case !ok && h.ok:
		lasted := now.Sub(h.since) >= ToastMS*time.Millisecond-toastSlack
		h.toast = allHeld && c.presence && !h.stale() && s.TimerMS >= ToastMS && lasted
		h.always = false
	}
	if ok {
		h.follow(c, r, s)
	}
	h.ok, h.last = ok, r
}

// follow notes what a sample has done to the occurrences of a text that is there.
func (h *course) follow(c check, r Reading, s Sample) {
	if c.words == "" {
		return
	}
	before, now := h.met, c.tally(r)
	if h.met = now; !h.ok {
		before = tally{whole: true}
	}
	byAction := h.ok && s.Cause == ByAction
	switch {
	case now.gained(before):
		// For contains, "Saved" that grows into "Saved, Saved" is no news, but "Not saved" that turns into "saved" is.
		if h.denial = ""; byAction && (c.counts || before.plain == 0) {
			h.renewed, h.cause = true, ByAction
		}
	case now.negated > before.negated && s.Cause != Background:
		h.denial = now.negation
	case byAction && c.counts && now.whole && r.Count < h.last.Count && s.TimerMS < ToastMS && slices.Equal(r.Found, h.first.Found):
		// All is as it was: the new row was taken back, or the old one was only drawn again.
		h.renewed = false
	}
	h.moved = c.moved(h.first, r) && (h.moved || s.Cause == ByAction && c.moved(h.last, r))
	if h.moved && byAction {
		h.cause = ByAction
	}
}

// stale reports whether the check has held all along, with nothing new to show for the action.
func (h *course) stale() bool { return h.always && !h.renewed && !h.moved }

func (t *Trial) updateEvents() {
	for i := range t.courses {
		switch c, h := t.plan.checks[i], &t.courses[i]; {
		case c.event != "":
			h.ok, h.cause = t.happened(c)
		case len(h.last.Editable) > 0 && t.opensEditors(h.first):
			// Text in editors counts on a page that the action opened. The news of a pushState arrives after the
			// sample of the new page, so count that sample again with its editors.
			h.advance(c, h.last.withEditors(), Sample{Cause: ByAction}, false, t.lastSeen)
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
		c := t.plan.checks[i]
		if c.own || c.ofValue && h.always {
			continue
		}
		// A page that is drawn by its script lacks the text for a moment when it loads again.
		redrawn := c.counts && t.reloaded() && h.first.Count > 0 && !h.moved && !h.toast && !h.met.gained(h.initial)
		if h.denial != "" || !h.stale() && !redrawn {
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
