package args

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
)

// byName turns [{"name":"USER","value":"ada"}] into {"USER":"ada"}. Schemas publish a map as such
// a list, since a model that is bound to a schema can write no key that the schema does not name.
// For a map of structs an item's other members are the struct's, and value is its field tagged is:"value".
func byName(list []any, of reflect.Type, place string) (map[string]any, error) {
	object := map[string]any{}
	for i, entry := range list {
		at := fmt.Sprintf("%s[%d]", place, i)
		var item map[string]any
		if _, nested := entry.([]any); nested || store(entry, reflect.ValueOf(&item).Elem(), at) != nil {
			return nil, mismatch(at, `an object such as {"name":…,"value":…}`, entry)
		}
		known := map[string]string{"name": "", "value": "value"}
		if of.Kind() == reflect.Struct {
			for name, index := range fieldsOf(of) {
				if of.FieldByIndex(index).Tag.Get("is") == "value" {
					known["value"] = name
				} else {
					known[name] = name
				}
			}
		}
		members := map[string]any{}
		for _, key := range slices.Sorted(maps.Keys(item)) {
			field, ok := known[key]
			if !ok {
				return nil, fault(at, "unknown field %q; %s", key, Suggest(key, slices.Sorted(maps.Keys(known))))
			}
			if value := item[key]; field != "" && value != "" && value != false {
				members[field] = value
			}
		}
		name, _ := item["name"].(string)
		switch _, twice := object[name]; {
		case name == "" && len(members) == 0: // A blank item.
		case name == "":
			return nil, fault(at, "give name")
		case twice:
			return nil, fault(at, "%q is named twice; give it once", name)
		case of.Kind() == reflect.Struct:
			object[name] = members
		default:
			object[name] = item["value"]
		}
	}
	return object, nil
}
