package shell

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"tabproof/internal/daemon"
	"tabproof/internal/jsonfile"
	"tabproof/verify"
)

// The exit statuses. A reply with no verdict has that of a pass.
const (
	exitPass      = 0
	exitFail      = 1
	exitError     = 2
	exitAmbiguous = 3
)

// Output is where a command prints. What it was asked for goes to Stdout, and nothing else does.
type Output struct {
	Stdout, Stderr io.Writer
	// Paint colours a verdict.
	Paint func(verify.Verdict) string
}

// Print shows a tool's reply, and returns the exit status.
func (c *Call) Print(out Output, reply daemon.Reply) (status int, err error) {
	if reply.Note != "" {
		fmt.Fprintln(out.Stderr, "tabproof:", strings.TrimSpace(reply.Note))
	}
	body, outline := split(reply.Texts)
	if !reply.IsError {
		if body, outline, err = c.saveFiles(reply.Images, body, outline); err != nil {
			return exitError, err
		}
	}
	verdict := verify.Verdict(body.text("verdict"))
	switch {
	case reply.IsError:
		status = exitError
	case verdict == verify.Fail:
		status = exitFail
	case verdict != "" && verdict != verify.Pass, body.text("done") == "false": // The second is a hand-over that still waits.
		status = exitAmbiguous
	}
	if c.JSON {
		if outline != "" {
			body = append(body, member{"outline", encode(outline)})
		}
		_, err = fmt.Fprintf(out.Stdout, "%s\n", jsonfile.EscapeControls(body.encode()))
		return status, err
	}
	var page, aside []string
	switch {
	case reply.IsError:
		aside = errorLines(body)
	case verdict != "":
		page = verdictLines(body)
		page[0] = out.Paint(verdict) + printable(page[0])
	case body.has("values"):
		page, aside = valueLines(body.get("values")), body.without("values").lines("")
	case body.has("files"):
		page, aside = listLines(body.get("files"), ""), body.without("files").lines("")
	case body.has("tabs"):
		page = tabLines(body)
	default:
		page = body.lines("")
	}
	if outline != "" {
		page = append(page, printable(outline))
	}
	err = writeLines(out.Stdout, page)
	_ = writeLines(out.Stderr, aside) // There is nowhere left to say that this failed.
	return status, err
}

// Failure is the reply that stands for an error of the command's own, so that it is printed as a tool's would be.
func Failure(problem *verify.Error) daemon.Reply {
	return daemon.Reply{IsError: true, Texts: []string{string(encode(problem))}}
}

// ListTools prints each tool with its arguments.
func (c *Call) ListTools(out Output) error {
	var all object
	var lines []string
	for _, tool := range catalog() {
		all = append(all, member{tool.Name, encode(map[string]any{"description": tool.Description, "arguments": names(tool.Members)})})
		lines = append(lines, tool.Name+" {"+strings.Join(names(tool.Members), ", ")+"}", "  "+tool.Description)
	}
	if c.JSON {
		lines = []string{string(all.encode())}
	}
	return writeLines(out.Stdout, lines)
}

func writeLines(w io.Writer, lines []string) error {
	if len(lines) == 0 {
		return nil
	}
	_, err := io.WriteString(w, strings.TrimSuffix(strings.Join(lines, "\n"), "\n")+"\n")
	return err
}

// split parts a reply's blocks into its JSON object, if the first is one, and its plain text.
func split(texts []string) (body object, plain string) {
	if len(texts) > 0 {
		if parsed, ok := asObject(json.RawMessage(texts[0])); ok {
			body, texts = parsed, texts[1:]
		}
	}
	return body, strings.Join(texts, "\n")
}

func errorLines(problem object) []string {
	reason, hint := problem.text("reason"), problem.text("hint")
	if reason != reasonUnknownTool {
		hint = asCommands(hint)
	}
	return append([]string{"tabproof: " + reason + ": " + oneLine(hint)}, problem.without("reason", "hint").lines("  ")...)
}

// verdictLines leaves the first line's verdict for the caller to add.
func verdictLines(result object) []string {
	cost, _ := asObject(result.get("cost"))
	about := []string{result.text("tab"), cost.text("elapsed_ms") + " ms"}
	// After any other verdict, whether the action was sent decides if it may be repeated.
	if result.text("verdict") != string(verify.Pass) {
		about = append(about, "acted: "+result.text("acted"))
	}
	lines := []string{fmt.Sprintf(" %s (%s)", result.text("reason"), strings.Join(slices.DeleteFunc(about, isBlank), ", "))}
	var checks []verify.CheckResult
	_ = json.Unmarshal(result.get("checks"), &checks) // A step may have none.
	for _, check := range checks {
		line := map[bool]string{true: "  met: ", false: "  unmet: "}[check.OK] + check.Check
		if check.Actual != "" {
			line += "; actual: " + check.Actual
		}
		lines = append(lines, oneLine(line))
	}
	usual := map[string]string{"input": "trusted", "status": "200", "redirected": "false", "content_type": "text/html"}
	rest := slices.DeleteFunc(result.without("verdict", "reason", "acted", "tab", "cost", "checks"), func(m member) bool {
		return usual[m.name] == scalar(m.value)
	})
	return append(lines, rest.lines("  ")...)
}

// valueLines prints a lone value bare, for total=$(tabproof read '#total').
func valueLines(data json.RawMessage) []string {
	values, _ := asObject(data)
	if len(values) != 1 {
		return values.lines("")
	}
	value := values[0].value
	if members, ok := asObject(value); ok {
		return members.lines("")
	} else if bytes.HasPrefix(value, []byte("[")) {
		return listLines(value, "")
	}
	return []string{printable(scalar(value))}
}

func tabLines(reply object) (lines []string) {
	for _, item := range asList(reply.get("tabs")) {
		line := itemLine(item)
		if tab, _ := asObject(item); tab.text("id") == reply.text("tab") {
			line += " (current)"
		}
		lines = append(lines, line)
	}
	return append(lines, reply.without("tabs", "tab").lines("")...)
}

var (
	readAdvice = regexp.MustCompile(`give browser_read the read ([\w:]+)`)
	withAdvice = strings.NewReplacer("browser_read with markdown", "`tabproof read markdown`", "browser_tabs with action attach", "`tabproof tabs attach`", "browser_snapshot with candidates", "`tabproof snapshot --candidates`")
)

// asCommands puts the commands in place of the tools that a hint names.
func asCommands(hint string) string {
	hint = readAdvice.ReplaceAllString(withAdvice.Replace(hint), "run `tabproof read $1`")
	for _, command := range Commands {
		if command.tool != "" {
			hint = strings.NewReplacer("call "+command.tool, "run `tabproof "+command.Name+"`", "Call "+command.tool, "Run `tabproof "+command.Name+"`",
				command.tool, "`tabproof "+command.Name+"`").Replace(hint)
		}
	}
	return hint
}
