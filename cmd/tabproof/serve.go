package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"tabproof/internal/app"
	"tabproof/internal/extension"
	"tabproof/internal/page"
	"tabproof/internal/tools"
	"tabproof/relay"
	"tabproof/web"
)

type mcpCommand struct{}

func (mcpCommand) Run(ctx context.Context, env *environment) error {
	a, server, done, err := env.listen("mcp")
	if err != nil {
		return err
	}
	defer done()
	server.Start()
	if isTerminal(os.Stdin) {
		fmt.Fprintln(env.Stderr, `tabproof is waiting for an MCP client on standard input. To see it work, run "tabproof demo".`)
	}
	return tools.New(a).ServeStdio(ctx, os.Stdin, env.Stdout)
}

type serveCommand struct{}

func (serveCommand) Run(ctx context.Context, env *environment) error {
	a, server, done, err := env.listen("serve")
	if err != nil {
		return err
	}
	handler, stop := tools.New(a).Handler()
	server.Handle("/mcp", handler)
	server.Start()
	fmt.Fprintf(env.Stdout, "tabproof is serving until you press Ctrl+C.\n"+
		"  MCP        %s/mcp\n"+
		"  header     Authorization: Bearer <the content of %s>\n"+
		"  dashboard  run \"tabproof dashboard\"\n", server.Origin(), filepath.Join(env.Settings.Get().Home, "key"))
	<-ctx.Done()
	done()
	return stop(context.WithoutCancel(ctx))
}

// listen takes the port, builds the App and mounts the routes that mcp and
// serve share. The caller starts the server; done closes both.
func (e *environment) listen(command string) (a *app.App, server *web.Server, done func(), err error) {
	values := e.Settings.Get()
	if server, err = web.Listen(values.Home, values.Port); err != nil {
		return nil, nil, nil, err
	}
	a, closeApp, err := e.open(app.Options{Command: command, Port: server.Port()})
	if err != nil {
		server.Close()
		return nil, nil, nil, err
	}
	server.MountRelay(web.PastedTabs{Relay: a.Relay, Mask: a.Mask, FullURLs: values.FullURLs,
		TabOf: func(session *relay.Session) *page.Tab {
			for _, tab := range a.Tabs.List() {
				if tab.Conn == session {
					return tab.Tab
				}
			}
			return nil
		}})
	server.HandlePublic(extension.Path, a.Extension)
	a.Extension.Announce(server.Port())
	server.Handle("GET "+statusPath, statusHandler(a))
	server.MountDashboard(a)
	e.Log.Debug("listening", "address", server.Origin(), "home", values.Home, "version", a.Version)
	return a, server, func() {
		server.Close()
		closeApp()
	}, nil
}
