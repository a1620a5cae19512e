package guard

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// A page that spaces a card number, or cuts a token at its maxlength, shows neither as it was
// typed. So secrets are also sought by their letters and digits alone, in any case, and in part.
// These lengths keep ordinary words out: the secret "Welcome2024!" must not mask "Welcome".
const (
	// minWhole is the fewest letters and digits of a whole secret that has a digit.
	minWhole = 6
	// minMixed is the fewest of a part that has a digit, and minLetters of any other.
	minMixed   = 8
	minLetters = 12
)

// part is up to minLetters letters and digits from some place in a secret.
type part struct {
	runes []rune
	// least is how many of them must match.
	least int
}

// partIndex holds the parts of all secrets, by their first letters and digits.
type partIndex map[[minWhole]rune][]part

// public matches where a secret names a site, which the page's own address and links do too:
// the start of https://hooks.example/T0KEN, and the end of ann@shop.example.
var public = regexp.MustCompile(`^\w+://[\w.-]+(?::\d+)?/|@[\w-]+(?:\.[\w-]+)*\.[a-zA-Z]{2,}$`)

func (index partIndex) add(secret string) {
	runes, places := skeleton(secret, false)
	skipped := public.FindStringIndex(secret)
	for i := 0; i+minWhole <= len(runes); i++ {
		if skipped != nil && places[i].Start >= skipped[0] && places[i].Start < skipped[1] {
			continue
		}
		p := part{runes[i:min(len(runes), i+minLetters)], minLetters}
		if digit := slices.IndexFunc(p.runes, unicode.IsDigit); digit >= 0 {
			p.least = max(digit+1, min(minMixed, len(runes)))
		}
		key := [minWhole]rune(p.runes)
		if p.least <= len(p.runes) && !slices.ContainsFunc(index[key], func(old part) bool { return old.least == p.least && slices.Equal(old.runes, p.runes) }) {
			index[key] = append(index[key], p)
		}
	}
}

// find returns the places in text of every part.
func (index partIndex) find(text string) []Span {
	if len(index) == 0 {
		return nil
	}
	found := index.findIn(text, false)
	// Read as it stands, 4242%204242 or 4242</b><b>4242 has other letters and digits in between.
	if strings.ContainsAny(text, `%\&<`) {
		found = append(found, index.findIn(text, true)...)
	}
	return found
}

func (index partIndex) findIn(text string, decoded bool) (found []Span) {
	runes, places := skeleton(text, decoded)
	for i := 0; i+minWhole <= len(runes); i++ {
		for _, p := range index[[minWhole]rune(runes[i:])] {
			n := minWhole
			for n < len(p.runes) && i+n < len(runes) && p.runes[n] == runes[i+n] {
				n++
			}
			// A short part that runs on into other letters or digits is chance: "Summer 2025" is no cut of "Summer2024".
			runsOn := i > 0 && places[i-1].End == places[i].Start || i+n < len(runes) && places[i+n-1].End == places[i+n].Start
			if n == minLetters || n >= p.least && !runsOn {
				found = append(found, Span{places[i].Start, places[i+n-1].End})
			}
		}
	}
	return found
}

var tag = regexp.MustCompile(`^</?[a-zA-Z][^<>]*>`)

// skeleton returns the letters and digits of text in lower case, and where each stands.
// With decoded, it reads through escapes and HTML tags.
func skeleton(text string, decoded bool) (runes []rune, places []Span) {
	for at := 0; at < len(text); {
		if decoded && text[at] == '<' {
			if found := tag.FindString(text[at:]); found != "" {
				at += len(found)
				continue
			}
		}
		var buffer [maxSpellings]spelling
		all := spellings(buffer[:0], text, at)
		s := all[0]
		if decoded {
			s = all[len(all)-1]
		}
		if unicode.IsLetter(s.r) || unicode.IsDigit(s.r) {
			runes, places = append(runes, unicode.ToLower(s.r)), append(places, Span{at, s.end})
		}
		at = s.end
	}
	return runes, places
}
