package outline

import (
	"testing"
	"time"
)

func TestRefsExpireAndAreNeverReused(t *testing.T) {
	var refs Refs[int]
	start := time.Unix(0, 0)
	for key := range maxRefs + 1 {
		refs.Number(key, start)
	}
	if key, err := refs.Key(2, start); key != 1 || err != nil {
		t.Errorf("e2: got %d, %v", key, err)
	}
	for name, c := range map[string]struct {
		ref int
		at  time.Time
	}{"evicted": {1, start}, "too old": {2, start.Add(refLife + 1)}, "made up": {9999, start}} {
		if _, err := refs.Key(c.ref, c.at); err == nil {
			t.Errorf("%s: e%d is still good", name, c.ref)
		}
	}
	if got := refs.Number(0, start); got != maxRefs+2 {
		t.Errorf("the evicted element came back as e%d", got)
	}
}
