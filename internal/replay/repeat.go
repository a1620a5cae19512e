package replay

import (
	"cmp"
	"context"
	"slices"
	"time"

	"tabproof/internal/flow"
	"tabproof/verify"
)

const (
	// briefMS is how long the checks get when nothing is known to be on its way.
	briefMS = 150
	// patientMS is how long they get when the page may still be about to change.
	patientMS = 2000
	// firstCopyMS is how long stored checks get before the first round: enough for a slow page to come to rest.
	firstCopyMS = 6000
)

// repeat does the action until the step's checks hold, and says how often it did. If it has checks
// in the tab, those say when to stop, and its stored ones are read once, at the end.
func (p *player) repeat(ctx context.Context, s flow.Step) (verify.Result, int, error) {
	inTab := slices.DeleteFunc(slices.Clone(s.Expect), isStored)
	if len(inTab) == 0 || len(inTab) == len(s.Expect) {
		return p.rounds(ctx, s)
	}
	stored := slices.DeleteFunc(standalone(s), func(c verify.Check) bool { return !isStored(c) })
	s.Expect = inTab
	result, rounds, err := p.rounds(ctx, s)
	if err != nil || result.Verdict != verify.Pass || result.Reason == verify.Skipped {
		return result, rounds, err
	}
	checked, err := p.check(ctx, stored, s.TimeoutMS, true)
	checked.Checks = slices.Concat(result.Checks, checked.Checks)
	return result.CheckedBy(checked), rounds, err
}

func isStored(c verify.Check) bool { return c.Stored != "" }

// rounds is repeat for checks that are all in the tab, or all stored. Each round acts without the checks and then waits for them briefly: sent
// together, they would wait out the whole timeout on every page but the last.
func (p *player) rounds(ctx context.Context, s flow.Step) (result verify.Result, rounds int, err error) {
	// A check of an event, such as a request, sees only what its own action causes.
	together := slices.ContainsFunc(s.Expect, verify.Check.HasEvent)
	action, checks := s, []verify.Check(nil)
	if !together {
		action.Expect, checks = nil, standalone(s)
		if result, err = p.checkFirstPage(ctx, checks, s.TimeoutMS); err != nil || !result.NotYet() {
			return result, 0, err
		}
	}
	scrolls, lastEffect := s.Action == verify.ActionScroll, time.Now()
	for first := true; rounds < s.Repeat; first = false {
		if !first && p.mayPause() && !p.runner.Steps.Fits(s.Step, p.options.Until) {
			return result, rounds, errOutOfTime
		}
		acted, err := p.do(ctx, action)
		if err != nil || acted.Reason == verify.Skipped {
			return acted, rounds, err
		}
		// A Next button that is gone from the last page does not excuse checks that never held.
		action.Optional, p.top().mayBeDone = false, false
		if !acted.Idle() {
			lastEffect = time.Now()
		}
		// At the end of an endless list, a scroll does nothing until more has loaded.
		// Such a round is not counted, until nothing has come for a whole timeout.
		atEnd := scrolls && acted.Idle()
		gaveUp := atEnd && time.Since(lastEffect) >= p.timeout(s)
		if acted.Acted && (!atEnd || gaveUp) {
			rounds++
		}
		// {"action":"check"} sends nothing once its box is checked. Such a round is
		// not counted, so it must be the last, or the rounds would never end.
		nothingToSend := !acted.Acted && !acted.RanOut()
		switch {
		case together && !nothingToSend && (acted.Idle() || acted.Reason == verify.UnexpectedChange || acted.NotYet()):
			result = acted
			continue
		case together, acted.Verdict != verify.Pass && !acted.Idle() && !acted.RanOut():
			return acted, rounds, nil
		}
		last := rounds == s.Repeat || gaveUp || nothingToSend
		checked, err := p.check(ctx, checks, waitAfter(s, acted, last), last)
		if err != nil {
			return checked, rounds, err
		}
		if result = acted.CheckedBy(checked); !result.NotYet() || last || len(result.Late) > 0 {
			break
		}
	}
	return result, rounds, nil
}

// waitAfter returns the timeout_ms of the checks that follow a round. Going on
// while a page still loads could skip the one that is wanted, or send a write twice.
func waitAfter(s flow.Step, acted verify.Result, last bool) int {
	unsettled := func(r verify.RequestResult) bool {
		return r.Pending || acted.Idle() && verify.Request{Method: r.Method}.IsWrite()
	}
	switch {
	case last || isStored(s.Expect[0]) || slices.ContainsFunc(acted.Requests, unsettled):
		return s.TimeoutMS
	case acted.Idle() && s.Action != verify.ActionScroll:
		return patientMS
	}
	return briefMS
}

// standalone returns a step's checks in a form that needs no action. One such
// as {"read":"text","eq":"9"} reads the step's target, and must then name it.
func standalone(s flow.Step) []verify.Check {
	checks := slices.Clone(s.Expect)
	for i := range checks {
		if new(verify.Plan).AddChecks(checks[i:i+1]) != nil {
			checks[i].Of = s.Target
		}
	}
	return checks
}

// checkFirstPage looks before the first round, since what is wanted may be there already.
func (p *player) checkFirstPage(ctx context.Context, checks []verify.Check, timeoutMS int) (verify.Result, error) {
	if isStored(checks[0]) {
		return p.check(ctx, checks, min(cmp.Or(timeoutMS, firstCopyMS), firstCopyMS), false)
	}
	result, err := p.check(ctx, checks, briefMS, false)
	if err == nil && result.Verdict == verify.Pass {
		// {"no_text":"Unread"} also holds while the list is still loading, so
		// a pass is taken only from a look that has time to wait for that.
		return p.check(ctx, checks, patientMS, false)
	}
	return result, err
}

// check waits for the checks alone. Before the last round they are expected to
// miss, so those results stay out of the trace, where they would show as failures.
func (p *player) check(ctx context.Context, checks []verify.Check, timeoutMS int, last bool) (verify.Result, error) {
	if !last {
		options := p.options
		options.Unrecorded = true
		if result, err := p.runner.Steps.Expect(ctx, p.tab, checks, timeoutMS, options); err == nil || ctx.Err() != nil {
			// A copy that could not be read is no reason for another round, which may send a write twice.
			if result.Reason == verify.NotStored && result.Lacking {
				result.Verdict, result.Reason = verify.Fail, verify.Unmet
			}
			return result, err
		}
		// The page was too busy to answer so soon. It gets a step's usual time.
		timeoutMS = 0
	}
	return p.runner.Steps.Expect(ctx, p.tab, checks, timeoutMS, p.options)
}
