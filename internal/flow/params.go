package flow

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"tabproof/internal/guard"
	"tabproof/internal/setup"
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
	inRead
	inOther // a file's path, a point, or a condition such as a locale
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
		return inRead
	case verify.FieldPattern:
		return inPattern
	default:
		return inValue
	}
}

// takesSecrets reports whether the guard puts secrets into such a field.
func (in use) takesSecrets() bool { return in == inValue || in == inAddress || in == inPattern }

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
	s.Save, s.Params, s.Setup = slices.Clone(s.Save), maps.Clone(s.Params), rewriteChange(s.Setup, edit)
	for i, v := range s.Save {
		s.Save[i].Of, s.Save[i].Read, s.Save[i].Matches = edit(v.Of, inTarget), edit(v.Read, inRead), edit(v.Matches, inPattern)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Params)) {
		s.Params[name] = edit(s.Params[name], inValue)
	}
	return s
}

func rewriteChange(c *setup.Change, edit func(text string, in use) string) *setup.Change {
	if c == nil {
		return nil
	}
	return new(c.Rewrite(func(text string, takesSecrets bool) string {
		if takesSecrets {
			return edit(text, inValue)
		}
		return edit(text, inOther)
	}))
}

// names lists each ${NAME} in the step's texts.
func (s Step) names() (found []string) {
	s.rewrite(func(text string, _ use) string {
		found = append(found, names(text)...)
		return text
	})
	return found
}

// WithoutSave returns the part of the step that runs before its values are read.
func (s Step) WithoutSave() Step {
	s.Save = nil
	return s
}

var (
	paramName = lazily(`^[A-Za-z_]\w*$`)
	// placeholder also matches a ${ that is malformed, the escape $${, and
	// $$${NAME}: a dollar sign and then a parameter, as in a price.
	placeholder = lazily(`\${1,3}\{(?:([A-Za-z_]\w*)\})?`)
	secretWords = lazily(`(?i)passw(or)?d|passphrase|passcode|secret|token|credential|(api|access|private)_?key|card_?number|` +
		`(^|_)(pass|pwd?|pin|t?otp|cvv|cvc|auth|jwt)(_|\d|$)`)
)

// names lists each ${NAME} in text; a malformed one has an empty name.
func names(text string) (found []string) {
	for _, m := range placeholder().FindAllStringSubmatch(text, -1) {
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

// Parameters lists what the flow takes from outside, in the order of first use: no saved name and
// no built-in. Once it is linked, that includes what the flows that it uses take. One named like a
// password or a token is sensitive, declared so or not.
func (f Flow) Parameters() []Parameter {
	// The error is Normalize's or Link's to report.
	found, _ := f.parameters()
	return found.taken
}

// IsSensitive reports whether the flow declares a parameter sensitive, or it is named like a password or a token.
func (f Flow) IsSensitive(name string) bool {
	return f.Params[name].Sensitive || secretWords().MatchString(name)
}

// usage is what a flow, with those that it uses, does with names.
type usage struct {
	taken []Parameter
	saved []string
	// firstUse has, for each name that is taken, the index of the step that first needs it.
	firstUse map[string]int
}

// parameters also fails for a name that is used before it is saved.
func (f Flow) parameters() (u usage, err error) {
	u.firstUse = map[string]int{}
	take := func(index int, p Parameter) {
		declared := f.Params[p.Name]
		p.Sensitive = p.Sensitive || f.IsSensitive(p.Name)
		p.Default, p.Description = cmp.Or(p.Default, declared.Default), cmp.Or(declared.Description, p.Description)
		switch i := slices.IndexFunc(u.taken, func(known Parameter) bool { return known.Name == p.Name }); {
		case slices.Contains(u.saved, p.Name), f.Format != 1 && IsBuiltIn(p.Name) && p.Default == nil:
		case i < 0:
			u.taken, u.firstUse[p.Name] = append(u.taken, p), index
		default:
			u.taken[i].Sensitive = u.taken[i].Sensitive || p.Sensitive
			// The default of a flow that is used does not serve the flow that uses it.
			if p.Default == nil {
				u.taken[i].Default = nil
			}
		}
	}
	takeAll := func(index int, s Step) {
		for _, name := range s.names() {
			take(index, Parameter{Name: name})
		}
	}
	save := func(index int, name string) {
		if first, used := u.firstUse[name]; used && err == nil {
			err = f.StepError(first, fmt.Errorf("${%s} is used before %s saves it; save it in an earlier step, or give one of the two another name",
				name, f.StepName(index)))
		}
		u.saved = append(u.saved, name)
	}
	takeAll(0, Step{Setup: f.Setup})
	for i, s := range f.AllSteps() {
		takeAll(i, s.WithoutSave())
		for _, v := range s.Save {
			takeAll(i, Step{Save: []Saved{v}})
			save(i, v.Name)
		}
		if s.Used == nil {
			continue
		}
		inner, _ := s.Used.parameters()
		for _, p := range inner.taken {
			if _, passed := s.Params[p.Name]; !passed {
				take(i, p)
			}
		}
		for _, name := range inner.saved {
			save(i, name)
		}
	}
	return u, err
}

// InputNames lists the names for which a run may be given values: a given value wins over a built-in.
func (f Flow) InputNames() []string {
	return append(slices.DeleteFunc(f.ParameterNames(), IsBuiltIn), builtInNames...)
}

// ParameterNames lists the names of Parameters.
func (f Flow) ParameterNames() (list []string) {
	for _, p := range f.Parameters() {
		list = append(list, p.Name)
	}
	return list
}

func (f *Flow) checkParams() (err error) {
	const malformed = "has a ${ that is not a ${NAME}; write $${ for a literal ${"
	used := Step{Setup: f.Setup}.names()
	if slices.Contains(used, "") {
		return errors.New("setup " + malformed)
	}
	for i, s := range f.AllSteps() {
		used = append(used, s.names()...)
		s.rewrite(func(text string, _ use) string {
			if err == nil && slices.Contains(names(text), "") {
				err = f.StepError(i, fmt.Errorf("%.60q %s", text, malformed))
			}
			return text
		})
	}
	for _, name := range slices.Sorted(maps.Keys(f.Params)) {
		if !paramName().MatchString(name) {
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

// trySamples validates a step in which some names have no value yet. No one sample is valid
// everywhere, so the step is good if any makes it valid: "1" suits a number, a key and a text, "a"
// suits CSS, and "link" suits role=${NAME}.
func (s Step) trySamples(unknown func(name string) bool, validate func(Step) error) error {
	err := validate(s.withSamples("1", unknown))
	if err != nil && (validate(s.withSamples("a", unknown)) == nil || validate(s.withSamples("link", unknown)) == nil) {
		return nil
	}
	return err
}

// withSamples puts sample in place of each unknown name. An address becomes "/", and what a
// true-or-false read is compared with becomes "true". No sample suits a condition, which is left out.
func (s Step) withSamples(sample string, unknown func(name string) bool) Step {
	open := func(text string) bool { return slices.ContainsFunc(names(text), unknown) }
	if slices.ContainsFunc(Step{Setup: s.Setup}.names(), unknown) {
		s.Setup = new(setup.Change)
	}
	for i, c := range s.Expect {
		if slices.Contains([]string{"visible", "enabled", "checked", "focused"}, c.Read) && open(*cmp.Or(c.Eq, c.Neq, new(""))) {
			s.Expect = slices.Clone(s.Expect)
			s.Expect[i].Eq, s.Expect[i].Neq = new("true"), nil
		}
	}
	for _, point := range []*string{&s.At, &s.ToAt} {
		if open(*point) {
			*point = "1,1"
		}
	}
	return s.rewrite(func(text string, in use) string {
		if in == inAddress && open(text) {
			return "/"
		}
		return substitute(text, in, func(name string) (value, bool) { return plain(sample), unknown(name) })
	})
}

// RefuseSecrets returns an error if a step would type a value that g masks,
// or a sensitive parameter has a default: a model may not write those to a file.
func (f Flow) RefuseSecrets(g *guard.Guard) error {
	const never = "a secret, which a flow never stores; write ${PASSWORD} in its place"
	holdsSecret := func(text string) bool {
		text = placeholder().ReplaceAllString(text, " ")
		return g.Mask(text) != text
	}
	setsSecret := func(c *setup.Change) bool {
		if c == nil {
			return false
		}
		_, password, _ := strings.Cut(string(c.Credentials), ":")
		return password != "" && len(names(password)) == 0 || slices.ContainsFunc(slices.Collect(maps.Values(c.Headers)), holdsSecret)
	}
	if setsSecret(f.Setup) {
		return verify.Errorf(verify.BadArgument, "setup has %s", never)
	}
	for i, s := range f.AllSteps() {
		if s.Action != verify.ActionOpen && holdsSecret(*cmp.Or(s.Value, new(""))+" "+s.DialogText) {
			return verify.Errorf(verify.BadArgument, "%s types %s", f.StepName(i), never)
		}
		found := setsSecret(s.Setup) || setsSecret(&s.Change)
		for name, text := range s.Params {
			found = found || holdsSecret(text) || text != "" && secretWords().MatchString(name) && len(names(text)) == 0
		}
		if found {
			return verify.Errorf(verify.BadArgument, "%s has %s", f.StepName(i), never)
		}
	}
	// A default that no step of this flow needs may serve a flow that it uses.
	for _, name := range slices.Sorted(maps.Keys(f.Params)) {
		if p := f.Params[name]; p.Default != nil && (f.IsSensitive(name) || g.Mask(*p.Default) != *p.Default) {
			return verify.Errorf(verify.BadArgument, "the default of %s is a secret, which a flow never stores; leave it out", name)
		}
	}
	return nil
}
