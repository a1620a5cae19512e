package cdp

import (
	"context"
	"runtime"
	"slices"
	"strings"

	"tabproof/verify"
)

// This file holds what the keyboard does differently on macOS.

// macCommands holds the shortcuts that macOS leaves to the menu bar and its text
// system, which injected keys never reach. Modifiers are in alphabetical order.
var macCommands = map[string]string{
	"Meta+a": "selectAll", "Meta+c": "copy", "Meta+x": "cut", "Meta+v": "paste", "Meta+z": "undo", "Meta+Shift+Z": "redo",

	"Meta+ArrowLeft": "moveToLeftEndOfLine", "Meta+ArrowRight": "moveToRightEndOfLine",
	"Meta+ArrowUp": "moveToBeginningOfDocument", "Meta+ArrowDown": "moveToEndOfDocument",
	"Alt+ArrowLeft": "moveWordLeft", "Alt+ArrowRight": "moveWordRight",
	"Control+a": "moveToBeginningOfParagraph", "Control+e": "moveToEndOfParagraph",

	"Meta+Backspace": "deleteToBeginningOfLine", "Alt+Backspace": "deleteWordBackward", "Alt+Delete": "deleteWordForward",
	"Control+k": "deleteToEndOfParagraph",
}

// macCommand returns the editing command of a chord, if it has one.
func macCommand(modifiers []string, key string) []string {
	chord := strings.Join(modifiers, "+") + "+" + key
	if command := macCommands[chord]; command != "" {
		return []string{command}
	}
	// With Shift, a move takes the selection along.
	if command := macCommands[strings.Replace(chord, "+Shift+", "+", 1)]; strings.HasPrefix(command, "move") {
		return []string{command + "AndModifySelection"}
	}
	return nil
}

// systemModifiers replaces Mod by the key that it is on the browser's system, which with --cdp-url
// need not be the server's. mac is false, and the browser is not asked, where that changes nothing.
func (t *Tab) systemModifiers(ctx context.Context, modifiers []string) (resolved []string, mac bool) {
	if len(modifiers) == 0 || slices.Equal(modifiers, []string{"Shift"}) {
		return modifiers, false
	}
	if err := t.evaluateTop(ctx, "/^(Mac|iP)/.test(navigator.platform)", &mac); err != nil {
		mac = runtime.GOOS == "darwin"
	}
	resolved = slices.Clone(modifiers)
	if i := slices.Index(resolved, verify.Mod); i >= 0 {
		resolved[i] = map[bool]string{true: "Meta", false: "Control"}[mac]
	}
	slices.Sort(resolved)
	return slices.Compact(resolved), mac
}
