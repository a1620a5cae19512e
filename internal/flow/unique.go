package flow

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"tabproof/internal/step"
	"tabproof/verify"
)

// This file decides which typed values name a record that the task makes. Replayed as typed, such a
// name is refused as a duplicate, or finds the record of an earlier run.

const (
	uniqueMark   = "${unique}"
	uniqueLength = 8
)

// The patterns match a field's label and its name attribute, in lower case with spaces between the words.
var (
	searchField = lazily(`\b(search\w*|filter|query|find|q|keywords?|suche\w*|recherche\w*|buscar)\b`)
	// choiceField takes something that exists already, or that has a form of its own.
	choiceField = lazily(`\b(coupon|promo\w*|voucher|discount|gift|city|country|state|zip|post ?(al|code)|phone|street|card\w*|iban|` +
		`captcha|otp|verification|currency|colou?r|date|time|url|website|assignee|recipient|owner|collaborator|reviewer)\b`)
	// keyField is one that an application keeps unique, whether or not it shows it again.
	keyField  = lazily(`\b(slug|user ?name|login|handle|sku|subdomain)\b`)
	nameField = lazily(`\b(name|title|subject|label|summary|e ?mail|nom|titre|titel|nombre|task|todo)\b`)
	// madeWords matches a line that tells of a new record.
	madeWords = lazily(`(?i)\b(created|added|placed|opened|submitted|registered|booked|confirmed|received|filed|saved|thank)`)
)

func (e *event) fieldWords() string {
	return strings.Join(words(e.subject.Name+" "+e.subject.Field.Name), " ")
}

// searches reports whether the step types in order to find something.
func (e *event) searches() bool {
	return e.types() && (e.subject.Role == "searchbox" || e.subject.Role == "combobox" || e.subject.Field.Type == "search" || searchField().MatchString(e.fieldWords()))
}

// makes reports whether the last of events may have made a record.
func makes(events []*event) bool {
	e := events[len(events)-1]
	form := formOf(events)
	typed := slices.DeleteFunc(slices.Clone(form), func(e *event) bool { return !e.types() })
	switch {
	case e.signedIn != nil, e.signsOut(), e.navigates(), e.step.Action == verify.ActionWait:
		return false
	// A page that speaks GraphQL posts in order to search, or to follow a link.
	case e.searches(), len(typed) > 0 && typed[len(typed)-1].searches() && (e.step.Action == verify.ActionPress || searchField().MatchString(e.fieldWords())),
		e.subject.Role == "link" && e.after != e.url && verify.ShortURL(e.subject.Href, false) == verify.ShortURL(e.after, false):
		return false
	// <a href=/drafts/start> may redirect to the draft that it has made.
	case len(e.writes) > 0, e.subject.Href != "" && e.after != e.url && len(mentionsInAddress(e.after, nil)) > len(mentionsInAddress(e.subject.Href, nil)):
		return true
	}
	// No request shows a write to a socket, or to the page's own storage.
	return !e.types() && slices.ContainsFunc(e.added, func(line string) bool {
		return madeWords().MatchString(line) && e.subject.Role != "link" && e.after == e.url || slices.ContainsFunc(typed, func(field *event) bool {
			return !field.searches() && holds(line, *field.step.Value) && !strings.Contains(e.after, "?")
		})
	})
}

// namesRecord reports whether what event i typed names a record that a later step makes.
func (r *recorder) namesRecord(i int) bool {
	e := r.events[i]
	value, label := strings.TrimSpace(*e.step.Value), e.fieldWords()
	write := i + slices.Index(r.makes[i:], true)
	if write < i || r.signsInWith(i) || e.searches() || choiceField().MatchString(label) || !isFreeText(value, e.subject.Field) {
		return false
	}
	named := nameField().MatchString(label)
	// What the pages showed before it was typed is there already, as is the user whom a task adds to a team.
	if holds(r.seen, value) && (!named || strings.Contains(value, "@")) {
		return false
	}
	var used, checked, shown bool
	for j, later := range r.events[write:] {
		if j > 0 {
			used = used || holds(later.step.Target, value) || holds(later.subject.Name, value) || named && holds(later.subject.Row, value) ||
				later.step.Value != nil && holds(*later.step.Value, value)
		}
		used = used || holds(later.after, value) && !holds(later.url, value)
		checked = checked || slices.ContainsFunc(later.operands(), func(text string) bool { return holds(text, value) })
		shown = shown || holdsInAnyCase(later.page+"\n"+strings.Join(later.added, "\n"), value)
	}
	signsUp := slices.ContainsFunc(formOf(r.events[:write+1]), func(e *event) bool { return e.subject.Password })
	return used || keyField().MatchString(label) || strings.Contains(value, "@") && signsUp ||
		named && (checked || shown) || checked && strings.Contains(value, " ")
}

// signsInWith reports whether event i fills in a sign-in form.
func (r *recorder) signsInWith(i int) bool {
	sent := slices.IndexFunc(r.events[i:], (*event).commits)
	return sent >= 0 && r.events[i+sent].signedIn != nil
}

// operands lists the texts of the event's checks.
func (e *event) operands() (texts []string) {
	for _, part := range []*event{e, e.resumed} {
		if part == nil {
			continue
		}
		for _, c := range part.step.Expect {
			c.Rewrite(func(_ verify.FieldKind, text string) string {
				texts = append(texts, text)
				return text
			})
		}
	}
	return texts
}

// notText matches a date with a month's name, a colour and an address, which nothing can be added to.
var notText = lazily(`(?i)^(\d{1,2}\.? [a-z]{3,9},? \d{4}|[a-z]{3,9}\.? \d{1,2},? \d{4}|\d[\d:. ]*[ap]m|[\d-]+T[\d:.]+Z?|#[\da-f]{3,8}|\w+://\S+)$`)

func isFreeText(value string, field step.Field) bool {
	return slices.Contains([]string{"", "text", "email", "textarea"}, field.Type) && len(value) > 1 &&
		strings.ContainsFunc(value, unicode.IsLetter) && !notText().MatchString(value)
}

// keptEnd matches what must stay at the end: an email's domain, or a file's extension.
var keptEnd = lazily(`^\S+?(@[^@\s]+|\.[a-z]{1,4})$`)

// withUnique returns value with ${unique} in it, in a form that the field takes, or "" if there is none.
func withUnique(value, label string, field step.Field) string {
	stem, end := strings.TrimSpace(value), ""
	if m := keptEnd().FindStringSubmatch(stem); m != nil {
		stem, end = strings.TrimSuffix(stem, m[1]), m[1]
	}
	joint := "-"
	switch {
	case strings.HasPrefix(end, "@") && !strings.Contains(stem, "+"):
		joint = "+" // Mail to ann+x@example.com still reaches Ann.
	case strings.Contains(stem, " "):
		joint = " "
	case strings.Contains(stem, "_"):
		joint = "_"
	case keyField().MatchString(label) && !strings.Contains(stem, "-"):
		joint = ""
	}
	// A pattern that only JavaScript can read is taken to allow anything.
	pattern, err := regexp.Compile("^(?:" + field.Pattern + ")$")
	for _, joint := range []string{joint, ""} {
		kept := []rune(stem)
		if room := field.MaxLength - uniqueLength - len(joint+end); field.MaxLength > 0 {
			if room < 1 {
				continue
			}
			kept = kept[:min(len(kept), room)]
		}
		start := strings.TrimSpace(string(kept)) + joint
		if field.Pattern == "" || err != nil || pattern.MatchString(start+strings.Repeat("a1", uniqueLength)[:uniqueLength]+end) {
			return start + uniqueMark + end
		}
	}
	return ""
}

// holds reports whether value stands in text, and not inside a longer word or number.
func holds(text, value string) bool {
	value = strings.TrimSpace(value)
	for from := 0; value != ""; {
		i := strings.Index(text[from:], value)
		if i < 0 {
			break
		}
		if at := from + i; standsAt(text, at, value) {
			return true
		}
		from += i + 1
	}
	return false
}

// holdsInAnyCase is for a record's name, which a list may show in capitals.
func holdsInAnyCase(text, value string) bool {
	return holds(strings.ToLower(text), strings.ToLower(value))
}

// standsAt reports whether text[at:] begins with value, as a whole word.
func standsAt(text string, at int, value string) bool {
	return strings.HasPrefix(text[at:], value) && !joined(text[:at], value) && !joined(value, text[at+len(value):])
}
