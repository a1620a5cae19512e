package verify

import (
	"math/rand/v2"
	"regexp/syntax"
	"strings"
	"testing"
)

// example makes a text that re matches.
func example(re *syntax.Regexp, random *rand.Rand) string {
	inner := func(sub *syntax.Regexp) string { return example(sub, random) }
	repeat := func(least, most int) string { return strings.Repeat(inner(re.Sub[0]), least+random.IntN(most-least+1)) }
	switch re.Op {
	case syntax.OpLiteral:
		return string(re.Rune)
	case syntax.OpCharClass:
		return string(re.Rune[2*random.IntN(len(re.Rune)/2)])
	case syntax.OpAlternate:
		return inner(re.Sub[random.IntN(len(re.Sub))])
	case syntax.OpQuest, syntax.OpStar:
		return repeat(0, 1)
	case syntax.OpPlus:
		return repeat(1, 3)
	case syntax.OpRepeat:
		return repeat(re.Min, max(re.Min, re.Max))
	default:
		return strings.Join(each(re.Sub, inner), "")
	}
}

func TestKeysHideNoPhrase(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	sets := []phraseSet{harmless(), failureStated(), failureHinted(), successStated(), unmetCondition(), lastWarning(), underWay(), ofSignIn(), ofSession()}
	for _, set := range sets {
		for _, p := range set.phrases {
			parsed, err := syntax.Parse(p.pattern().String(), syntax.Perl)
			if err != nil {
				t.Fatal(err)
			}
			for range 5 {
				text := " it" + example(parsed, random) + "now "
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
