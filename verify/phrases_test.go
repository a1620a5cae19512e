package verify

import (
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"
)

func TestKeysHideNoPhrase(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	sets := []phraseSet{harmless(), failureStated(), failureHinted(), successStated(), unmetCondition(), lastWarning(), underWay(), ofSignIn(), ofSession()}
	for _, set := range sets {
		for _, p := range set.phrases {
			matching := rapid.StringMatching(p.pattern().String())
			for range 5 {
				text := " it" + matching.Example(random.Int()) + "now "
				if !set.in(text) {
					t.Errorf("%q is not found by the keys %q of %s", text, p.keys, p.pattern())
				}
				if other := sets[random.IntN(len(sets))]; other.in(text) != other.whole().MatchString(text) {
					t.Errorf("%q: the phrases one by one and all at once disagree", text)
				}
			}
		}
	}
}

func BenchmarkFailureIn(b *testing.B) {
	words := plainWords("Your changes to the delivery address were saved, and will show on the next invoice.")
	for b.Loop() {
		failureIn(words)
	}
}
