package page

import (
	"slices"
	"strings"

	"tabproof/verify"
)

// workerWriteLocked labels a write that a worker made. Nothing traces it to the
// action, so it is unknown, or the background's if the worker has sent the same
// between steps and the action has sent no message.
func (t *Tab) workerWriteLocked(r verify.Request) {
	w := t.watch
	address, _, _ := strings.Cut(r.URL, "?")
	routine := r.Method + " " + address
	known := slices.Contains(t.memory.workerRoutines, routine)
	switch {
	case w != nil && w.workerWrites[r.ID]:
		delete(w.workerWrites, r.ID)
	case r.Answered:
		return
	case w == nil || !w.begun || w.plan.Action == "":
		if !known {
			t.memory.workerRoutines = remember(t.memory.workerRoutines, routine)
		}
		return
	case known && !w.messaged || len(w.workerWrites) == maxInFlight:
		return
	default:
		w.workerWrites[r.ID] = true
	}
	r.Cause = verify.Unknown
	w.emitLocked(verify.Observation{Requests: []verify.Request{r}})
}
