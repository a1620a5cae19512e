package flow

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"tabproof/internal/origin"
	"tabproof/verify"
)

// Find returns the enabled flows that fit address and share a word with query,
// best first. Either may be empty. A flow that suits any site is left out when
// only an address is given, since it says nothing about that page.
func (s *Store) Find(address, query string) ([]Entry, error) {
	var origin, path string
	if address != "" {
		var err error
		if origin, path, err = SplitAddress(address); err != nil {
			return nil, err
		}
	}
	all, err := s.List()
	wanted := words(query)
	scores := map[string]int{}
	found := slices.DeleteFunc(all, func(e Entry) bool {
		anywhere := e.Site == "" && e.App == ""
		here := address == "" || anywhere && query != "" || e.Site == origin && pathFits(e.Path, path)
		scores[e.ID] = e.score(wanted)
		return !e.Enabled || e.Problem != "" || !here || query != "" && scores[e.ID] == 0
	})
	slices.SortStableFunc(found, func(a, b Entry) int {
		return cmp.Or(scores[b.ID]-scores[a.ID], len(segments(b.Path))-len(segments(a.Path)), len(b.Site)-len(a.Site))
	})
	return found, err
}

// Fits reports whether address is on the flow's site, at or under its path.
func (f Flow) Fits(address string) bool {
	return f.Site != "" && origin.Of(address) == f.Site && pathFits(f.Path, afterOrigin().ReplaceAllString(address, ""))
}

// pathFits compares whole segments: /admin/users fits /admin/users/42, and not
// /admin/users-old.
func pathFits(prefix, path string) bool {
	want, got := segments(prefix), segments(path)
	return len(want) <= len(got) && slices.Equal(want, got[:len(want)])
}

// segments counts those of a "#/route" too.
func segments(path string) []string {
	parts := strings.FieldsFunc(verify.ShortURL(path, false), func(r rune) bool { return r == '/' || r == '#' })
	for i, part := range parts {
		if decoded, err := url.PathUnescape(part); err == nil {
			parts[i] = decoded
		}
	}
	return parts
}

var fillers = strings.Fields("a an and at by do for how i in is it me my of on or the this to what with")

// words splits text for matching. Chinese and Japanese have no spaces, so each
// pair of their characters counts as a word.
func words(text string) (list []string) {
	for _, word := range strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.M) }) {
		runes := []rune(word)
		unspaced := slices.ContainsFunc(runes, func(r rune) bool { return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana) })
		if unspaced && len(runes) > 2 {
			for i := range len(runes) - 1 {
				list = append(list, string(runes[i:i+2]))
			}
		} else if !slices.Contains(fillers, word) {
			list = append(list, word)
		}
	}
	return list
}

// score counts the wanted words that begin, or begin with, one of the flow's:
// "orders" finds "order".
func (f Flow) score(wanted []string) (score int) {
	const minStem = 3
	if len(wanted) == 0 {
		return 0
	}
	have := words(f.Name + " " + f.Task + " " + f.App)
	for _, want := range wanted {
		if slices.ContainsFunc(have, func(word string) bool {
			return word == want || min(len(word), len(want)) >= minStem && (strings.HasPrefix(word, want) || strings.HasPrefix(want, word))
		}) {
			score++
		}
	}
	return score
}
