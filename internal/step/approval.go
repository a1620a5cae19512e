package step

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"tabproof/verify"
)

// This file puts a step to a person, and says whether their yes still fits the page.

const (
	// leastToAnswer is the least time in which a person can be expected to notice a question.
	leastToAnswer = 10 * time.Second
	// maxQuestions bounds how often one step is put to a person.
	maxQuestions = 3
)

var (
	errUnanswered = &verify.Refusal{Reason: verify.NotConfirmed,
		Hint: "A person has to approve this step (--confirm), and has not answered yet. It was not sent, and the question is withdrawn. " +
			"Tell them, and repeat the step to ask again."}
	errKeptChanging = &verify.Refusal{Reason: verify.NotConfirmed,
		Hint: "A person approved this step, but each time its target had changed by then, so nothing was sent. Repeat it once the page is still."}
)

// Caller is the agent whose call runs a step.
type Caller struct {
	// Name is what a question calls it, such as `agent 2 "codex"`.
	Name string
	// Since is when its client began to wait for the reply. It is zero if a question ends that wait.
	Since time.Time
}

type callerKey struct{}

// WithCaller returns a context whose steps are asked about in the name of caller.
func WithCaller(ctx context.Context, caller Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, caller)
}

// answerBy returns when a question that is asked now must end, if the caller sets a limit. A yes that
// came after the client had given up would send a step that the agent then sends again.
func (c Caller) answerBy(now time.Time) (deadline time.Time, limited bool) {
	if deadline = c.Since.Add(CallBudget); deadline.Sub(now) < leastToAnswer {
		// Late in a list of steps, the person still needs the time to notice it.
		deadline = now.Add(CallBudget)
	}
	return deadline, !c.Since.IsZero()
}

// ask has a person approve what, such as `click button "Pay"`. Unless they do, it fails with a *verify.Refusal.
// format has a verb each for who would act, what they would do, and where.
func (r *Runner) ask(ctx context.Context, tab Tab, options Options, format, what string) error {
	caller, _ := ctx.Value(callerKey{}).(Caller)
	who := cmp.Or(caller.Name, "tabproof")
	if options.Source != "" && options.Source != "tool" {
		who += " (" + options.Source + ")"
	}
	where := "in " + tab.ID()
	if address := r.redact.URL(tab.URL()); address != "" {
		where = fmt.Sprintf("in tab %s, on %s", tab.ID(), address)
	}
	asking := ctx
	if deadline, limited := caller.answerBy(time.Now()); limited {
		var cancel context.CancelFunc
		asking, cancel = context.WithDeadline(ctx, deadline)
		defer cancel()
	}
	switch {
	case r.config.Guard.Approve(asking, r.redact.Secrets(fmt.Sprintf(format, who, what, where))):
		return nil
	case asking.Err() != nil:
		return errors.Join(ctx.Err(), errUnanswered)
	}
	return errNotConfirmed
}

// The formats of ask.
const (
	firstQuestion = "Allow %s to %s %s?"
	laterQuestion = "The target has changed since you approved. " + firstQuestion
)

// approval is what a person has agreed to for one step. Its zero value is nothing.
type approval struct {
	subject Subject
	// seen is when subject was read from the page.
	seen      time.Time
	questions int
}

// approve asks about the step's action on subject, and notes a yes in a.
func (r *Runner) approve(ctx context.Context, tab Tab, j *job, subject Subject, a *approval) error {
	if a.questions == maxQuestions {
		return errKeptChanging
	}
	format, seen := firstQuestion, time.Now()
	if a.questions > 0 {
		format = laterQuestion
	}
	if err := r.ask(ctx, tab, j.options, format, r.describe(j, subject, tab.URL())); err != nil {
		return err
	}
	*a = approval{subject: subject, seen: seen, questions: a.questions + 1}
	return nil
}

func (r *Runner) describe(j *job, subject Subject, page string) string {
	what := j.plan.Action
	switch j.plan.Action {
	case verify.ActionPress, verify.ActionSelect, verify.ActionOpen:
		what += fmt.Sprintf(" %q", r.redact.Text(j.plan.Value))
	}
	// Mask before quoting: a secret with a quote in it would be spelt differently afterwards.
	if subject.Role != "" {
		what += fmt.Sprintf(" %s %q", subject.Role, r.redact.Secrets(subject.Name))
	}
	if subject.Row != "" {
		what += fmt.Sprintf(" of the row %q", r.redact.Text(subject.Row))
	}
	if frame := cmp.Or(subject.Foreign, subject.Origin); strings.HasPrefix(frame, "http") && !strings.HasPrefix(page, frame+"/") {
		what += ", in a frame of " + r.redact.URL(frame) + ","
	}
	if subject.Submits {
		what = strings.TrimSuffix(what, ",") + ", which submits a form,"
	}
	return what
}

// covers reports whether s, as the page shows it now, is what the person approved.
func (a *approval) covers(s Subject, now time.Time) bool {
	if a.questions == 0 {
		return false
	}
	// <button>Pay (28 s)</button> would never be the button that was asked about. The targets
	// that find it by its name count down with it.
	if was, is, found := countdown(a.subject.Name, s.Name, now.Sub(a.seen)); found {
		s.Name = a.subject.Name
		s.Durable = masked(s.Durable, func(target string) string {
			if slices.Contains(a.subject.Durable, target) {
				return target
			}
			return strings.Replace(target, is, was, 1)
		})
	}
	return sameSubject(a.subject, s)
}

func sameSubject(a, b Subject) bool {
	return a.Role == b.Role && a.Name == b.Name && a.RowKey == b.RowKey && a.Submits == b.Submits &&
		a.Origin == b.Origin && a.Foreign == b.Foreign && a.Href == b.Href && slices.Equal(a.Durable, b.Durable)
}

// clockFace matches what may be a number of seconds: 1:05, 28 s, 28秒 or (28). It leaves out
// the numbers of "Pay $28" and "Delete order 28".
var clockFace = regexp.MustCompile(`(?i)(\d+):(\d\d)|(\d+)\s?(?:s\b|se[ckg]|秒|초)|[(\[（](\d+)[)\]）]`)

// countdown reports whether two names differ only in a clock that has run down by about passed, and gives its two faces.
func countdown(before, after string, passed time.Duration) (was, is string, found bool) {
	const slack = 2 * time.Second
	earlier, later := clockFace.FindAllStringSubmatch(before, -1), clockFace.FindAllStringSubmatch(after, -1)
	for i := range min(len(earlier), len(later)) {
		if was, is = earlier[i][0], later[i][0]; was != is {
			fell := timeOn(earlier[i]) - timeOn(later[i])
			return was, is, fell > 0 && (fell-passed).Abs() <= slack && strings.Replace(after, is, was, 1) == before
		}
	}
	return "", "", false
}

// timeOn reads a match of clockFace.
func timeOn(match []string) time.Duration {
	// A part that is absent reads as 0.
	minutes, _ := strconv.Atoi(match[1])
	seconds, _ := strconv.Atoi(match[2] + match[3] + match[4])
	return time.Duration(minutes)*time.Minute + time.Duration(seconds)*time.Second
}
