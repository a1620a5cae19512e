package tools

import (
	"tabproof/internal/flow"
	"tabproof/verify"
)

// A step and a check are published whole wherever they are taken, since a model that is bound to
// a schema can write nothing else. Only browser_act describes their members.

var checkMembers = []param{
	text("text", ""), text("no_text", ""), text("url", ""), text("of", ""),
	text("read", "text,texts,value,count,visible,enabled,checked,focused,attr:NAME,title,url,js:CODE,fetch:PATH"),
	text("eq", ""), text("neq", ""), text("contains", ""), text("not_contains", ""), text("matches", ""),
	text("gt", ""), text("gte", ""), text("lt", ""), text("lte", ""), boolean("exists", ""),
	text("request", ""), integer("status", ""), text("dialog", ""), text("download", ""), text("new_tab", ""),
	text("stored", "Path, or . for this page: read the check in a fresh load of it, to prove a save"),
}

var expectParam = objects("expect", "As in browser_act", undescribed(checkMembers)...)

// stepMembers lists a step's. The first of each choice is its default, since a client that
// must fill every member takes the first. more are actions beside a browser's.
func stepMembers(more ...string) []param {
	return []param{
		choice("action", "", append(actionsWhere(func(t verify.Traits) bool { return t.InBrowser }), more...)...),
		text("target", `Ref (e4), CSS, XPath, text=, label=, placeholder=, testid=, role=button[name="X"]; >> descends; nth=0`),
		text("value", "Text, option, key (Mod+A), URL, or up|down|top|bottom|pixels"),
		objects("expect", `All must hold. {text}|{no_text} visible on the page or in of; {url} part; {request:"POST /x",status}; `+
			`{dialog}|{download}|{new_tab} containing; {of (default target),read,OPERATOR}`, checkMembers...),
		integer("timeout_ms", ""), text("tab", "Default: last used"),
		choice("button", "", "left", "middle", "right"), integer("count", "2: double click"), texts("modifiers", ""),
		text("at", "X,Y from the corner of target, or of the viewport"), text("to", "Drop target"), text("to_at", ""),
		texts("values", "Several options"), texts("files", ""), choice("dialog", "", "dismiss", "accept"), text("dialog_text", ""),
		choice("input", "", "auto", "trusted", "synthetic"), boolean("strict", "No waiting for the target"),
		boolean("snapshot", "Add the outline"),
	}
}

// flowSteps is flow_save's. There is no room to publish a step or a setup once more, so finally and
// a step's setup are JSON inside a string, which package args takes as well as the list or the object.
var flowSteps = objects("steps", "As in browser_act, no refs; ${NAME} is a parameter; ${unique} ${uuid} ${today} are built in",
	append(undescribed(stepMembers(flow.Expect, verify.ActionActivate, flow.Use, flow.Setup)),
		texts("anchors", "Spare targets"), integer("repeat", "At most, until expect holds"), boolean("optional", ""),
		objects("save", "For later steps", text("name", ""), text("of", ""), text("read", ""), text("matches", "Keeps group 1"), text("pick", "new, highest")),
		text("use", "Flow to run"), pairs("params", ""), boolean("once", ""), text("setup", "JSON"))...)

func actionsWhere(can func(verify.Traits) bool) (names []string) {
	for _, traits := range verify.Actions() {
		if can(traits) {
			names = append(names, traits.Name)
		}
	}
	return names
}
