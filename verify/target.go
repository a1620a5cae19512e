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
	// Kind is ref, css, text, label, placeholder, testid, role or nth; or at, a position
	// "X,Y" in a desktop program.
	Kind  string `json:"kind"`
	Value string `json:"value,omitempty"`
	// Name is the accessible name that a role part asks for.
	Name *string `json:"name,omitempty"`
	// Exact is set by quotes around Value: a partial match will not do.
	Exact bool `json:"exact,omitempty"`
	// N is the number of a ref, or the index of nth; -1 is the last.
	N int `json:"n,omitempty"`
}

var (
	refPattern    = regexp.MustCompile(`^(?:\[?(?:ref=)?|@)e(\d{1,9})\]?$`)
	enginePattern = regexp.MustCompile(`(?s)^([a-zA-Z][\w-]*)\s*=\s*(.*)$`)
	rolePattern   = regexp.MustCompile(`(?s)^([a-zA-Z]+)\s*(?:\[\s*name\s*=\s*(.*?)\s*\])?$`)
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

// ParseTarget parses a ref, CSS, text=, label=, placeholder=, testid=, role=
// and nth=, joined by ">>". Only a browser can tell whether CSS is valid.
func ParseTarget(source string) (Target, error) {
	var target Target
	for i, piece := range splitTarget(source) {
		part, err := parsePart(strings.TrimSpace(piece))
		switch {
		case err != nil:
			return nil, Errorf(BadArgument, "target %q: %v", source, err)
		case part.Kind == "nth" && i == 0:
			return nil, Errorf(BadArgument, `target %q: nth= picks among matches, as in "li >> nth=0"`, source)
		case part.Kind == "ref" && i > 0:
			return nil, Errorf(BadArgument, "target %q: a ref stands first or alone; use just the ref", source)
		}
		target = append(target, part)
	}
	return target, nil
}

// splitTarget cuts at each ">>" outside quotes. A quote opens only after "="
// or "(", so that the apostrophe in text=Don't stays a letter.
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
		case (c == '"' || c == '\'') && (last == '=' || last == '('):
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

func parsePart(piece string) (Part, error) {
	if piece == "" {
		return Part{}, Errorf(BadArgument, "a part is empty; give a ref, CSS, text=, label= or role=")
	}
	if m := refPattern.FindStringSubmatch(piece); m != nil {
		n, err := strconv.Atoi(m[1])
		return Part{Kind: "ref", N: n}, err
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
	case "css", "at":
		return Part{Kind: kind, Value: value}, nil
	case "text", "label", "placeholder", "testid":
		text, quoted := unquote(value)
		if Normalize(text) == "" {
			return Part{}, Errorf(BadArgument, "%s= needs a value", kind)
		}
		return Part{Kind: kind, Value: text, Exact: quoted}, nil
	case "nth":
		n, err := strconv.Atoi(value)
		if err != nil {
			return Part{}, Errorf(BadArgument, "nth= takes a whole number, counted from 0")
		}
		return Part{Kind: kind, N: n}, nil
	case "role":
		return parseRole(value)
	}
	return Part{}, Errorf(BadArgument, "%s= is not known; use text=, label=, placeholder=, testid=, role=, nth= or CSS", kind)
}

func parseRole(value string) (Part, error) {
	m := rolePattern.FindStringSubmatch(value)
	if m == nil {
		return Part{}, Errorf(BadArgument, `write a role as role=button or role=button[name="Save"]`)
	}
	part := Part{Kind: "role", Value: strings.ToLower(m[1])}
	if !slices.Contains(roles, part.Value) {
		return Part{}, Errorf(BadArgument, "%s is not a role; use one that the outline shows, or CSS such as [role=%[1]s]", m[1])
	}
	if m[2] != "" {
		name, _ := unquote(m[2])
		part.Name = &name
	}
	return part, nil
}

func unquote(s string) (text string, quoted bool) {
	if len(s) < 2 || s[0] != s[len(s)-1] || (s[0] != '"' && s[0] != '\'') {
		return s, false
	}
	quote := s[:1]
	return strings.NewReplacer(`\\`, `\`, `\`+quote, quote).Replace(s[1 : len(s)-1]), true
}
