package verify

import (
	"cmp"
	"strconv"
	"strings"
)

// This file reads the targets that models bring from elsewhere: a line copied from an
// outline, and a chain of Playwright's locators. Each becomes the parts that target.go knows.

const (
	quotedText  = `"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'`
	patternText = `/(?:[^/\\]|\\.)+/[gimsu]*`
	literal     = `(?:` + quotedText + `|` + patternText + `)`
)

var (
	// outlineLine matches `button "Save" [e4] disabled`, also after the sign that it has in changes.
	outlineLine = lazily(`(?s)^(?:[-+~] )?([a-z]+)(?: (` + literal + `))?(?: \[(?:ref=)?e(\d{1,9})\])?( .*)?$`)
	rowState    = lazily(`^ in (` + quotedText + `)$`)
	// cutWord matches the end of a text that an outline cut short.
	cutWord = lazily(`( \S*)?…$`)

	locatorStart  = lazily(`^(?:await\s+)?(?:page\.)?((?:getBy|get_by_|locator\(|frameLocator\(|frame_locator\().*)`)
	locatorCall   = lazily(`(?s)^\s*\.?(\w+)(?:\(\s*(` + literal + `|-?\d+)?((?:` + literal + `|[^)])*)\))?`)
	locatorOption = lazily(`(?s)^[\s,{]*(\w+)\s*[:=]\s*(` + literal + `|\w+)[\s,}]*`)
)

// parseLine reads a line of an outline. A piece that is none gives no part, and no error.
func parseLine(piece string) (Target, error) {
	m := outlineLine.FindStringSubmatch(piece)
	if m == nil || m[2]+m[3] == "" {
		return nil, nil
	}
	role, name, ref, states := m[1], m[2], m[3], m[4]
	if ref != "" {
		target, err := parsePiece("e" + ref)
		if shown, unquoted := strconv.Unquote(name); err == nil && unquoted == nil {
			target[0].Name = &shown
		}
		return target, err
	}
	var inRow Target
	if row := rowState.FindStringSubmatch(states); row != nil {
		text, _ := unquote(row[1])
		inRow = Target{{Kind: "in", Value: cutWord.ReplaceAllString(text, "")}}
	} else if states != "" {
		// Dropping them would let `checkbox "Agree" checked` find a box that is not.
		return nil, Errorf(BadArgument, "give the line's ref, or only its role and name, as in %s %s", role, name)
	}
	// An outline cuts a long name short, and its start is then all that can match.
	start, clipped := strings.CutSuffix(name, `…"`)
	if clipped {
		name = start + `"`
	}
	part, err := byRole(role, name)
	if role == "text" || role == "clickable" {
		part, err = byWords("text", name)
		part.Exact = part.Exact && !clipped
	}
	return append(Target{part}, inRow...), err
}

// parseLocator reads getByRole('row', { name: 'Ada' }).getByText('Edit').first(), or its Python spelling.
func parseLocator(chain string) (target Target, err error) {
	for rest := strings.TrimRight(chain, "; "); rest != ""; {
		m := locatorCall.FindStringSubmatch(rest)
		if m == nil || strings.HasPrefix(rest[len(m[0]):], "(") {
			return nil, Errorf(BadArgument, "%.40q is not understood; %s", rest, knownLocators)
		}
		rest = rest[len(m[0]):]
		options := map[string]string{}
		for list := m[3]; strings.Trim(list, " \n,{}") != ""; {
			option := locatorOption.FindStringSubmatch(list)
			if option == nil {
				return nil, Errorf(BadArgument, "the arguments of %s are not understood; give texts in quotes", m[1])
			}
			options[spellAlike(option[1])], list = option[2], list[len(option[0]):]
		}
		parts, err := locate(spellAlike(m[1]), m[2], options)
		if err != nil {
			return nil, err
		}
		// What is left would narrow the matches, so to ignore it could pick the wrong element.
		for name := range options {
			return nil, Errorf(BadArgument, "%s's option %s is not supported; use name, or CSS such as h2 or input:checked", m[1], name)
		}
		target = append(target, parts...)
	}
	return target, nil
}

const knownLocators = "use getByRole, getByText, getByLabel, getByPlaceholder, getByTestId, locator, filter with hasText, first, last or nth"

func spellAlike(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

// locate gives the parts of one call of a chain, and deletes the options that it has used.
func locate(call, argument string, options map[string]string) (Target, error) {
	take := func(name string) string {
		defer delete(options, name)
		return options[name]
	}
	text, _ := unquote(argument)
	var part Part
	var err error
	switch call {
	case "getbyrole":
		part, err = byRole(text, take("name"))
	case "getbytext", "getbylabel", "getbyplaceholder", "getbytestid":
		part, err = byWords(strings.TrimPrefix(call, "getby"), argument)
	case "first":
		return Target{{Kind: "nth"}}, nil
	case "last":
		return Target{{Kind: "nth", N: -1}}, nil
	case "nth":
		return parsePiece("nth=" + argument)
	case "locator", "framelocator", "filter":
		var target Target
		if call != "filter" {
			target, err = parsePieces(text)
		}
		if held := take("hastext"); held != "" {
			target = append(target, Part{Kind: "css", Value: ":scope:has-text(" + held + ")"})
		}
		return target, err
	default:
		return nil, Errorf(BadArgument, "%s is not supported; %s", call, knownLocators)
	}
	exact := cmp.Or(take("exact"), "false")
	if err == nil {
		if part.Exact, err = strconv.ParseBool(exact); err != nil {
			err = Errorf(BadArgument, "exact is true or false")
		}
	}
	return Target{part}, err
}
