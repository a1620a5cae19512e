package main

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"tabproof/internal/shell"
	"tabproof/internal/skill"
)

var (
	exampleLine = regexp.MustCompile(`(?m)^tabproof ([a-z]+.*?)(?: +[#<|].*)?$`)
	shellWord   = regexp.MustCompile(`'[^']*'|\S+`)
)

// This also fails if a tool gets an argument with the name of a setting, which kong refuses.
func TestEveryExampleParses(t *testing.T) {
	manual, err := os.ReadFile("../../docs/shell.md")
	if err != nil {
		t.Fatal(err)
	}
	examples := []string{string(manual), skill.Markdown}
	for _, command := range shell.Commands {
		if examples = append(examples, command.Examples); !strings.Contains(string(manual), "`"+command.Name) {
			t.Errorf("docs/shell.md lacks %s", command.Name)
		}
	}
	for _, example := range exampleLine.FindAllStringSubmatch(strings.Join(examples, "\n"), -1) {
		words := shellWord.FindAllString(example[1], -1)
		for i := range words {
			words[i] = strings.Trim(words[i], "'")
		}
		if words[0] == "help" {
			continue
		}
		lines, options := newShellLines("")
		parsed, err := kong.Must(new(commands), append(options, kong.Vars{"version": ""})...).Parse(words)
		if err == nil && !strings.Contains(example[1], " @") {
			if line, ok := lines.selected(parsed); ok {
				_, err = line.Call(strings.NewReader("{}"), 0)
			}
		}
		if err != nil {
			t.Errorf("%s: %v", example[0], err)
		}
	}
}
