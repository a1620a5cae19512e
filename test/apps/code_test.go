package apps_test

import (
	"fmt"
	"strings"
	"testing"

	"tabproof/test/apps"
	"tabproof/test/harness"
)

// indented is what an editor would spoil if it were typed: it indents after { and :, and closes ( [ { and ".
const indented = "def area(shape):\n    sizes = {\n        \"a\": [1, (2)],\n    }\n\tif shape:\n  \n        return 'x'\nend()"

// writesCode puts code into an editor, and compares the result with what the editor itself says that it holds.
// Unless whole is set, it only fills.
func writesCode(t *testing.T, p *harness.Product, backend *apps.Backend, editor string, whole bool) {
	const target = `role=textbox[name="Source"]`
	open := func(query string) {
		p.CloseTabs(t)
		tab := p.Open(t, backend.URL+"/code.html?editor="+editor+query)
		p.Call(t, "browser_expect", harness.Args{"tab": tab, "expect": []harness.Args{{"read": "title", "eq": "Ready"}, {"of": target, "text": "older"}}}).Want(t, "pass")
	}
	t.Cleanup(func() { p.CloseTabs(t) })
	act := func(action, value string) harness.Reply {
		return p.Call(t, "browser_act", harness.Args{"action": action, "target": target, "value": value})
	}
	holds := func(want string) {
		t.Helper()
		p.Call(t, "browser_act", harness.Args{"action": "click", "target": "#show",
			"expect": []harness.Args{{"of": "#shown", "read": "attr:data-held", "eq": want}}}).Want(t, "pass")
	}
	reads := func(want string) {
		t.Helper()
		p.Call(t, "browser_expect", harness.Args{"expect": []harness.Args{{"of": "#editor", "read": "value", "eq": want}}}).Want(t, "pass")
	}

	open("")
	reads("old = 1\nolder = 2")
	act("fill", indented).Want(t, "pass/expected")
	reads(indented)
	holds(indented)
	if !whole { // Each edit waits out the editor's own timers, which takes a second or more.
		return
	}
	act("paste", "\n"+indented).Want(t, "pass/changed")
	act("type", "z").Want(t, "pass/changed")
	holds(indented + "\n" + indented + "z")

	var long strings.Builder
	for line := range 400 {
		fmt.Fprintf(&long, "  row(%d, [\n", line)
	}
	act("fill", long.String()).Want(t, "pass/expected")
	p.Call(t, "browser_act", harness.Args{"action": "scroll", "target": "#editor", "value": "top"}).Want(t, "pass")
	holds(long.String())
	// The last line is out of view, which must not make it absent.
	absent := []harness.Args{{"of": target, "read": "value", "not_contains": "row(399,"}}
	p.Call(t, "browser_expect", harness.Args{"expect": absent, "timeout_ms": 50}).Want(t, "fail/unmet")
	act("press", "Mod+A")
	reads(long.String())
	act("clear", "").Want(t, "pass/expected")
	holds("")

	if editor == "monaco" {
		open("&locked")
		p.Call(t, "browser_act", harness.Args{"action": "fill", "target": target, "value": "old = 1", "timeout_ms": 1500}).
			Want(t, "ambiguous/value_changed", "fail/value_rejected", "fail/not_editable")
	}
}
