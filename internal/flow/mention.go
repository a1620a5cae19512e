package flow

import (
	"net/url"
	"slices"
	"strings"
	"unicode"
)

// This file finds what may be the id of a record, in a page's words and in an address.

// mention is a value in a text, such as the 17 of "Order 17" or of /orders/17.
type mention struct {
	value string
	// at is where it starts in the text.
	at int
	// noun is the word before it, in lower case: "order" for both of those, and "#" for "#17" or a row's first cell.
	noun string
	// likely says that it names a record. Otherwise it may as well count something.
	likely bool
}

var (
	idToken  = lazily(`[A-Za-z0-9]+(?:[-_][A-Za-z0-9]+)*`)
	lastNoun = lazily(`(?i)(\pL+)(?:[^\pL\pN]{1,3}(?:is|was))?[^\pL\pN]{0,4}$`)
	idNoun   = lazily(`^(#|id|no|nr|number|ref|reference|code|token|key|order|invoice|ticket|issue|booking|case|request|confirmation|record|item|job)$`)
	// measureNoun, measureBefore and measureAfter match what stands around a count, a price, a date or a time.
	measureNoun = lazily(`^((sub)?total|sum|amount|balance|price|cost|count|quantity|qty|stock|score|of|to|in|at|step|page|tab|limit|offset|size|year|cart|basket|inbox|` +
		`usd|eur|gbp|jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|nov(ember)?|dec(ember)?)$`)
	measureBefore = lazily(`(?:[$€£¥©] ?|\d[.,:/]|\d, )$`)
	measureAfter  = lazily(`^(?:[.,:/]\d| ?[%$€£¥]| (?:[a-z]{2,}[^\Was]s|[a-z]{2}[^\Wais]s|days|of|ms|s|[km]?[gm]|[KMG]i?B|[ap]\.?m|left|more)\b)`)
	// notID matches a date, a number with a unit, and a word such as "step2" or "oauth2".
	notID = lazily(`^(\d{4}-\d\d(-\d\d.*)?|\d+(st|nd|rd|th|px|ms|[kmg]?[bgm]|[shdx]|fa)|[A-Za-z]+\d)$`)
)

func isNumber(value string) bool { return value != "" && strings.Trim(value, "0123456789") == "" }

// nearEnd returns the last bytes of text, since a pattern that ends in $ would try every byte of a page.
func nearEnd(text string) string { return text[max(0, len(text)-60):] }

// nounBefore returns the noun of a value that follows before.
func nounBefore(before string, inAddress bool) string {
	m := lastNoun().FindStringSubmatch(nearEnd(before))
	switch {
	case strings.HasSuffix(before, "#") && !inAddress:
		return "#"
	case m == nil:
		return ""
	case inAddress || strings.HasSuffix(before, "/"):
		return singular(strings.ToLower(m[1]))
	}
	// In a page's words a plural stays, since the 1 of "Issues 1" counts them.
	return strings.ToLower(m[1])
}

func singular(noun string) string {
	if stem, ok := strings.CutSuffix(noun, "ies"); ok {
		return stem + "y"
	}
	return strings.TrimSuffix(noun, "s")
}

// mentionsIn finds the values in a page's words that may be ids.
func mentionsIn(text string) (found []mention) {
	for _, span := range idToken().FindAllStringIndex(text, -1) {
		before, value, after := text[:span[0]], text[span[0]:span[1]], text[span[1]:]
		hasDigit := strings.ContainsFunc(value, unicode.IsDigit)
		if !hasDigit && (len(value) < 5 || value != strings.ToUpper(value)) || notID().MatchString(value) {
			continue
		}
		m := mention{value: value, at: span[0], noun: nounBefore(before, false)}
		firstCell := (before == "" || strings.HasSuffix(before, "\n")) && strings.HasPrefix(after, "\t")
		m.likely = idNoun().MatchString(m.noun) && !firstCell || hasDigit && !isNumber(value) && len(value) > 4
		if firstCell {
			m.noun = "#" // The word before it belongs to the row above.
		}
		switch {
		case !hasDigit && !m.likely, measureBefore().MatchString(nearEnd(before)):
		case isNumber(value) && m.noun != "#" && (measureNoun().MatchString(m.noun) || !m.likely && measureAfter().MatchString(after)):
		case isNumber(value) && !m.likely && !m.distinct() && strings.HasSuffix(before, "(") && strings.HasPrefix(after, ")"): // "Wish list (2)"
		case isNumber(value) && len(after) > 1 && numberGoesOn().MatchString("0"+after[:2]):
		case m.likely || m.distinct() || m.noun != "" && m.noun == singular(m.noun) && !madeWords().MatchString(m.noun) || strings.HasPrefix(after, "\t"):
			found = append(found, m)
		}
	}
	return found
}

var (
	addressPart = lazily(`[^/?#&=]+`)
	// mixedCase and consonants match what few words have: kQzRwTpLm, oezbyprhk.
	mixedCase  = lazily(`^[\w-]*([a-z][\w-]*[A-Z][\w-]*){3}$`)
	consonants = lazily(`^[a-z]*([b-df-hj-np-tv-z]{6}|[jqxz][b-df-hj-np-tv-z]{3})[a-z]*$`)
)

// isRandom reports whether a part of an address is an id, though it has no digit.
func isRandom(part string) bool {
	return mixedCase().MatchString(part) || len(part) >= 8 && consonants().MatchString(part)
}

// mentionsInAddress finds the parts of an address that may be ids, or slugs of what was typed.
func mentionsInAddress(address string, typed []typedValue) (found []mention) {
	start := len(afterOrigin().FindString(address))
	for _, span := range addressPart().FindAllStringIndex(address[start:], -1) {
		at, end := start+span[0], start+span[1]
		m := mention{value: address[at:end], at: at, noun: nounBefore(address[start:at], true), likely: true}
		isSlug := slices.ContainsFunc(typed, func(t typedValue) bool { return t.unique && isSlugOf(m.value, t.value) })
		isID := strings.ContainsFunc(m.value, unicode.IsDigit) && !notID().MatchString(m.value) && !strings.Contains(m.value, "%") || isRandom(m.value)
		if (isSlug || isID && !measureNoun().MatchString(m.noun)) && !strings.HasPrefix(address[end:], "=") {
			found = append(found, m)
		}
	}
	return found
}

// isSlugOf reports whether part spells name for an address, as garden-hose does "Garden hose". Applications differ
// over "café & bar": cafe-bar, caf-bar or cafe-and-bar. So of several words, the start of each will do.
func isSlugOf(part, name string) bool {
	const wordStart = 3
	decoded, _ := url.QueryUnescape(part)
	spelt, wanted := strings.Join(identifierWords(decoded), " "), identifierWords(name)
	lacks := func(word string) bool { return !strings.Contains(spelt, word[:min(len(word), wordStart)]) }
	return decoded != name && len(wanted) > 0 && (holds(spelt, strings.Join(wanted, " ")) || len(wanted) > 1 && len(spelt) > 2*wordStart && !slices.ContainsFunc(wanted, lacks))
}

// distinct reports whether the value is too long to be met by chance, as a 1 or a 12 would be.
func (m mention) distinct() bool { return len(m.value) > 2 }

// is reports whether both stand for one record.
func (m mention) is(other mention) bool {
	return m.value == other.value && (m.distinct() || m.noun == other.noun ||
		m.noun == "#" && other.likely || other.noun == "#" && m.likely)
}

// shape is a pattern for the values of the same kind, with no group.
func (m mention) shape(inAddress bool) string {
	prefix := strings.TrimRight(m.value, "0123456789")
	switch {
	case prefix == "":
		return `\d+`
	case inAddress:
		return `[^/?#&]+`
	case prefix != m.value && strings.HasSuffix(prefix, "-") && !strings.ContainsFunc(prefix, unicode.IsDigit):
		return prefix + `\w+` // ORD-1001, whose end may have letters the next time
	case m.value == strings.ToUpper(m.value):
		return `[A-Z\d][A-Z\d_-]{3,}`
	}
	return `[\w-]{4,}`
}
