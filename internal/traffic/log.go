// Package traffic keeps a tab's latest requests under numbers, and words them for a reader, masked.
package traffic

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"time"

	"tabproof/cdp"
	"tabproof/verify"
)

const (
	// maxEntries is well over what a list shows, so that a page's polling does not soon push out the request that a verdict named.
	maxEntries = 500
	// maxBody bounds what is kept of one body, and maxBodies of all, in bytes.
	maxBody   = 256 << 10
	maxBodies = 4 << 20
)

// Body is what is kept of one.
type Body struct {
	// Data is nil if none is kept.
	Data []byte
	// Size is that of the whole, or -1 if it is more than Data by an unknown amount.
	Size int
	// Dropped says that it went to make room.
	Dropped bool
}

// Entry is one request.
type Entry struct {
	cdp.Exchange
	Number         int
	Sent, Received Body
	// Next is the number of the request that it was redirected to.
	Next int
	// Reported is what a step last heard of it, and Watch names that step.
	Reported verify.Request
	Watch    int
}

// Log is one tab's. Its zero value is ready, and it is safe for concurrent use.
type Log struct {
	mu      sync.Mutex // guards the rest
	entries []*Entry
	last    int
}

func (l *Log) findLocked(matches func(*Entry) bool) *Entry {
	for _, e := range slices.Backward(l.entries) {
		if matches(e) {
			return e
		}
	}
	return nil
}

// chain is what the hops of a redirected request share of their IDs.
func chain(id string) string { return id[:strings.LastIndex(id, ".")+1] }

// Record adds a request, or updates the one with its ID. It returns the entry as it then is.
func (l *Log) Record(x cdp.Exchange) Entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	return *l.recordLocked(x)
}

func (l *Log) recordLocked(x cdp.Exchange) *Entry {
	e := l.findLocked(func(e *Entry) bool { return e.ID == x.ID })
	if e == nil {
		l.last++
		if id := chain(x.ID); id != "" && x.ID != id+"0" {
			if earlier := l.findLocked(func(e *Entry) bool { return chain(e.ID) == id }); earlier != nil {
				earlier.Next = l.last
			}
		}
		e = &Entry{Number: l.last}
		l.entries = append(slices.Delete(l.entries, 0, max(0, len(l.entries)+1-maxEntries)), e)
	}
	l.keepLocked(&e.Sent, Body{Data: x.RequestBody, Size: len(x.RequestBody)})
	l.keepLocked(&e.Received, Body{Data: x.ResponseBody, Size: len(x.ResponseBody)})
	x.RequestBody, x.ResponseBody = nil, nil
	e.Exchange = x
	return e
}

// Keep stores bodies that came after their request, and returns the entry with them.
func (l *Log) Keep(entry Entry, sent, received Body) Entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	e := cmp.Or(l.findLocked(func(e *Entry) bool { return e.Number == entry.Number }), &entry)
	l.keepLocked(&e.Sent, sent)
	l.keepLocked(&e.Received, received)
	return *e
}

func (l *Log) keepLocked(into *Body, body Body) {
	if body.Data == nil {
		return
	}
	if len(body.Data) > maxBody {
		body.Data = slices.Clone(body.Data[:maxBody])
	}
	*into = body
	room := maxBodies - len(body.Data)
	for _, e := range slices.Backward(l.entries) {
		for _, other := range []*Body{&e.Sent, &e.Received} {
			if other == into || len(other.Data) == 0 {
				continue
			}
			if room -= len(other.Data); room < 0 {
				*other = Body{Dropped: true}
			}
		}
	}
}

// Entries returns the requests in the order of time, and how many older ones have gone.
func (l *Log) Entries() (entries []Entry, dropped int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, e := range l.entries {
		entries = append(entries, *e)
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return a.At.Compare(b.At) })
	return entries, l.last - len(entries)
}

// Match gives a step's request the number of the browser's record of it, and says whether it was mocked.
// A page never learns how its beacon ends, so one that is mocked, or is about to be, takes its outcome from the record.
func (l *Log) Match(r verify.Request, watch int) verify.Request {
	l.mu.Lock()
	defer l.mu.Unlock()
	e := l.findLocked(func(e *Entry) bool { return e.Reported.ID == r.ID || e.ID == r.ID || r.ByWorker && e.ID == r.ID+".0" })
	if e == nil && r.BeganMS != 0 {
		e = l.unclaimedLocked(r)
	}
	if e == nil {
		return r
	}
	r.Number, r.Mocked = e.Number, e.Mocked
	// The page sees a redirected fetch as one request, with the last hop's outcome.
	for hop := e; hop != nil && r.Kind != "navigation"; hop = l.findLocked(func(e *Entry) bool { return e.Number == hop.Next }) {
		if hop.Mocked || hop.Status >= 400 || hop.Failure != "" {
			r.Number, r.Mocked = hop.Number, hop.Mocked
		}
	}
	if r.Kind == "beacon" && r.IsWrite() && (r.Mocked || r.ForMock) {
		r.Answered, r.Status, r.Failure = e.Done || e.Status != 0, e.Status, e.Failure
	}
	e.Reported, e.Watch = r, watch
	e.Reported.Body = ""
	return r
}

// unclaimedLocked finds the record of a page agent's request. The two share no ID, so it is the first with
// the same method and address since the page made the call. If the page has faked its clock, it is the latest.
func (l *Log) unclaimedLocked(r verify.Request) (found *Entry) {
	address, _, _ := strings.Cut(r.URL, "#")
	address, clipped := strings.CutSuffix(address, "…")
	began := time.UnixMilli(r.BeganMS - 1) // Browsers blur the page's clock.
	faked := time.Since(began).Abs() > time.Hour
	for _, e := range l.entries {
		same := e.Method == r.Method && (e.URL == address || clipped && strings.HasPrefix(e.URL, address))
		switch {
		case !same || e.Reported.ID != "" || e.Kind != "fetch" && e.Kind != "beacon":
		case faked:
			found = e
		case !e.At.Before(began):
			return e
		}
	}
	return found
}

// Adopt records a page agent's request in a tab whose browser reports none, and returns it with its number.
// page is the document's address, and took is 0 if it is not known.
func (l *Log) Adopt(r verify.Request, page string, took time.Duration) verify.Request {
	if r.BeganMS == 0 {
		return r // A navigation or a socket, of which the page knows no more.
	}
	x := cdp.Exchange{ID: r.ID, Kind: r.Kind, Method: r.Method, URL: r.URL, Page: page, At: time.UnixMilli(r.BeganMS),
		Status: r.Status, Failure: r.Failure, Done: r.Answered || r.CutOff, Mocked: r.Mocked, Took: took}
	if r.Aborted {
		x.Failure = aborted
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if known := l.findLocked(func(e *Entry) bool { return e.ID == r.ID }); known != nil && took == 0 {
		x.Took = known.Took
	}
	if x.Took == 0 && r.Answered {
		x.Took = max(0, time.Since(x.At))
	}
	e := l.recordLocked(x)
	// The agent has more, but takes that with it when the page leaves.
	if r.Body != "" && e.Received.Data == nil {
		l.keepLocked(&e.Received, Body{Data: []byte(r.Body), Size: len(r.Body)})
	}
	r.Number = e.Number
	return r
}
