// Command tabproof does a browser action for an agent, watches what it causes,
// and answers pass, fail or ambiguous with the evidence.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/alecthomas/kong"

	"tabproof/internal/startup"
	"tabproof/verify"
)

// version is set by the linker in a release.
var version string

// exitStatus is an error that only sets the exit status: the command has said why.
type exitStatus int

const (
	exitFailed      exitStatus = 1
	exitBadInput    exitStatus = 2
	exitInterrupted exitStatus = 130
)

func (e exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// commands is the command line. Each command has a method
// Run(ctx context.Context, env *environment) error.
type commands struct {
	Flags   flags            `embed:""`
	Version kong.VersionFlag `help:"Print the version."`

	MCP       mcpCommand         `cmd:"" name:"mcp" help:"Serve MCP on standard input and output, with the dashboard."`
	Serve     serveCommand       `cmd:"" help:"Serve MCP over HTTP at /mcp for several agents, with the dashboard."`
	Snippet   snippetCommands    `embed:""`
	Dashboard dashboardCommands  `embed:""`
	Extension extensionCommands  `embed:""`
	Sweep     sweepCommands      `embed:""`
	Replay    runCommands        `embed:""`
	Flow      flowCommands       `embed:""`
	Trace     traceCommands      `embed:""`
	Skill     skillCommands      `embed:""`
	Complete  completionCommands `embed:""`
	Demo      demoCommand        `cmd:"" help:"Drive a built-in shop that has planted bugs, and show each verdict."`
	Doctor    doctorCommand      `cmd:"" help:"Say what works here, and the fix for what does not."`
}

const description = `Verified browser actions for agents: each gets pass, fail or ambiguous, with evidence.

Try "tabproof demo", then add "tabproof mcp" to your agent's MCP servers, or start from a shell with "tabproof open URL".`

// signalEcho is how long a repeat of a signal counts as the same one. A Ctrl+C reaches us from the
// terminal, and again from each launcher that passes it on, such as npx.
const signalEcho = 500 * time.Millisecond

func main() {
	endWithLauncher()
	os.Exit(int(execute(os.Args[1:])))
}

func execute(arguments []string) exitStatus {
	if len(arguments) == 0 {
		arguments = []string{"--help"}
	} else if arguments[0] == "help" {
		arguments = append(arguments[1:], "--help")
	}
	arguments = commandFirst(arguments)
	var line commands
	shellLines, options := newShellLines(arguments[0])
	var grammar any = &line
	if len(shellLines) == 1 {
		grammar = &line.Flags // The other commands would cost a millisecond to build.
	} else {
		startup.Done()
	}
	parser := kong.Must(grammar, append(options, kong.Name("tabproof"), kong.Description(description),
		kong.Vars{"version": "tabproof " + buildVersion()}, kong.ExplicitGroups(flagGroups), kong.Help(shellLines.help),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, FlagsLast: true, NoExpandSubcommands: true}))...)
	if arguments[0] == completeCommand {
		complete(os.Stdout, parser.Model, arguments[1:])
		return 0
	}
	parsed, err := parser.Parse(arguments)
	if err != nil {
		if shellLines.failAsJSON(arguments, verify.Errorf(verify.BadArgument, "%v. %s", err, shellLines.advice(arguments[0]))) {
			return exitBadInput
		}
		fmt.Fprintf(os.Stderr, "tabproof: %v\n%s\n", err, shellLines.advice(arguments[0]))
		return exitBadInput
	}

	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // It is under nohup.
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	defer stop()
	// After the first signal, a second one ends the process at once.
	context.AfterFunc(ctx, func() { time.AfterFunc(signalEcho, stop) })
	parsed.BindTo(ctx, (*context.Context)(nil))
	env, err := newEnvironment(line.Flags)
	if command, ok := shellLines.selected(parsed); ok && err == nil {
		err = runShell(ctx, env, command)
	} else if err == nil {
		err = parsed.Run(env)
	} else if shellLines.failAsJSON(arguments, err) {
		return exitBadInput
	}
	return report(ctx, err)
}

// report prints a command's error. Bad input and a broken environment exit
// with 2, so that a script can tell them from a test that failed.
func report(ctx context.Context, err error) exitStatus {
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return status
	}
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		return exitInterrupted
	}
	fmt.Fprintln(os.Stderr, "tabproof:", verify.Printable(err.Error()))
	if _, ok := errors.AsType[*verify.Error](err); ok {
		return exitBadInput
	}
	return exitFailed
}

func buildVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
