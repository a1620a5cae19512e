package tools

// Spec is a tool, or one of its arguments, as the shell commands see it.
type Spec struct {
	Name, Description string
	// Kind is a JSON Schema type.
	Kind string
	Enum []string
	// Members are a tool's arguments, an object's properties, or the one item of a list.
	Members []Spec
}

// Catalog lists the tools from the table that tools/list is written from. It builds no server.
func Catalog() (specs []Spec) {
	var s Server
	s.addTools()
	for _, t := range s.table {
		specs = append(specs, object(t.name, t.description, t.params...).spec())
	}
	return specs
}

func (p param) spec() Spec {
	spec := Spec{Name: p.name, Description: p.description, Kind: p.kind, Enum: p.enum, Members: make([]Spec, len(p.members))}
	for i, member := range p.members {
		spec.Members[i] = member.spec()
	}
	return spec
}
