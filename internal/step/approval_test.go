package step

import (
	"context"
	"strings"
	"testing"
	"time"

	"tabproof/verify"
)

// person answers each question of a story.
type person struct {
	*story
	answer func(ctx context.Context, question string) bool
}

func (p person) Approve(ctx context.Context, question string) bool {
	p.log = append(p.log, "ask")
	return p.answer(ctx, question)
}

func (s *story) asks(answer func(ctx context.Context, question string) bool) {
	s.risky, s.runner.config.Guard = true, person{s, answer}
}

func TestApproval(t *testing.T) {
	play(t, "a step is armed afresh after it", func(s *story) {
		s.risky, s.agrees = true, true
		s.do(saves).want("pass/expected").did("arm close ask arm ACT close")
	})
	play(t, "without it nothing is sent", func(s *story) {
		s.risky = true
		s.do(saves).want("fail/not_confirmed", `"acted":false`).did("arm close ask")
	})
	play(t, "it does not cover another element", func(s *story) {
		s.asks(func(_ context.Context, question string) bool {
			s.subject.Name = "Delete all"
			return !strings.Contains(question, `has changed`) || !strings.Contains(question, `"Delete all"`)
		})
		s.do(saves).want("fail/not_confirmed").did("arm close ask arm close ask")
	})
	play(t, "nor the same button of another row", func(s *story) {
		s.asks(func(context.Context, string) bool { s.subject.RowKey = "Grace"; return true })
		s.do(saves).want("pass/expected").did("arm close ask arm close ask arm ACT close")
	})
	play(t, "a target that never stays is given up", func(s *story) {
		s.asks(func(context.Context, string) bool { s.subject.Name += "!"; return true })
		s.do(saves).want("fail/not_confirmed", "A person approved").did("arm close ask arm close ask arm close ask arm close")
	})
}

func TestAQuestionEndsBeforeTheClientGivesUp(t *testing.T) {
	for earlier, want := range map[time.Duration]time.Duration{0: 45 * time.Second, 30 * time.Second: 15 * time.Second, time.Hour: 45 * time.Second} {
		play(t, earlier.String()+" into the call", func(s *story) {
			s.asks(func(ctx context.Context, _ string) bool { <-ctx.Done(); return false })
			began := time.Now()
			ctx := WithCaller(s.Context(), Caller{Name: "agent 1", Since: began.Add(-earlier)})
			result, err := s.runner.Do(ctx, s, verify.Step{Action: verify.ActionClick, Target: "#b"}, Options{})
			if err != nil || result.Reason != verify.NotConfirmed || result.Acted || !strings.Contains(result.Hint, "not answered yet") || time.Since(began) != want {
				s.Errorf("after %v: %+v, %v; want not_confirmed after %v", time.Since(began), result, err, want)
			}
		})
	}
}

func TestAnApprovalOutlastsOnlyACountdown(t *testing.T) {
	const passed = 5 * time.Second
	for _, c := range []struct {
		before, after string
		want          bool
	}{
		{"Pay (28)", "Pay (23)", true},
		{"Pay $28 within 28 s", "Pay $28 within 23 s", true},
		{"Delete in 12 seconds", "Delete in 8 seconds", true},
		{"Pay 1:02", "Pay 0:57", true},
		{"支付 30秒", "支付 25秒", true},
		{"Pay $28", "Pay $23", false},
		{"Delete order 28", "Delete order 23", false},
		{"Delete 28 servers", "Delete 23 servers", false},
		{"Delete (23)", "Delete (28)", false},
		{"Delete (280)", "Delete (23)", false},
		{"Pay $5 (28)", "Pay $500 (23)", false},
	} {
		subject := func(name string) Subject {
			return Subject{Role: "button", Name: name, Durable: []string{"#pay", "text=" + name}}
		}
		now := time.Now()
		a := approval{subject: subject(c.before), seen: now.Add(-passed), questions: 1}
		if got := a.covers(subject(c.after), now); got != c.want {
			t.Errorf("a yes to %q covers %q: %v, want %v", c.before, c.after, got, c.want)
		}
	}
}
