package program

import (
	"context"
	"reflect"
	"slices"
	"time"

	"tabproof/desktop"
	"tabproof/verify"
)

// AT-SPI does not say why something changed. What stands in for a cause is
// history: an object that changes by itself, such as a clock or a progress bar,
// is restless, and its changes during a step are the background's.
const (
	// surveyTime is how long a program is heard before its first step, so that
	// a clock with seconds has ticked.
	surveyTime = 1100 * time.Millisecond
	// Events closer than burstGap are one change.
	burstGap = 30 * time.Millisecond
	// promptReply is how soon after an action a change is taken for its answer.
	promptReply = 80 * time.Millisecond
	// loneHold is how long one change keeps an object restless. A rhythm keeps it
	// for three beats, within the next two bounds.
	loneHold, leastHold, mostHold = 2500 * time.Millisecond, time.Second, 200 * time.Second
	// startedBeats is how many changes in one step show that its action has set
	// an object going.
	startedBeats = 3
	maxPulses    = 5000
)

// restlessness is the history of a program's changes. Its zero value is ready.
type restlessness struct {
	pulses map[desktop.Event]*pulse
	// actedAt is when the current step's action ended, and zero between steps.
	actedAt time.Time
	// sending is set while an action is being sent.
	sending bool
	// background is what was restless when the current step began.
	background map[desktop.Event]bool
}

type pulse struct {
	last, until time.Time
	gap         time.Duration
	// unprompted counts the changes since the object was last at rest, and
	// inStep those in the current step.
	unprompted, inStep int
}

// note records a change, and reports whether it is the current step's background.
func (r *restlessness) note(event desktop.Event, now time.Time) (background bool) {
	p := r.pulse(event, now)
	if p == nil || now.Sub(p.last) < burstGap {
		return r.background[event]
	}
	gap, restless := now.Sub(p.last), now.Before(p.until)
	hold := loneHold
	if steady := (gap - p.gap).Abs() < gap/5; gap < loneHold || steady {
		hold = min(max(3*gap, leastHold), mostHold)
	}
	p.last, p.gap = now, gap
	if !restless {
		p.unprompted = 0
	}
	inStep := r.sending || !r.actedAt.IsZero()
	prompted := r.sending || now.Sub(r.actedAt) < promptReply
	if inStep && !r.sending {
		p.inStep++
	}
	// A label that happened to change once must not stay restless for as long
	// as steps keep changing it.
	if !inStep || p.inStep >= startedBeats || restless && (!prompted || p.unprompted > 1) {
		if until := now.Add(hold); until.After(p.until) {
			p.until = until
		}
		p.unprompted++
	}
	return r.background[event]
}

func (r *restlessness) pulse(event desktop.Event, now time.Time) *pulse {
	if r.pulses == nil {
		r.pulses = map[desktop.Event]*pulse{}
	}
	if r.pulses[event] == nil && len(r.pulses) >= maxPulses {
		for other, p := range r.pulses {
			if now.After(p.until) {
				delete(r.pulses, other)
			}
		}
	}
	if r.pulses[event] == nil && len(r.pulses) < maxPulses {
		r.pulses[event] = &pulse{}
	}
	return r.pulses[event]
}

// begin starts a step, and returns its background, which must not be changed.
// own is an object that the action sets, so that its changes always count.
func (r *restlessness) begin(now time.Time, own desktop.ID) map[desktop.Event]bool {
	r.background, r.sending = map[desktop.Event]bool{}, true
	for event, p := range r.pulses {
		if p.inStep = 0; now.Before(p.until) && (own == desktop.ID{} || event.Source != own) {
			r.background[event] = true
		}
	}
	return r.background
}

func (r *restlessness) sent(now time.Time) { r.sending, r.actedAt = false, now }

func (r *restlessness) end() { r.sending, r.actedAt, r.background = false, time.Time{}, nil }

// Survey waits, once in a program's life, until its clocks have had time to
// show themselves. A step does so itself, but only within its timeout. It
// returns at once if the steps' verdicts rest on their targets alone.
func (p *Program) Survey(ctx context.Context, steps ...verify.Step) {
	if slices.ContainsFunc(steps, func(s verify.Step) bool {
		plan, err := verify.Compile(s)
		return err == nil && p.Supports(&plan) == nil && needsSurvey(&plan)
	}) {
		p.survey(ctx, surveyTime)
	}
}

func (p *Program) survey(ctx context.Context, most time.Duration) {
	if rest := time.Until(p.shown().Add(surveyTime)); rest > 0 {
		pause(ctx, min(rest, most))
	}
}

func needsSurvey(plan *verify.Plan) bool {
	elsewhere := func(probe verify.Probe) bool { return !probe.Subject && !reflect.DeepEqual(probe.Of, plan.Target) }
	return !plan.OnlyWaits() && (!setsTarget(plan) || len(plan.Probes) == 0 || slices.ContainsFunc(plan.Probes, elsewhere))
}

// setsTarget reports whether the action is about the target's own value or state.
func setsTarget(plan *verify.Plan) bool {
	traits := plan.Traits()
	return traits.Sets != "" || traits.Edits
}
