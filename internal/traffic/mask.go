package traffic

import (
	"cmp"
	"encoding/json"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"tabproof/verify"
)

// This file hides the secrets that nobody has declared: a password that a person typed, a session's cookie, a
// token that a server gave. They are known by the names of their headers and fields.

const (
	// shortestPassword and shortestToken are the least lengths at which a value is also masked where it is echoed.
	shortestPassword, shortestToken = 4, 8
	maxEchoes                       = 200
)

type patterns struct {
	secretName, secretHeader, tag, hiddenTag, tagValue, list, item *regexp.Regexp
	// Each of fields has a name as its first group and a value as its second.
	fields []*regexp.Regexp
}

// The patterns are compiled at their first use, which keeps that out of the program's start.
var known = sync.OnceValue(func() patterns {
	const names = `pass(word|wd|phrase|code)|(^|[^a-z])(pass|pwd|otp|pin|jwt|cv[cv])($|[^a-z])|secret|token($|[^si])|(api|access|private)[-_]?key|` +
		`authorization|cookie|[cx]srf|session[-_]?id|card[-_]?number|(^|[^n])nonce`
	return patterns{
		secretName:   regexp.MustCompile(`(?i)` + names),
		secretHeader: regexp.MustCompile(`(?i)` + names + `|auth($|-|entication)|-key$|session|signature`),
		tag:          regexp.MustCompile(`(?i)<(input|meta)\b[^>]*`),
		hiddenTag:    regexp.MustCompile(`(?i)type\s*=\s*["']?(hidden|password)|name\s*=\s*["']?[\w-]*([cx]srf|token)`),
		tagValue:     regexp.MustCompile(`(?i)(\s(?:value|content)\s*=\s*)("[^"]+"?|'[^']+'?|[^\s"']+)`),
		list:         regexp.MustCompile(`"([^"\\]{1,100})"\s*:\s*\[((?:\s*"(?:[^"\\]|\\.)*"?\s*,?)+)`),
		item:         regexp.MustCompile(`"(?:[^"\\]|\\.)*"?`),
		fields: []*regexp.Regexp{
			regexp.MustCompile(`"([^"\\]{1,100})"\s*:\s*"((?:[^"\\]|\\.)*)`),
			regexp.MustCompile(`"([^"\\]{1,100})"\s*:\s*(\d+)`),
			regexp.MustCompile(`\\"([^"\\]{1,100})\\"\s*:\s*\\"([^"\\]*)`), // JSON inside a string of JSON
			// An argument of GraphQL or a member in JavaScript, bare and inside a string of JSON.
			regexp.MustCompile(`[(,{\s](\w{1,100})\s*:\s*"((?:[^"\\,:}\]]|\\.)(?:[^"\\]|\\.)*)`),
			regexp.MustCompile(`(?:[(,{\s]|\\[nt])(\w{1,100})\s*:\s*\\"((?:[^"\\]|\\\\\\.|\\[^"])*)`),
			regexp.MustCompile(`(?:^|&)([\w.%+*$:\[\]-]{1,100})=([^&\s]*)`),
			regexp.MustCompile(`; name="([^"]{1,100})"\r\n\r\n([^\r]*)`),
			regexp.MustCompile(`<([\w:.-]{1,100})(?:\s[^<>]*)?>([^<]*)`),
		},
	}
})

// masker masks the parts of one request.
type masker struct {
	redact verify.Redactor
	unseen Fields
	// secrets are the values found so far. Servers echo them, as Django's error page does every header.
	secrets []string
	echoes  *strings.Replacer
}

func (m *masker) note(value string, shortest int) {
	if len(value) >= shortest && len(m.secrets) < maxEchoes {
		m.secrets = append(m.secrets, value)
	}
}

func (m *masker) header(name, value string) string {
	switch name = strings.ToLower(name); {
	case name == "cookie":
		cookies := strings.Split(value, ";")
		for i := range cookies {
			cookies[i] = m.cookie(cookies[i])
		}
		return strings.Join(cookies, ";")
	case name == "set-cookie":
		cookie, _, _ := strings.Cut(value, ";")
		return m.cookie(cookie) + value[len(cookie):]
	case value == "" || strings.HasPrefix(name, "access-control-") || !known().secretHeader.MatchString(name):
		return value
	}
	// The scheme tells which kind of login was sent, and "Bearer undefined" is a bug that is worth seeing.
	scheme, token, _ := strings.Cut(value, " ")
	if !slices.Contains([]string{"bearer", "basic", "digest", "token", "negotiate"}, strings.ToLower(scheme)) {
		scheme, token = "", value
	}
	if token == "undefined" || token == "null" {
		return value
	}
	m.note(token, shortestToken)
	return strings.TrimSpace(scheme + " " + verify.Masked)
}

func (m *masker) cookie(pair string) string {
	name, value, named := strings.Cut(pair, "=")
	if !named {
		m.note(strings.TrimSpace(pair), shortestToken)
		return verify.Masked
	}
	m.note(value, shortestToken)
	if plain := unescaped(value); plain != value {
		m.note(plain, shortestToken)
	}
	return name + "=" + verify.Masked
}

// fields masks the values of a body's fields that are named like secrets, in JSON, a form, XML or HTML.
func (m *masker) fields(body string, sent bool) string {
	p := known()
	// A declared secret goes first: a field's end could fall inside it, and leave a half that is no longer found.
	body = m.redact.Secrets(body)
	for _, field := range p.fields {
		var out strings.Builder
		done := 0
		for _, at := range field.FindAllStringSubmatchIndex(body, -1) {
			name, value := unescaped(strings.ReplaceAll(body[at[2]:at[3]], "+", " ")), body[at[4]:at[5]]
			named := p.secretName.MatchString(name) && (sent || looksRandom(value))
			if strings.TrimSpace(value) == "" || !named && (!sent || !m.unseen.hides(name, unescaped(value))) {
				continue
			}
			m.noteDecoded(value)
			out.WriteString(body[done:at[4]] + verify.Masked)
			done = at[5]
		}
		body = out.String() + body[done:]
	}
	body = p.list.ReplaceAllStringFunc(body, m.list)
	return p.tag.ReplaceAllStringFunc(body, func(tag string) string {
		if !p.hiddenTag.MatchString(tag) {
			return tag
		}
		return p.tagValue.ReplaceAllString(tag, `$1"`+verify.Masked+`"`)
	})
}

// list masks the tokens in a member such as "tokens":["a1b2c3"]. Its other texts stay, since {"password":["is too short"]} is a refusal.
func (m *masker) list(member string) string {
	p := known()
	at := p.list.FindStringSubmatchIndex(member)
	if !p.secretName.MatchString(strings.TrimSuffix(member[at[2]:at[3]], "s")) && !p.secretName.MatchString(member[at[2]:at[3]]) {
		return member
	}
	return member[:at[4]] + p.item.ReplaceAllStringFunc(member[at[4]:], func(item string) string {
		value := strings.TrimSuffix(item[1:], `"`)
		if !looksRandom(value) {
			return item
		}
		m.noteDecoded(value)
		return `"` + verify.Masked + `"`
	})
}

// unescaped undoes a form's escapes. A + stays, since in Base64 that was sent as JSON it is no space.
func unescaped(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

// looksRandom tells a token from the words of a refusal, such as {"password":"is too short"} or {"token":"expired"}.
func looksRandom(value string) bool {
	return !strings.Contains(value, " ") && (len(value) >= 20 || strings.ContainsAny(value, "0123456789"))
}

func (m *masker) noteDecoded(value string) {
	m.note(value, shortestPassword)
	if plain, err := url.QueryUnescape(value); err == nil && plain != value {
		m.note(plain, shortestPassword)
	}
	var plain string
	if json.Unmarshal([]byte(`"`+value+`"`), &plain) == nil && plain != value {
		m.noteDecoded(plain) // In GraphQL inside JSON, it was escaped twice.
	}
}

// mask hides the secrets that were found. Call it once every part has been read.
func (m *masker) mask(text string) string {
	if m.echoes == nil {
		var spellings, pairs []string
		for _, secret := range m.secrets {
			var quoted strings.Builder
			encoder := json.NewEncoder(&quoted)
			encoder.SetEscapeHTML(false)
			_ = encoder.Encode(secret) // A string always encodes.
			inJSON := quoted.String()[1 : quoted.Len()-len("\"\n")]
			inForm := url.QueryEscape(secret)
			spellings = append(spellings, secret, inJSON, inForm, strings.ReplaceAll(inForm, "+", "%20"), html.EscapeString(secret))
		}
		// Of two that begin alike, the replacer takes the first.
		slices.SortFunc(spellings, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
		for _, spelling := range spellings {
			if spelling != "" {
				pairs = append(pairs, spelling, verify.Masked)
			}
		}
		m.echoes = strings.NewReplacer(pairs...)
	}
	return m.echoes.Replace(m.redact.Secrets(text))
}

func (m *masker) show(text string) string { return m.redact.Text(m.mask(text)) }

// StoredValue masks an entry of local or session storage as a field of an answer is, and in it the values in a Cookie header.
func StoredValue(name, value, cookies string, redact verify.Redactor) string {
	// An answer's "password":"is too short" must stay readable, but storage holds no such messages. So here any long
	// value is hidden, such as password = sunshine, though not showPassword = true.
	if known().secretName.MatchString(name) && (looksRandom(value) || len(value) >= shortestToken) {
		return verify.Masked
	}
	m := &masker{redact: redact}
	m.header("Cookie", cookies)
	return m.show(m.fields(value, false))
}
