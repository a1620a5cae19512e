package replay

import (
	"context"
	"slices"
	"time"

	"tabproof/internal/flow"
	"tabproof/verify"
)

// readEarlier notes what each save with a pick matches before its step is sent. It reports whether
// it could: with no such reading, an old value would be taken for a new one.
func (p *player) readEarlier(ctx context.Context, f *part, s flow.Step, done *played) bool {
	f.earlier = map[string][]verify.SavedValue{}
	for _, v := range f.steps[f.next].Save {
		if v.Pick == "" {
			continue
		}
		check, ok := p.checkToSave(f, s, v, done)
		if !ok {
			return false
		}
		// Both checks hold at once, whatever the page shows, so neither waits for a match.
		look := func(c verify.Check) verify.Result {
			read, err := p.awaitValue(ctx, c, s.TimeoutMS, false)
			if done.err, done.Late = err, slices.Concat(done.Late, read.Late); err == nil && read.Verdict != verify.Pass {
				done.Result = done.WithoutValue(v.Name, read, true)
			}
			return read
		}
		if check.Of != "" && check.Of != "body" {
			count := verify.Check{Of: check.Of, Read: "count", Gte: new("0")}
			if n := look(count).Values(count, true, ""); len(n) == 0 || done.Verdict != "" {
				return false
			} else if n[0].Text == "0" {
				continue
			}
		}
		read := look(verify.Check{Of: check.Of, Read: check.Read, Matches: new("^")})
		if done.err != nil || done.Verdict != "" {
			return false
		}
		f.earlier[v.Name] = read.Values(check, false, p.tab.URL())
	}
	return true
}

// awaitPick reads until the save has a value to keep, since a list may be drawn again only after the step's verdict.
func (p *player) awaitPick(ctx context.Context, f *part, s flow.Step, v flow.Saved, check verify.Check, done *played) (verify.SavedValue, bool) {
	const pollEvery = 100 * time.Millisecond
	for deadline := time.Now().Add(p.timeout(s)); ; {
		values := p.readValues(ctx, f, s, v, check, done)
		if values == nil {
			return verify.SavedValue{}, false
		}
		value, cause := verify.Pick(v.Pick, f.earlier[v.Name], values)
		if cause == "" {
			return value, true
		}
		if time.Now().After(deadline) {
			done.Result = done.WithoutPick(v.Name, cause)
			return value, false
		}
		select {
		case <-ctx.Done():
			done.err = ctx.Err()
			return value, false
		case <-time.After(pollEvery):
		}
	}
}
