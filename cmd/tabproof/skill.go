package main

import (
	"io"

	"tabproof/internal/skill"
)

type skillCommands struct {
	Skill skillCommand `cmd:"" help:"Print the Agent Skill (SKILL.md) that teaches an agent to use tabproof."`
}

type skillCommand struct{}

func (skillCommand) Run(env *environment) error {
	_, err := io.WriteString(env.Stdout, skill.Markdown)
	return err
}
