// Package skill holds what tabproof teaches an agent: an Agent Skill and a prompt.
package skill

import (
	_ "embed"
	"fmt"
)

// Markdown is the skill's SKILL.md.
//
//go:embed SKILL.md
var Markdown string

//go:embed sweep.md
var sweepSteps string

// SweepPrompt asks an agent to test every button on the page at address, or on
// the current tab's page if address is empty.
func SweepPrompt(address string) string {
	where := "the page in the current tab. If no tab is open, ask me for its URL, or attach my own tab with browser_tabs"
	if address != "" {
		where = fmt.Sprintf("the page at %q. Open it first with browser_open", address)
	}
	return fmt.Sprintf("Test every button on %s.\n\n%s", where, sweepSteps)
}
