package tools

import (
	"context"
	"errors"

	"github.com/mark3labs/mcp-go/mcp"

	"tabproof/internal/document"
	"tabproof/internal/tabs"
	"tabproof/verify"
)

func (s *Server) addDocumentTools() {
	add(s, tool{
		name:        "browser_document",
		description: "Text of a PDF or DOCX, fetched with the tab's cookies.",
		params: []param{
			text("url", "Or a download's name"), text("pages", "1-3,7"), integer("offset", ""), integer("limit", ""), integer("timeout_ms", ""), tabParam,
		},
		readOnly: true,
	}, browserDocument)
}

type documentArgs struct {
	document.Request
	Tab       string `json:"tab"`
	TimeoutMS int    `json:"timeout_ms"`
}

// identifier is a connection that can tell which cookies and user agent its tab
// would send. A pasted tab cannot, since a page's script sees no HttpOnly cookie.
type identifier interface {
	Identity(ctx context.Context, address string) (cookie, userAgent string, err error)
}

func browserDocument(ctx context.Context, c *call, a documentArgs) (*mcp.CallToolResult, error) {
	if err := checkCallTimeout(a.TimeoutMS); err != nil {
		return nil, err
	}
	until := budgetEnd(a.TimeoutMS)
	source := document.Source{Allows: c.app.Allows, Restricted: c.app.Guard.Restricts(), Redact: c.app.Redact}
	ctx, tab, err := c.tab(ctx, a.Tab)
	switch {
	case err == nil:
		source.TabID, source.URL, source.Downloads, source.Agent = tab.ID(), tab.URL(), tab.Downloads(), tab.Call
		if conn, able := tab.Conn.(identifier); able {
			source.Identity, source.Amend = conn.Identity, tab.Conditions().ForBrowser(false).Amend
		}
	case explain(err).Reason == tabs.NoTab:
		// A public file needs no browser.
		c.arrival.leave()
	default:
		return nil, err
	}
	// The launch settings are not those of a person's own browser.
	if values := c.app.Settings.Get(); tab == nil || tab.Kind == tabs.Managed {
		source.Proxy, source.IgnoreHTTPSErrors = values.Proxy, values.IgnoreHTTPSErrors
	}
	ctx, cancel := context.WithDeadline(ctx, until)
	defer cancel()
	excerpt, err := c.app.Documents.Read(ctx, source, a.Request)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return nil, verify.Errorf(reasonTimeout, "the file was not fetched and read within this call's time; "+
			"give a longer timeout_ms, ask for fewer pages, or download it in the tab and pass its name")
	} else if err != nil {
		return nil, err
	}
	return mcp.NewToolResultText(string(mustEncode(excerpt))), nil
}
