package verify

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// This file holds what a step makes of all its requests together.

const (
	maxRequests = 400
	// maxEvicted bounds the open requests that are remembered by ID alone.
	maxEvicted = 10 * maxRequests
)

func (t *Trial) addRequests(updates []Request, now time.Time) {
	for _, update := range updates {
		read := ofRead
		if update.Body != "" && t.wrote() {
			read = ofFollowUp
		}
		r := readRequest(update, read)
		i := slices.IndexFunc(t.requests, func(known request) bool { return known.ID == r.ID })
		if i < 0 {
			delete(t.evicted, r.ID)
			t.makeRoomForRequest()
			i = len(t.requests)
			t.requests = append(t.requests, request{started: t.seen, noise: isNoise(update, t.rules.Ignore)})
		}
		earlier := t.requests[i]
		// The browser may say that it is mocked only after the page has reported it.
		r.noise = earlier.noise && (!r.Mocked || t.rules.WritesRefused || isNoise(update, t.rules.Ignore)) || t.isIncidental(update)
		r.started, r.answered = earlier.started, earlier.answered
		if r.Answered && !earlier.Answered {
			r.answered = t.seen
		}
		t.requests[i] = r
		if r.counts() {
			t.lastActivity = now
		}
	}
}

// counts reports whether the request can bear on the verdict.
func (r request) counts() bool { return !r.noise && r.Cause != Background }

func (r request) open() bool { return !r.Answered || r.Open }

// standing reports whether the request is a new document's own stream, which may stay open for as long as that does.
func (r request) standing() bool { return r.Loading && r.Streaming && r.Open }

// How much a request is worth keeping, the least first.
const (
	worthNothing = iota
	worthFinishedRead
	worthFinishedWrite
	worthOpen
	worthError
	worthProof // It is what meets a check.
)

func (r request) worth() int {
	switch {
	case !r.counts():
		return worthNothing
	case r.failed && (r.IsWrite() || r.guessed || r.Cause == ByAction && !r.Loading):
		return worthError
	case r.open():
		return worthOpen
	case r.IsWrite():
		return worthFinishedWrite
	}
	return worthFinishedRead
}

// makeRoomForRequest evicts the request that says least, so that a flood cannot
// wash away an error, a pending write or the request that met a check. If even
// that one stands in the way of a pass, the trial remembers as much.
func (t *Trial) makeRoomForRequest() {
	if len(t.requests) < maxRequests {
		return
	}
	worths := each(t.requests, request.worth)
	if i := slices.IndexFunc(t.requests, func(r request) bool { return r.Mocked && r.counts() }); i >= 0 {
		worths[i] = worthProof // Without it, nothing would say that the step was mocked.
	}
	for _, c := range t.plan.checks {
		if i := t.proofOf(c); i >= 0 {
			worths[i] = worthProof
		}
	}
	i := slices.Index(worths, slices.Min(worths))
	switch r := t.requests[i]; {
	case worths[i] == worthOpen && len(t.evicted) < maxEvicted:
		t.evicted[r.ID] = r.IsWrite() && !r.Answered
	case worths[i] >= worthOpen:
		t.evictedError = true
	}
	t.requests = slices.Delete(t.requests, i, i+1)
	t.omitted["requests"]++
}

// proofOf returns the index of the request that meets c, the action's own if there is one, or -1.
func (t *Trial) proofOf(c check) int {
	proof := -1
	for i, r := range t.requests {
		if (r.Cause != Background || t.plan.OnlyWaits()) && c.metBy(r.Request) {
			if proof = i; r.Cause == ByAction {
				break
			}
		}
	}
	return proof
}

// matchesRequest reports whether r is the one that c names, whatever its status.
func (c check) matchesRequest(r Request) bool {
	return c.event == "request" && (c.method == "" || c.method == r.Method) && urlContains(r.URL, c.pattern)
}

func (c check) metBy(r Request) bool {
	if c.status != 0 {
		return r.Status == c.status && c.matchesRequest(r)
	}
	return r.Status >= 200 && r.Status < 400 && c.matchesRequest(r)
}

// blame says whose error r is, or "" if it is not one.
func (t *Trial) blame(r request) Cause {
	if r.noise || !r.failed || r.Loading && !r.IsWrite() || r.guessed && t.proven() || t.passedOn(r) {
		return ""
	}
	asked := r.Status >= 400 && slices.ContainsFunc(t.plan.checks, func(c check) bool { return c.status != 0 && c.metBy(r.Request) })
	switch {
	case asked || t.retried(r) || r.Mocked && t.ownsUp():
		return ""
	case r.bounced() && urlContains(cmp.Or(t.url, t.rules.PageURL), r.Redirect):
		return "" // The tab went to the sign-in page too, so the checks see it for themselves.
	case r.Cause == Background || r.Cause == Unknown && !r.IsWrite() && r.Kind != "stream":
		return ""
	case r.Cause == ByAction && t.isCertain(r):
		return ByAction
	}
	return Unknown
}

// retried reports whether the same request was sent again, and then worked.
func (t *Trial) retried(r request) bool {
	return slices.ContainsFunc(t.requests, func(again request) bool {
		return again.started >= r.answered && again.ID != r.ID && again.Method == r.Method && again.URL == r.URL &&
			again.Key == r.Key && again.Answered && again.Status >= 200 && again.Status < 400 && !again.failed
	})
}

// isCertain reports whether the failure of the action's request shows that the action failed.
// Any other failure only withholds a pass, since a fail invites a repeat.
func (t *Trial) isCertain(r request) bool {
	if r.Loading || r.bounced() || r.guessed || r.Opaque || r.IsWrite() && mayBeTracking(r.Request) {
		return false
	}
	// After a write that worked, a read may rightly fail, as GET /me does after signing out. And a write that
	// is sent again with another body, such as a fresh form token, may be the same write or the next of a list.
	return !t.anyRequest(func(write request) bool {
		worked := write.Cause == ByAction && write.changes() && !write.Loading && write.Status >= 200 && write.Status < 400 && !write.failed
		again := write.started >= r.answered && write.Method == r.Method && ShortURL(write.URL, false) == ShortURL(r.URL, false)
		return worked && (!r.changes() || again)
	})
}

// passedOn reports whether r is a service worker's copy of a write of the page's, and has nothing to add to it.
func (t *Trial) passedOn(r request) bool {
	return r.ByWorker && slices.ContainsFunc(t.requests, func(own request) bool {
		return !own.ByWorker && own.Method == r.Method && own.URL == r.URL && (own.Status == r.Status && own.Answered == r.Answered || own.Aborted || own.noise)
	})
}

// wrote reports whether the action has sent a request that is meant to change something.
func (t *Trial) wrote() bool {
	return t.anyRequest(func(r request) bool { return r.Cause == ByAction && r.changes() && !r.Loading })
}

func (t *Trial) anyRequest(test func(request) bool) bool {
	return slices.ContainsFunc(t.requests, func(r request) bool { return r.counts() && test(r) })
}

func (t *Trial) writePending() bool {
	return t.anyRequest(func(r request) bool { return r.IsWrite() && !r.Answered && !t.passedOn(r) }) ||
		slices.Contains(slices.Collect(maps.Values(t.evicted)), true)
}

func (t *Trial) requestOpen() bool {
	return len(t.evicted) > 0 || t.anyRequest(func(r request) bool { return r.Cause == ByAction && r.open() && !r.standing() })
}
