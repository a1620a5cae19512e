package shell

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"tabproof/internal/tools"
)

// common is what every command takes.
type common struct {
	Session *string `name:"session" env:"TABPROOF_SESSION" placeholder:"NAME" help:"Keep a current tab and cookies apart from other sessions'."`
	JSON    bool    `name:"json" help:"Print the tool's reply, as one JSON object."`
}

// checks are short ways to write the argument expect.
type checks struct {
	Text    []string `name:"text" group:"checks" sep:"none" placeholder:"TEXT" help:"A person could read this on the page."`
	NoText  []string `name:"no-text" group:"checks" sep:"none" placeholder:"TEXT" help:"They could not."`
	Stored  []string `name:"stored" group:"checks" sep:"none" placeholder:"PATH" help:"Look for those texts in a fresh load of this page (. is the current one), which proves a save."`
	URL     []string `name:"url" group:"checks" sep:"none" placeholder:"PART" help:"The page's address has this."`
	Request []string `name:"request" group:"checks" sep:"none" placeholder:"'POST /path [STATUS]'" help:"The action sent this request, and got that status, or else 2xx or 3xx."`
	Expect  []string `name:"expect" group:"checks" sep:"none" placeholder:"JSON" help:"Any check, or a list of them, as the tools take it."`
}

// Line is one command's part of the command line.
type Line struct {
	Command
	// Grammar points to a struct for kong to fill.
	Grammar any

	fields reflect.Value
	// flagged are the arguments that have flags, in the order of their fields, which come first.
	flagged []tools.Spec
}

var wordTypes = []reflect.Type{reflect.TypeFor[*string](), reflect.TypeFor[*string](), reflect.TypeFor[*string](), reflect.TypeFor[[]string]()}

// NewLine builds the command's grammar.
func (c Command) NewLine() Line { return c.lineFor(c.spec()) }

func (c Command) lineFor(tool tools.Spec) Line {
	line := Line{Command: c}
	var fields []reflect.StructField
	for _, argument := range tool.Members {
		if argument.Name != "expect" && !slices.Contains(c.named, argument.Name) {
			fields, line.flagged = append(fields, flagField(len(fields), argument)), append(line.flagged, argument)
		}
	}
	fields = append(fields, reflect.StructField{Name: "Common", Type: reflect.TypeFor[common](), Tag: `embed:""`})
	if _, takesChecks := find(tool.Members, "expect"); takesChecks {
		fields = append(fields, reflect.StructField{Name: "Checks", Type: reflect.TypeFor[checks](), Tag: `embed:""`})
	}
	// One list would do, but kong ends a list at the -- of `act scroll -- -200`.
	for i, kind := range wordTypes {
		fields = append(fields, reflect.StructField{Name: fmt.Sprint("Word", i), Type: kind, Tag: `arg:"" optional:"" sep:"none"`})
	}
	pointer := reflect.New(reflect.StructOf(fields))
	line.Grammar, line.fields = pointer.Interface(), pointer.Elem()
	return line
}

// flagField makes an argument a flag. A pointer tells a flag that was left out from one that is "" or false.
// Values stay text, since the tools take "5" for 5, and have the better word on one that is wrong.
func flagField(number int, argument tools.Spec) reflect.StructField {
	field := reflect.StructField{Name: fmt.Sprint("Argument", number), Type: reflect.TypeFor[*string]()}
	help, tags := argument.Description, ""
	switch argument.Kind {
	case "boolean":
		field.Type, tags = reflect.TypeFor[*bool](), `negatable:""`
	case "array":
		field.Type, tags = reflect.TypeFor[[]string](), `sep:"none"`
		help = sentence(help) + "Repeatable."
	}
	placeholder := cmp.Or(map[string]string{"integer": "N", "number": "N"}[argument.Kind], "TEXT")
	if item := itemOf(argument); item.Kind == "object" {
		placeholder = "JSON"
		help = sentence(help) + "Members: " + strings.Join(names(item.Members), ", ")
	} else if len(item.Enum) > 0 {
		help, tags = sentence(help)+"One of: "+strings.Join(item.Enum, ", "), tags+fmt.Sprintf(" choices:%q", strings.Join(item.Enum, ","))
	}
	if argument.Kind != "boolean" {
		tags += fmt.Sprintf(" placeholder:%q", placeholder)
	}
	// kong would expand ${NAME} in a description.
	help = strings.ReplaceAll(strings.TrimSpace(sentence(help)), "$", "$$")
	field.Tag = reflect.StructTag(fmt.Sprintf("name:%q help:%q %s", flagName(argument.Name), help, tags))
	return field
}

func flagName(argument string) string { return strings.ReplaceAll(argument, "_", "-") }

// itemOf is a list's item, or else the argument itself.
func itemOf(argument tools.Spec) tools.Spec {
	if argument.Kind == "array" {
		return argument.Members[0]
	}
	return argument
}

func sentence(text string) string {
	if text = strings.TrimSuffix(text, "."); text == "" {
		return ""
	}
	return text + ". "
}

// part returns the named part of what kong has filled in, or nothing if the command has none.
func part[T any](l Line, name string) (value T) {
	if field := l.fields.FieldByName(name); field.IsValid() {
		value, _ = reflect.TypeAssert[T](field)
	}
	return value
}

// words are those that followed the command's name.
func (l Line) words() (words []string) {
	for i := range wordTypes {
		name := fmt.Sprint("Word", i)
		if word := part[*string](l, name); word != nil {
			words = append(words, *word)
		}
		words = append(words, part[[]string](l, name)...)
	}
	return words
}
