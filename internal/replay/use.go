package replay

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"tabproof/internal/flow"
	"tabproof/verify"
)

// use starts the flow that s names. The step ends when leave takes that flow off the stack.
func (p *player) use(ctx context.Context, f *part, s flow.Step) {
	used := &part{place: f.within(*s.Used, p.flow.baseURL), scope: f.scope.Enter(s), steps: s.Used.AllSteps(), cleansUp: f.cleansUp || f.inFinally()}
	if s.Once && p.shared != nil && p.flow.App == "" {
		run, publish, err := p.shared.claim(ctx, used.Identity()+" "+used.base+" "+used.scope.Inputs(), p.retry)
		if used.publish = publish; publish == nil {
			p.record(ctx, f, p.reuse(ctx, used, run, err))
			return
		}
	}
	// A flow that is nothing but this step would pass with nothing done.
	used.mayBeDone = s.Once && p.shared == nil && f.next+1 < len(f.Flow.Steps)
	p.parts = append(p.parts, used)
	p.setUpFlow(ctx, used)
}

// leave ends the innermost flow, and with it the step that used it.
func (p *player) leave(ctx context.Context) {
	f := p.top()
	p.undoConditions(ctx, f)
	if p.parts = p.parts[:len(p.parts)-1]; len(p.parts) == 0 {
		return
	}
	done := f.asStep()
	if f.publish != nil {
		done = p.share(ctx, f, done)
	}
	p.top().saved = append(p.top().saved, f.saved...)
	p.record(ctx, p.top(), done)
}

// asStep returns how a used flow ended, as the step that used it. A failure is named with its file and step.
func (f *part) asStep() played {
	done := played{Result: f.Result, err: f.err}
	done.Steps = nil
	switch cause, explained := errors.AsType[*verify.Error](f.err); {
	case explained:
		done.err = verify.Errorf(cause.Reason, "%s: %s", f.Label(), cause.Hint)
	case f.hasFailed():
		done.inner = f.Label() + ", " + f.headline(len(f.Flow.Steps))
	case f.mayBeDone && f.Reason == verify.Skipped:
		done.note = " (its first target is absent, so it is taken as done)"
	case len(f.saved) > 0:
		done.note = "; saved " + strings.Join(f.saved, ", ")
	}
	// The lines of its steps are left out, and this must not be lost with them.
	if slices.ContainsFunc(f.Steps, func(line string) bool { return strings.Contains(line, "; mocked:true") }) &&
		!slices.ContainsFunc(f.Requests, func(r verify.RequestResult) bool { return r.Mocked }) {
		done.note += "; mocked:true"
	}
	return done
}

// patienceForSignIn is how long a flow that may be done already waits for its first target. A slow
// form must not be taken for none, but a page that sent the tab elsewhere is not going to show one.
func (p *player) patienceForSignIn(s flow.Step) time.Duration {
	if p.top().redirected {
		return optionalWait
	}
	return p.timeout(s)
}

// foundDone ends a flow with once whose work an earlier call has done, and reports whether it did. An
// agent that is signed in finds no sign-in form, or is sent on from its page, and must not fail for that.
func (p *player) foundDone(f *part, s flow.Step, done played) bool {
	if !f.mayBeDone || done.err != nil {
		return false
	}
	opens := s.Action == verify.ActionOpen
	if opens {
		f.redirected = done.Redirected != nil && *done.Redirected
	}
	sentOn := opens && f.redirected && done.Reason == verify.UnexpectedChange
	if !sentOn && (done.Reason != verify.Skipped || s.Optional) {
		f.mayBeDone = opens || s.Optional || s.Action == flow.Expect
		return false
	}
	f.Result, f.next = verify.Unneeded(verify.Skipped), len(f.steps)
	return true
}

// lacks ends a step that needs a name which was not saved.
func (p *player) lacks(ctx context.Context, f *part, name string) {
	done := played{Result: verify.LacksValue(name)}
	if f.inFinally() || f.steps[f.next].Optional {
		done = played{Result: verify.Unneeded(verify.Skipped), note: fmt.Sprintf(" (it needs ${%s}, which was never saved)", name)}
	}
	p.record(ctx, f, done)
}
