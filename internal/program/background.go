package program

import (
	"context"
	"reflect"
	"slices"
	"time"

	"tabproof/desktop"
	"tabproof/verify"
)

// AT-SPI does not say why something changed, so history stands in for a cause. An object that has
// lately changed with no action to prompt it, such as a clock or a progress bar, is self-changing,
// and its changes during a step count as background. Without this, a ticking clock would give a
// click on a dead button the verdict pass/changed.
const (
	// learnTime is how long a program is listened to before its first step, so that a clock with
	// seconds has ticked.
	learnTime = 1100 * time.Millisecond
	// Events closer than burstGap are one change.
	burstGap = 30 * time.Millisecond
	// promptReply is how soon after an action a change is taken for its answer.
	promptReply = 80 * time.Millisecond
	// An object counts as self-changing for loneHold after a single change. If it changes quickly
	// or at a steady interval, it counts for three intervals, but for no less than leastHold and
	// no more than mostHold.
	loneHold, leastHold, mostHold = 2500 * time.Millisecond, time.Second, 200 * time.Second
	// startedAfter is how many changes within one step show that the action has set an object
	// going, as Start does a progress bar. It is background to the next step.
	startedAfter  = 3
	maxActivities = 5000
)

// changeLog is the history of a program's changes. Its zero value is ready.
type changeLog struct {
	activities map[desktop.Event]*activity
	// actedAt is when the current step's action ended, and zero between steps.
	actedAt time.Time
	// sending is set while an action is being sent.
	sending bool
	// background is what was self-changing when the current step began.
	background map[desktop.Event]bool
}

// activity is the history of one kind of event on one object.
type activity struct {
	// last is its latest change, and gap the time from the one before.
	last time.Time
	gap  time.Duration
	// until is when it stops counting as self-changing.
	until time.Time
	// unprompted counts the changes that have kept it self-changing, and inStep those in the
	// current step.
	unprompted, inStep int
}

// note records a change, and reports whether it is the current step's background.
func (r *changeLog) note(event desktop.Event, now time.Time) (background bool) {
	p := r.activityOf(event, now)
	if p == nil || now.Sub(p.last) < burstGap {
		return r.background[event]
	}
	gap, selfChanging := now.Sub(p.last), now.Before(p.until)
	hold := loneHold
	if steady := (gap - p.gap).Abs() < gap/5; gap < loneHold || steady {
		hold = min(max(3*gap, leastHold), mostHold)
	}
	p.last, p.gap = now, gap
	if !selfChanging {
		p.unprompted = 0
	}
	inStep := r.sending || !r.actedAt.IsZero()
	prompted := r.sending || now.Sub(r.actedAt) < promptReply
	if inStep && !r.sending {
		p.inStep++
	}
	// A change that promptly follows an action does not extend the time, unless the object has
	// changed by itself more than once. Otherwise a status label that once changed unasked would
	// stay background for as long as steps kept changing it, and those steps would never pass.
	if !inStep || p.inStep >= startedAfter || selfChanging && (!prompted || p.unprompted > 1) {
		if until := now.Add(hold); until.After(p.until) {
			p.until = until
		}
		p.unprompted++
	}
	return r.background[event]
}

func (r *changeLog) activityOf(event desktop.Event, now time.Time) *activity {
	if r.activities == nil {
		r.activities = map[desktop.Event]*activity{}
	}
	if r.activities[event] == nil && len(r.activities) >= maxActivities {
		for other, p := range r.activities {
			if now.After(p.until) {
				delete(r.activities, other)
			}
		}
	}
	if r.activities[event] == nil && len(r.activities) < maxActivities {
		r.activities[event] = &activity{}
	}
	return r.activities[event]
}

// begin starts a step, and returns its background, which must not be changed.
// own is an object that the action sets, so that its changes always count.
func (r *changeLog) begin(now time.Time, own desktop.ID) map[desktop.Event]bool {
	r.background, r.sending = map[desktop.Event]bool{}, true
	for event, p := range r.activities {
		if p.inStep = 0; now.Before(p.until) && (own == desktop.ID{} || event.Source != own) {
			r.background[event] = true
		}
	}
	return r.background
}

func (r *changeLog) sent(now time.Time) { r.sending, r.actedAt = false, now }

func (r *changeLog) end() { r.sending, r.actedAt, r.background = false, time.Time{}, nil }

// LearnBackground waits, once in a program's life, until its clocks have had time to tick. Arm
// would wait too, but out of the step's timeout. It returns at once if the steps check only their
// own targets, where a clock cannot mislead them.
func (p *Program) LearnBackground(ctx context.Context, steps ...verify.Step) {
	if slices.ContainsFunc(steps, func(s verify.Step) bool {
		plan, err := verify.Compile(s)
		return err == nil && p.Supports(&plan) == nil && needsBackground(&plan)
	}) {
		p.learn(ctx, learnTime)
	}
}

func (p *Program) learn(ctx context.Context, most time.Duration) {
	if rest := time.Until(p.shown().Add(learnTime)); rest > 0 {
		pause(ctx, min(rest, most))
	}
}

// needsBackground reports whether a change elsewhere in the program could decide the verdict.
func needsBackground(plan *verify.Plan) bool {
	elsewhere := func(probe verify.Probe) bool { return !probe.Subject && !reflect.DeepEqual(probe.Of, plan.Target) }
	return !plan.OnlyWaits() && (!setsTarget(plan) || len(plan.Probes) == 0 || slices.ContainsFunc(plan.Probes, elsewhere))
}

// setsTarget reports whether the action is about the target's own value or state.
func setsTarget(plan *verify.Plan) bool {
	traits := plan.Traits()
	return traits.Sets != "" || traits.Edits
}
