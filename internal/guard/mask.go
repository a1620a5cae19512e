package guard

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"tabproof/verify"
)

const (
	// maxRemembered bounds the values given to Remember; the oldest goes first.
	maxRemembered = 1024
	// minPart is the fewest characters that are masked inside a longer word, or
	// as the part of a secret beside an ellipsis. Fewer would match by chance.
	minPart = 4
	// minFolded is the length from which case is ignored, since CSS changes it.
	minFolded = 8
	ellipsis  = "…"
)

// needle is a secret with each run of white space reduced to one space.
type needle struct {
	text  string
	runes []rune
	fold  bool
}

// masker finds secrets however each of their characters is escaped. It goes character by character
// because pages mix encodings: "a@b c" may appear as a%40b+c, a@b%20c or a&#64;b c, so a list of
// whole encoded forms would miss some.
type masker struct {
	mu         sync.RWMutex // guards the rest
	pinned     []*needle
	remembered []*needle
	byFirst    map[rune][]*needle // keyed in lower case
	parts      partIndex
}

// Span is a place in a text, in bytes.
type Span = struct{ Start, End int }

// HasSecrets reports whether there is anything to mask.
func (m *masker) HasSecrets() bool {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return len(m.byFirst) > 0
}

// Remember adds a value, such as a typed password, to those that are masked.
func (m *masker) Remember(secret string) { m.add(secret, false) }

func (m *masker) add(secret string, pinned bool) {
	text := strings.Join(strings.Fields(secret), " ")
	if text == "" {
		return
	}
	n := &needle{text: text, runes: []rune(text)}
	// Ignore case only for a secret that is more than letters. If the password is "password", the
	// label "Password" should stay readable.
	n.fold = len(n.runes) >= minFolded && strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) })

	m.mu.Lock()
	defer m.mu.Unlock()
	if pinned {
		m.pinned = append(m.pinned, n)
	} else {
		m.remembered = append(slices.DeleteFunc(m.remembered, func(old *needle) bool { return old.text == text }), n)
		m.remembered = slices.Delete(m.remembered, 0, max(0, len(m.remembered)-maxRemembered))
	}
	m.byFirst, m.parts = map[rune][]*needle{}, partIndex{}
	for _, n := range slices.Concat(m.pinned, m.remembered) {
		first := unicode.ToLower(n.runes[0])
		m.byFirst[first] = append(m.byFirst[first], n)
		m.parts.add(n.text)
	}
}

// Mask hides every secret that Find finds.
func (m *masker) Mask(text string) string {
	var out strings.Builder
	done := 0
	for _, s := range m.Find(text) {
		out.WriteString(text[done:s.Start] + verify.Masked)
		done = s.End
	}
	if done == 0 {
		return text
	}
	return out.String() + text[done:]
}

// Find returns the places of known secrets in text, in order: as typed, or escaped for a URL, a form,
// JSON, Go or HTML, or spaced anew, or in part. Secrets that overlap share one place.
func (m *masker) Find(text string) (places []Span) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	if len(m.byFirst) == 0 {
		return nil
	}
	found := m.parts.find(text)
	for at := range text {
		if end := m.secretEndLocked(text, at); end > at {
			found = append(found, Span{at, end})
		}
	}
	slices.SortFunc(found, func(a, b Span) int { return cmp.Compare(a.Start, b.Start) })
	for _, s := range found {
		if last := len(places) - 1; last >= 0 && s.Start < places[last].End {
			places[last].End = max(places[last].End, s.End)
		} else {
			places = append(places, s)
		}
	}
	return places
}

// secretEndLocked returns the end of the longest secret that starts at text[at], or 0.
func (m *masker) secretEndLocked(text string, at int) (end int) {
	var buffer [maxSpellings]spelling
	for _, s := range spellings(buffer[:0], text, at) {
		for _, n := range m.byFirst[unicode.ToLower(s.r)] {
			if e := n.match(text, at, 0); e > end && (len(n.runes) >= minPart || standsAlone(text, at, e)) {
				end = e
			}
		}
	}
	if strings.HasSuffix(text[:at], ellipsis) {
		for _, needles := range m.byFirst {
			for _, n := range needles {
				for from := 1; from <= len(n.runes)-minPart; from++ {
					end = max(end, n.match(text, at, from))
				}
			}
		}
	}
	return end
}

// match returns where the needle, from its rune number from on, ends if it starts at text[at], or
// 0. In text, "&amp;" may be one character or five, so places holds every position that some
// reading has reached.
func (n *needle) match(text string, at, from int) (end int) {
	var first, second [8]int
	places, next := append(first[:0], at), second[:0]
	for count, want := range n.runes[from:] {
		for i := 0; i < len(places); i++ {
			if cut := cutAt(text, places[i]); cut > 0 && count >= minPart {
				end = max(end, cut)
			}
			var buffer [maxSpellings]spelling
			for _, s := range spellings(buffer[:0], text, places[i]) {
				if n.same(s.r, want) && !slices.Contains(next, s.end) {
					next = append(next, s.end)
				}
				spaced := want == ' ' || count > 0 && len(n.runes) >= minWhole
				if spaced && unicode.IsSpace(s.r) && !slices.Contains(places, s.end) && len(places) < maxSpaceRun {
					places = append(places, s.end)
				}
			}
		}
		if len(next) == 0 {
			return end
		}
		places, next = next, places[:0]
	}
	return slices.Max(places)
}

// maxSpaceRun bounds the white space that stands for one space of a secret, or that a page puts between two of its characters.
const maxSpaceRun = 64

func (n *needle) same(got, want rune) bool {
	return got == want || want == ' ' && unicode.IsSpace(got) || n.fold && unicode.ToLower(got) == unicode.ToLower(want)
}

// cutAt returns the position of an ellipsis at text[at], or 0. It looks past half an escape, since
// a cut may fall inside one, as in "hunter%4…".
func cutAt(text string, at int) int {
	const longestEscape = 12 // four bytes, percent-encoded
	rest := text[at:min(len(text), at+longestEscape+len(ellipsis))]
	if rest == "" || !strings.ContainsAny(rest[:1], `%\&`) && !strings.HasPrefix(rest, ellipsis) {
		return 0
	}
	if i := strings.Index(rest, ellipsis); i >= 0 && !strings.Contains(rest[:i], " ") {
		return at + i
	}
	return 0
}

func standsAlone(text string, start, end int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:start])
	after, _ := utf8.DecodeRuneInString(text[end:])
	inWord := func(r rune) bool { return unicode.IsDigit(r) || unicode.Is(unicode.Latin, r) }
	return !inWord(before) && !inWord(after)
}
