package main

import (
	"context"
	"fmt"
	"os/exec"
	"runtime"
	"time"

	"tabproof/cdp"
	"tabproof/web"
)

// openerWait is how long the program that opens addresses gets to fail. One
// that has become the browser never ends.
const openerWait = 2 * time.Second

type dashboardCommands struct {
	Dashboard dashboardCommand `cmd:"" help:"Open the running server's dashboard, signed in."`
}

type dashboardCommand struct {
	Print bool `help:"Only print the signed-in address. It holds the key, so keep it to yourself."`
}

func (c dashboardCommand) Run(ctx context.Context, env *environment) error {
	values := env.Settings.Get()
	server, err := web.Find(values.Home, values.Port)
	if err != nil {
		return err
	}
	if len(server.Others) > 0 {
		fmt.Fprintf(env.Stderr, "This is the server on port %d. Others run on %v; --port chooses.\n", server.Port, server.Others)
	}
	if !c.Print && cdp.HasDisplay() {
		address, err := server.SignedInOnce(ctx)
		if err != nil {
			return err
		}
		if openInBrowser(address) == nil {
			fmt.Fprintf(env.Stdout, "Opened the dashboard at %s in your browser.\n", server.Origin)
			return nil
		}
	}
	if !c.Print {
		fmt.Fprintln(env.Stderr, "No browser could be opened here. Open this address in yours:")
	}
	fmt.Fprintln(env.Stdout, server.SignedIn())
	return nil
}

func openInBrowser(address string) error {
	line := []string{"xdg-open", address}
	switch runtime.GOOS {
	case "darwin":
		line = []string{"open", address}
	case "windows":
		line = []string{"rundll32", "url.dll,FileProtocolHandler", address}
	}
	opener := exec.Command(line[0], line[1:]...) //nolint:noctx // The browser must outlive this command.
	if err := opener.Start(); err != nil {
		return err
	}
	ended := make(chan error, 1)
	go func() { ended <- opener.Wait() }()
	select {
	case err := <-ended:
		return err
	case <-time.After(openerWait):
		return nil
	}
}
