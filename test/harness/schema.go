package harness

// Schema is a published JSON Schema.
type Schema struct {
	Type       string
	Enum       []string
	Items      *Schema
	Properties map[string]Schema
	Required   []string
}

// Tool is an entry of tools/list.
type Tool struct {
	Name, Description string
	InputSchema       Schema
	Annotations       struct{ ReadOnlyHint bool }
}

// Tools lists what the server publishes.
func (c *Client) Tools(t TB) []Tool {
	t.Helper()
	var list struct{ Tools []Tool }
	c.RPC(t, "tools/list", nil, &list)
	return list.Tools
}
