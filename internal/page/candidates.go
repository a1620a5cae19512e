package page

import (
	"context"
	"errors"
	"strings"
	"time"

	"tabproof/internal/outline"
	"tabproof/internal/page/wire"
	"tabproof/verify"
)

// suggestWait bounds the search for candidates, which is a help and no part of the verdict.
const suggestWait = time.Second

// withCandidates adds to a not_found or a stale_ref the elements that one of targets may have
// meant. They are looked for once, at the end, since that costs more than a look for the target.
func (t *Tab) withCandidates(ctx context.Context, err error, forField bool, targets ...verify.Target) error {
	refusal, refused := errors.AsType[*verify.Refusal](err)
	if !refused || len(refusal.Candidates) > 0 || refusal.Reason != verify.NotFound && refusal.Reason != verify.StaleRef {
		return err
	}
	helped := *refusal
	if helped.Candidates = t.candidates(ctx, forField, targets...); len(helped.Candidates) > 0 {
		helped.Hint = outline.OfferCandidates(helped.Hint)
	}
	return &helped
}

// namingCandidates is withCandidates for a read, whose stale ref is an error with only a hint.
func (t *Tab) namingCandidates(ctx context.Context, err error, target verify.Target) error {
	if stale, ok := errors.AsType[*verify.Error](err); ok && stale.Reason == verify.StaleRef {
		if lines := t.candidates(ctx, false, target); len(lines) > 0 {
			return verify.Errorf(stale.Reason, "%s: %s", outline.OfferCandidates(stale.Hint), strings.Join(lines, "; "))
		}
	}
	return err
}

// candidates returns outline lines for the first of targets that matches nothing.
func (t *Tab) candidates(ctx context.Context, forField bool, targets ...verify.Target) (lines []string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), suggestWait) // The step's own time has run out.
	defer cancel()
	for _, target := range targets {
		if len(target) == 0 {
			continue
		}
		params := wire.CandidatesParams{ForField: forField}
		if target[0].Kind == "ref" {
			params.Was = t.refs.Line(target[0].N)
		}
		at, _ := t.locate(target) // For an expired ref, the top frame is asked with no target.
		result, frame, doc, err := descend(ctx, t, at, wire.Candidates, func(rest verify.Target) wire.CandidatesParams {
			params.Target = rest
			return params
		})
		if err == nil && result.Found {
			continue
		}
		for _, line := range result.Lines[:min(len(result.Lines), maxCandidates)] {
			lines = append(lines, t.number(frame, doc, line).String())
		}
		break
	}
	return lines
}
