package tools

import (
	"context"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"tabproof/internal/skill"
)

func (s *Server) addPrompts() {
	const description = "Test every button on a page and report which are broken."
	prompt := mcp.NewPrompt("test_every_button", mcp.WithPromptDescription(description),
		mcp.WithArgument("url", mcp.ArgumentDescription("The page to test; by default, the current tab's")))
	s.mcp.AddPrompt(prompt, func(_ context.Context, request mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		text := skill.SweepPrompt(strings.TrimSpace(request.Params.Arguments["url"]))
		return mcp.NewGetPromptResult(description, []mcp.PromptMessage{mcp.NewPromptMessage(mcp.RoleUser, mcp.NewTextContent(text))}), nil
	})
}
