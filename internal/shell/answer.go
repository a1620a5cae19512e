package shell

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"tabproof/internal/app"
	"tabproof/internal/daemon"
	"tabproof/internal/tools"
	"tabproof/verify"
)

const reasonOtherSettings = "other_settings"

// Answer returns the background server's side of a command.
func Answer(a *app.App) func(context.Context, daemon.Request) daemon.Reply {
	server := tools.New(a)
	return func(ctx context.Context, request daemon.Request) (reply daemon.Reply) {
		if problem := compare(request.Settings, a.Settings.Resolved()); problem != nil {
			return Failure(problem)
		}
		result, err := server.Call(ctx, tools.Shell{Session: request.Session, Dir: request.Dir}, request.Tool, request.Arguments)
		if err != nil {
			problem := &verify.Error{Reason: verify.BadArgument, Hint: err.Error()}
			errors.As(err, &problem)
			return Failure(problem)
		}
		reply.IsError = result.IsError
		for _, content := range result.Content {
			switch content := content.(type) {
			case mcp.TextContent:
				reply.Texts = append(reply.Texts, content.Text)
			case mcp.ImageContent:
				data, _ := base64.StdEncoding.DecodeString(content.Data) // The tool has just encoded it.
				reply.Images = append(reply.Images, daemon.Image{Type: content.MIMEType, Data: data})
			}
		}
		// Beside `tabproof mcp` there are two dashboards, and the question was in this server's.
		if body, _ := split(reply.Texts); body.text("reason") == verify.NotConfirmed {
			reply.Note = fmt.Sprintf("A person approves steps while `tabproof dashboard --port %d` is open.", a.Port())
		}
		return reply
	}
}

// compare refuses a command that wants other settings than the server has.
func compare(wanted, have map[string]string) *verify.Error {
	var differences []string
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		switch {
		case wanted[name] == have[name]:
		case name == "cdp-url", name == "chrome-arg", name == "fallback", name == "headless":
			// Do not print these values. cdp-url and chrome-arg may hold a token, and the other two are compared in a
			// form that the user did not write: "auto" as "true".
			differences = append(differences, "it has another --"+name)
		default:
			differences = append(differences, fmt.Sprintf("it has %s, and this command has %s", written(name, have[name]), written(name, wanted[name])))
		}
	}
	if differences == nil {
		return nil
	}
	return &verify.Error{Reason: reasonOtherSettings, Hint: "the background server runs with other settings: " + strings.Join(differences, "; ") +
		". Nothing was done. Give every command the same ones (a TABPROOF_ variable does that), " +
		"or run `tabproof stop`, which closes its tabs, and then this command again"}
}

func written(name, value string) string {
	switch value {
	case "":
		return "no --" + name
	case "true":
		return "--" + name
	}
	return "--" + name + " " + value
}
