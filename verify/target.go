package verify

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Target is a parsed target: each part looks inside the matches of the last.
type Target []Part

// Part is one stage of a target.
type Part struct {
	// Kind is ref, css, xpath, text, label, placeholder, testid, role, nth or in (the words beside
	// a match); or at, a position "X,Y" in a desktop program.
	Kind  string `json:"kind"`
	Value string `json:"value,omitempty"`
	// Name is the accessible name that a role part asks for, or the name that stood beside a ref.
	Name *string `json:"name,omitempty"`
	// Exact is set by quotes around Value: a partial match will not do.
	Exact bool `json:"exact,omitempty"`
	// Pattern is set where Value or Name is written as /pattern/flags. It is tried only if
	// nothing shows that very text, which may be a path such as /admin/.
	Pattern string `json:"pattern,omitempty"`
	Flags   string `json:"flags,omitempty"`
	// N is the number of a ref, or the index of nth; -1 is the last.
	N int `json:"n,omitempty"`
}

var (
	refPattern    = lazily(`^(?:\[?(?:ref=)?|@)e(\d{1,9})\]?$`)
	enginePattern = lazily(`(?s)^([a-zA-Z][\w-]*)\s*=\s*(.*)$`)
	rolePattern   = lazily(`(?s)^([a-zA-Z]+)\s*(?:\[\s*name\s*=\s*(.*?)\s*\])?$`)
	slashed       = lazily(`(?s)^/(.+)/([gimsu]*)$`)
	xpathStart    = lazily(`^\(*(?:\.{0,2}/|\.\.$)`)
	// quotedName matches the "Save" of [name="Save"], with Playwright's i for any case or s for exact.
	quotedName = lazily(`(?s)^(` + quotedText + `)\s*([is]?)$`)
	// wordsEngine matches the start of a part whose value is a person's words, in which a quote may be a letter.
	wordsEngine = lazily(`(?i)^\s*(?:text|label|placeholder|testid|role)\s*=`)
)

// roles holds ARIA's, and then those that outlines add. A misspelt role would
// match nothing, and so meet any check of absence.
var roles = strings.Fields(`alert alertdialog application article banner blockquote button caption cell checkbox code
	columnheader combobox comment complementary contentinfo definition deletion dialog directory document emphasis feed
	figure form generic grid gridcell group heading image img insertion link list listbox listitem log main mark marquee
	math menu menubar menuitem menuitemcheckbox menuitemradio meter navigation note option paragraph progressbar radio
	radiogroup region row rowgroup rowheader scrollbar search searchbox separator slider spinbutton status strong
	subscript suggestion superscript switch tab table tablist tabpanel term textbox time timer toolbar tooltip tree
	treegrid treeitem
	canvas file iframe text window`)

// ParseTarget parses a ref, CSS, XPath, text=, label=, placeholder=, testid=, role=, nth=, a line of an
// outline or a Playwright locator, joined by ">>". Only a browser can tell whether CSS or XPath is valid.
func ParseTarget(source string) (Target, error) {
	target, err := parsePieces(source)
	switch {
	case err != nil:
		return nil, Errorf(BadArgument, "target %q: %v", source, err)
	case len(target) == 0 || target[0].Kind == "nth":
		return nil, Errorf(BadArgument, `target %q: nth= picks among matches, as in "li >> nth=0"`, source)
	case slices.ContainsFunc(target[1:], func(part Part) bool { return part.Kind == "ref" }):
		return nil, Errorf(BadArgument, "target %q: a ref stands first or alone; use just the ref", source)
	}
	return target, nil
}

func parsePieces(source string) (target Target, err error) {
	for i, piece := range splitTarget(source) {
		// Skip Playwright's ">> visible=true": our targets match only visible elements anyway.
		if piece = strings.TrimSpace(piece); i > 0 && piece == "visible=true" {
			continue
		}
		parts, err := parsePiece(piece)
		if err != nil {
			return nil, err
		}
		target = append(target, parts...)
	}
	return target, nil
}

// splitTarget cuts at each ">>" outside quotes. Among a person's words a quote opens
// only after "=" or "(", so that the apostrophe in text=Don't stays a letter.
func splitTarget(source string) []string {
	var pieces []string
	var quote, last byte
	start := 0
	for i := 0; i < len(source); i++ {
		c := source[i]
		switch {
		case quote != 0 && c == '\\':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case (c == '"' || c == '\'') && (last == '=' || last == '(' || last != '\\' && !wordsEngine.MatchString(source[start:i])):
			quote = c
		case strings.HasPrefix(source[i:], ">>"):
			pieces = append(pieces, source[start:i])
			i++
			start = i + 1
		}
		if c != ' ' {
			last = c
		}
	}
	return append(pieces, source[start:])
}

func parsePiece(piece string) (Target, error) {
	if m := locatorStart.FindStringSubmatch(strings.ReplaceAll(piece, "\n", " ")); m != nil {
		return parseLocator(m[1])
	}
	if target, err := parseLine(piece); target != nil || err != nil {
		return target, err
	}
	part, err := parsePart(piece)
	return Target{part}, err
}

func parsePart(piece string) (Part, error) {
	if piece == "" {
		return Part{}, Errorf(BadArgument, "a part is empty; give a ref, CSS, text=, label= or role=")
	}
	if m := refPattern.FindStringSubmatch(piece); m != nil {
		n, err := strconv.Atoi(m[1])
		return Part{Kind: "ref", N: n}, err
	}
	if xpathStart.MatchString(piece) {
		return Part{Kind: "xpath", Value: piece}, nil
	}
	m := enginePattern.FindStringSubmatch(piece)
	if m == nil {
		return Part{Kind: "css", Value: piece}, nil
	}
	kind, value := strings.ToLower(m[1]), m[2]
	if value == "" {
		return Part{}, Errorf(BadArgument, "%s= needs a value", kind)
	}
	switch kind {
	case "css", "xpath", "at":
		return Part{Kind: kind, Value: value}, nil
	case "text", "label", "placeholder", "testid":
		return byWords(kind, value)
	case "nth":
		n, err := strconv.Atoi(value)
		if err != nil {
			return Part{}, Errorf(BadArgument, "nth= takes a whole number, counted from 0")
		}
		return Part{Kind: kind, N: n}, nil
	case "role":
		return parseRole(value)
	}
	return Part{}, Errorf(BadArgument, "%s= is not known; use text=, label=, placeholder=, testid=, role=, nth=, xpath= or CSS", kind)
}

// byWords makes a part of that kind from words that are bare, in quotes or a pattern.
func byWords(kind, words string) (Part, error) {
	text, quoted := unquote(words)
	if Normalize(text) == "" {
		return Part{}, Errorf(BadArgument, "%s= needs a value", kind)
	}
	return Part{Kind: kind, Value: text, Exact: quoted}.withPattern(words)
}

func parseRole(value string) (Part, error) {
	m := rolePattern.FindStringSubmatch(value)
	if m == nil || strings.Contains(m[2], "][") && !quotedName.MatchString(m[2]) && !slashed.MatchString(m[2]) {
		return Part{}, Errorf(BadArgument, `write a role as role=button or role=button[name="Save"], and a state in CSS, as in input:checked`)
	}
	name := quotedName.FindStringSubmatch(m[2])
	if name == nil {
		return byRole(m[1], m[2])
	}
	part, err := byRole(m[1], name[1])
	part.Exact = name[2] == "s"
	return part, err
}

// byRole takes a name as byWords takes its words, or "" for any.
func byRole(role, name string) (Part, error) {
	part := Part{Kind: "role", Value: strings.ToLower(role)}
	if !slices.Contains(roles, part.Value) {
		return Part{}, Errorf(BadArgument, "%s is not a role; use one that the outline shows, or CSS such as [role=%[1]s]", role)
	}
	if name != "" {
		text, _ := unquote(name)
		part.Name = &text
	}
	return part.withPattern(name)
}

func (p Part) withPattern(words string) (Part, error) {
	m := slashed.FindStringSubmatch(words)
	if m == nil {
		return p, nil
	}
	p.Pattern, p.Flags = m[1], strings.ReplaceAll(m[2], "g", "")
	if _, err := p.Regexp(); err != nil {
		return Part{}, Errorf(BadArgument, "%s is no RE2 pattern (%v); if it is the text itself, put it in quotes", words, err)
	}
	return p, nil
}

// Regexp compiles the part's Pattern with its Flags.
func (p Part) Regexp() (*regexp.Regexp, error) {
	if flags := strings.ReplaceAll(p.Flags, "u", ""); flags != "" {
		return regexp.Compile("(?" + flags + ")" + p.Pattern)
	}
	return regexp.Compile(p.Pattern)
}

func unquote(s string) (text string, quoted bool) {
	if len(s) < 2 || s[0] != s[len(s)-1] || (s[0] != '"' && s[0] != '\'') {
		return s, false
	}
	quote := s[:1]
	return strings.NewReplacer(`\\`, `\`, `\`+quote, quote).Replace(s[1 : len(s)-1]), true
}
