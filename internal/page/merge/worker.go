package merge

import (
	"strings"

	"tabproof/verify"
)

// A worker has no agent, so only the browser sees its writes, and nothing traces them to a cause.

func routineOf(r verify.Request) string {
	address, _, _ := strings.Cut(r.URL, "?")
	return r.Method + " " + address
}

func (m *Memory) isRoutine(r verify.Request) bool {
	precedents := 0
	for _, routine := range m.workerWrites {
		if routine == routineOf(r) {
			precedents++
		}
	}
	return precedents >= verify.RoutineAfter(verify.Background)
}

// WorkerWrite notes a write that a worker made while no action was being watched.
func (m *Memory) WorkerWrite(r verify.Request) {
	if !r.Answered && !m.isRoutine(r) {
		m.workerWrites = remember(m.workerWrites, routineOf(r))
	}
}

// WorkerWrite takes the start or the outcome of a worker's write, and reports whether
// it is evidence. A routine one is, only if the action may have asked for it with a message.
func (s *Step) WorkerWrite(r verify.Request, m *Memory) (news News, evidence bool) {
	switch {
	case s.workerWrites[r.ID]:
		delete(s.workerWrites, r.ID)
	case r.Answered || m.isRoutine(r) && !s.messaged || len(s.workerWrites) == maxInFlight:
		return news, false
	default:
		s.workerWrites[r.ID] = true
	}
	if r.Cause = verify.Unknown; m.isRoutine(r) {
		r.Precedents = 1
	}
	news.Requests = []verify.Request{r}
	return news, true
}
