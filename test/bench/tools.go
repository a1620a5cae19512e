package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"tabproof/test/harness"
	"tabproof/test/internal/application"
)

type args = harness.Args

// call is one call of an MCP tool.
type call struct {
	name string
	args args
}

// tool says how to start a server, and how to say each thing to it.
type tool struct {
	name      string
	command   func(t harness.TB, user *harness.User, patience time.Duration) *exec.Cmd
	selectors bool   // whether a target may be CSS as well as a ref
	ref       string // a pattern for the ref in a line of an outline

	open    func(url string) call
	outline call
	fill    func(target, value string) call
	// click clicks and then, unless text is empty, waits for it.
	click func(target, text string, patience time.Duration) []call
	close *call // for a server whose browser outlives it
	// shell is nil for a tool whose command line is not measured.
	shell *commandLine
}

var tools = []tool{
	{
		name: "tabproof",
		command: func(t harness.TB, user *harness.User, patience time.Duration) *exec.Cmd {
			return user.Command(t, "mcp", "--chrome", application.LoopbackChrome(t, user), "--timeout", patience.String())
		},
		selectors: true,
		ref:       `\[(e\d+)\]`,
		open:      func(url string) call { return call{"browser_open", args{"url": url}} },
		outline:   call{"browser_snapshot", nil},
		fill: func(target, value string) call {
			return call{"browser_act", args{"action": "fill", "target": target, "value": value}}
		},
		click: func(target, text string, _ time.Duration) []call {
			step := args{"action": "click", "target": target}
			if text != "" {
				step["expect"] = []args{{"text": text}}
			}
			return []call{{"browser_act", step}}
		},
		shell: &commandLine{
			base: func(t harness.TB, user *harness.User) *exec.Cmd {
				cmd := user.Command(t)
				cmd.Env = append(cmd.Env, "TABPROOF_CHROME="+application.LoopbackChrome(t, user))
				return cmd
			},
			click: func(target, text string) [][]string { return [][]string{{"act", "click", target, "--text", text}} },
			stop:  "stop",
		},
	},
	{
		name: "@playwright/mcp",
		command: func(t harness.TB, user *harness.User, patience time.Duration) *exec.Cmd {
			return peer(t, user, ".bin/playwright-mcp", slices.Concat(asRoot("--no-sandbox"), []string{
				"--headless", "--isolated", "--executable-path", application.LoopbackChrome(t, user),
				"--timeout-action", fmt.Sprint(patience.Milliseconds()),
			})...)
		},
		selectors: true,
		ref:       `\[ref=(\w+)\]`,
		open:      func(url string) call { return call{"browser_navigate", args{"url": url}} },
		outline:   call{"browser_snapshot", nil},
		fill:      func(target, value string) call { return call{"browser_type", args{"target": target, "text": value}} },
		click: func(target, text string, _ time.Duration) []call {
			return thenWait(text, call{"browser_click", args{"target": target}}, call{"browser_wait_for", args{"text": text}})
		},
	},
	{
		name: "chrome-devtools-mcp",
		command: func(t harness.TB, user *harness.User, _ time.Duration) *exec.Cmd {
			cmd := peer(t, user, ".bin/chrome-devtools-mcp", slices.Concat(asRoot("--chromeArg=--no-sandbox"), []string{
				"--headless", "--isolated", "--executablePath", application.LoopbackChrome(t, user), "--no-usage-statistics", "--no-performance-crux",
			})...)
			cmd.Env = append(cmd.Env, "CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS=1")
			return cmd
		},
		ref:     `uid=(\w+)`,
		open:    func(url string) call { return call{"navigate_page", args{"pageId": 1, "url": url}} },
		outline: call{"take_snapshot", args{"pageId": 1}},
		fill:    func(target, value string) call { return call{"fill", args{"pageId": 1, "uid": target, "value": value}} },
		click: func(target, text string, patience time.Duration) []call {
			return thenWait(text, call{"click", args{"pageId": 1, "uid": target}},
				call{"wait_for", args{"pageId": 1, "text": []string{text}, "timeout": patience.Milliseconds()}})
		},
	},
	{
		name: "agent-browser",
		command: func(t harness.TB, user *harness.User, _ time.Duration) *exec.Cmd {
			return agentBrowser(t, user, "mcp")
		},
		selectors: true,
		ref:       `\bref=(e\d+)`,
		open:      func(url string) call { return call{"agent_browser_open", args{"url": url}} },
		outline:   call{"agent_browser_snapshot", nil},
		fill: func(target, value string) call {
			return call{"agent_browser_fill", args{"selector": target, "text": value}}
		},
		click: func(target, text string, patience time.Duration) []call {
			return thenWait(text, call{"agent_browser_click", args{"selector": target}},
				call{"agent_browser_wait_for_text", args{"text": text, "waitTimeoutMs": patience.Milliseconds()}})
		},
		close: &call{"agent_browser_close", nil},
		shell: &commandLine{
			base:  func(t harness.TB, user *harness.User) *exec.Cmd { return agentBrowser(t, user) },
			click: func(target, text string) [][]string { return [][]string{{"click", target}, {"wait", "--text", text}} },
			stop:  "close",
		},
	},
}

func agentBrowser(t harness.TB, user *harness.User, arguments ...string) *exec.Cmd {
	// Its own binary, since the launcher would add Node's start to each figure.
	arch := strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	cmd := peer(t, user, "agent-browser/bin/agent-browser-"+runtime.GOOS+"-"+arch, arguments...)
	cmd.Env = append(cmd.Env, "AGENT_BROWSER_EXECUTABLE_PATH="+application.LoopbackChrome(t, user), "AGENT_BROWSER_NO_VERSION_CHECK=1",
		"AGENT_BROWSER_SOCKET_DIR="+user.Tmp, "AGENT_BROWSER_IDLE_TIMEOUT_MS=120000")
	cmd.Env = append(cmd.Env, asRoot("AGENT_BROWSER_ARGS=--no-sandbox")...)
	return cmd
}

func thenWait(text string, click, wait call) []call {
	if text == "" {
		return []call{click}
	}
	return []call{click, wait}
}

func asRoot(argument string) []string {
	if os.Geteuid() != 0 {
		return nil
	}
	return []string{argument}
}

func folder(t harness.TB) string { return filepath.Join(harness.Root(t), "test", "bench") }

func peer(t harness.TB, user *harness.User, program string, arguments ...string) *exec.Cmd {
	path := filepath.Join(folder(t), "node_modules", program)
	// No install script has run, and one of them would have set this.
	if err := os.Chmod(path, 0o755); err != nil {
		t.Fatalf("%v: `make bench` installs the peers", err)
	}
	cmd := exec.CommandContext(context.Background(), path, arguments...)
	cmd.Dir, cmd.Env = user.Dir, append(slices.Clone(user.Env), "HOME="+user.Home)
	return cmd
}

// session is a running tool.
type session struct {
	tool
	t        harness.TB
	client   *harness.Client
	process  *harness.Process
	patience time.Duration // how long a click may wait for its text
	began    time.Time
}

// usualPatience is long enough for the slowest tool on the largest page.
const usualPatience = time.Minute

func (tl tool) start(t harness.TB, patience time.Duration) *session {
	cmd := tl.command(t, harness.NewUser(t), patience)
	s := &session{tool: tl, t: t, patience: patience, began: time.Now()}
	s.client, s.process = harness.StartMCP(t, cmd, harness.ClientOptions{})
	if tl.close != nil {
		t.Cleanup(func() { s.try(*tl.close) })
	}
	return s
}

// try makes the calls until one reports anything but success, and returns all
// that they said.
func (s *session) try(calls ...call) (text string, ok bool) {
	var said []string
	for _, c := range calls {
		reply := s.client.Call(s.t, c.name, c.args)
		said = append(said, reply.Text)
		if !reply.Is("pass", "reply") {
			return strings.Join(said, "\n"), false
		}
	}
	return strings.Join(said, "\n"), true
}

// do is try for calls that must succeed.
func (s *session) do(calls ...call) string {
	text, ok := s.try(calls...)
	if !ok {
		s.t.Fatalf("%s %v: %.600s", calls[0].name, calls[0].args, text)
	}
	return text
}

// find returns the ref on the last line of text that has an element of that role
// and name, with or without a count as in "Issues 1"; or else of one whose name begins so; or "".
func (s *session) find(text, role, name string) string {
	ref := regexp.MustCompile(s.ref)
	for _, more := range []string{`( \d+)?`, `( [^"\\]*)?`} {
		element := regexp.MustCompile(`(?i)\b(` + role + `) \\?"` + regexp.QuoteMeta(name) + more + `\\?"`)
		// A result has its changes in a JSON list, on one line.
		for _, line := range slices.Backward(strings.Split(strings.ReplaceAll(text, `","`, "\n"), "\n")) {
			if found := ref.FindStringSubmatch(line); found != nil && element.MatchString(line) {
				return found[1]
			}
		}
	}
	return ""
}

// target returns the selector if the tool takes one, else the named control's ref.
func (s *session) target(selector, name string) string {
	if s.selectors {
		return selector
	}
	return s.find(s.do(s.outline), `button|link`, name)
}

// each measures every tool in turn, with no other running. One that fails gets
// the zero figure.
func (b *bench) each(measure func(t harness.TB, tl tool) figure) []figure {
	figures := make([]figure, len(b.tools))
	for i, tl := range b.tools {
		harness.Within(tl.name, func(t harness.TB) { figures[i] = measure(t, tl) })
	}
	return figures
}
