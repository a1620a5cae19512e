package guard

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"tabproof/internal/jsonfile"
	"tabproof/internal/origin"
	"tabproof/verify"
)

const (
	maxSecretsFile = 1 << 20
	secretShape    = `{"NAME":{"value":"…","origin":"https://shop.example"}}`
)

// secret is a value and the one origin that may have it, or "" for any.
type secret struct{ value, origin string }

var (
	secretName  = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	placeholder = regexp.MustCompile(`\$?\$\{([A-Za-z_]\w*)\}`)
)

// readSecrets words its own errors, so that none quotes a value.
func readSecrets(path string) (map[string]secret, error) {
	data, err := jsonfile.Read(path, maxSecretsFile)
	if err != nil {
		return nil, err
	}
	var entries map[string]json.RawMessage
	if json.Unmarshal(data, &entries) != nil || entries == nil {
		return nil, errors.New("it must be an object such as " + secretShape)
	}
	secrets := map[string]secret{}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if !secretName.MatchString(name) {
			return nil, fmt.Errorf("%q cannot be written as ${NAME}; use letters, digits and _", name)
		}
		if secrets[name], err = parseSecret(entries[name]); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return secrets, nil
}

func parseSecret(entry json.RawMessage) (secret, error) {
	var fields map[string]string
	if json.Unmarshal(entry, &fields) != nil {
		return secret{}, errors.New("give a value and an origin, both in quotes, as in " + secretShape)
	}
	for field := range fields {
		if field != "value" && field != "origin" {
			return secret{}, fmt.Errorf("field %q is not known; use value and origin", field)
		}
	}
	s := secret{value: fields["value"], origin: origin.Of(fields["origin"])}
	if s.value == "" {
		return secret{}, errors.New("its value is missing or empty")
	}
	if strings.HasPrefix(fields["origin"], "app:") {
		s.origin = fields["origin"]
	}
	if fields["origin"] != "*" && (s.origin == "" || strings.Contains(s.origin, "*")) {
		return secret{}, errors.New(`its origin must be where it may be typed, such as "https://shop.example" or "app:zenity", or "*" for anywhere`)
	}
	return s, nil
}

// HasSecret reports whether Expand knows ${name}.
func (g *Guard) HasSecret(name string) bool { _, ok := g.secrets[name]; return ok }

// Reserves reports whether Expand takes ${name} for a secret's name: one that it knows, in any case,
// or any in capitals. Else a misspelt ${PASWORD} would be typed as it stands, and count as a failed sign-in.
func (g *Guard) Reserves(name string) bool {
	for known := range g.secrets {
		if strings.EqualFold(known, name) {
			return true
		}
	}
	return len(g.secrets) > 0 && name == strings.ToUpper(name) && secretName.MatchString(name)
}

// EscapeUnknown lets text that is data, such as a script with ${HOME} in it, come through Expand as it is.
func (g *Guard) EscapeUnknown(text string) string {
	return placeholder.ReplaceAllStringFunc(text, func(match string) string {
		if name := strings.Trim(match, "${}"); g.Reserves(name) && !g.HasSecret(name) {
			return "$" + match
		}
		return match
	})
}

// Literal lets a page's text come through Expand as it is, even if it spells a secret's name.
func (g *Guard) Literal(text string) string {
	return placeholder.ReplaceAllStringFunc(text, func(match string) string {
		if g.Reserves(strings.Trim(match, "${}")) {
			return "$" + match
		}
		return match
	})
}

// Expand replaces each ${NAME} of a known secret in the step's values, dialog
// text and checks; $${NAME} gives the literal ${NAME}. If origin is not empty,
// the step may be sent only to a page of that origin.
func (g *Guard) Expand(s verify.Step) (expanded verify.Step, origin string, err error) {
	if len(g.secrets) == 0 {
		return s, "", nil
	}
	e := expansion{Guard: g}
	if s.Value != nil {
		s.Value = new(e.sent(*s.Value))
	}
	s.DialogText, s.Values, s.Expect = e.sent(s.DialogText), slices.Clone(s.Values), slices.Clone(s.Expect)
	for i, value := range s.Values {
		s.Values[i] = e.sent(value)
	}
	for i, c := range s.Expect {
		s.Expect[i] = c.Rewrite(e.field)
	}
	if e.unknown != "" {
		return verify.Step{}, "", verify.Errorf(verify.BadArgument,
			"--secrets has no %s; check its spelling and case, or write $%[1]s for that very text", e.unknown)
	}
	if len(e.origins) > 1 {
		return verify.Step{}, "", verify.Errorf(verify.BadArgument,
			"the step uses secrets of different origins (%s); use each in a step of its own", strings.Join(e.origins, ", "))
	}
	return s, strings.Join(e.origins, ""), nil
}

// ExpandText is Expand for one text that is to be sent, such as a header's value.
func (g *Guard) ExpandText(text string) (expanded, origin string, err error) {
	s, origin, err := g.Expand(verify.Step{Value: &text})
	if err != nil {
		return "", "", err
	}
	return *s.Value, origin, nil
}

type expansion struct {
	*Guard
	origins []string
	// unknown is a ${NAME} that is reserved, but names no secret.
	unknown string
}

// field expands one field of a check. A target or a read is left as it is, or
// {"read":"fetch:/x?${KEY}"} could send a secret anywhere.
func (e *expansion) field(kind verify.FieldKind, text string) string {
	switch kind {
	case verify.FieldSought, verify.FieldPage:
		return e.sent(text)
	case verify.FieldPattern:
		return e.replace(text, func(s secret) string { return regexp.QuoteMeta(s.value) })
	case verify.FieldAddress, verify.FieldValue:
		return e.replace(text, func(s secret) string { return s.value })
	default:
		return text
	}
}

// sent expands text that will reach the page, and notes the origins of its secrets.
func (e *expansion) sent(text string) string {
	return e.replace(text, func(s secret) string {
		if s.origin != "" && !slices.Contains(e.origins, s.origin) {
			e.origins = append(e.origins, s.origin)
		}
		return s.value
	})
}

func (e *expansion) replace(text string, spell func(secret) string) string {
	return placeholder.ReplaceAllStringFunc(text, func(match string) string {
		name := strings.Trim(match, "${}")
		s, known := e.secrets[name]
		switch {
		case !e.Reserves(name):
			return match
		case strings.HasPrefix(match, "$$"):
			return match[1:]
		case !known:
			e.unknown = match
		}
		return spell(s)
	})
}
