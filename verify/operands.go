package verify

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// FieldKind says what a field of a Check holds, which decides how a secret or a
// parameter is written into it. It is the field's "kind" tag.
type FieldKind string

// The kinds of field.
const (
	// FieldTarget names an element, and FieldRead what to read of it.
	FieldTarget FieldKind = "target"
	FieldRead   FieldKind = "read"
	// FieldPage is an address that is loaded, and so reaches the site.
	FieldPage FieldKind = "page"
	// FieldSought is text that the page is asked to look for, and so learns.
	// The kinds below are compared by the server, and never reach the page.
	FieldSought FieldKind = "sought"
	// FieldAddress is a URL or a part of one, and FieldPattern a regular expression.
	FieldAddress FieldKind = "address"
	FieldPattern FieldKind = "pattern"
	// FieldValue is any other operand.
	FieldValue FieldKind = "value"
)

// checkField is a field of Check, as its tags describe it. A new field needs no
// more than its tags to be masked, and to take secrets and parameters.
type checkField struct {
	index int
	name  string
	kind  FieldKind
	// is says that the field is an "operator" on a reading, or names an "event".
	is string
}

var checkFields = func() (fields []checkField) {
	for f := range reflect.TypeFor[Check]().Fields() {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		fields = append(fields, checkField{f.Index[0], name, cmp.Or(FieldKind(f.Tag.Get("kind")), FieldValue), f.Tag.Get("is")})
	}
	return fields
}()

// Rewrite returns a copy of the check in which edit has replaced each text that is set.
func (c Check) Rewrite(edit func(kind FieldKind, text string) string) Check {
	fields := reflect.ValueOf(&c).Elem()
	for _, f := range checkFields {
		switch text := fields.Field(f.index).Addr().Interface().(type) {
		case *string:
			if *text != "" {
				*text = edit(f.kind, *text)
			}
		case **string:
			if *text != nil {
				*text = new(edit(f.kind, **text))
			}
		}
	}
	return c
}

// HasEvent reports whether the check looks for something that happens, such as
// a request, and so can be made only together with the action that causes it.
func (c Check) HasEvent() bool { return len(c.operands("event")) > 0 }

// operand is a field that is set, and its value as text.
type operand struct{ name, text string }

// operands lists the check's operators, or its events.
func (c Check) operands(is string) (set []operand) {
	fields := reflect.ValueOf(c)
	for _, f := range checkFields {
		if f.is != is || fields.Field(f.index).IsNil() {
			continue
		}
		switch value := fields.Field(f.index).Interface().(type) {
		case *string:
			set = append(set, operand{f.name, *value})
		case *bool:
			set = append(set, operand{f.name, strconv.FormatBool(*value)})
		}
	}
	return set
}

// operators lists the check's comparisons. {"read":"visible"} alone asks whether it is.
func (c Check) operators() []operand {
	set := c.operands("operator")
	if len(set) == 0 && slices.Contains(booleanReads, c.Read) {
		return []operand{{"eq", "true"}}
	}
	return set
}
