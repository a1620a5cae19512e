package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"tabproof/internal/shell"
)

type completionCommands struct {
	Completion completionCommand `cmd:"" help:"Print the script that completes tabproof's commands in bash, zsh or fish."`
}

// completeCommand is what those scripts run, with the words before the cursor. It is no command of kong's, since the words need not parse.
const completeCommand = "__complete"

// Each script asks the binary, so none goes stale. Where nothing is offered, the shell completes a file's name.
var completionScripts = map[string]string{
	"bash": `_tabproof() {
	local IFS=$'\n'
	COMPREPLY=($(compgen -W "$("$1" __complete "${COMP_WORDS[@]:1:COMP_CWORD}")" -- "$2"))
}
complete -o default -F _tabproof tabproof
`,
	"zsh": `#compdef tabproof
_tabproof() {
	local -a offers=(${(f)"$($words[1] __complete "${(@)words[2,CURRENT]}")"})
	compadd -a offers || _files
}
if [[ $funcstack[1] == _tabproof ]]; then _tabproof; else compdef _tabproof tabproof; fi
`,
	"fish": `function __tabproof_complete
	set -l words (commandline -opc)
	set -l current (commandline -ct)
	$words[1] __complete $words[2..] "$current" | string match -r '.+'; or __fish_complete_path "$current"
end
complete -c tabproof -f -a '(__tabproof_complete)'
`,
}

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (completionCommand) Help() string {
	return "Examples:\n\n  source <(tabproof completion bash)\n  source <(tabproof completion zsh)\n  tabproof completion fish | source"
}

func (c completionCommand) Run(env *environment) error {
	_, err := io.WriteString(env.Stdout, completionScripts[c.Shell])
	return err
}

// complete prints what the last of words can be completed to.
func complete(out io.Writer, model *kong.Application, words []string) {
	if len(words) == 0 {
		return
	}
	current := words[len(words)-1]
	for _, offer := range offers(model.Node, words[:len(words)-1], current) {
		if strings.HasPrefix(offer, current) {
			fmt.Fprintln(out, offer)
		}
	}
}

func offers(node *kong.Node, before []string, current string) (all []string) {
	flags := func() []*kong.Flag { return slices.Concat(node.AllFlags(true)...) }
	var pending *kong.Flag // it waits for its value
	positionals := 0
	for _, word := range before {
		child := slices.IndexFunc(node.Children, func(n *kong.Node) bool { return n.Name == word })
		switch {
		case word == "=": // bash makes three words of --mode=form.
		case pending != nil:
			pending = nil
		case strings.HasPrefix(word, "-"):
			if i := slices.IndexFunc(flags(), func(f *kong.Flag) bool { return "--"+f.Name == word && !f.IsBool() }); i >= 0 {
				pending = flags()[i]
			}
		case child >= 0:
			node = node.Children[child]
		default:
			positionals++
		}
	}
	switch {
	case pending != nil && strings.Contains(pending.PlaceHolder, "|"):
		return strings.Split(pending.PlaceHolder, "|")
	case pending != nil:
		return strings.FieldsFunc(pending.Tag.Get("choices"), func(r rune) bool { return r == ',' })
	case strings.HasPrefix(current, "-"):
		for _, flag := range flags() {
			if all = append(all, "--"+flag.Name); flag.Tag.Negatable != "" {
				all = append(all, "--no-"+flag.Name)
			}
		}
	case positionals > 0:
	case len(node.Positional) > 0 && node.Positional[0].Enum != "":
		return node.Positional[0].EnumSlice()
	case node.Group != nil && node.Group.Key == shellGroup:
		if i := slices.IndexFunc(shell.Commands, func(c shell.Command) bool { return c.Name == node.Name }); i >= 0 {
			return shell.Commands[i].FirstWords()
		}
	default:
		for _, child := range node.Children {
			if !child.Hidden {
				all = append(all, child.Name)
			}
		}
	}
	return all
}
