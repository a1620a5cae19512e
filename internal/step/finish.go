package step

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"tabproof/verify"
)

// hidden stands in a record for a value that may be a password.
const hidden = "***"

// refusal turns what stopped a step before it acted into a result, if it is one.
func (r *Runner) refusal(err error) (verify.Result, error) {
	refusal, refused := errors.AsType[*verify.Refusal](err)
	switch {
	case errors.Is(err, context.Canceled):
		return verify.Result{}, context.Canceled
	case refused:
		return refusal.Result(), nil
	case errors.Is(err, ErrLost):
		return verify.Result{Verdict: verify.Ambiguous, Reason: "tab_lost",
			Hint: "The tab closed, crashed or lost its connection. Nothing was sent; open or attach it again."}, nil
	}
	return verify.Result{}, r.maskError(err)
}

func (r *Runner) refused(tab Tab, o *order, record Record, cause error) (verify.Result, error) {
	result, err := r.refusal(cause)
	if err != nil {
		return result, err
	}
	return r.finish(tab, o, record, result), nil
}

func (r *Runner) maskError(err error) error {
	if e, ok := errors.AsType[*verify.Error](err); ok {
		return &verify.Error{Reason: e.Reason, Hint: r.config.Guard.Mask(e.Hint)}
	}
	return err
}

// finish completes a result and records the step. The trial has masked its own
// part of the result.
func (r *Runner) finish(tab Tab, o *order, record Record, result verify.Result) verify.Result {
	mask := r.config.Guard.Mask
	result.Tab, result.Cost.ElapsedMS = tab.ID(), time.Since(record.At).Milliseconds()
	result.Hint, result.Candidates, result.Fallback = mask(result.Hint), masked(result.Candidates, mask), masked(result.Fallback, mask)
	if unheard(result) {
		result.Hint += ` The page may ignore synthetic events: if it is safe to repeat, try input:"trusted".`
	}
	if r.config.Record != nil && !o.options.Unrecorded {
		record.Tab, record.Options, record.Result, record.URL = tab, o.options, result, mask(record.URL)
		record.Step = maskedStep(o.step, record.Subject, mask)
		subject := &record.Subject
		subject.Name, subject.Href, subject.Durable = mask(subject.Name), mask(subject.Href), masked(subject.Durable, mask)
		subject.Alias = mask(subject.Alias)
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
	// A field that was never found may have been a password's.
	secret := subject.Password || subject.Role == ""
	hide := func(text *string, secret bool) *string {
		switch {
		case text == nil:
			return nil
		case secret && !strings.HasPrefix(*text, "${"):
			return new(hidden)
		}
		return new(mask(*text))
	}
	s.Value = hide(s.Value, secret && (s.Action == "fill" || s.Action == "type"))
	s.Target, s.To, s.DialogText = mask(s.Target), mask(s.To), mask(s.DialogText)
	s.Expect = slices.Clone(s.Expect)
	for i := range s.Expect {
		c := &s.Expect[i]
		c.Of, c.Read = mask(c.Of), mask(c.Read)
		// Only the trial knows which field a value check read, so a password is assumed.
		ofPassword := c.Read == "value" && (subject.Password || strings.Contains(strings.ToLower(c.Of), "pass"))
		for _, operand := range []**string{&c.Text, &c.NoText, &c.URL, &c.Eq, &c.Neq, &c.Contains, &c.NotContains,
			&c.Matches, &c.Request, &c.Dialog, &c.Download, &c.NewTab} {
			*operand = hide(*operand, ofPassword)
		}
	}
	return s
}
