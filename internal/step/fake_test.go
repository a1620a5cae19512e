package step

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"tabproof/verify"
)

// story is a Tab and a Guard that the test plays, on a clock of its own. Left alone,
// it has a button, allows everything, and makes every check come true with the action.
type story struct {
	*testing.T
	id, url string
	runner  *Runner
	subject Subject
	// supports is what Supports says.
	supports error
	// onAct plays the page's reaction to the action.
	onAct   func() error
	plan    *verify.Plan
	observe func(verify.Observation)
	// log has a word for each arm, act, question and close.
	log     []string
	records []Record

	// only, if set, starts every address that is allowed.
	only          string
	risky, agrees bool
	secrets       []string
}

func play(t *testing.T, name string, tell func(*story)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			s := newStory(t, "t1")
			defer s.runner.Forget(s.id)
			tell(s)
		})
	})
}

func newStory(t *testing.T, id string) *story {
	s := &story{T: t, id: id, url: "https://shop.test/", subject: Subject{Role: "button", Name: "Save", Origin: "https://shop.test", Input: "trusted"}}
	s.onAct = func() error { s.shows(1); return nil }
	s.runner = NewRunner(Config{Guard: s, Record: func(r Record) { s.records = append(s.records, r) }})
	return s
}

func (s *story) ID() string                  { return s.id }
func (s *story) URL() string                 { return s.url }
func (s *story) Supports(*verify.Plan) error { return s.supports }
func (s *story) Subject() Subject            { return s.subject }
func (s *story) Close()                      { s.log = append(s.log, "close") }

func (s *story) Arm(_ context.Context, plan *verify.Plan, observe func(verify.Observation)) (Watch, error) {
	s.log, s.plan, s.observe = append(s.log, "arm"), plan, observe
	observe(verify.Observation{Sample: s.sample(0)})
	return s, nil
}

func (s *story) Act(context.Context) error {
	s.log = append(s.log, "ACT")
	return s.onAct()
}

func (s *story) Reprobe(_ context.Context, plan *verify.Plan) error {
	s.plan = plan
	s.shows(1)
	return nil
}

func (s *story) sample(count int) *verify.Sample {
	return &verify.Sample{Cause: verify.ByAction, Readings: slices.Repeat([]verify.Reading{{Count: count}}, len(s.plan.Probes))}
}

// shows has each text occur count times, with the input over and these requests made.
func (s *story) shows(count int, requests ...verify.Request) {
	s.observe(verify.Observation{Sample: s.sample(count), Requests: requests, Work: &verify.Work{Delivered: true}})
}

func post(status int) verify.Request {
	return verify.Request{ID: "1", Method: "POST", URL: "https://shop.test/save", Cause: verify.ByAction, Status: status, Answered: status != 0}
}

func (s *story) Allows(address string) bool               { return strings.HasPrefix(address, s.only) }
func (s *story) NeedsApproval(*verify.Plan, Subject) bool { return s.risky }
func (s *story) ScriptNeedsApproval(string) bool          { return s.risky }
func (s *story) Risky(name string) bool                   { return strings.Contains(name, "delete") }
func (s *story) Remember(secret string)                   { s.secrets = append(s.secrets, secret) }

// Expand knows one secret, ${KEY}, which belongs to https://bank.test.
func (s *story) Expand(step verify.Step) (verify.Step, string, error) {
	if step.Value == nil || *step.Value != "${KEY}" {
		return step, "", nil
	}
	step.Value = new("hunter2")
	return step, "https://bank.test", nil
}

func (s *story) Approve(context.Context, string) bool {
	s.log = append(s.log, "ask")
	return s.agrees
}

func (s *story) Mask(text string) string {
	for _, secret := range s.secrets {
		text = strings.ReplaceAll(text, secret, verify.Masked)
	}
	return text
}

type outcome struct {
	*story
	verify.Result
	err error
}

func (s *story) do(source string) outcome { return s.doIn(s.Context(), source) }

// doIn runs a step, which with no action only waits.
func (s *story) doIn(ctx context.Context, source string) (o outcome) {
	var written verify.Step
	if err := json.Unmarshal([]byte(source), &written); err != nil {
		s.Fatal(err)
	}
	if o.story = s; written.Action == verify.ActionWait {
		o.Result, o.err = s.runner.Expect(ctx, s, written.Expect, written.TimeoutMS, Options{})
	} else {
		o.Result, o.err = s.runner.Do(ctx, s, written, Options{})
	}
	return o
}

// want checks "verdict/reason" or "error/reason", and that the reply holds each text.
func (o outcome) want(want string, texts ...string) outcome {
	o.Helper()
	got := string(o.Verdict) + "/" + o.Reason
	reply, _ := json.Marshal(o.Result)
	if problem, ok := errors.AsType[*verify.Error](o.err); ok {
		got, reply = "error/"+problem.Reason, []byte(problem.Hint)
	}
	if got != want || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(string(reply), text) }) {
		o.Errorf("got %s (%v), want %s with %q: %s", got, o.err, want, texts, reply)
	}
	return o
}

// did checks all that has been done to the tab.
func (s *story) did(want string) {
	s.Helper()
	if got := strings.Join(s.log, " "); got != want {
		s.Errorf("did %q, want %q", got, want)
	}
}
