package step

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"tabproof/verify"
)

// This file holds the fallback from a tab that has only synthetic input to a copy of it in managed Chrome.

// retryTrusted follows a synthetic try that showed no effect. That try was
// sent, whatever becomes of the second.
func (r *Runner) retryTrusted(ctx context.Context, tab Tab, j *job, first verify.Result) (verify.Result, error) {
	const sent = "Synthetic input was sent first, and showed no effect. "
	result, err := r.runTrusted(ctx, tab, j)
	if problem, ok := errors.AsType[*verify.Error](err); ok {
		first.Hint = sent + "The fallback to managed Chrome failed: " + problem.Hint
		return first, nil
	}
	if result.Late = slices.Concat(first.Late, result.Late); !result.Acted {
		result.Acted, result.Input, result.Hint = true, first.Input, sent+result.Hint
	}
	return result, err
}

// unheard reports whether the page may have ignored input for being synthetic.
func unheard(result verify.Result) bool {
	// With checks, no_effect is ambiguous only where the action may have had an effect out of sight.
	certain := result.Verdict == verify.Fail || len(result.Checks) == 0
	return result.Reason == verify.NoEffect && certain && result.Input == "synthetic"
}

func needsTrusted(why string) *verify.Refusal {
	return &verify.Refusal{Reason: verify.NeedsTrustedInput,
		Hint: why + " Share the tab through the extension (tabproof extension DIR), which has trusted input where the person is signed in."}
}

// runTrusted runs the step in a managed copy of a tab that has only synthetic input.
func (r *Runner) runTrusted(ctx context.Context, tab Tab, j *job) (verify.Result, error) {
	record := Record{At: time.Now(), URL: tab.URL()}
	refuse := func(why string) (verify.Result, error) {
		return r.refused(tab, j, record, needsTrusted(why))
	}
	if r.config.Trusted == nil || j.plan.Strict {
		return refuse("This tab has only synthetic input.")
	}
	if !r.origins.AllowsPage(tab.URL()) {
		return r.refused(tab, j, record, r.blockedOrigin(tab.URL()))
	}
	if translator, ok := tab.(refTranslator); ok {
		if err := translator.WithoutRefs(ctx, &j.plan); err != nil {
			return r.refused(tab, j, record, err)
		}
	}
	managed, err := r.config.Trusted(ctx, tab)
	if _, refused := errors.AsType[*verify.Refusal](err); refused || errors.Is(err, ErrLost) || ctx.Err() != nil {
		return r.refused(tab, j, record, errors.Join(ctx.Err(), err))
	} else if err != nil {
		return refuse(fmt.Sprintf("The page could not be copied to managed Chrome: %v.", err))
	}
	ctx, release, err := r.Hold(ctx, managed)
	if err != nil {
		return verify.Result{}, err
	}
	defer release()
	j.plan.Input = "trusted"
	return r.run(ctx, managed, j, func(result *verify.Result) {
		if result.Reason == verify.NotFound {
			*result = needsTrusted("The copy in managed Chrome lacks the target, perhaps because the sign-in could not be carried over.").Result()
		}
		result.Fallback = append(result.Fallback, "managed Chrome, for trusted input")
	})
}

// refTranslator is a Tab whose refs can be turned into targets that hold in a copy of it.
type refTranslator interface {
	WithoutRefs(ctx context.Context, plan *verify.Plan) error
}
