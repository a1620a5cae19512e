package verify

import "testing"

func TestEveryPatternCompiles(t *testing.T) {
	if len(lazyRegexps) == 0 {
		t.Fatal("there are none")
	}
	for _, re := range lazyRegexps {
		re() // It panics if it does not.
	}
}
