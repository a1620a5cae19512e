package replay

import (
	"context"
	"fmt"
	"slices"
	"time"

	"tabproof/internal/flow"
	"tabproof/verify"
)

const (
	// glanceMS is how long the checks get when nothing is known to be on its way.
	glanceMS = 150
	// lateMS is how long they get after a round that has shown nothing yet.
	lateMS = 2000
)

// repeat does the action until the step's checks hold. Each round acts without
// them and then looks, since a step whose checks are unmet would wait out its
// whole timeout on every page but the last.
func (p *Player) repeat(ctx context.Context, s flow.Step) (result verify.Result, note string, err error) {
	rounds := 0
	defer func() { note = fmt.Sprintf(" (done %d of at most %d times)", rounds, s.Repeat) }()
	action, look, canLook := split(s)
	if canLook {
		// What is wanted may be on the first page.
		if result, err = p.look(ctx, look, glanceMS, false); err == nil && result.Verdict == verify.Pass {
			// A glance is too short to wait for a list that is still loading.
			result, err = p.look(ctx, look, lateMS, false)
		}
		if err != nil || result.Reason != "unmet" {
			return result, "", err
		}
	}
	moved := time.Now()
	for rounds < s.Repeat {
		acted, err := p.do(ctx, action)
		if err != nil {
			return acted, "", err
		}
		idle := acted.Reason == "no_effect" || acted.Reason == "no_visible_effect"
		// At the end of an endless list, a scroll does nothing until more has loaded.
		if waiting := idle && s.Action == "scroll" && time.Since(moved) < p.timeout(s); !waiting && acted.Acted {
			rounds++
		}
		if !idle {
			moved = time.Now()
		}
		ranOut := !acted.Acted && slices.Contains([]string{"not_found", "disabled"}, acted.Reason)
		switch {
		case !canLook && (idle || acted.Reason == "unexpected_change"):
			result = acted
			continue
		case !canLook, acted.Verdict != verify.Pass && !idle && !ranOut:
			return acted, "", nil
		}
		wait := glanceMS
		last := rounds == s.Repeat || idle && s.Action == "scroll" && time.Since(moved) >= p.timeout(s)
		// Going on while a page still loads could skip the one that is wanted, or send a write twice.
		open := func(r verify.RequestResult) bool {
			return r.Pending || idle && verify.Request{Method: r.Method}.IsWrite()
		}
		if last || slices.ContainsFunc(acted.Requests, open) {
			wait = s.TimeoutMS
		} else if idle && s.Action != "scroll" {
			wait = lateMS
		}
		if result, err = p.look(ctx, look, wait, last); err != nil {
			return result, "", err
		}
		if result = merge(acted, result, ranOut); result.Reason != "unmet" || last || len(result.Late) > 0 {
			break
		}
	}
	return result, "", nil
}

// split parts a step into its action and its checks. A check of an event, such
// as a request, can only be made with the action.
func split(s flow.Step) (action flow.Step, look []verify.Check, canLook bool) {
	look = slices.Clone(s.Expect)
	for i, c := range look {
		if c.Request != nil || c.Dialog != nil || c.Download != nil || c.NewTab != nil {
			return s, nil, false
		}
		// Without its action, a check no longer has the step's target to default to.
		if new(verify.Plan).AddChecks(look[i:i+1]) != nil {
			look[i].Of = s.Target
		}
	}
	s.Expect = nil
	return s, look, true
}

func (p *Player) look(ctx context.Context, checks []verify.Check, timeoutMS int, last bool) (verify.Result, error) {
	if !last {
		// It is expected to miss, so it is no failure for the trace.
		options := p.Options
		options.Unrecorded = true
		if result, err := p.Runner.Expect(ctx, p.tab, checks, timeoutMS, options); err == nil || ctx.Err() != nil {
			return result, err
		}
		// A page too busy to answer so soon gets a step's usual time.
		timeoutMS = 0
	}
	return p.Runner.Expect(ctx, p.tab, checks, timeoutMS, p.Options)
}

// merge gives the look's verdict with the evidence of the action before it.
func merge(acted, looked verify.Result, ranOut bool) verify.Result {
	acted.Checks, acted.Late = looked.Checks, append(acted.Late, looked.Late...)
	if ranOut && looked.Verdict != verify.Pass {
		acted.Hint = "the checks never held, and the action cannot be repeated: " + acted.Hint
		return acted
	}
	acted.Verdict, acted.Reason, acted.Hint, acted.Candidates = looked.Verdict, looked.Reason, looked.Hint, nil
	if looked.Reason == "unmet" {
		acted.Hint = "the checks did not hold after any round; raise repeat if there is further to go"
	}
	return acted
}
