package flow

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"tabproof/verify"
)

// typedValue is something that an agent typed, and the parameter that stands for it.
type typedValue struct {
	name, value string
	// field tells it from another field with the same label.
	field string
	// event is the index of the event that typed it.
	event int
	// unique says that it names a record which the task makes, and signIn that it names who signs in.
	unique, signIn, secret bool
	// seen and visited are the recorder's, from before it was typed.
	seen, visited string
}

// place is where a text stands in a step.
type place struct {
	use use
	// address says that it is a URL or a part of one, check that a check compares with it, and
	// ofField that the check reads a field's value. option says that it chooses from a list.
	address, check, ofField, option bool
}

// learn returns the value and the dialog text of event i as the flow stores them.
func (r *recorder) learn(i int) (value *string, dialogText string) {
	e := r.events[i]
	s := e.step
	if s.Value != nil {
		switch {
		case e.types(),
			s.Action == verify.ActionPress && e.subject.Password && utf8.RuneCountInString(*s.Value) == 1,
			s.Action != verify.ActionOpen && r.secret(*s.Value):
			value = new(r.typedInto(i))
		case s.Action == verify.ActionOpen:
			r.guessLink(i)
			value = new(r.address(*s.Value))
		case s.Action == verify.ActionSelect:
			value = new(r.generalize(*s.Value, place{option: true}))
		default:
			value = s.Value
		}
	}
	if dialogText = r.generalize(s.DialogText, place{}); !r.holdsRecord(dialogText) {
		dialogText = r.parameter("answer", typedValue{value: s.DialogText}, "")
	}
	return value, dialogText
}

// repeatField matches the label of a field that takes the value of the one before it.
var repeatField = lazily(`\b(confirm\w*|again|repeat|retype|verify)\b`)

// typedInto returns what event i typed, as the flow stores it.
func (r *recorder) typedInto(i int) string {
	e := r.events[i]
	t := typedValue{value: *e.step.Value, event: i, secret: e.subject.Password, signIn: r.signsInWith(i), seen: r.seen, visited: r.visited}
	if len(e.subject.Durable) > 0 {
		t.field = e.subject.Durable[0]
	}
	if n := len(r.typed); n > 0 && repeatField().MatchString(e.fieldWords()) && r.typed[n-1].value == t.value {
		return "${" + r.typed[n-1].name + "}"
	}
	if t.secret || r.secret(t.value) {
		return r.parameter(e.subject.Name, t, "")
	}
	// A search for the new record, or a comment that names it, must follow it from run to run.
	if text := r.generalize(t.value, place{}); r.holdsRecord(text) {
		return text
	}
	fresh := ""
	if r.namesRecord(i) {
		if fresh = withUnique(r.escape(t.value), e.fieldWords(), e.subject.Field); fresh == "" {
			r.note("its value seems to name a new record, but the field has no room for ${unique}; a replay may be refused, or find this same record")
		}
	}
	t.unique = fresh != ""
	return r.parameter(cmp.Or(identifier(e.subject.Name), e.subject.Field.Name), t, fresh)
}

// escape keeps a ${ in a default from being read as a ${NAME}.
func (r *recorder) escape(value string) string { return strings.ReplaceAll(value, "${", "$${") }

// options returns the event's values as the flow stores them.
func (r *recorder) options(e *event) (values []string) {
	for _, value := range e.step.Values {
		if r.secret(value) {
			values = append(values, r.parameter(e.subject.Name, typedValue{value: value}, ""))
		} else {
			values = append(values, r.generalize(value, place{option: true}))
		}
	}
	return values
}

// parameter returns the ${NAME} for a value typed into the field of that label. Its default is fresh, or else the value.
func (r *recorder) parameter(label string, t typedValue, fresh string) string {
	if used := names(t.value); t.value == "" || len(used) == 1 && t.value == "${"+used[0]+"}" && r.guard.HasSecret(used[0]) {
		return t.value
	}
	base := cmp.Or(identifier(label), "VALUE")
	if t.secret && !secretWords().MatchString(base) {
		base = "PASSWORD"
	}
	t.secret = t.secret || r.secret(t.value)
	// Every secret reads "***" here, so only its field tells one from another.
	t.name = r.freeName(base, func(name string) bool {
		return slices.ContainsFunc(r.typed, func(old typedValue) bool {
			return old.name == name && old.value == t.value && old.unique == t.unique && (!t.secret || old.field == t.field)
		})
	})
	r.typed = append(r.typed, t)
	p := Param{Sensitive: t.secret || secretWords().MatchString(t.name)}
	if !p.Sensitive {
		p.Default = new(cmp.Or(fresh, r.escape(t.value)))
	}
	r.params[t.name] = p
	return "${" + t.name + "}"
}

// freeName returns base, or a name like it that stands for nothing else. shared reports whether a name stands for this very value.
func (r *recorder) freeName(base string, shared func(name string) bool) string {
	if slices.Contains(r.reserved, base) {
		base = "NEW_" + base
	}
	for name, n := base, 2; ; name, n = fmt.Sprint(base, "_", n), n+1 {
		_, taken := r.params[name]
		if shared(name) || !taken && !r.guard.HasSecret(name) && !slices.ContainsFunc(r.made, func(v *madeValue) bool { return v.save.Name == name }) {
			return name
		}
	}
}

// identifier turns a label such as "E-mail (work)" into E_MAIL_WORK.
func identifier(label string) string {
	const maxWords = 3
	parts := identifierWords(strings.TrimLeft(label, "0123456789 "))
	return strings.TrimLeft(strings.Join(parts[:min(len(parts), maxWords)], "_"), "0123456789_")
}

// identifierWords returns the words of text in capitals from A to Z, and digits.
func identifierWords(text string) []string {
	return strings.Fields(strings.Map(func(r rune) rune {
		switch {
		case unicode.Is(unicode.Mn, r):
			return -1
		case r < utf8.RuneSelf && unicode.In(r, unicode.L, unicode.N):
			return unicode.ToUpper(r)
		}
		return ' '
	}, norm.NFD.String(text)))
}

var queryPair = lazily(`([?&#])([^=&#?]+)=([^&#]+)`)

// address drops a URL's credentials, and makes parameters of its secrets and of
// what was typed before.
func (r *recorder) address(source string) string {
	address := queryPair().ReplaceAllStringFunc(r.generalize(verify.ShortURL(source, true), place{use: inAddress, address: true}), func(pair string) string {
		m := queryPair().FindStringSubmatch(pair)
		if !strings.Contains(m[3], "${") && (secretWords().MatchString(m[2]) || r.secret(m[3])) {
			return m[1] + m[2] + "=" + r.parameter(m[2], typedValue{value: verify.Masked}, "")
		}
		return pair
	})
	if r.secret(address) {
		address = strings.ReplaceAll(r.guard.Mask(address), verify.Masked, r.parameter("secret", typedValue{value: verify.Masked}, ""))
	}
	return address
}

// generalize writes a ${NAME} for each typed or made value in text, and escapes any other ${ but a secret's.
func (r *recorder) generalize(text string, p place) string {
	var out strings.Builder
	for at := 0; at < len(text); {
		m := ""
		if text[at] == '$' {
			m = placeholder().FindString(text[at:])
		}
		// The guard took $${HOME} for an escape, as a flow does.
		escaped := strings.HasPrefix(m, "$${") && p.use != inTarget && r.guard.Reserves(strings.Trim(m, "${}"))
		if m != "" && strings.HasPrefix(text[at:], m) && (escaped || r.guard.HasSecret(strings.Trim(m, "${}"))) {
			out.WriteString(m)
			at += len(m)
		} else if name, size := r.nameAt(text, at, p); size > 0 {
			if strings.HasSuffix(text[:at], "$") {
				out.WriteByte('$')
			}
			out.WriteString(name)
			at += size
		} else {
			if strings.HasPrefix(text[at:], "${") {
				out.WriteByte('$')
			}
			out.WriteByte(text[at])
			at++
		}
	}
	return out.String()
}

// nameAt returns the ${NAME} of the longest typed or made value that stands at text[at], and its length there.
func (r *recorder) nameAt(text string, at int, p place) (name string, size int) {
	if p.use == inOther {
		return "", 0
	}
	before := text[:at]
	for _, t := range slices.Backward(r.typed) {
		value := strings.TrimSpace(t.value)
		if value == "" || t.secret {
			continue
		}
		spelt := []string{quote(value, p.use, before), value}
		if p.use == inAddress {
			spelt = append(spelt, url.PathEscape(value), strings.ReplaceAll(url.QueryEscape(value), "+", "%20"))
		}
		// text=eastgate would find the recorded Eastgate, since a target ignores case.
		if end := at + len(value); t.unique && p.use == inTarget && end <= len(text) && strings.EqualFold(text[at:end], value) {
			spelt = append(spelt, text[at:end])
		}
		for _, s := range spelt {
			if len(s) > size && standsAt(text, at, s) && !t.byChance(before, s, text[at+len(s):], p) {
				name, size = "${"+t.name+"}", len(s)
			}
		}
	}
	// A number that no step acts on may be a total, which its check must go on comparing.
	if v := r.madeAt(text, at, p); v != nil && len(v.value) >= size && (!p.check || v.likely || r.acted[v.value]) {
		r.acted[v.value] = r.acted[v.value] || !p.check
		return r.use(v), len(v.value)
	}
	return name, size
}

var (
	greeting   = lazily(`(?i)\b(welcome|back|hello|hi|as),? $`)
	currency   = lazily(`[$€£¥]$`)
	opensName  = lazily(`(^|[="'])$`)
	closesName = lazily(`^($|["']| ?>>)`)
	wordBefore = lazily(`\pL+ $`)
	wordAfter  = lazily(`^ \pL+`)
)

// byChance reports whether the value, spelt so between before and after, only happens to be what was typed.
func (t typedValue) byChance(before, spelt, after string, p place) bool {
	// A typed quantity of 2 is not the 2 of /page/2, or of "2 items".
	const leastDistinct = 3
	short, whole := len(spelt) < leastDistinct, opensName().MatchString(before) && closesName().MatchString(after)
	switch {
	case p.address && !pastHost().MatchString(before):
		return true
	case p.address && strings.HasSuffix(before, "="):
		return short || after != "" && after[0] != '&' && after[0] != '#'
	case p.address:
		// The "admin" of /admin/ was in the addresses before anyone typed it, or is the same for whoever signs in.
		return short || t.signIn || isNumber(spelt) || !t.unique && holds(t.visited, spelt) || strings.Contains(t.visited, before+spelt) ||
			!strings.HasSuffix(before, "/") || after != "" && !strings.ContainsAny(after[:1], "/?#")
	case p.use == inTarget && (short || !inWords(before)):
		return true
	case short:
		return (!whole || !p.ofField) && !currency().MatchString(before)
	case whole:
		return false
	case t.signIn:
		return !greeting().MatchString(before)
	}
	// "Test" is typed, and the page said "Test shop" before that.
	left, right := wordBefore().FindString(before), wordAfter().FindString(after)
	return left != "" && holds(t.seen, left+spelt) || right != "" && holds(t.seen, spelt+right)
}

var wordsPart = lazily(`(^|>>)\s*(text|label|placeholder)\s*=[^>]*$`)

// inWords reports whether a target that begins with before goes on with a
// page's words, as opposed to a role, a tag or a class.
func inWords(before string) bool {
	return wordsPart().MatchString(before) || openQuote().MatchString(before)
}

// pastHost matches the start of an address that has reached its path or query.
var pastHost = lazily(`^(?:\w+://[^/?#]+|[^/?#:]*(?::\d+)?)[/?#]`)

var numberGoesOn = lazily(`^\d[.,:]\d`)

// joined reports whether left and right meet inside a Latin word or a number.
func joined(left, right string) bool {
	inWord := func(r rune) bool { return unicode.IsDigit(r) || unicode.Is(unicode.Latin, r) }
	last, _ := utf8.DecodeLastRuneInString(left)
	next, _ := utf8.DecodeRuneInString(right)
	return inWord(last) && inWord(next) ||
		numberGoesOn().MatchString(left[max(0, len(left)-1):]+right[:min(2, len(right))]) || len(left) > 1 && numberGoesOn().MatchString(left[len(left)-2:]+right[:min(1, len(right))])
}

// cutAtEncoded ends a url check before a typed value that is encoded in it: after typing "green
// tea", /search?q=green+tea becomes /search?q=. A parameter could not say whether the page writes
// + or %20.
func (r *recorder) cutAtEncoded(pattern string) string {
	for _, t := range r.typed {
		for _, encoded := range []string{url.QueryEscape(t.value), url.PathEscape(t.value), strings.ReplaceAll(url.QueryEscape(t.value), "+", "%20")} {
			if i := strings.Index(pattern, encoded); i > 0 && encoded != t.value {
				pattern = pattern[:i]
			}
		}
	}
	return pattern
}
