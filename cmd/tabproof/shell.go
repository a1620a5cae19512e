package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"tabproof/internal/daemon"
	"tabproof/internal/settings"
	"tabproof/internal/shell"
	"tabproof/verify"
)

const (
	shellGroup = "shell"
	// serverCommand is the hidden command that the first shell command runs in the background.
	serverCommand = "background-server"
)

// shellLines are the commands that call a tool, by name.
type shellLines map[string]shell.Line

// commandFirst turns `--session bob open URL` into `open --session bob URL`, since kong takes a command's flags only after its name.
func commandFirst(arguments []string) []string {
	for i := 0; i < len(arguments); i++ {
		word := arguments[i]
		switch {
		case word == "stop" || slices.ContainsFunc(shell.Commands, func(c shell.Command) bool { return c.Name == word }):
			return slices.Concat([]string{word}, arguments[:i], arguments[i+1:])
		case !strings.HasPrefix(word, "--") || word == "--version":
			return arguments
		case takesValue(word):
			i++
		}
	}
	return arguments
}

func takesValue(flag string) bool {
	for field := range reflect.TypeFor[flags]().Fields() {
		if "--"+field.Tag.Get("name") == flag {
			return field.Type != reflect.TypeFor[*bool]()
		}
	}
	return flag == "--session"
}

// newShellLines builds all of them or, if first names one, only that: an agent waits for this at every step.
func newShellLines(first string) (lines shellLines, options []kong.Option) {
	wanted := shell.Commands
	if i := slices.IndexFunc(wanted, func(c shell.Command) bool { return c.Name == first }); i >= 0 {
		wanted = wanted[i : i+1]
	}
	lines = shellLines{}
	for _, command := range wanted {
		lines[command.Name] = command.NewLine()
		options = append(options, kong.DynamicCommand(command.Name, command.Summary, shellGroup, lines[command.Name].Grammar))
	}
	return lines, append(options,
		kong.DynamicCommand("stop", "End the background server that these commands share, and its browser.", shellGroup, &stopCommand{}),
		kong.DynamicCommand(serverCommand, "", "", &backgroundCommand{}, `hidden:""`))
}

// selected returns the command that was given, if it calls a tool.
func (lines shellLines) selected(parsed *kong.Context) (line shell.Line, ok bool) {
	if node := parsed.Selected(); node != nil && node.Parent == parsed.Model.Node {
		line, ok = lines[node.Name]
	}
	return line, ok
}

// advice follows the error of a command line that begins with first, and does not parse.
func (lines shellLines) advice(first string) string {
	if _, ok := lines[first]; ok {
		return `See "tabproof ` + first + ` --help". A word that begins with a dash goes last, after --, and such a flag's value after =.`
	}
	return `See "tabproof --help".`
}

// failAsJSON prints an error that came before the command could run, if --json is among its flags, and reports whether it did.
func (lines shellLines) failAsJSON(arguments []string, err error) bool {
	if end := slices.Index(arguments, "--"); end > 0 {
		arguments = arguments[:end]
	}
	if _, ok := lines[arguments[0]]; !ok && arguments[0] != "stop" || !slices.Contains(arguments, "--json") {
		return false
	}
	_, _ = (&shell.Call{JSON: true}).Print(shell.Output{Stdout: os.Stdout, Stderr: os.Stderr}, failure(err)) // The status says it even if this cannot.
	return true
}

func failure(err error) daemon.Reply {
	problem := &verify.Error{Reason: "command_failed", Hint: err.Error()}
	errors.As(err, &problem)
	return shell.Failure(problem)
}

// help gives such a command its own usage line and examples, and leaves out the settings, which are three times as long.
func (lines shellLines) help(options kong.HelpOptions, parsed *kong.Context) error {
	line, ok := lines.selected(parsed)
	if !ok {
		return kong.DefaultHelpPrinter(options, parsed)
	}
	for _, flag := range parsed.Model.Flags {
		flag.Hidden = true
	}
	parsed.Selected().Positional, options.NoAppSummary = nil, true
	fmt.Fprintln(parsed.Stdout, "Usage:", strings.TrimSpace("tabproof "+line.Name+" "+line.Usage), "[flags]")
	if err := kong.DefaultHelpPrinter(options, parsed); err != nil {
		return err
	}
	_, err := fmt.Fprintf(parsed.Stdout, "\nExamples:%s\n\nExit status: 0 pass, 1 fail, 2 an error, 3 ambiguous.\n"+
		"It also takes --timeout and the other settings: see \"tabproof --help\".\n", strings.ReplaceAll(line.Examples, "\n", "\n  "))
	return err
}

// runShell sends one command to the background server. Whatever goes wrong exits with 2, since 1 says that a step failed.
func runShell(ctx context.Context, env *environment, line shell.Line) error {
	out := shell.Output{Stdout: env.Stdout, Stderr: env.Stderr, Paint: func(verdict verify.Verdict) string {
		return env.paint(map[verify.Verdict]string{verify.Pass: green, verify.Fail: red, verify.Ambiguous: yellow}[verdict], string(verdict))
	}}
	var timeout time.Duration
	if _, source := env.Settings.Lookup("timeout"); source == settings.FromFlag {
		timeout = env.Settings.Get().Timeout
	}
	call, err := line.Call(os.Stdin, timeout)
	if err == nil && call.Tool == "" {
		return call.ListTools(out)
	}
	var reply daemon.Reply
	if err == nil {
		reply, err = send(ctx, env, call)
	}
	status := 0
	if err == nil {
		status, err = call.Print(out, reply)
	}
	if errors.Is(err, context.Canceled) {
		fmt.Fprintln(env.Stderr, "tabproof: cancelled. An action that was already sent is not undone.")
		return exitInterrupted
	} else if err != nil {
		status, _ = call.Print(out, failure(err)) // The status says it even if this cannot.
	}
	return exitStatus(status)
}

func send(ctx context.Context, env *environment, call *shell.Call) (daemon.Reply, error) {
	arguments, err := json.Marshal(call.Arguments)
	if err != nil {
		return daemon.Reply{}, err
	}
	dir, err := shell.WorkingDir()
	if err != nil {
		return daemon.Reply{}, err
	}
	return env.background().Call(ctx, daemon.Request{Session: call.Session, Dir: dir, Tool: call.Tool, Arguments: arguments, Settings: demands(env.Settings)})
}

// demands are the settings in which the server must agree with this command: those of safety, and
// any other that was given for it, since that would else be ignored without a word.
func demands(s *settings.Settings) map[string]string {
	safety, wanted := append(safetySettings(), "chrome-arg", "proxy", "ignore-https-errors"), s.Resolved()
	maps.DeleteFunc(wanted, func(name, _ string) bool {
		_, source := s.Lookup(name)
		switch {
		case slices.Contains(safety, name):
			return false
		case name == "port", name == "debug", name == "timeout" && source == settings.FromFlag:
			return true
		}
		return source != settings.FromFlag && source != settings.FromEnvironment
	})
	return wanted
}

func safetySettings() (names []string) {
	for field := range reflect.TypeFor[flags]().Fields() {
		if field.Tag.Get("group") == "safety" {
			names = append(names, field.Tag.Get("name"))
		}
	}
	return names
}

// background reaches the home's background server, and can start one with this command's settings.
func (e *environment) background() daemon.Client {
	given := e.Settings.Flags()
	delete(given, "timeout") // It is for this command alone.
	if e.Settings.Get().NoDisplay {
		given["headless"] = []string{"true"} // That spares a hint about MCP clients which drop DISPLAY.
	}
	// The usual port stays free for `tabproof serve`, whose clients have it in their settings.
	if _, source := e.Settings.Lookup("port"); source != settings.FromFlag && source != settings.FromEnvironment {
		given["port"] = []string{"0"}
	}
	arguments := []string{serverCommand}
	for name, values := range given {
		for _, value := range values {
			arguments = append(arguments, "--"+name+"="+value)
		}
	}
	return daemon.Client{Home: e.Settings.Get().Home, Version: buildVersion(), Arguments: arguments}
}

type stopCommand struct {
	// A script may give every command the same flags.
	Session string `hidden:""`
	JSON    bool   `name:"json" hidden:""`
}

func (c stopCommand) Run(ctx context.Context, env *environment) error {
	ran, err := env.background().Stop(ctx)
	switch {
	case err != nil:
		return err
	case c.JSON:
		return printJSON(env.Stdout, map[string]bool{"stopped": ran})
	case ran:
		sayf(env.Stdout, "Stopped the background server and its browser.")
	default:
		sayf(env.Stdout, "No background server was running.")
	}
	return nil
}

type backgroundCommand struct{}

func (backgroundCommand) Run(ctx context.Context, env *environment) error {
	background, err := daemon.Claim(ctx, env.Settings.Get().Home)
	if err != nil {
		return err
	}
	// If it were collected, its lock would go with it, and stop would return while the browser still closes.
	defer runtime.KeepAlive(background)
	a, server, done, err := env.listen("shell")
	if err != nil {
		return err
	}
	defer done()
	server.Handle("POST "+daemon.CallPath, http.HandlerFunc(background.ServeCall))
	server.Handle("POST "+daemon.StopPath, http.HandlerFunc(background.ServeStop))
	defer background.Close()
	if err := background.Begin(a.Version, server.Port(), server.Key(), shell.Answer(a)); err != nil {
		return err
	}
	server.Start()
	select {
	case <-ctx.Done():
	case <-background.Ended():
	}
	return nil
}
