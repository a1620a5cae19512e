package outline

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"tabproof/verify"
)

const (
	maxRefs = 500
	refLife = 10 * time.Minute
)

// Refs numbers the elements of one tab, which K identifies. A number is never
// reused. It is safe for concurrent use, and its zero value is ready.
type Refs[K comparable] struct {
	mu      sync.Mutex // guards the rest
	last    int
	entries *simplelru.LRU[int, refEntry[K]]
	numbers map[K]int
}

type refEntry[K comparable] struct {
	key   K
	shown time.Time
	line  *Line
}

// Number returns the element's ref, and renews it.
func (r *Refs[K]) Number(key K, now time.Time) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.entries == nil {
		r.numbers = map[K]int{}
		// NewLRU fails only for a size below one.
		r.entries, _ = simplelru.NewLRU(maxRefs, func(_ int, e refEntry[K]) { delete(r.numbers, e.key) })
	}
	n, ok := r.numbers[key]
	if !ok {
		r.last++
		n = r.last
		r.numbers[key] = n
	}
	r.entries.Add(n, refEntry[K]{key: key, shown: now})
	return n
}

// Note keeps the line in which a ref is shown, so that its like can be found once it is stale.
func (r *Refs[K]) Note(line Line) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if entry, ok := r.entries.Peek(line.Ref); ok {
		entry.line = &Line{Role: line.Role, Name: line.Name, Row: line.Row}
		r.entries.Add(line.Ref, entry)
	}
}

// Line returns what Note kept of ref n, or nil.
func (r *Refs[K]) Line(n int) *Line {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.entries == nil {
		return nil
	}
	entry, _ := r.entries.Peek(n)
	return entry.line
}

// Key returns the element behind ref n, or a stale_ref refusal.
func (r *Refs[K]) Key(n int, now time.Time) (key K, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if n < 1 || n > r.last {
		return key, Stale(n, "was never given out in this tab")
	}
	entry, ok := r.entries.Get(n)
	if !ok || now.Sub(entry.shown) > refLife {
		return key, Stale(n, "has expired")
	}
	return entry.key, nil
}

// Misnamed refuses a ref that was written with another name than the one that it was shown with, as in
// `button "Delete" [e4]` where e4 is Save. One of the two was copied wrongly, and nothing says which.
func Misnamed(ref verify.Part, shown *Line) error {
	if ref.Name == nil || shown == nil {
		return nil
	}
	// A reply may have cut the name short, or masked a part of it.
	start, _, _ := strings.Cut(strings.TrimSuffix(*ref.Name, "…"), "***")
	if plain := func(s string) string { return strings.ToLower(verify.Normalize(s)) }; strings.Contains(plain(shown.Name), plain(start)) {
		return nil
	}
	return verify.Errorf(verify.BadArgument, "e%d is %s, and not %q; give the ref alone, or the role and name alone", ref.N, shown, *ref.Name)
}

// Stale is the refusal for ref n; why continues the sentence "e12 …".
func Stale(n int, why string) *verify.Refusal {
	return &verify.Refusal{Reason: verify.StaleRef, Hint: fmt.Sprintf("e%d %s; %s", n, why, afterStale)}
}

const afterStale = "take a new snapshot"

// OfferCandidates rewords the hint of a refusal that has gained candidates.
func OfferCandidates(hint string) string {
	if cause, stale := strings.CutSuffix(hint, afterStale); stale {
		return cause + afterStale + ", or use the candidate that you mean"
	}
	return hint
}
