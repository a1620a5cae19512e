package flow

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"tabproof/verify"
)

// typedValue is something that an agent typed, and the parameter that stands for it.
type typedValue struct{ name, value string }

// learn returns the event's value and dialog text as the flow stores them.
func (r *recorder) learn(e *event) (value *string, dialogText string) {
	s := e.step
	if s.Value != nil {
		switch {
		case verify.TraitsOf(s.Action).Types(),
			s.Action == verify.ActionPress && e.subject.Password && utf8.RuneCountInString(*s.Value) == 1,
			s.Action != verify.ActionOpen && r.secret(*s.Value):
			value = new(r.parameter(e.subject.Name, *s.Value, e.subject.Password))
		case s.Action == verify.ActionOpen:
			value = new(r.address(*s.Value))
		case s.Action == verify.ActionSelect:
			value = new(r.generalize(*s.Value, inValue))
		default:
			value = s.Value
		}
	}
	return value, r.parameter("answer", s.DialogText, false)
}

// options returns the event's values as the flow stores them.
func (r *recorder) options(e *event) (values []string) {
	for _, value := range e.step.Values {
		if r.secret(value) {
			values = append(values, r.parameter(e.subject.Name, value, false))
		} else {
			values = append(values, r.generalize(value, inValue))
		}
	}
	return values
}

// parameter returns the ${NAME} for a value typed into the field of that label.
func (r *recorder) parameter(label, value string, password bool) string {
	if used := names(value); value == "" || len(used) == 1 && value == "${"+used[0]+"}" && r.guard.HasSecret(used[0]) {
		return value
	}
	base := cmp.Or(identifier(label), "VALUE")
	if password && !secretWords.MatchString(base) {
		base = "PASSWORD"
	}
	name := base
	for n := 2; r.guard.HasSecret(name) || slices.ContainsFunc(r.taken, func(t typedValue) bool { return t.name == name && t.value != value }); n++ {
		name = fmt.Sprint(base, "_", n)
	}
	r.typed = slices.DeleteFunc(r.typed, func(t typedValue) bool { return t.name == name })
	r.taken = append(r.taken, typedValue{name, value})
	if r.params[name] = (Param{Sensitive: password || r.secret(value)}); !r.secret(value) {
		r.typed = append(r.typed, typedValue{name, value})
	}
	return "${" + name + "}"
}

// identifier turns a label such as "E-mail (work)" into E_MAIL_WORK.
func identifier(label string) string {
	const maxWords = 3
	plain := strings.Map(func(r rune) rune {
		switch {
		case unicode.Is(unicode.Mn, r):
			return -1
		case r < utf8.RuneSelf && unicode.In(r, unicode.L, unicode.N):
			return unicode.ToUpper(r)
		}
		return ' '
	}, norm.NFD.String(label))
	parts := strings.Fields(strings.TrimLeft(plain, "0123456789 "))
	return strings.Join(parts[:min(len(parts), maxWords)], "_")
}

var queryPair = regexp.MustCompile(`([?&#])([^=&#?]+)=([^&#]+)`)

// address drops a URL's credentials, and makes parameters of its secrets and of
// what was typed before.
func (r *recorder) address(source string) string {
	address := queryPair.ReplaceAllStringFunc(r.generalize(verify.ShortURL(source, true), inAddress), func(pair string) string {
		m := queryPair.FindStringSubmatch(pair)
		if !strings.Contains(m[3], "${") && (secretWords.MatchString(m[2]) || r.secret(m[3])) {
			return m[1] + m[2] + "=" + r.parameter(m[2], verify.Masked, false)
		}
		return pair
	})
	if r.secret(address) {
		address = strings.ReplaceAll(r.guard.Mask(address), verify.Masked, r.parameter("secret", verify.Masked, false))
	}
	return address
}

// generalize writes a parameter for each typed value in text, and escapes any
// other ${ but a secret's.
func (r *recorder) generalize(text string, in use) string {
	var out strings.Builder
	for at := 0; at < len(text); {
		m := placeholder.FindString(text[at:])
		// The guard took $${HOME} for an escape, as a flow does.
		escaped := strings.HasPrefix(m, "$${") && in != inTarget && r.guard.Reserves(strings.Trim(m, "${}"))
		if m != "" && strings.HasPrefix(text[at:], m) && (escaped || r.guard.HasSecret(strings.Trim(m, "${}"))) {
			out.WriteString(m)
			at += len(m)
		} else if name, size := r.typedAt(text, at, in); size > 0 {
			if strings.HasSuffix(text[:at], "$") {
				out.WriteByte('$')
			}
			out.WriteString("${" + name + "}")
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

// typedAt finds the longest typed value that stands at text[at] as a whole word.
func (r *recorder) typedAt(text string, at int, in use) (name string, size int) {
	// In a target or an address, a shorter value would match by chance: a typed quantity of 2 is
	// not the 2 of /page/2.
	const minInSyntax = 3
	before := text[:at]
	for _, t := range slices.Backward(r.typed) {
		value := strings.TrimSpace(t.value)
		if value == "" || in != inValue && len(value) < minInSyntax || in == inTarget && !inWords(before) || in == inAddress && !pastHost(before) {
			continue
		}
		spelt := []string{quote(value, in, before), value}
		if in == inAddress {
			spelt = append(spelt, url.PathEscape(value), strings.ReplaceAll(url.QueryEscape(value), "+", "%20"))
		}
		for _, s := range spelt {
			if len(s) > size && strings.HasPrefix(text[at:], s) && !joined(before, s) && !joined(s, text[at+len(s):]) {
				name, size = t.name, len(s)
			}
		}
	}
	return name, size
}

var wordsPart = regexp.MustCompile(`(^|>>)\s*(text|label|placeholder)\s*=[^>]*$`)

// inWords reports whether a target that begins with before goes on with a
// page's words, as opposed to a role, a tag or a class.
func inWords(before string) bool {
	return wordsPart.MatchString(before) || openQuote.MatchString(before)
}

// pastHost matches the start of an address that has reached its path or query.
var pastHost = regexp.MustCompile(`^(?:\w+://[^/?#]+|[^/?#:]*(?::\d+)?)[/?#]`).MatchString

var numberGoesOn = regexp.MustCompile(`^\d[.,:]\d`)

// joined reports whether left and right meet inside a Latin word or a number.
func joined(left, right string) bool {
	inWord := func(r rune) bool { return unicode.IsDigit(r) || unicode.Is(unicode.Latin, r) }
	last, _ := utf8.DecodeLastRuneInString(left)
	next, _ := utf8.DecodeRuneInString(right)
	return inWord(last) && inWord(next) ||
		numberGoesOn.MatchString(left[max(0, len(left)-1):]+right) || len(left) > 1 && numberGoesOn.MatchString(left[len(left)-2:]+right)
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
