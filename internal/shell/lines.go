package shell

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"tabproof/verify"
)

// A reply is laid out by its shape and not by its type, so that a member which is added to it is
// printed with no change here.

// object is a JSON object in its own order, which is that of importance.
type object []member

type member struct {
	name  string
	value json.RawMessage
}

func asObject(data json.RawMessage) (o object, ok bool) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	if opening, _ := decoder.Token(); opening != json.Delim('{') || !json.Valid(data) {
		return nil, false
	}
	for decoder.More() {
		// Neither fails in valid JSON.
		key, _ := decoder.Token()
		var m member
		m.name, _ = key.(string)
		_ = decoder.Decode(&m.value)
		o = append(o, m)
	}
	return o, true
}

func asList(data json.RawMessage) (items []json.RawMessage) {
	_ = json.Unmarshal(data, &items) // What is no list has no items.
	return items
}

// encode is for values whose types cannot fail to encode.
func encode(value any) json.RawMessage {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return bytes.TrimSpace(data.Bytes())
}

func (o object) encode() []byte {
	pairs := make([][]byte, len(o))
	for i, m := range o {
		pairs[i] = slices.Concat(encode(m.name), []byte(":"), m.value)
	}
	return slices.Concat([]byte("{"), bytes.Join(pairs, []byte(",")), []byte("}"))
}

func (o object) get(name string) json.RawMessage {
	if i := slices.IndexFunc(o, func(m member) bool { return m.name == name }); i >= 0 {
		return o[i].value
	}
	return nil
}

func (o object) has(name string) bool { return o.get(name) != nil }

func (o object) text(name string) string { return scalar(o.get(name)) }

func (o object) without(names ...string) object {
	return slices.DeleteFunc(slices.Clone(o), func(m member) bool { return slices.Contains(names, m.name) })
}

// scalar is a string without its quotes, and anything else as JSON.
func scalar(value json.RawMessage) string {
	var text string
	if bytes.HasPrefix(value, []byte(`"`)) && json.Unmarshal(value, &text) == nil {
		return text
	}
	return string(value)
}

// lines gives each member a line, or a heading with lines under it. All of a page's text is
// indented or follows a name, so that none can pass for a verdict.
func (o object) lines(indent string) (lines []string) {
	for _, m := range o {
		var under []string
		text := scalar(m.value)
		switch nested, isObject := asObject(m.value); {
		case isObject:
			under = nested.lines(indent + "  ")
		case bytes.HasPrefix(m.value, []byte("[")):
			under = listLines(m.value, indent+"  ")
		case m.name == "hint":
			under = []string{oneLine(asCommands(text))}
		default:
			for line := range strings.SplitSeq(strings.TrimRight(printable(text), "\n"), "\n") {
				under = append(under, indent+"  "+line)
			}
		}
		heading := indent + oneLine(m.name) + ":"
		if len(under) == 1 {
			lines = append(lines, heading+" "+strings.TrimPrefix(under[0], indent+"  "))
		} else {
			lines = append(append(lines, heading), under...)
		}
	}
	return lines
}

func listLines(list json.RawMessage, indent string) (lines []string) {
	for _, item := range asList(list) {
		lines = append(lines, indent+itemLine(item))
	}
	return lines
}

// plainMembers need no name beside their value: POST /api/save 422.
var plainMembers = []string{"id", "kind", "type", "level", "method", "url", "status", "name", "title", "message"}

// itemLine puts an item of a list on one line. A row's cells are parted by tabs, for cut and awk.
func itemLine(item json.RawMessage) string {
	var parts []string
	if bytes.HasPrefix(item, []byte("[")) {
		for _, cell := range asList(item) {
			parts = append(parts, oneLine(scalar(cell)))
		}
		return strings.Join(parts, "\t")
	}
	members, ok := asObject(item)
	if !ok {
		return oneLine(scalar(item))
	}
	for _, m := range members {
		switch text := scalar(m.value); {
		case m.name == "id" && members.has("method"):
			parts = slices.Insert(parts, 0, "request:"+text) // It is what `tabproof read` takes.
		case slices.Contains(plainMembers, m.name):
			parts = append(parts, text)
		case string(m.value) == "true":
			parts = append(parts, m.name)
		default:
			parts = append(parts, m.name+"="+text)
		}
	}
	return oneLine(strings.Join(parts, " "))
}

func oneLine(text string) string { return strings.ReplaceAll(verify.Printable(text), "\n", " ") }

// printable is verify.Printable, but keeps the tabs that indent code.
func printable(text string) string {
	pieces := strings.Split(text, "\t")
	for i, piece := range pieces {
		pieces[i] = verify.Printable(piece)
	}
	return strings.Join(pieces, "\t")
}
