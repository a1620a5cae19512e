package tools

import (
	"encoding/json"
	"slices"

	"github.com/mark3labs/mcp-go/mcp"
)

// tool is what tools/list says of a tool. Every byte of it is in every prompt,
// so describe only what a name does not say.
type tool struct {
	name, description string
	params            []param
	// readOnly marks a tool that changes nothing, and additive one that destroys nothing.
	readOnly, additive bool
	// evals marks one that takes js: checks or reads, and so is neither of those under --allow-eval.
	evals bool
}

// param is one property of a flat schema: it has one type, and no anyOf or $ref.
type param struct {
	name, kind, description string
	enum                    []string
	needed                  bool
	// members are an object's properties, or the one item of a list.
	members []param
}

func text(name, description string) param {
	return param{name: name, kind: "string", description: description}
}

func integer(name, description string) param {
	return param{name: name, kind: "integer", description: description}
}

func boolean(name, description string) param {
	return param{name: name, kind: "boolean", description: description}
}

func choice(name, description string, values ...string) param {
	return param{name: name, kind: "string", description: description, enum: values}
}

func object(name, description string, members ...param) param {
	return param{name: name, kind: "object", description: description, members: members}
}

func texts(name, description string) param {
	return param{name: name, kind: "array", description: description, members: []param{text("", "")}}
}

func objects(name, description string, members ...param) param {
	return param{name: name, kind: "array", description: description, members: []param{object("", "", members...)}}
}

// required only publishes the need; the handler checks it.
func (p param) required() param {
	p.needed = true
	return p
}

// pairs publishes a map, which package args also takes as an object. more are the members beside name and value.
func pairs(name, description string, more ...param) param {
	return objects(name, description, append([]param{text("name", ""), text("value", "")}, more...)...)
}

// undescribed returns params without their descriptions, for the places that repeat browser_act's.
func undescribed(params []param) []param {
	params = slices.Clone(params)
	for i, p := range params {
		params[i].description, params[i].members = "", undescribed(p.members)
	}
	return params
}

// without returns params, but for those of the given names.
func without(params []param, names ...string) []param {
	return slices.DeleteFunc(slices.Clone(params), func(p param) bool { return slices.Contains(names, p.name) })
}

var tabParam = text("tab", "")

// schema writes p's JSON Schema with its properties in their declared order,
// which is the order in which models fill them in.
func (p param) schema() json.RawMessage {
	published := struct {
		Type        string          `json:"type"`
		Description string          `json:"description,omitempty"`
		Enum        []string        `json:"enum,omitempty"`
		Items       json.RawMessage `json:"items,omitempty"`
		Properties  members         `json:"properties,omitempty"`
		Required    []string        `json:"required,omitempty"`
	}{Type: p.kind, Description: p.description, Enum: p.enum}
	switch p.kind {
	case "array":
		published.Items = p.members[0].schema()
	case "object":
		for _, m := range p.members {
			published.Properties = append(published.Properties, member{m.name, m.schema()})
			if m.needed {
				published.Required = append(published.Required, m.name)
			}
		}
	}
	return mustEncode(published)
}

func (t tool) publish() mcp.Tool {
	published := mcp.NewToolWithRawSchema(t.name, t.description, object("", "", t.params...).schema())
	// What is left out defaults to the cautious: it writes, destroys and reaches the world.
	if t.readOnly {
		published.Annotations.ReadOnlyHint = new(true)
	} else if t.additive {
		published.Annotations.DestructiveHint = new(false)
	}
	return published
}
