package verify

import (
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// This file says when two texts are spelt alike, and where a word ends. The
// page agent's dom/spelling.ts applies the same tables, which are generated from these.

// Spelling holds the tables by which texts are compared.
type Spelling struct {
	// Invisible lists the characters that draw nothing, and are left out of replies too.
	Invisible string `json:"invisible"`
	// Plain gives what stands for a character in a comparison. Replies keep the character.
	Plain map[string]string `json:"plain"`
	// Unspaced names the scripts in which a word may begin or end at any letter.
	Unspaced []string `json:"unspaced"`
	// Opposing lists the prefixes after which no Korean word begins: 비활성 is the opposite of 활성.
	Opposing string `json:"opposing"`
}

var spelling = Spelling{
	// The soft hyphen, direction marks, embeddings and isolates, and spaces of no width.
	Invisible: "\u00ad\u061c\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069\u180e\u200b\u2060\ufeff",
	Plain: map[string]string{
		"‘": "'", "’": "'", "‚": "'", "‛": "'", "ʼ": "'", "“": `"`, "”": `"`, "„": `"`, "‟": `"`,
		"\u2010": "-", "\u2011": "-", "…": "...",
		// Joiners and variation selectors only choose a shape, as for ✔ in colour.
		"\u200c": "", "\u200d": "", "\ufe0e": "", "\ufe0f": "",
	},
	// Common has the ー of ユーザーID. Korean has spaces, but joins endings and compounds: 저장되었습니다, 주문완료.
	Unspaced: []string{"Han", "Hiragana", "Katakana", "Bopomofo", "Yi", "Thai", "Lao", "Khmer", "Myanmar", "Tibetan", "Hangul", "Common"},
	Opposing: "비미불무",
}

// SpellingTables returns a copy of the tables behind Normalize and WordEdges.
func SpellingTables() Spelling {
	tables := spelling
	tables.Plain, tables.Unspaced = maps.Clone(tables.Plain), slices.Clone(tables.Unspaced)
	return tables
}

var respell = func() *strings.Replacer {
	var pairs []string
	for _, r := range spelling.Invisible {
		pairs = append(pairs, string(r), "")
	}
	for fancy, plain := range spelling.Plain {
		pairs = append(pairs, fancy, plain)
	}
	return strings.NewReplacer(pairs...)
}()

var unspacedScripts = each(spelling.Unspaced, func(name string) *unicode.RangeTable { return unicode.Scripts[name] })

// Normalize gives the form in which texts that read the same are equal: no invisible
// characters, straight quotes, composed accents and single plain spaces. It is for comparing
// only: a secret that holds a curly quote would not be masked in a normalised text.
func Normalize(text string) string { return squeeze(norm.NFC.String(respell.Replace(text))) }

// WordEdges reports whether text[start:end] begins and ends with a word or a number:
// "активен" does not begin one in "неактивен", nor does "3" end one in "3.5".
func WordEdges(text string, start, end int) (begins, ends bool) {
	before, _ := utf8.DecodeLastRuneInString(text[:start])
	first, _ := utf8.DecodeRuneInString(text[start:])
	opposed := strings.ContainsRune(spelling.Opposing, before) && unicode.Is(unicode.Hangul, first)
	return !opposed && !runsOn(text[:start], text[start:]), !runsOn(text[:end], text[end:])
}

// runsOn reports whether one word or number runs from left on into right.
func runsOn(left, right string) bool {
	l, leftSize := utf8.DecodeLastRuneInString(left)
	r, rightSize := utf8.DecodeRuneInString(right)
	before, _ := utf8.DecodeLastRuneInString(left[:len(left)-leftSize])
	after, _ := utf8.DecodeRuneInString(right[rightSize:])
	inNumber := func(a, mark, b rune) bool {
		return unicode.IsDigit(a) && (mark == '.' || mark == ',') && unicode.IsDigit(b)
	}
	return inWord(l) && inWord(r) || inNumber(l, r, after) || inNumber(before, l, r)
}

func inWord(r rune) bool {
	return unicode.IsDigit(r) || unicode.In(r, unicode.L, unicode.M) && !unicode.In(r, unspacedScripts...)
}
