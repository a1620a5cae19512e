// Package args decodes JSON that a model or a person wrote. It accepts a wrong type whose meaning
// is plain, such as "5000" for 5000. It rejects any field that it does not know: if "expects" were
// ignored, the step would run with no checks and could pass.
package args

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"tabproof/internal/jsonfile"
	"tabproof/verify"
)

// Decode stores data in the value that into points to, going by json tags and
// through embedded structs. It takes a number or boolean for a string, a string
// for a number or boolean, one item for a list, a list or object as JSON inside
// a string, a list of {name, value} for a map, and null (or no data) as absent.
// Its errors are a *verify.Error that names the place: "line 3, column 7" or "steps[1].expect[0]".
func Decode(data []byte, into any) error {
	if len(bytes.TrimSpace(data)) == 0 {
		return nil
	}
	value, err := parse(data)
	if err != nil {
		return verify.Errorf(verify.BadArgument, "%v", err)
	}
	return store(value, reflect.ValueOf(into).Elem(), "")
}

// parse keeps numbers as written, so that 1.50 given for a string stays "1.50".
func parse(data []byte) (value any, err error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return nil, fmt.Errorf("%s: not valid JSON: %w", jsonfile.Position(data, int(syntax.Offset)-1), err)
		}
		return nil, fmt.Errorf("%s: the JSON ends too early", jsonfile.Position(data, len(data)))
	}
	end := decoder.InputOffset()
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s: text follows the end of the JSON", jsonfile.Position(data, int(end)))
	}
	return value, nil
}

func store(value any, into reflect.Value, place string) error {
	if value == nil {
		return nil
	}
	if into.Kind() == reflect.Pointer {
		into.Set(reflect.New(into.Type().Elem()))
		return store(value, into.Elem(), place)
	}
	if custom, ok := into.Addr().Interface().(json.Unmarshaler); ok {
		data, err := json.Marshal(value)
		if err == nil {
			err = custom.UnmarshalJSON(data)
		}
		if err != nil {
			return fault(place, "%v", err)
		}
		return nil
	}
	switch into.Kind() {
	case reflect.Interface:
		into.Set(reflect.ValueOf(value))
		return nil
	case reflect.Slice:
		return storeList(value, into, place)
	case reflect.Struct, reflect.Map:
		return storeObject(value, into, place)
	default:
		return storeScalar(value, into, place)
	}
}

func storeScalar(value any, into reflect.Value, place string) error {
	var text string
	var plain bool
	switch value.(type) {
	case string, json.Number, bool:
		text, plain = fmt.Sprint(value), true
	}
	switch {
	case into.Kind() == reflect.String:
		if !plain {
			return mismatch(place, "a string", value)
		}
		into.SetString(text)
	case into.Kind() == reflect.Bool:
		truth, err := strconv.ParseBool(strings.TrimSpace(text))
		if err != nil {
			return mismatch(place, "true or false", value)
		}
		into.SetBool(truth)
	default:
		number, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		switch {
		case err != nil || math.IsNaN(number) || math.Abs(number) > 1<<53:
			return mismatch(place, "a number", value)
		case into.CanFloat():
			into.SetFloat(number)
		case into.CanInt() && number == math.Trunc(number) && !into.OverflowInt(int64(number)):
			into.SetInt(int64(number))
		default:
			return mismatch(place, "a whole number", value)
		}
	}
	return nil
}

// unwrap parses a list or an object that came as JSON inside a string.
func unwrap(value any, place string) (any, error) {
	text, _ := value.(string)
	if text = strings.TrimSpace(text); !strings.HasPrefix(text, "[") && !strings.HasPrefix(text, "{") {
		return value, nil
	}
	inner, err := parse([]byte(text))
	if err != nil {
		return nil, fault(place, "%v", err)
	}
	return inner, nil
}

func storeList(value any, into reflect.Value, place string) error {
	inner, err := unwrap(value, place)
	if into.Type().Elem().Kind() == reflect.String {
		// A lone string may begin with a bracket, as the CSS [name=q] does.
		if _, isList := inner.([]any); !isList {
			inner, err = value, nil
		}
	}
	if err != nil {
		return err
	}
	items, isList := inner.([]any)
	if !isList {
		items = []any{inner}
	}
	into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
	for i, item := range items {
		if err := store(item, into.Index(i), fmt.Sprintf("%s[%d]", place, i)); err != nil {
			return err
		}
	}
	return nil
}

func storeObject(value any, into reflect.Value, place string) error {
	inner, err := unwrap(value, place)
	if err != nil {
		return err
	}
	if list, isList := inner.([]any); isList && into.Kind() == reflect.Map {
		if inner, err = byName(list, into.Type().Elem(), place); err != nil {
			return err
		}
	}
	object, ok := inner.(map[string]any)
	if !ok {
		return mismatch(place, example(into.Type()), inner)
	}
	if into.Kind() == reflect.Map {
		into.Set(reflect.MakeMapWithSize(into.Type(), len(object)))
	}
	// Sorted, so that the same input always gets the same error.
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if err := storeMember(object[key], into, key, place); err != nil {
			return err
		}
	}
	return nil
}

func storeMember(value any, into reflect.Value, key, place string) error {
	inside := strings.TrimPrefix(place+"."+key, ".")
	if into.Kind() == reflect.Struct {
		fields := fieldsOf(into.Type())
		index, known := fields[key]
		if !known {
			// The members of a struct that is tagged is:"alias" are other spellings, which no schema has.
			offered := slices.DeleteFunc(slices.Sorted(maps.Keys(fields)), func(name string) bool {
				return into.Type().Field(fields[name][0]).Tag.Get("is") == "alias"
			})
			return fault(place, "unknown field %q; %s", key, Suggest(key, offered))
		}
		// A field that is tagged is:"json" is published as JSON inside a string, whose blank is "".
		if value == "" && into.Type().FieldByIndex(index).Tag.Get("is") == "json" {
			return nil
		}
		return store(value, into.FieldByIndex(index), inside)
	}
	if value == nil {
		return nil
	}
	member := reflect.New(into.Type().Elem()).Elem()
	if err := store(value, member, inside); err != nil {
		return err
	}
	into.SetMapIndex(reflect.ValueOf(key).Convert(into.Type().Key()), member)
	return nil
}

func mismatch(place, want string, got any) error {
	const maxQuoted = 40
	description := fmt.Sprint(got)
	switch got := got.(type) {
	case []any:
		description = "a list"
	case map[string]any:
		description = "an object"
	case string:
		description = fmt.Sprintf("%.*q", maxQuoted, got)
	}
	return fault(place, "give %s, not %s", want, description)
}

func fault(place, format string, values ...any) error {
	if place != "" {
		place += ": "
	}
	return verify.Errorf(verify.BadArgument, "%s%s", place, fmt.Sprintf(format, values...))
}
