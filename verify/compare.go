package verify

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var booleanReads = []string{"visible", "enabled", "checked", "focused"}

// addComparison adds a check for each operator of an {of, read, OP} check.
func (p *Plan) addComparison(c Check) error {
	operators := c.operators()
	if len(operators) == 0 {
		if c.Read != "" || (c.Of != "" && c.Text == nil && c.NoText == nil) {
			return Errorf(BadArgument, "it needs an operator: eq, neq, contains, not_contains, matches, gt, gte, lt, lte or exists")
		}
		return nil
	}
	probe, err := ParseRead(c.Of, c.Read)
	if err != nil {
		return err
	}
	if probe.Of == nil && probe.NeedsElement() {
		if p.Target == nil {
			return Errorf(BadArgument, "it needs of, since the step has no target to read")
		}
		probe.Subject = true
	}
	onTarget := probe.Subject || reflect.DeepEqual(probe.Of, p.Target)
	sets := p.Traits().Sets
	for _, op := range operators {
		compiled, err := comparison(probe, op.name, op.text)
		if err != nil {
			return err
		}
		compiled.label = strings.TrimSpace(fmt.Sprintf("%s %s %s %q", c.Of, Clip(cmp.Or(c.Read, "text"), maxActual), op.name, op.text))
		compiled.redacted = strings.TrimSpace(fmt.Sprintf("%s %s %s (hidden)", c.Of, probe.Read, op.name))
		compiled.ofValue = onTarget && (probe.Read == sets || probe.Read == "value" && sets == ReadChosen)
		p.add(compiled, probe)
	}
	return nil
}

// readsWords reports whether the probe reads what is written for a person. Other values, such as a field's, are compared as they are.
func (p Probe) readsWords() bool {
	return slices.Contains([]string{"text", "texts", "title"}, p.Read) ||
		p.Read == "attr" && slices.Contains([]string{"aria-label", "title", "alt", "placeholder"}, p.Arg)
}

func comparison(probe Probe, op, operand string) (check, error) {
	read := probe.Read
	if op == "exists" {
		want := operand == "true"
		holds := func(r Reading) bool {
			if r.Count > 1 && read != "attr" {
				return want
			}
			return r.Problem == "" && exists(read, r) == want
		}
		return check{holds: holds, presence: want, absence: !want}, nil
	}
	test, err := valueTest(probe, op, operand)
	if err != nil {
		return check{}, err
	}
	c := check{holds: func(r Reading) bool {
		switch {
		case r.Problem != "":
			return false
		case read == "count":
			return test(Reading{Value: strconv.Itoa(r.Count)})
		case r.Missing:
			return read == "visible" && test(Reading{Value: "false"})
		}
		return test(r)
	}}
	if op == "contains" && probe.readsWords() {
		c.words = Normalize(operand)
	}
	// A check that a blank page would meet, such as count eq 0, is a check of absence.
	nothing := map[string]string{"count": "0", "visible": "false"}[read]
	emptyHolds := test(Reading{Value: nothing})
	switch read {
	case "count", "visible", "text", "texts":
		c.absence, c.presence = emptyHolds, !emptyHolds
	default:
		c.absence = op == "neq" || op == "not_contains"
	}
	return c, nil
}

func exists(read string, r Reading) bool {
	switch read {
	case "js":
		return !r.Missing && r.Value != "null" && r.Value != "undefined"
	case "attr", "fetch", "title", "url":
		return !r.Missing
	}
	return r.Count > 0
}

func valueTest(probe Probe, op, operand string) (func(Reading) bool, error) {
	read := probe.Read
	if slices.Contains(booleanReads, read) {
		operand = strings.ToLower(operand)
		if op != "eq" && op != "neq" || operand != "true" && operand != "false" {
			return nil, Errorf(BadArgument, `%s is true or false; compare it with eq "true" or eq "false"`, read)
		}
	}
	tidy := func(s string) string { return s }
	switch {
	case probe.readsWords():
		tidy = Normalize
	case read == "fetch":
		tidy = strings.TrimSpace
	case read == "count":
		if _, err := strconv.ParseFloat(operand, 64); err != nil && op != "matches" {
			return nil, Errorf(BadArgument, "count is a number, and %q is not", operand)
		}
	}
	// A list holds what any of its items holds.
	some := func(r Reading, test func(string) bool) bool {
		if read == "texts" {
			return slices.ContainsFunc(r.Values, func(v string) bool { return test(tidy(v)) })
		}
		return test(tidy(r.Value))
	}
	want := tidy(operand)
	switch op {
	case "eq", "neq":
		if read == "texts" {
			return func(r Reading) bool { return sameList(r.Values, operand) == (op == "eq") }, nil
		}
		return func(r Reading) bool { return (tidy(r.Value) == want) == (op == "eq") }, nil
	case "contains", "not_contains":
		if want == "" {
			return nil, Errorf(BadArgument, `everything contains ""; give some text, or use eq ""`)
		}
		return func(r Reading) bool {
			return some(r, func(v string) bool { return strings.Contains(v, want) }) == (op == "contains")
		}, nil
	case "matches":
		pattern, err := regexp.Compile(operand)
		if err != nil {
			return nil, Errorf(BadArgument, "matches takes an RE2 pattern: %v", err)
		}
		// A pattern cannot be normalised, so one with a curly quote in it needs the text as it is written.
		asWritten := func(v string) bool { return probe.readsWords() && v != "" && pattern.MatchString(squeeze(v)) }
		return func(r Reading) bool {
			return some(r, pattern.MatchString) || asWritten(r.Value) || slices.ContainsFunc(r.Values, asWritten)
		}, nil
	}
	bound, ok := number(operand)
	if !ok {
		return nil, Errorf(BadArgument, "%s takes a number, and %q is not one", op, operand)
	}
	return func(r Reading) bool {
		return some(r, func(v string) bool {
			n, ok := number(v)
			return ok && map[string]bool{"gt": n > bound, "gte": n >= bound, "lt": n < bound, "lte": n <= bound}[op]
		})
	}, nil
}

// sameList compares texts with a JSON list, or with items joined by commas or
// line breaks.
func sameList(values []string, operand string) bool {
	var want []string
	if json.Unmarshal([]byte(operand), &want) == nil {
		return slices.EqualFunc(values, want, func(a, b string) bool { return Normalize(a) == Normalize(b) })
	}
	return slices.ContainsFunc([]string{" ", ",", ", "}, func(separator string) bool {
		return Normalize(strings.Join(values, separator)) == Normalize(operand)
	})
}

var (
	digitsPattern = lazily(`([-−]\p{Sc}?|^[-−]\s+\p{Sc}?)?(\.?\d(?:[\d.,]*\d)?)([kKMB万亿](?:$|[^a-zA-Z]))?`)
	plainNumber   = lazily(`^(\d{1,3}(,\d{3})+|\d*)(\.\d+)?$`)
)

// number reads the one number in s, such as "$1,250.50" or "3 items". Text
// with several numbers, a decimal comma or a "k" is not guessed at.
func number(s string) (float64, bool) {
	found := digitsPattern.FindAllStringSubmatch(s, 2)
	if len(found) != 1 || found[0][3] != "" || !plainNumber.MatchString(found[0][2]) {
		return 0, false
	}
	n, err := strconv.ParseFloat(strings.ReplaceAll(found[0][2], ",", ""), 64)
	if found[0][1] != "" {
		n = -n
	}
	return n, err == nil
}
