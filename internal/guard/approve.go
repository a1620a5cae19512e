package guard

import (
	"context"
	"crypto/rand"
	"slices"
	"sync"
	"time"
)

const (
	// approvalWait is how long a person has to answer.
	approvalWait = 2 * time.Minute
	// unseenWait is how long a question waits for a dashboard to show it. With
	// none open nobody can answer, and the agent should hear so soon.
	unseenWait = 10 * time.Second
	// lookGap is how long after its last request a dashboard still counts as open. It is over a
	// minute because a hidden tab's timers may run only that often.
	lookGap    = 70 * time.Second
	maxPending = 64
)

// Asker puts a question to a person, and reports whether they agreed before ctx ended.
type Asker func(ctx context.Context, question string) bool

type askerKey struct{}

// WithAsker returns a context whose steps are approved through ask, such as an
// MCP client's elicitation, instead of in the dashboard.
func WithAsker(ctx context.Context, ask Asker) context.Context {
	return context.WithValue(ctx, askerKey{}, ask)
}

// Approval is a question that waits for a person. Its text comes partly from
// the page, and is masked.
type Approval struct {
	ID       string    `json:"id"`
	Question string    `json:"question"`
	Asked    time.Time `json:"asked"`
	Expires  time.Time `json:"expires"`
}

type waiting struct {
	Approval
	answer chan bool
}

type approvals struct {
	pendingMu sync.Mutex // guards the rest
	pending   []*waiting
	looked    time.Time
}

// Approve asks a person, and reports whether they agreed in time.
func (g *Guard) Approve(ctx context.Context, question string) bool {
	ctx, cancel := context.WithTimeout(ctx, approvalWait)
	defer cancel()
	question = g.Mask(question)
	if ask, ok := ctx.Value(askerKey{}).(Asker); ok {
		return ask(ctx, question) && ctx.Err() == nil
	}
	return g.wait(ctx, question)
}

func (a *approvals) wait(ctx context.Context, question string) bool {
	expires, _ := ctx.Deadline()
	w := &waiting{Approval{ID: rand.Text(), Question: question, Asked: time.Now(), Expires: expires}, make(chan bool, 1)}
	if !a.enqueue(w) {
		return false
	}
	defer a.Answer(w.ID, false)
	unseen := time.NewTimer(unseenWait)
	defer unseen.Stop()
	for {
		select {
		case approved := <-w.answer:
			return approved
		case <-ctx.Done():
			return false
		case <-unseen.C:
			if !a.watched() {
				return false
			}
		}
	}
}

func (a *approvals) enqueue(w *waiting) bool {
	a.pendingMu.Lock()
	defer a.pendingMu.Unlock()
	if len(a.pending) >= maxPending {
		return false
	}
	a.pending = append(a.pending, w)
	return true
}

func (a *approvals) watched() bool {
	a.pendingMu.Lock()
	defer a.pendingMu.Unlock()
	return time.Since(a.looked) < lookGap
}

// Pending lists the questions that wait, oldest first. Calling it says that a
// person is looking, which keeps them waiting for the full time.
func (a *approvals) Pending() []Approval {
	a.pendingMu.Lock()
	defer a.pendingMu.Unlock()
	a.looked = time.Now()
	list := make([]Approval, len(a.pending))
	for i, w := range a.pending {
		list[i] = w.Approval
	}
	return list
}

// Answer gives a person's answer, and reports whether the question still waited.
func (a *approvals) Answer(id string, approve bool) bool {
	a.pendingMu.Lock()
	defer a.pendingMu.Unlock()
	i := slices.IndexFunc(a.pending, func(w *waiting) bool { return w.ID == id })
	if i < 0 {
		return false
	}
	a.pending[i].answer <- approve
	a.pending = slices.Delete(a.pending, i, i+1)
	return true
}
