package shell

import (
	"cmp"
	"encoding/json"
	"io"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"tabproof/internal/jsonfile"
	"tabproof/internal/tools"
	"tabproof/verify"
)

// maxJSON is as much as one MCP message may hold.
const maxJSON = 16 << 20

// Call is what a command line asks for.
type Call struct {
	// Tool is empty if the command only lists the tools.
	Tool      string
	Arguments map[string]any
	Session   string
	// JSON asks for the tool's reply in place of lines for a reader.
	JSON bool

	// file is where a screenshot goes.
	file  string
	stdin io.Reader
}

func badf(format string, values ...any) error {
	return verify.Errorf(verify.BadArgument, format, values...)
}

// Call reads the line once kong has filled it. timeout, unless 0, is the time that this one command gives its step.
// Even beside an error, the result says how that is to be printed.
func (l Line) Call(stdin io.Reader, timeout time.Duration) (*Call, error) {
	given, words := part[common](l, "Common"), l.words()
	c := &Call{Tool: l.tool, Arguments: map[string]any{}, JSON: given.JSON, stdin: stdin}
	if given.Session != nil {
		// With an unset variable, a test user's steps would run in the shared profile, under its logins.
		if c.Session = *given.Session; isBlank(c.Session) {
			return c, badf("the session is empty; give it a name, or leave out --session and unset TABPROOF_SESSION")
		}
	}
	if len(words) > l.most {
		return c, badf("%q is one word too many for `tabproof %s`; put quotes around a target or a text that has spaces", words[l.most], strings.TrimSpace(l.Name+" "+l.Usage))
	}
	if err := cmp.Or(c.setFlags(l), c.setChecks(part[checks](l, "Checks"))); err != nil {
		return c, err
	}
	if l.place != nil {
		if err := l.place(c, words); err != nil {
			return c, err
		}
	}
	tool, _ := find(catalog(), c.Tool)
	if _, takes := find(tool.Members, "timeout_ms"); takes && timeout > 0 && c.Arguments["timeout_ms"] == nil {
		c.Arguments["timeout_ms"] = timeout.Milliseconds()
	}
	return c, nil
}

func (c *Call) setFlags(l Line) (err error) {
	for i, argument := range l.flagged {
		field := l.fields.Field(i)
		if field.IsZero() {
			continue
		}
		value := reflect.Indirect(field).Interface()
		if list, ok := value.([]string); ok && itemOf(argument).Kind == "object" {
			if list, err = asPairs(argument, list); err == nil {
				value, err = c.readList("--"+flagName(argument.Name), list)
			}
		} else if text, ok := value.(string); ok && argument.Kind == "object" {
			value, err = c.readJSON("--"+flagName(argument.Name), text)
		}
		if err = cmp.Or(err, c.set(argument.Name, value)); err != nil {
			return err
		}
	}
	return nil
}

var pair = regexp.MustCompile(`(?s)^(\w[\w-]*)(?:=|: ?)(.*)$`)

// asPairs writes "X-Tenant: acme" or "user=ada" as JSON, if the argument is a list of names and values.
func asPairs(argument tools.Spec, texts []string) ([]string, error) {
	if !slices.Equal(names(itemOf(argument).Members), []string{"name", "value"}) {
		return texts, nil
	}
	for i, text := range texts {
		if parts := pair.FindStringSubmatch(text); parts != nil {
			texts[i] = string(encode(map[string]string{"name": parts[1], "value": parts[2]}))
		} else if text != "-" && !strings.HasPrefix(text, "@") && !strings.ContainsAny(text, "{[") {
			return nil, badf("--%s: %q is not a name and a value; write it as 'Name: value'", flagName(argument.Name), text)
		}
	}
	return texts, nil
}

// endsInStatus splits "POST /api/save 422".
var endsInStatus = regexp.MustCompile(`^(.*\S) +(\d\d\d)$`)

func (c *Call) setChecks(given checks) error {
	// The tools drop a blank check, so --text "$UNSET" would leave a step that passes with none.
	if slices.ContainsFunc(slices.Concat(given.Text, given.NoText, given.Stored, given.URL, given.Request), isBlank) {
		return badf("a check is empty, so it would say nothing; give the text, path or request to look for")
	}
	if len(given.Stored) > 0 && len(given.Text)+len(given.NoText) == 0 {
		return badf("--stored says where to look for the texts; give --text or --no-text too")
	}
	var all []any
	pages := given.Stored
	if pages == nil {
		pages = []string{""}
	}
	for _, page := range pages {
		for _, text := range given.Text {
			all = append(all, verify.Check{Text: &text, Stored: page})
		}
		for _, text := range given.NoText {
			all = append(all, verify.Check{NoText: &text, Stored: page})
		}
	}
	for _, part := range given.URL {
		all = append(all, verify.Check{URL: &part})
	}
	for _, request := range given.Request {
		check := map[string]any{"request": request}
		if parts := endsInStatus.FindStringSubmatch(request); parts != nil {
			check["request"] = parts[1]
			check["status"], _ = strconv.Atoi(parts[2]) // Three digits are a number.
		}
		all = append(all, check)
	}
	written, err := c.readList("--expect", given.Expect)
	if all = append(all, written...); len(all) > 0 {
		c.Arguments["expect"] = all
	}
	return err
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

// readList joins the values of a repeated flag, each of which is one item or a list.
func (c *Call) readList(flag string, texts []string) ([]any, error) {
	all := []any{}
	for _, text := range texts {
		value, err := c.readJSON(flag, text)
		if err != nil {
			return nil, err
		}
		var items []json.RawMessage
		if json.Unmarshal(value, &items) != nil {
			items = []json.RawMessage{value}
		}
		for _, item := range items {
			all = append(all, item)
		}
	}
	return all, nil
}

// readJSON takes JSON, or @FILE or - for the place to read it from.
func (c *Call) readJSON(what, text string) (data json.RawMessage, err error) {
	if path, isFile := strings.CutPrefix(text, "@"); isFile {
		data, err = jsonfile.Read(path, maxJSON)
		what = path
	} else if text == "-" {
		data, err = jsonfile.ReadFrom(c.stdin, maxJSON)
	} else {
		data, err = jsonfile.ReadFrom(strings.NewReader(text), maxJSON)
	}
	if err != nil {
		return nil, badf("%s: %v; give JSON in single quotes, @FILE, or - for standard input", what, err)
	}
	return data, nil
}

// set gives an argument the value of a flag or a word.
func (c *Call) set(name string, value any) error {
	if _, given := c.Arguments[name]; given {
		return badf("%s is given twice, as a word and as --%s; leave one out", name, flagName(name))
	}
	// The tools take a blank as absent. So with an unset variable, keys would go to the focused element, or the current tab would close.
	if text, isText := value.(string); isText && (name == "target" || name == "tab" || name == "url") && isBlank(text) {
		return badf("the %s is empty", name)
	}
	c.Arguments[name] = value
	return nil
}

// setEach gives the words, as far as they go, to the named arguments.
func (c *Call) setEach(words []string, names ...string) error {
	for i, word := range words {
		if i == len(names) {
			return badf("%q is one word too many; put quotes around a target or a text that has spaces", word)
		}
		if err := c.set(names[i], word); err != nil {
			return err
		}
	}
	return nil
}
