package main

import (
	"encoding/json"
	"strings"
	"time"

	"tabproof/test/apps"
	"tabproof/test/harness"
)

// thinking stands for a model's pause between steps, in which animations end.
const thinking = 500 * time.Millisecond

// task is ten steps in the Material UI app. A step with no value is a click.
var task = []struct{ role, name, value, then string }{
	{role: "button", name: "Add member", then: "Invite a colleague"},
	{role: "textbox", name: "Name", value: "New hire"},
	{role: "textbox", name: "Email", value: "hire@example.test"},
	{role: "combobox", name: "Role", then: "Auditor"},
	{role: "option", name: "Auditor"},
	{role: "button", name: "Send invitation", then: "Invitation sent"},
	{role: "button", name: "Actions for Member 3", then: "Suspend"},
	{role: "menuitem", name: "Suspend", then: "Member suspended"},
	{role: "tab", name: "Settings", then: "Weekly digest"},
	{role: "switch|checkbox", name: "Weekly digest", then: "Settings stored"},
}

func (b *bench) bytes(t harness.TB) {
	backend := apps.Serve(t)
	var lists, replies []figure
	totals := b.each(func(t harness.TB, tl tool) figure {
		lists, replies = append(lists, figure{}), append(replies, figure{})
		backend.Reset()
		s := tl.start(t, 5*time.Second)
		whole, read := s.listing()
		said := s.doTask(backend.URL + "/mui.html")
		stored := backend.Stored()
		if !strings.Contains(stored, `"role":"Auditor"`) || !strings.Contains(stored, `"digest":true`) || strings.Contains(stored, `"Member 3"`) {
			t.Fatalf("the task was not done: %s", stored)
		}
		lists[len(lists)-1], replies[len(replies)-1] = size(whole), size(len(said))
		return size(read + len(said))
	})
	b.print("bytes read for a ten-step task, with the tool list", totals, "", "")
	b.compare("of those, replies", replies, "half of the leanest peer's (2×)", 2)
	b.judge("`tools/list`", lists, "under 18 KB", lists[0].value < 18_000)
}

// listing weighs the tool list, and the part of it that a client shows its
// model along with the server's instructions.
func (s *session) listing() (whole, read int) {
	instructions, _ := s.client.Hello["instructions"].(string)
	read = len(instructions)
	for params := (args{}); params != nil; {
		var raw json.RawMessage
		s.client.RPC(s.t, "tools/list", params, &raw)
		var list struct {
			NextCursor string
			Tools      []struct {
				Name, Description string
				InputSchema       json.RawMessage
			}
		}
		if err := json.Unmarshal(raw, &list); err != nil {
			s.t.Fatalf("tools/list: %v", err)
		}
		whole += len(raw)
		for _, tool := range list.Tools {
			read += len(tool.Name) + len(tool.Description) + len(tool.InputSchema)
		}
		if params = nil; list.NextCursor != "" {
			params = args{"cursor": list.NextCursor}
		}
	}
	return whole, read
}

// doTask plays a thrifty model, and returns all that it read. It asks for an
// outline only when nothing that it has read gives a ref that works, and an
// attempt with a stale ref is not counted.
func (s *session) doTask(url string) string {
	read := s.do(s.open(url))
	for _, step := range task {
		time.Sleep(thinking)
		calls := func(ref string) []call {
			if step.value != "" {
				return []call{s.fill(ref, step.value)}
			}
			return s.click(ref, step.then, s.patience)
		}
		said, done := "", false
		if ref := s.find(read, step.role, step.name); ref != "" {
			said, done = s.try(calls(ref)...)
		}
		if !done {
			outline := s.do(s.outline)
			ref := s.find(outline, step.role, step.name)
			if ref == "" {
				s.t.Fatalf("no %s %q in\n%s\nafter %s", step.role, step.name, outline, said)
			}
			said = outline + "\n" + s.do(calls(ref)...)
		}
		read += "\n" + said
	}
	return read
}
