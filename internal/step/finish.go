package step

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"tabproof/verify"
)

// refusal turns what stopped a step before it acted into a result, if it is one.
func (r *Runner) refusal(err error) (verify.Result, error) {
	refusal, refused := errors.AsType[*verify.Refusal](err)
	switch {
	case errors.Is(err, context.Canceled):
		return verify.Result{}, context.Canceled
	case refused:
		return refusal.Result(), nil
	case errors.Is(err, errAbsent):
		return verify.Unneeded(verify.Skipped), nil
	case errors.Is(err, ErrLost):
		return verify.LostBeforeActing(), nil
	}
	return verify.Result{}, r.maskError(err)
}

func (r *Runner) refused(tab Tab, j *job, record Record, cause error) (verify.Result, error) {
	result, err := r.refusal(cause)
	if err != nil {
		return result, err
	}
	return r.finish(tab, j, record, result), nil
}

func (r *Runner) maskError(err error) error {
	if e, ok := errors.AsType[*verify.Error](err); ok {
		return &verify.Error{Reason: e.Reason, Hint: r.redact.Secrets(e.Hint)}
	}
	return err
}

// finish completes a result and records the step. The trial has masked its own
// part of the result.
func (r *Runner) finish(tab Tab, j *job, record Record, result verify.Result) verify.Result {
	mask := r.redact.Secrets
	result.Tab, result.Cost.ElapsedMS = tab.ID(), time.Since(record.At).Milliseconds()
	result.Hint, result.Candidates, result.Fallback = mask(result.Hint), masked(result.Candidates, mask), masked(result.Fallback, mask)
	result.Anchor = mask(result.Anchor)
	if pasted, ok := tab.(interface{ StayAttached() string }); ok && result.Reason == verify.TabLost {
		result.Hint = strings.TrimSpace(result.Hint + " " + pasted.StayAttached())
	}
	if unheard(result) {
		result.Hint += ` The page may ignore synthetic events: if it is safe to repeat, try input:"trusted".`
	}
	if r.config.Record != nil && !j.options.Unrecorded {
		record.Waits.turn("", time.Now())
		record.Tab, record.Options, record.Result, record.URL = tab, j.options, result, mask(record.URL)
		record.Step = maskedStep(j.step, record.Subject, mask)
		subject := &record.Subject
		subject.Name, subject.Href, subject.Durable = mask(subject.Name), mask(subject.Href), masked(subject.Durable, mask)
		subject.Alias, subject.Anchor, subject.Fallback = mask(subject.Alias), mask(subject.Anchor), masked(subject.Fallback, mask)
		r.config.Record(record)
	}
	return result
}

func masked(lines []string, mask func(string) string) []string {
	lines = slices.Clone(lines)
	for i, line := range lines {
		lines[i] = mask(line)
	}
	return lines
}

func maskedStep(s verify.Step, subject Subject, mask func(string) string) verify.Step {
	hide := func(text string, password bool) string {
		// "${NAME}" only names a secret, and a flow that is saved from the record needs it.
		if password && !strings.HasPrefix(text, "${") {
			return verify.Masked
		}
		return mask(text)
	}
	if s.Value != nil {
		// A field that was never found, and so has no role, may have been a password's.
		s.Value = new(hide(*s.Value, verify.TraitsOf(s.Action).Types() && (subject.Password || subject.Role == "")))
	}
	s.Target, s.To, s.DialogText = mask(s.Target), mask(s.To), mask(s.DialogText)
	s.Values, s.Expect = slices.Clone(s.Values), slices.Clone(s.Expect)
	for i, value := range s.Values {
		s.Values[i] = mask(value)
	}
	for i, c := range s.Expect {
		// The record does not say which field a check read, so {"of":"#pass","read":"value"} is taken for a password's.
		ofPassword := c.Read == "value" && (subject.Password || strings.Contains(strings.ToLower(c.Of), "pass"))
		s.Expect[i] = c.Rewrite(func(kind verify.FieldKind, text string) string {
			return hide(text, ofPassword && kind != verify.FieldTarget && kind != verify.FieldRead)
		})
	}
	return s
}
