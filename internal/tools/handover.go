package tools

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/mark3labs/mcp-go/mcp"

	"tabproof/internal/step"
	"tabproof/internal/tabs"
	"tabproof/verify"
)

const (

	// maxRequest is what the badge has room for, in characters.
	maxRequest = 300

	reasonNoWindow = "no_window"
)

// actingTools send input, and so take back a tab that was handed over. A read leaves the request up.
var actingTools = []string{"browser_open", "browser_act", "browser_sweep", "flow_run"}

type handoverReply struct {
	Done bool   `json:"done"`
	Tab  string `json:"tab"`
	URL  string `json:"url,omitempty"`
	Hint string `json:"hint,omitempty"`
}

// handOver asks the person to do something in a tab, and waits for their Done.
func (c *call) handOver(ctx context.Context, a tabsArgs) (*mcp.CallToolResult, error) {
	// A pasted tab's page can read what its badge is sent.
	request := strings.TrimSpace(verify.Printable(c.app.Redact.Secrets(a.Message)))
	if length := utf8.RuneCountInString(request); length > maxRequest {
		return nil, verify.Errorf(verify.BadArgument, "message has %d characters; say it in at most %d", length, maxRequest)
	}
	if err := verify.CheckTimeout(a.TimeoutMS); err != nil {
		return nil, err
	}
	ctx, tab, err := c.tab(ctx, a.Tab)
	if err != nil {
		return nil, err
	}
	if !tab.HasWindow() {
		return nil, verify.Errorf(reasonNoWindow, "%s is in a headless browser, where no person can see it. Ask them to start tabproof with "+
			"--no-headless (on Linux it also needs DISPLAY), or to do it in their own browser and attach that tab (browser_tabs attach)", tab.ID())
	}
	done, fresh := c.app.Person.HandOver(tab.ID(), request)
	if done == nil {
		return nil, verify.Errorf(verify.BadArgument, `give message: what the person is to do in the tab, such as "Solve the captcha"`)
	}
	// Only once: a person who has gone to their mail for a code must not be pulled back every 45 s.
	if fresh {
		_ = tab.Focus(ctx) // A pasted tab cannot be raised, and the hint below names the tab.
	}
	reply := handoverReply{Tab: tab.ID()}
	select {
	case <-done:
		c.app.Person.TakeBack(tab.ID())
		reply.Done = true
	case <-time.After(cmp.Or(time.Duration(a.TimeoutMS)*time.Millisecond, step.CallBudget)):
		reply.Hint = "the person has not pressed Done yet, and the message stays up; tell them which tab it is in, and call handover again"
	case <-tab.Conn.Done():
		return nil, lostInHandover(tab)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	reply.URL = c.app.Redact.URL(tab.URL())
	return c.json(reply)
}

func lostInHandover(tab *tabs.Tab) error {
	if tab.Kind == tabs.Snippet {
		return verify.Errorf(verify.TabLost, "%s was detached, as happens when a sign-in loads another page; "+
			"ask the person to finish, then attach it again with keep:true", tab.ID())
	}
	return verify.Errorf(verify.TabLost, "%s closed before the person pressed Done; see what is left with browser_tabs", tab.ID())
}

// takeBack ends the hand-over of a tab that the call is about to act in, so that its input can never press Done.
func (c *call) takeBack(id string) {
	if slices.Contains(actingTools, c.request.Params.Name) {
		c.app.Person.TakeBack(id)
	}
}
