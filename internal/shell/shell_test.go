package shell

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/alecthomas/kong"
	"pgregory.net/rapid"

	"tabproof/internal/daemon"
	"tabproof/internal/tools"
	"tabproof/verify"
)

// arguments gives what a command line sends, as JSON, or else its error.
func arguments(t *testing.T, line Line, words ...string) string {
	t.Helper()
	if _, err := kong.Must(line.Grammar).Parse(words); err != nil {
		return err.Error()
	}
	call, err := line.Call(strings.NewReader(`{"query":"from stdin"}`), 0)
	if err != nil {
		return err.Error()
	}
	return string(encode(call.Arguments))
}

func command(name string) Command {
	return Commands[slices.IndexFunc(Commands, func(c Command) bool { return c.Name == name })]
}

func TestWords(t *testing.T) {
	for line, want := range map[string]string{
		"act|fill|#a|":                   `{"action":"fill","target":"#a","value":""}`,
		"act|press|Enter":                `{"action":"press","value":"Enter"}`,
		"act|press|#a|Enter":             `{"action":"press","target":"#a","value":"Enter"}`,
		"act|fill|--target=#a|x":         `{"action":"fill","target":"#a","value":"x"}`,
		"act|scroll|down":                `{"action":"scroll","value":"down"}`,
		"act|scroll|--|-20":              `{"action":"scroll","value":"-20"}`,
		"act|scroll|footer":              `{"action":"scroll","target":"footer"}`,
		"act|select|#a|x,y":              `{"action":"select","target":"#a","value":"x,y"}`,
		"act|select|#a|x|y,z":            `{"action":"select","target":"#a","values":["x","y,z"]}`,
		"act|upload|#a|x|y|z":            `{"action":"upload","files":["x","y","z"],"target":"#a"}`,
		"act|drag|#a|#b":                 `{"action":"drag","target":"#a","to":"#b"}`,
		"act|click|--at|5,6":             `{"action":"click","at":"5,6"}`,
		"act|back|x":                     "one word too many",
		"act|fill|#a|two|words":          "one word too many",
		"act|type||x":                    "the target is empty",
		"act|fill|#a|x|--value=y":        "given twice",
		"tabs|close|--tab=":              "the tab is empty",
		"read|--session=":                "the session is empty",
		"setup|--headers=Bad":            "'Name: value'",
		"open|.":                         `/internal/shell"}`,
		"tabs|resize|390x844":            `{"action":"resize","size":"390x844"}`,
		"open|/orders|--no-snapshot":     `{"snapshot":false,"url":"/orders"}`,
		"open|./gone.html#top":           `/internal/shell/gone.html#top"}`,
		"open|file:words.go":             `{"url":"file:///`,
		"setup|mock|POST /a|500":         `{"mocks":[{"request":"POST /a","status":"500"}]}`,
		"setup|--headers=X-A: b=c|reset": `{"headers":[{"name":"X-A","value":"b=c"}],"reset":["all"]}`,
		"read":                           `{"values":[{"name":"content","read":"content"}]}`,
		"read|request:3":                 `{"values":[{"name":"request","read":"request:3"}]}`,
		"read|h1":                        `{"values":[{"name":"text","of":"h1","read":"text"}]}`,
		"call|flow_list|-":               `{"query":"from stdin"}`,
		"call|flow_list|[]":              "one JSON object",
		"call|flow_lst":                  `"flow_list"`,
		"screenshot|gone/a.png":          "there is no folder gone",
		"expect|--text=a,b|--url=/x":     `{"expect":[{"text":"a,b"},{"url":"/x"}]}`,
		"expect|--no-text=a|--stored=.":  `{"expect":[{"no_text":"a","stored":"."}]}`,
		"expect|--request=PUT /a/17 409": `{"expect":[{"request":"PUT /a/17","status":409}]}`,
		`expect|--expect=[{"eq":1.50}]|--expect={"url":"/"}`: `{"expect":[{"eq":1.50},{"url":"/"}]}`,
	} {
		words := strings.Split(line, "|")
		if got := arguments(t, command(words[0]).NewLine(), words[1:]...); !strings.Contains(got, want) {
			t.Errorf("%s\n got %s\nwant %s", line, got, want)
		}
	}
}

// sample is a flag for an argument, and the JSON that it must become.
func sample(argument tools.Spec) (flag, want string) {
	flag, want = "--"+flagName(argument.Name)+"=7", `"7"`
	switch itemOf(argument).Kind {
	case "boolean":
		flag, want = "--"+flagName(argument.Name), "true"
	case "object":
		flag, want = "--"+flagName(argument.Name)+`={"a":7}`, `{"a":7}`
	}
	if argument.Kind == "array" {
		want = "[" + want + "]"
	}
	return flag, `"` + argument.Name + `":` + want
}

// Each tool is also given arguments that no tool has, so this fails if a flag ever has to be added by hand.
func TestEveryArgumentOfAToolIsAFlag(t *testing.T) {
	added := []tools.Spec{{Name: "new_text", Kind: "string", Description: `"${X}"`}, {Name: "new_switch", Kind: "boolean"},
		{Name: "new_object", Kind: "object"}, {Name: "new_list", Kind: "array", Members: []tools.Spec{{Kind: "integer"}}}}
	for _, c := range Commands {
		tool, known := find(catalog(), c.tool)
		if !known && c.Name != "call" {
			t.Errorf("%s calls %s, which is no tool", c.Name, c.tool)
		}
		c.place, tool.Members = nil, slices.Concat(tool.Members, added)
		for _, argument := range tool.Members {
			flag, want := sample(argument)
			if got := arguments(t, c.lineFor(tool), flag); !slices.Contains(c.named, argument.Name) && !strings.Contains(got, want) {
				t.Errorf("%s %s gave %s, want %s", c.Name, flag, got, want)
			}
		}
		for _, name := range c.named {
			if _, ok := find(tool.Members, name); !ok {
				t.Errorf("%s has no argument %s", c.tool, name)
			}
		}
	}
}

func printed(reply daemon.Reply, asJSON bool) (stdout, stderr string, status int) {
	var out, aside strings.Builder
	status, _ = (&Call{JSON: asJSON}).Print(Output{&out, &aside, func(v verify.Verdict) string { return string(v) }}, reply)
	return out.String(), aside.String(), status
}

func TestReplies(t *testing.T) {
	for _, c := range []struct {
		reply, stdout, stderr string
		status                int
	}{
		{reply: `{"verdict":"ambiguous","reason":"still_pending","acted":true,"tab":"t1","input":"trusted","checks":[{"check":"text \"A\"","ok":false,"actual":"B"}],` +
			`"requests":[{"method":"POST","url":"/a","pending":true}],"later":["x","y"],"hint":"Call browser_expect.","cost":{"elapsed_ms":5}}`, status: 3,
			stdout: "ambiguous still_pending (t1, 5 ms, acted: true)\n  unmet: text \"A\"; actual: B\n  requests: POST /a pending\n  later:\n    x\n    y\n  hint: Run `tabproof expect`.\n"},
		{reply: `{"values":{"a":"if x:\n\treturn"},"next_offset":9}`, stdout: "if x:\n\treturn\n", stderr: "next_offset: 9\n"},
		{reply: `{"hint":"use browser_read with markdown"}`, stdout: "hint: use `tabproof read markdown`\n"},
		{reply: `{"done":false}`, stdout: "done: false\n", status: 3},
		{reply: `{"values":{"table":[["a","","c\td"]]}}`, stdout: "a\t\tc d\n"},
		{reply: `{"values":{"a":1,"verdict":"fail"}}`, stdout: "a: 1\nverdict: fail\n"},
	} {
		stdout, stderr, status := printed(daemon.Reply{Texts: []string{c.reply}}, false)
		if stdout != c.stdout || stderr != c.stderr || status != c.status {
			t.Errorf("%s\n got %q, %q, %d\nwant %q, %q, %d", c.reply, stdout, stderr, status, c.stdout, c.stderr, c.status)
		}
	}
}

func TestPageTextNeverDrivesTheTerminalOrPassesForAVerdict(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom([]string{"\x1b[2J", "\u009b", "\u202e", "\r", "\n", "pass expected", `"`, "{", " "})).Draw(t, "text"), "")
		result := verify.Result{Verdict: verify.Fail, Reason: "unmet", URL: text, Hint: text, Changes: []string{text, text},
			Checks: []verify.CheckResult{{Check: text, Actual: text}}, Console: []verify.Log{{Message: text}}, Omitted: map[string]int{text: 1}}
		reply := daemon.Reply{Texts: []string{string(encode(result))}}
		lines, _, status := printed(reply, false)
		if status != exitFail || strings.Count(lines, "\n") != strings.Count(lines, "\n  ")+1 {
			t.Fatalf("status %d for %q", status, lines)
		}
		data, _, _ := printed(reply, true)
		var back verify.Result
		if json.Unmarshal([]byte(data), &back) != nil || back.Hint != text {
			t.Fatalf("the JSON is %q", data)
		}
		if strings.ContainsFunc(lines+data, func(r rune) bool { return r != '\n' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) }) {
			t.Fatalf("a control is in %q or %q", lines, data)
		}
	})
}
