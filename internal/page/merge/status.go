package merge

import (
	"slices"
	"strings"

	"tabproof/verify"
)

// statuses gives the browser's status to the writes whose own the page cannot see: a no-cors one, and a
// keepalive one after its document has gone. The two sides share no ID, so they are matched by method and address.
type statuses struct {
	// seen holds the browser's writes, oldest first, until one is matched.
	seen []verify.Request
	// waiting holds the agents' that lack a status.
	waiting []verify.Request
}

func sameWrite(a verify.Request) func(verify.Request) bool {
	address, _, _ := strings.Cut(a.URL, "#")
	return func(b verify.Request) bool {
		other, _, _ := strings.Cut(b.URL, "#")
		return a.Method == b.Method && address == other
	}
}

// complete returns an agent's request, with its status if only the browser knows it.
func (s *statuses) complete(r verify.Request) verify.Request {
	blind := r.Opaque && r.Answered && r.Failure == "" && !r.Aborted || r.Keepalive && r.CutOff
	if !blind || r.Status != 0 {
		return r
	}
	i := slices.IndexFunc(s.seen, func(seen verify.Request) bool { return sameWrite(r)(seen) && (seen.Key == "" || seen.Key == r.ID) })
	if i < 0 {
		return r
	}
	s.seen[i].Key = r.ID
	if s.seen[i].Answered {
		r.Answered, r.Status, r.CutOff = true, s.seen[i].Status, false
		return r
	}
	r.CutOff = false
	replace(&s.waiting, r, func(other verify.Request) bool { return other.ID == r.ID })
	return r
}

// Write takes the start or the status of a write that the browser saw, and reports whether a step's request has changed.
func (s *Step) Write(r verify.Request) (news News, changed bool) {
	seen := &s.statuses.seen
	i := slices.IndexFunc(*seen, func(known verify.Request) bool { return known.ID == r.ID })
	if i < 0 {
		if !r.Answered {
			*seen = remember(*seen, r)
		}
		return news, false
	}
	(*seen)[i].Answered, (*seen)[i].Status = r.Answered, r.Status
	for _, own := range s.statuses.waiting {
		if own.ID == (*seen)[i].Key {
			own.Answered, own.Status = true, r.Status
			news.Requests = append(news.Requests, own)
		}
	}
	return news, len(news.Requests) > 0
}
