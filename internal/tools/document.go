package tools

import (
	"context"

	"github.com/mark3labs/mcp-go/mcp"

	"tabproof/internal/document"
	"tabproof/internal/tabs"
)

func (s *Server) addDocumentTools() {
	add(s, tool{
		name:        "browser_document",
		description: "Text of a PDF or DOCX, fetched with the tab's cookies.",
		params: []param{
			text("url", "Or a download's name"), text("pages", "1-3,7"), integer("offset", ""), integer("limit", ""), tabParam,
		},
		readOnly: true,
	}, browserDocument)
}

type documentArgs struct {
	document.Request
	Tab string `json:"tab"`
}

func browserDocument(ctx context.Context, c *call, a documentArgs) (*mcp.CallToolResult, error) {
	source := document.Source{Allows: c.app.Allows, Restricted: c.app.Guard.Restricts(), Mask: c.app.Mask}
	ctx, tab, err := c.tab(ctx, a.Tab)
	switch {
	case err == nil:
		source.TabID, source.URL, source.Downloads, source.Agent = tab.ID(), tab.URL(), tab.Downloads(), tab.Call
		if tab.Browser != nil {
			source.Identity = tab.Browser.Identity
		}
	case explain(err).Reason == tabs.NoTab:
		// A public file needs no browser.
		c.arrival.leave()
	default:
		return nil, err
	}
	excerpt, err := c.app.Documents.Read(ctx, source, a.Request)
	if err != nil {
		return nil, err
	}
	return mcp.NewToolResultText(string(mustEncode(excerpt))), nil
}
