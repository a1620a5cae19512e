package args

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"tabproof/verify"
)

// This file serves the clients that must send every member of a schema, and so fill
// those that they do not need with "", 0, false or [].

// DropBlanks takes the filling out of each step and check in the value that into points to.
// A blank that means something stays: {"of":"#name","read":"value","eq":""} asks for an empty field.
func DropBlanks(into any) error { return dropBlanks(reflect.ValueOf(into).Elem(), "") }

func dropBlanks(value reflect.Value, place string) error {
	switch value.Type() {
	case reflect.TypeFor[verify.Check]():
		return dropCheckBlanks(value.Addr().Interface().(*verify.Check), place)
	case reflect.TypeFor[verify.Step]():
		dropStepBlanks(value.Addr().Interface().(*verify.Step))
	}
	switch value.Kind() {
	case reflect.Slice:
		if value.Len() == 0 {
			value.SetZero()
		}
		for i := range value.Len() {
			if err := dropBlanks(value.Index(i), fmt.Sprintf("%s[%d]", place, i)); err != nil {
				return err
			}
		}
	case reflect.Struct:
		for field, member := range value.Fields() {
			if !field.IsExported() && !field.Anonymous {
				continue
			}
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if err := dropBlanks(member, strings.Trim(place+"."+name, ".")); err != nil {
				return err
			}
		}
	}
	return nil
}

// dropStepBlanks also drops a choice that is the default, since a list of choices has no blank.
func dropStepBlanks(s *verify.Step) {
	if isBlank(s.Value) && !verify.TraitsOf(s.Action).NeedsValue {
		s.Value = nil
	}
	for choice, usual := range map[*string]string{&s.Button: "left", &s.Input: "auto"} {
		if *choice == usual {
			*choice = ""
		}
	}
	// With no dialog, a dialog_text accepts the prompt.
	if s.Dialog == "dismiss" && s.DialogText == "" {
		s.Dialog = ""
	}
	if s.Count == 1 {
		s.Count = 0
	}
}

func isBlank(text *string) bool { return text != nil && *text == "" }

// dropCheckBlanks changes only a check that shows signs of filling: a blank that is never valid, or
// blanks that contradict each other. One that is blank throughout stays an error, or a step whose
// only check was meant as exists:false would run with none, and pass.
func dropCheckBlanks(c *verify.Check, place string) error {
	neverBlank := []**string{&c.Text, &c.NoText, &c.URL, &c.Request, &c.Contains, &c.NotContains, &c.Gt, &c.Gte, &c.Lt, &c.Lte}
	absent := c.Exists != nil && !*c.Exists
	contradict := isBlank(c.Eq) && isBlank(c.Neq) || absent && (isBlank(c.Eq) || isBlank(c.Neq))
	if !contradict && !slices.ContainsFunc(neverBlank, func(text **string) bool { return isBlank(*text) }) {
		return nil
	}
	sent := *c
	drop := func(texts ...**string) {
		for _, text := range texts {
			if isBlank(*text) {
				*text = nil
			}
		}
	}
	drop(append(neverBlank, &c.Matches, &c.Dialog, &c.Download, &c.NewTab)...)
	readsElement := c.Of != "" || c.Read != ""
	if contradict {
		if drop(&c.Eq, &c.Neq); absent {
			c.Exists = nil
		}
	}
	switch {
	case contradict && readsElement && !compares(*c):
		return fault(place, `eq "", neq "" and exists false contradict each other; leave out those that you do not mean, `+
			`or ask for an empty value with matches "^$", and for an element that is gone with read "count" and eq "0"`)
	case *c == verify.Check{Stored: c.Stored}:
		*c = sent
	}
	return nil
}

// compares reports whether the check has a condition on its element that is no blank.
// Beside a read, exists:true is none: the blank eq next to it may have been the one that was meant.
func compares(c verify.Check) bool {
	conditions := []*string{c.Eq, c.Neq, c.Contains, c.NotContains, c.Matches, c.Gt, c.Gte, c.Lt, c.Lte}
	if c.Read == "" {
		conditions = append(conditions, c.Text, c.NoText)
	}
	return c.Read == "" && c.Exists != nil || slices.ContainsFunc(conditions, func(text *string) bool { return text != nil })
}
