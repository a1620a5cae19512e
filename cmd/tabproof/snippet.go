package main

import (
	"context"
	"fmt"
	"net/http"

	"tabproof/web"
)

type snippetCommands struct {
	Snippet snippetCommand `cmd:"" help:"Print a snippet that attaches any open tab when it is pasted into that tab's developer console."`
}

type snippetCommand struct {
	Keep bool `help:"Stay attached across reloads and same-origin navigation, by way of a second window."`
}

func (c snippetCommand) Run(ctx context.Context, env *environment) error {
	values := env.Settings.Get()
	server, err := web.Find(values.Home, values.Port)
	if err != nil {
		return err
	}
	var reply struct {
		Snippet string `json:"snippet"`
	}
	if err := server.Do(ctx, http.MethodPost, fmt.Sprintf("/api/test/snippet?keep=%t", c.Keep), &reply); err != nil {
		return err
	}
	if _, err := fmt.Fprintln(env.Stdout, reply.Snippet); err != nil {
		return fmt.Errorf("print the snippet: %w", err)
	}
	if len(server.Others) > 0 {
		fmt.Fprintf(env.Stderr, "This snippet is for the server on port %d. Others run on %v: choose one with --port.\n",
			server.Port, server.Others)
	}
	if isTerminal(env.Stdout) {
		fmt.Fprintln(env.Stderr, "\nPaste all of the above into the tab's developer console. It works once, for five minutes.\n"+
			"To copy it whole, pipe this command to pbcopy, wl-copy, xclip -selection clipboard or clip.")
	}
	return nil
}
