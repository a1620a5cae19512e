package verify

import (
	"fmt"
	"slices"
	"strings"
)

// This file says which of a copy's text can meet a stored check.

// finding is the result of one stored check in one copy of the page.
type finding struct {
	holds bool
	// count is that of the occurrences which meet it.
	count int
	// doubt says why it does not hold, where its reading alone would meet it or there is none.
	doubt string
}

func (s *StoredPage) find(k storedCheck, c Copy) finding {
	if fault := s.fault(c); fault != "" {
		return finding{doubt: fault}
	}
	// Nobody has typed into a copy, so what its editors hold is what was saved.
	r := c.Readings[k.probe].withEditors()
	if !k.holds(r) || !k.presence {
		return finding{holds: k.holds(r)}
	}
	occurrences := k.tally(r)
	if word := occurrences.denied(); word != "" {
		return finding{doubt: fmt.Sprintf("it is there only under %q", word)}
	}
	rest := r
	for _, m := range c.Messages {
		kind := k.discounts(m, c)
		if kind == "" {
			continue
		}
		if rest = without(rest, s.Probes[k.probe], m.Text); !k.holds(rest) {
			return finding{doubt: "it is there only in " + kind + ": " + m.Text}
		}
	}
	return finding{holds: true, count: occurrences.plain - (r.Count - rest.Count)}
}

// sentAndTried are the circumstances of a copy's messages: they are read for what became of a write.
var sentAndTried = circumstances{sent: true, tried: true}

// discounts names the kind of message that m is, if its text proves nothing.
func (k storedCheck) discounts(m Message, c Copy) string {
	// The words that are sought may themselves tell of a failure, as a bug's title does.
	var echoes []string
	if sought := plainWords(k.sought); failureIn(sought) > noFailure {
		echoes = []string{sought}
	}
	switch weighed := newMessage(m, echoes); {
	case echoes != nil && weighed.failure == noFailure:
		return ""
	case weighed.isError(sentAndTried):
		return "an error message"
	case weighed.saysSuccess && weighed.prominent && slices.Contains(c.fleeting, m.Text):
		return "a notice"
	}
	return ""
}

// without takes a message's text out of a reading.
func without(r Reading, probe Probe, message string) Reading {
	message = Normalize(message)
	strike := func(text string) string { return strings.Replace(Normalize(text), message, "", 1) }
	switch probe.Read {
	case ReadOccurrences:
		r.Count = max(0, r.Count-strings.Count(message, Normalize(probe.Arg)))
	case "texts":
		r.Values = each(r.Values, strike)
	case "text":
		r.Value = strike(r.Value)
	}
	// {"of":"text=Blue teapot","exists":true} finds the message itself.
	if last := len(probe.Of) - 1; probe.Read != ReadOccurrences && last >= 0 && probe.Of[last].seeksWordsOf(message) {
		r.Count = max(0, r.Count-1)
		r.Missing = r.Count == 0
	}
	return r
}

// soughtWords matches the words in li:has-text("Milk") and in //li[contains(., 'Milk')].
var soughtWords = lazily(`(?:has-text\(|contains\((?:[^,]*,)?|(?:\.|\))\s*=)\s*(` + literal + `)`)

// seeksWordsOf reports whether the part finds its elements by words that the message has too.
func (p Part) seeksWordsOf(message string) bool {
	switch p.Kind {
	case "css", "xpath":
		return slices.ContainsFunc(soughtWords.FindAllStringSubmatch(p.Value, -1), func(m []string) bool {
			words, err := byWords("text", m[1])
			return err == nil && words.seeksWordsOf(message)
		})
	case "text":
		pattern, err := p.Regexp()
		return p.Pattern != "" && err == nil && pattern.MatchString(message) ||
			strings.Contains(strings.ToLower(message), strings.ToLower(Normalize(p.Value)))
	}
	return false
}

// newError returns an error message that c shows and known does not, or "".
func (c Copy) newError(known Copy) string {
	for _, m := range c.Messages {
		if !slices.ContainsFunc(known.Messages, func(old Message) bool { return old.Text == m.Text }) {
			if weighed := newMessage(m, nil); weighed.failure > noFailure && weighed.isError(sentAndTried) {
				return m.Text
			}
		}
	}
	return ""
}

// newMessages returns the texts of the messages that c shows and the load before it did not. A server
// keeps "Blue teapot was added" for one load, whatever became of the teapot, so only a second load can tell.
func (c Copy) newMessages(last *Copy) (texts []string) {
	for _, m := range c.Messages {
		if last == nil || !slices.ContainsFunc(last.Messages, func(old Message) bool { return old.Text == m.Text }) {
			texts = append(texts, m.Text)
		}
	}
	return texts
}
