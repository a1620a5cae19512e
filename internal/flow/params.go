package flow

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"tabproof/internal/guard"
	"tabproof/verify"
)

// use is the kind of field that a text is in, which decides how a value is
// written into it.
type use int

const (
	inValue   use = iota // typed into the page, or compared with what it shows
	inAddress            // the URL of an open, or a check's stored
	inTarget
	inPattern // the operand of matches
	inOther   // a read or a file's path
)

// useOf gives the use of a check's field. A url check is no inAddress: it is
// compared with the page's address and never opened, so nothing in it is escaped.
func useOf(kind verify.FieldKind) use {
	switch kind {
	case verify.FieldTarget:
		return inTarget
	case verify.FieldPage:
		return inAddress
	case verify.FieldRead:
		return inOther
	case verify.FieldPattern:
		return inPattern
	default:
		return inValue
	}
}

// rewrite returns a copy of the step with edit applied to every text that may
// hold a parameter.
func (s Step) rewrite(edit func(text string, in use) string) Step {
	list := func(texts []string, in use) []string {
		texts = slices.Clone(texts)
		for i, text := range texts {
			texts[i] = edit(text, in)
		}
		return texts
	}
	s.Target, s.Anchors, s.To = edit(s.Target, inTarget), list(s.Anchors, inTarget), edit(s.To, inTarget)
	switch {
	case s.Value == nil:
	case s.Action == verify.ActionOpen:
		s.Value = new(edit(*s.Value, inAddress))
	default:
		s.Value = new(edit(*s.Value, inValue))
	}
	s.At, s.ToAt, s.Values = edit(s.At, inOther), edit(s.ToAt, inOther), list(s.Values, inValue)
	s.DialogText, s.Files, s.Expect = edit(s.DialogText, inValue), list(s.Files, inOther), slices.Clone(s.Expect)
	for i, c := range s.Expect {
		s.Expect[i] = c.Rewrite(func(kind verify.FieldKind, text string) string { return edit(text, useOf(kind)) })
	}
	return s
}

var (
	paramName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	// placeholder also matches a ${ that is malformed, the escape $${, and
	// $$${NAME}: a dollar sign and then a parameter, as in a price.
	placeholder = regexp.MustCompile(`\${1,3}\{(?:([A-Za-z_]\w*)\})?`)
	secretWords = regexp.MustCompile(`(?i)passw(or)?d|passphrase|passcode|secret|token|credential|(api|access|private)_?key|card_?number|` +
		`(^|_)(pass|pwd?|pin|t?otp|cvv|cvc|auth|jwt)(_|\d|$)`)
)

// names lists each ${NAME} in text; a malformed one has an empty name.
func names(text string) (found []string) {
	for _, m := range placeholder.FindAllStringSubmatch(text, -1) {
		if !strings.HasPrefix(m[0], "$${") {
			found = append(found, m[1])
		}
	}
	return found
}

// Parameter is a ${NAME} that a flow's steps use.
type Parameter struct {
	Name string `json:"name"`
	Param
}

// Parameters lists the flow's parameters in the order of their first use. One
// named like a password or a token is sensitive, declared so or not.
func (f Flow) Parameters() []Parameter {
	var list []Parameter
	seen := map[string]bool{}
	for _, s := range f.Steps {
		s.rewrite(func(text string, _ use) string {
			for _, name := range names(text) {
				if !seen[name] {
					p := Parameter{name, f.Params[name]}
					p.Sensitive = p.Sensitive || secretWords.MatchString(name)
					list, seen[name] = append(list, p), true
				}
			}
			return text
		})
	}
	return list
}

// ParameterNames lists the names of Parameters.
func (f Flow) ParameterNames() (list []string) {
	for _, p := range f.Parameters() {
		list = append(list, p.Name)
	}
	return list
}

func (f *Flow) checkParams() (err error) {
	for i, s := range f.Steps {
		s.rewrite(func(text string, _ use) string {
			if err == nil && slices.Contains(names(text), "") {
				err = stepError(i, fmt.Errorf("%.60q has a ${ that is not a ${NAME}; write $${ for a literal ${", text))
			}
			return text
		})
	}
	used := f.ParameterNames()
	for _, name := range slices.Sorted(maps.Keys(f.Params)) {
		if !paramName.MatchString(name) {
			return fmt.Errorf("params: %q cannot be written as ${NAME}; use letters, digits and _", name)
		}
		// If params marked Member_Id as sensitive and the steps used ${MEMBER_ID}, its value would
		// go unmasked.
		i := slices.IndexFunc(used, func(u string) bool { return strings.EqualFold(u, name) })
		if i >= 0 && !slices.Contains(used, name) {
			return fmt.Errorf("params declares %s, but the steps use ${%s}; spell them alike", name, used[i])
		}
	}
	return err
}

// withSamples puts sample in place of each parameter, so that the step can be validated. An
// address becomes "/", and what a true-or-false read is compared with becomes "true".
func (s Step) withSamples(sample string) Step {
	for i, c := range s.Expect {
		if slices.Contains([]string{"visible", "enabled", "checked", "focused"}, c.Read) && len(names(*cmp.Or(c.Eq, c.Neq, new("")))) > 0 {
			s.Expect = slices.Clone(s.Expect)
			s.Expect[i].Eq, s.Expect[i].Neq = new("true"), nil
		}
	}
	for _, point := range []*string{&s.At, &s.ToAt} {
		if len(names(*point)) > 0 {
			*point = "1,1"
		}
	}
	return s.rewrite(func(text string, in use) string {
		if in == inAddress && len(names(text)) > 0 {
			return "/"
		}
		return substitute(text, in, func(string) (string, bool) { return sample, true })
	})
}

// substitute writes values into text. A name for which lookup has none is left
// as it is, escaped or not, for the guard.
func substitute(text string, in use, lookup func(name string) (string, bool)) string {
	var out strings.Builder
	done := 0
	for _, m := range placeholder.FindAllStringIndex(text, -1) {
		match := text[m[0]:m[1]]
		out.WriteString(text[done:m[0]])
		switch value, ok := lookup(strings.Trim(match, "${}")); {
		case !ok:
			out.WriteString(match)
		case strings.HasPrefix(match, "$${"):
			out.WriteString(match[1:])
		case strings.HasPrefix(match, "$$$"):
			out.WriteString(quote("$"+value, in, text[:m[0]]))
		default:
			out.WriteString(quote(value, in, text[:m[0]]))
		}
		done = m[1]
	}
	return out.String() + text[done:]
}

// openQuote matches the start of a target that ends inside quotes: text="…, button "… or getByRole('row', {name: '….
var openQuote = regexp.MustCompile(`(?:[=(]|(?:^|>>)\s*[a-z]+ |" in |[{,]\s*(?:name|hasText):)\s*(?:(")(?:[^"\\]|\\.)*|(')(?:[^'\\]|\\.)*)$`)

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
		if m := openQuote.FindStringSubmatch(before); m != nil {
			mark := m[1] + m[2]
			return strings.NewReplacer(`\`, `\\`, mark, `\`+mark).Replace(value)
		}
	}
	return value
}

// Bind returns the flow's steps with their parameters filled in and validated,
// and has g mask the sensitive values. A parameter comes from values, else from
// g's secrets, else from its default. A secret stays ${NAME}: only the step
// loop may expand it, as it holds it to its origin.
func (f Flow) Bind(values map[string]string, g *guard.Guard) ([]Step, error) {
	known := map[string]string{}
	var missing []string
	for _, p := range f.Parameters() {
		value, given := values[p.Name]
		switch {
		case given:
		case g.HasSecret(p.Name):
			continue
		case p.Default != nil:
			value = *p.Default
		default:
			missing = append(missing, p.Name)
		}
		known[p.Name] = value
		if p.Sensitive {
			g.Remember(value)
		}
	}
	if len(missing) > 0 {
		return nil, stepError(f.firstUse(missing[0]), fmt.Errorf("missing parameter %s; give it in params or with --param %s=VALUE",
			strings.Join(missing, ", "), missing[0]))
	}
	steps := make([]Step, len(f.Steps))
	for i, s := range f.Steps {
		var err error
		if steps[i], err = s.bind(known, g); err != nil {
			return nil, stepError(i, fmt.Errorf("%s", g.Mask(err.Error())))
		}
	}
	return steps, nil
}

func (s Step) bind(known map[string]string, g *guard.Guard) (_ Step, err error) {
	s = s.rewrite(func(text string, in use) string {
		expandable := in != inTarget && in != inOther
		for _, name := range names(text) {
			if _, ok := known[name]; !ok && !expandable {
				err = fmt.Errorf("the secret %s can stand only in a value or in what a check compares with", name)
			}
		}
		text = substitute(text, in, func(name string) (string, bool) {
			value, ok := known[name]
			return value, ok || !expandable || !g.HasSecret(name)
		})
		if expandable {
			return g.EscapeUnknown(text)
		}
		return text
	})
	if err != nil {
		return s, err
	}
	expanded := s
	if expanded.Step, _, err = g.Expand(s.Step); err != nil {
		return s, err
	}
	return s, expanded.compile()
}

func (f Flow) firstUse(name string) int {
	return slices.IndexFunc(f.Steps, func(s Step) bool {
		return slices.Contains(Flow{Steps: []Step{s}}.ParameterNames(), name)
	})
}

// RefuseSecrets returns an error if a step would type a value that g masks,
// or a sensitive parameter has a default: a model may not write those to a file.
func (f Flow) RefuseSecrets(g *guard.Guard) error {
	for i, s := range f.Steps {
		typed := placeholder.ReplaceAllString(*cmp.Or(s.Value, new(""))+" "+s.DialogText, " ")
		if s.Action != verify.ActionOpen && g.Mask(typed) != typed {
			return verify.Errorf(verify.BadArgument, "step %d types a secret, which a flow never stores; write ${PASSWORD} in its place", i+1)
		}
	}
	for _, p := range f.Parameters() {
		if p.Default != nil && (p.Sensitive || g.Mask(*p.Default) != *p.Default) {
			return verify.Errorf(verify.BadArgument, "the default of %s is a secret, which a flow never stores; leave it out", p.Name)
		}
	}
	return nil
}
