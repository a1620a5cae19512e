package flow

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"tabproof/internal/guard"
	"tabproof/verify"
)

// value is what a name stands for. It is in pieces, since "Order ${ID}" may be passed to a flow,
// and what the page wrote in it must still be told from what a person wrote.
type value []piece

type piece struct {
	kind pieceKind
	// text is the name, for a secret and for a value that is not saved.
	text string
	// saved is set for a piece that was read from a page.
	saved verify.SavedValue
}

type pieceKind int

const (
	written pieceKind = iota
	fromPage
	secret
	unsaved
)

func plain(text string) value { return value{{text: text}} }

// first returns the text of the first piece of that kind, or "".
func (v value) first(kind pieceKind) string {
	if i := slices.IndexFunc(v, func(p piece) bool { return p.kind == kind }); i >= 0 {
		return v[i].text
	}
	return ""
}

// interpolate cuts text at each ${NAME} for which lookup has a value, and passes on each part with
// the text before it. A name with no value is left as it is, escaped or not, for the guard.
func interpolate(text string, lookup func(name string) (value, bool), literal func(string), filled func(v value, before string)) {
	done := 0
	for _, m := range placeholder().FindAllStringIndex(text, -1) {
		match := text[m[0]:m[1]]
		literal(text[done:m[0]])
		switch v, ok := lookup(strings.Trim(match, "${}")); {
		case !ok:
			literal(match)
		case strings.HasPrefix(match, "$${"):
			literal(match[1:])
		case strings.HasPrefix(match, "$$$"):
			filled(append(plain("$"), v...), text[:m[0]])
		default:
			filled(v, text[:m[0]])
		}
		done = m[1]
	}
	literal(text[done:])
}

// compose returns the value of a text that holds names, such as a default.
func compose(text string, lookup func(name string) (value, bool)) (whole value) {
	interpolate(text, lookup, func(text string) { whole = append(whole, piece{text: text}) }, func(v value, _ string) { whole = append(whole, v...) })
	return whole
}

// substitute writes values into text, each escaped for its place.
func substitute(text string, in use, lookup func(name string) (value, bool)) string {
	var out strings.Builder
	interpolate(text, lookup, func(text string) { out.WriteString(text) }, func(v value, before string) {
		for _, p := range v {
			switch p.kind {
			case secret, unsaved:
				out.WriteString("${" + p.text + "}")
			case fromPage:
				out.WriteString(pageMark + strings.ReplaceAll(quoteSaved(p.saved, in, before), "$", "$"+pageMark))
			default:
				out.WriteString(quote(p.text, in, before))
			}
			before += p.text
		}
	})
	return out.String()
}

// pageMark stands before a page's text, and after each $ in it, until forGuard takes it out.
const pageMark = "\x00"

var markedName = lazily(`\$\x00*\{[\w\x00]+\}`)

// forGuard escapes each ${NAME} that a page's text is a part of. A page that shows "${PASSWORD}"
// would otherwise have the guard type the secret where that text was to go.
func forGuard(text string, in use, g *guard.Guard) string {
	if in.takesSecrets() {
		text = markedName().ReplaceAllStringFunc(g.EscapeUnknown(text), func(match string) string {
			if bare := strings.ReplaceAll(match, pageMark, ""); bare != match && g.Reserves(strings.Trim(bare, "${}")) {
				return "$" + match
			}
			return match
		})
	}
	return strings.ReplaceAll(text, pageMark, "")
}

// openQuote matches the start of a target that ends inside quotes: text="…, button "… or getByRole('row', {name: '….
var openQuote = lazily(`(?:[=(]|(?:^|>>)\s*[a-z]+ |" in |[{,]\s*(?:name|hasText):)\s*(?:(")(?:[^"\\]|\\.)*|(')(?:[^'\\]|\\.)*)$`)

// quote escapes a value for the place where it is written: a " inside text="${NAME}" would
// otherwise end the target, and an & in ?q=${NAME} the parameter. before is the text up to that
// place.
func quote(value string, in use, before string) string {
	switch {
	case in == inPattern:
		return regexp.QuoteMeta(value)
	case in == inAddress && strings.Contains(before, "?"):
		return url.QueryEscape(value)
	case in == inTarget:
		if m := openQuote().FindStringSubmatch(before); m != nil {
			mark := m[1] + m[2]
			return strings.NewReplacer(`\`, `\\`, mark, `\`+mark).Replace(value)
		}
	}
	return value
}

// What may stand before a value in a target, outside quotes; and before a whole address.
var (
	openPattern  = lazily(`(?:(?:text|label|placeholder|testid|name)=|has-text\()\s*/[^/]*$`)
	openWords    = lazily(`(?:^|>>)\s*(?:text|label|placeholder|testid)=\s*$|\[\s*name\s*=\s*$|:has-text\($`)
	openCSSName  = lazily(`(?:^|>>)\s*(?:css=)?[^=>"'/]*(?:>[^=>"'/]+)*[#.][\w-]*$`)
	targetSyntax = lazily(`^/|>>|["'\[\]()]`)
	cssSyntax    = lazily(`^\d|[^\w\x{80}-\x{10FFFF}-]`)
	addressStart = lazily(`^\s*(?:https?://[^/?#]*|\$\{\w+\})?$`)
)

// quoteSaved is quote for a page's text. A person may give a parameter that is a whole target or a
// path, but a page's text is never syntax: "a/b?" in /tags/${TAG} is one segment.
func quoteSaved(v verify.SavedValue, in use, before string) string {
	if path, fetches := strings.CutPrefix(before, "fetch:"); in == inRead && fetches {
		in, before = inAddress, path
	}
	switch {
	case in == inRead && strings.HasPrefix(before, "js:"):
		return strings.NewReplacer(`\`, `\\`, `"`, `\"`, `'`, `\'`, "`", "\\`", "$", `\$`, "\n", `\n`, "\r", `\r`).Replace(v.Text)
	case in == inAddress && v.Link != "" && before == "":
		return v.Link
	case in == inAddress && strings.Contains(before, "?"):
		// ?id=(\S+) gives text that is escaped already.
		if text, err := url.QueryUnescape(v.Text); err == nil && v.InAddress && v.Link == "" {
			return url.QueryEscape(text)
		}
	case in == inAddress && !v.InAddress && !addressStart().MatchString(before):
		return url.PathEscape(v.Text)
	case in != inTarget || openQuote().MatchString(before):
	case openPattern().MatchString(before):
		return strings.NewReplacer("/", `\/`, ">", `\>`).Replace(regexp.QuoteMeta(v.Text))
	case openWords().MatchString(before) && targetSyntax().MatchString(v.Text):
		return `"` + quote(v.Text, in, `text="`) + `"`
	case openCSSName().MatchString(before):
		return cssSyntax().ReplaceAllStringFunc(v.Text, func(c string) string { return fmt.Sprintf(`\%06x`, c[0]) })
	}
	return quote(v.Text, in, before)
}
