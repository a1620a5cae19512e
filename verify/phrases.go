package verify

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
)

// phraseSet finds any of many phrases in plainWords. Go's regexp tries every alternative at every
// letter, and a set has hundreds, so a phrase is tried only on a text that holds one of its keys.
type phraseSet struct {
	phrases []phrase
	whole   func() *regexp.Regexp
}

type phrase struct {
	// keys are pieces of text, one of which is in every match.
	keys    []string
	pattern func() *regexp.Regexp
}

// phrases builds a set when it is first used. Those in spaced match whole words, and those in
// unspaced anywhere. Each is a regular expression in which * is the rest of a word.
func phrases(spaced, unspaced string) func() phraseSet {
	split := func(list string) []string {
		return strings.Split(withoutAccents(strings.NewReplacer(",\n", ", ", "*", `\S*`).Replace(list)), ", ")
	}
	compiled := func(source string) func() *regexp.Regexp {
		return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
	}
	return sync.OnceValue(func() phraseSet {
		words, parts := split(spaced), split(unspaced)
		set := phraseSet{whole: compiled(" (?:" + strings.Join(words, "|") + ") |" + strings.Join(parts, "|"))}
		for _, source := range append(each(words, func(word string) string { return " (?:" + word + ") " }), parts...) {
			parsed, err := syntax.Parse(source, syntax.Perl)
			if err != nil {
				panic(err)
			}
			set.phrases = append(set.phrases, phrase{keysOf(parsed), compiled(source)})
		}
		return set
	})
}

// keysOf gives "error" for `[1-9] errors?`, and both words for `is (invalid|incorrect)`.
// Where a match may hold anything it gives "", which every text holds.
func keysOf(re *syntax.Regexp) []string {
	shortest := func(keys []string) int { return slices.Min(each(keys, func(key string) int { return len(key) })) }
	switch {
	case re.Op == syntax.OpLiteral && re.Flags&syntax.FoldCase == 0:
		return []string{string(re.Rune)}
	case re.Op == syntax.OpAlternate:
		return slices.Concat(each(re.Sub, keysOf)...)
	case re.Op == syntax.OpConcat, re.Op == syntax.OpCapture, re.Op == syntax.OpPlus:
		return slices.MaxFunc(each(re.Sub, keysOf), func(a, b []string) int { return shortest(a) - shortest(b) })
	}
	return []string{""}
}

func (s phraseSet) in(words string) bool {
	return slices.ContainsFunc(s.phrases, func(p phrase) bool {
		return slices.ContainsFunc(p.keys, func(key string) bool { return strings.Contains(words, key) }) && p.pattern().MatchString(words)
	})
}

// strike puts a full stop in the place of each phrase.
func (s phraseSet) strike(words string) string {
	if !s.in(words) {
		return words
	}
	// Two phrases in a row share the space between them, so one pass strikes out only every other.
	for range 2 {
		words = s.whole().ReplaceAllString(words, " . ")
	}
	return words
}
