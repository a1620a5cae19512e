package playwright

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"tabproof/verify"
)

// This file writes texts and patterns as TypeScript. Whatever a text holds, it stays one literal.

// escape writes text for a string between two of mark.
func escape(text string, mark rune) string {
	var out strings.Builder
	for i, r := range text {
		switch {
		case r == mark || r == '\\' || mark == '`' && strings.HasPrefix(text[i:], "${"):
			out.WriteString(`\` + string(r))
		case r == '\n':
			out.WriteString(`\n`)
		case r == ' ' || unicode.IsPrint(r):
			out.WriteRune(r)
		default: // U+2028 would end a line, and a direction mark would make the code read as other code.
			fmt.Fprintf(&out, `\u{%x}`, r)
		}
	}
	return out.String()
}

func quote(text string) string {
	if strings.Contains(text, `"`) && !strings.Contains(text, "'") {
		return "'" + escape(text, '\'') + "'"
	}
	return `"` + escape(text, '"') + `"`
}

// oneLine makes text fit for a // comment, or for a terminal.
func oneLine(text string) string { return strings.Join(strings.Fields(verify.Printable(text)), " ") }

// marks stand for the ${NAME}s of a flow while verify parses its targets, keys and numbers. A mark is
// seven digits, since digits are valid wherever a parameter may stand, and no parser changes them.
type marks struct {
	pattern *regexp.Regexp
	prefix  string
	// values give each mark's expression. They are asked only as it is written, so that nothing unused is declared.
	values []func() string
}

// newMarks chooses marks that are nowhere in source.
func newMarks(source string) *marks {
	for n := 9012; ; n-- {
		// With a first digit that does not come again, no digits before a mark can be taken for its start.
		if prefix := strconv.Itoa(n); !strings.Contains(prefix[1:], prefix[:1]) && !strings.Contains(source, prefix) {
			return &marks{pattern: regexp.MustCompile(prefix + `\d{3}`), prefix: prefix}
		}
	}
}

func (m *marks) add(value func() string) string {
	m.values = append(m.values, value)
	return fmt.Sprintf("%s%03d", m.prefix, len(m.values)-1)
}

func (m *marks) in(text string) bool { return m.pattern.MatchString(text) }

// text writes a text as a string, or as a template if it has parameters.
func (m *marks) text(text string) string {
	return m.template(text, func(_, _ string) string { return "" })
}

// template is text, with each value passed through the function that escaper names for it and what stands before it.
func (m *marks) template(text string, escaper func(before, value string) string) string {
	var out strings.Builder
	done := 0
	for _, at := range m.pattern.FindAllStringIndex(text, -1) {
		index, _ := strconv.Atoi(text[at[0]+len(m.prefix) : at[1]])
		value := m.values[index]()
		if function := escaper(text[:at[0]], value); function != "" {
			value = function + "(" + value + ")"
		}
		if at[1]-at[0] == len(text) {
			return value
		}
		out.WriteString(escape(text[done:at[0]], '`') + "${" + value + "}")
		done = at[1]
	}
	if done == 0 {
		return quote(text)
	}
	return "`" + out.String() + escape(text[done:], '`') + "`"
}

// words writes a text that is compared with what a person reads.
func (m *marks) words(text string) string {
	if m.in(text) {
		return "plain(" + m.text(text) + ")"
	}
	return quote(verify.Normalize(text))
}

func (m *marks) number(text string) string {
	if m.in(text) {
		return "Number(" + m.text(text) + ")"
	}
	n, _ := strconv.ParseFloat(strings.TrimSpace(text), 64) // The flow's validation has parsed it.
	return strconv.FormatFloat(n, 'f', -1, 64)
}

var inCSSString = regexp.MustCompile(`^(?:[^"']|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')*(?:"(?:[^"\\]|\\.)*|'(?:[^'\\]|\\.)*)$`)

func (m *marks) selector(text string) string {
	return m.template(text, func(before, _ string) string { return when(inCSSString.MatchString(before), "escapeCSS") })
}

// when returns text if the condition holds, and else "".
func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

var (
	leadingFlags = regexp.MustCompile(`^\(\?([ims]+)\)`)
	// re2Token matches an escape, a named class, or the start of a group with flags or a name.
	re2Token = regexp.MustCompile(`(?s)\\(?:[pP]\{\^?\w+\}|[pP]\w|x\{\w+\}|.)|\[:\^?[a-z]+:\]|\[\^?\]|\(\?(?:P?<|[a-zA-Z-]*[:)])|.`)
	// posixClasses holds the named classes that people use. JavaScript would read [[:digit:]] as a set of letters.
	posixClasses = map[string]string{"[:digit:]": `0-9`, "[:alpha:]": `A-Za-z`, "[:alnum:]": `0-9A-Za-z`, "[:space:]": `\s`,
		"[:upper:]": `A-Z`, "[:lower:]": `a-z`, "[:word:]": `\w`, "[:xdigit:]": `0-9A-Fa-f`}
	respelt = map[string]string{`\A`: "^", `\z`: "$", `(?P<`: "(?<", `(?<`: "(?<", `(?:`: "(?:", "/": `\/`, "[]": `[\]`, "[^]": `[^\]`}
)

// regexp writes an RE2 pattern as JavaScript reads it. Its error names what JavaScript lacks.
func (m *marks) regexp(pattern, flags string) (string, error) {
	if found := leadingFlags.FindStringSubmatch(pattern); found != nil {
		pattern, flags = pattern[len(found[0]):], flags+found[1]
	}
	// Without u, \p{L} would be read as the letters "p{L}". With it, \- is an error.
	isUnicode := strings.Contains(flags, "u") || strings.Contains(strings.ToLower(pattern), `\p`) || strings.Contains(pattern, `\x{`) ||
		strings.ContainsFunc(pattern, func(r rune) bool { return r > 0xffff })
	var out strings.Builder
	for _, piece := range re2Token.FindAllString(pattern, -1) {
		written, err := respell(piece, isUnicode)
		if err != nil {
			return "", err
		}
		out.WriteString(written)
	}
	flags = when(strings.Contains(flags, "i"), "i") + when(strings.Contains(flags, "m"), "m") + when(strings.Contains(flags, "s"), "s") + when(isUnicode, "u")
	if source := out.String(); source != "" && !m.in(source) {
		return "/" + source + "/" + flags, nil
	}
	return call("new RegExp", m.template(out.String(), func(_, _ string) string { return "escapeRegExp" }), when(flags != "", quote(flags))), nil
}

func respell(piece string, isUnicode bool) (string, error) {
	runes := []rune(piece)
	last := runes[len(runes)-1]
	switch {
	case respelt[piece] != "":
		return respelt[piece], nil
	case posixClasses[piece] != "":
		return posixClasses[piece], nil
	case strings.HasPrefix(piece, `\x{`):
		return `\u` + piece[2:], nil
	case len(piece) > 2 && strings.EqualFold(piece[:2], `\p`) && !strings.Contains(piece, "^"):
		name := strings.Trim(piece[2:], "{}")
		return piece[:2] + "{" + when(unicode.Scripts[name] != nil, "Script=") + name + "}", nil
	case len(runes) > 2 || len(runes) == 2 && strings.ContainsRune("QECa01234567", last):
		return "", fmt.Errorf("JavaScript's patterns have no %s", piece)
	case !unicode.IsPrint(last) && last <= 0xffff:
		return fmt.Sprintf(`\u%04x`, last), nil
	// A quote would end the selector that Playwright makes of the pattern, and the search for helpers would take it for a string's start.
	case strings.ContainsRune("\"'`", last), isUnicode && len(runes) == 2 && !unicode.IsLetter(last) && !strings.ContainsRune(`^$\.*+?()[]{}|/`, last):
		return fmt.Sprintf(`\x%02x`, last), nil
	}
	return piece, nil
}

// call writes a call, without its empty arguments.
func call(function string, arguments ...string) string {
	return function + "(" + list(arguments...) + ")"
}

// object writes an object of the members that are not empty, or "" if all are.
func object(members ...string) string {
	return when(list(members...) != "", "{ "+list(members...)+" }")
}

func list(items ...string) string {
	var kept []string
	for _, item := range items {
		if item != "" {
			kept = append(kept, item)
		}
	}
	return strings.Join(kept, ", ")
}

func array(items []string, write func(string) string) string {
	written := make([]string, len(items))
	for i, item := range items {
		written[i] = write(item)
	}
	return "[" + list(written...) + "]"
}
