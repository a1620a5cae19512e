package main

import (
	"fmt"

	"tabproof/internal/extension"
	"tabproof/verify"
)

type extensionCommands struct {
	Extension extensionCommand `cmd:"" help:"Write the Chrome and Edge extension, which gives trusted input in your own signed-in browser."`
}

type extensionCommand struct {
	Dir string `arg:"" type:"path" help:"A new or empty folder, or an earlier copy to update. It must stay where it is."`
}

const extensionSteps = `The extension is in %s, paired with this tabproof.

To load it, open chrome://extensions (or edge://extensions), then:
  1. Turn on "Developer mode".
  2. Click "Load unpacked".
  3. Choose that folder.
  4. Click the puzzle piece in the toolbar, and pin tabproof.
If it is loaded already, click its reload arrow instead.

Share a tab from the extension's toolbar button, or have your agent call browser_open with via "extension".
The folder holds the pairing's secret: keep it to yourself.
`

func (c extensionCommand) Run(env *environment) error {
	values := env.Settings.Get()
	folder, err := extension.Write(c.Dir, values.Home, values.Port)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(env.Stdout, extensionSteps, verify.Printable(folder))
	return err
}
