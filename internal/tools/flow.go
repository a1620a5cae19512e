package tools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"tabproof/internal/flow"
	"tabproof/internal/replay"
	"tabproof/verify"
)

// Bounds on the flows that a reply names.
const (
	maxListedFlows    = 50
	maxMentionedFlows = 5
)

func (s *Server) addFlowTools() {
	name := text("name", "").required()
	add(s, tool{name: "flow_list", description: "Find saved procedures by page or task words.", readOnly: true,
		params: []param{text("url", ""), text("query", "")}}, flowList)
	add(s, tool{name: "flow_get", description: "Read a flow's notes and steps.", readOnly: true, params: []param{name}}, flowGet)
	add(s, tool{name: "flow_save", additive: true,
		description: "Save a flow, only when the user asks. It is a draft until a person enables it.",
		params: []param{name, text("task", ""), integer("from_history", "Record the last N steps that passed"),
			text("notes", ""), text("site", ""), text("path", ""), text("app", ""),
			flowSteps, text("finally", "JSON list of steps that always run"),
			object("setup", "", undescribed(setupMembers)...), texts("tags", ""), text("storage_state", ""),
			pairs("params", "value is the default", boolean("sensitive", ""), text("description", "")),
			text("previous", "Flow it replaces"), integer("format", "")}}, flowSave)
	add(s, tool{name: "flow_run", description: "Replay a flow, or try your own draft as NAME@N; replies as steps do.",
		params: []param{name, pairs("params", ""), tabParam, boolean("resume", "Go on after incomplete"), integer("timeout_ms", "")}}, flowRun)
}

// listedFlow is a flow in a list.
type listedFlow struct {
	Name      string   `json:"name"`
	Task      string   `json:"task,omitempty"`
	Site      string   `json:"site,omitempty"`
	App       string   `json:"app,omitempty"`
	Path      string   `json:"path,omitempty"`
	Params    []string `json:"params,omitempty"`
	Steps     int      `json:"steps"`
	Suspected bool     `json:"suspected,omitempty"`
}

func flowList(_ context.Context, c *call, a struct {
	URL   string `json:"url"`
	Query string `json:"query"`
}) (*mcp.CallToolResult, error) {
	const maxTask = 200
	found, err := c.app.Flows.Find(strings.TrimSpace(a.URL), strings.TrimSpace(a.Query))
	if err != nil {
		return nil, err
	}
	reply := struct {
		Flows []listedFlow `json:"flows,omitempty"`
		Hint  string       `json:"hint,omitempty"`
	}{}
	for _, e := range found[:min(len(found), maxListedFlows)] {
		reply.Flows = append(reply.Flows, listedFlow{e.Name, fmt.Sprintf("%.*s", maxTask, e.Task), e.Site, e.App, e.Path,
			e.ParameterNames(), len(e.Steps), e.Suspected})
	}
	if left := len(found) - len(reply.Flows); left > 0 {
		reply.Hint = fmt.Sprintf("%d more; narrow with url or query", left)
	} else if len(found) == 0 {
		reply.Hint = "no enabled flow fits"
	}
	return c.json(reply)
}

func flowGet(_ context.Context, c *call, a struct {
	Name string `json:"name"`
}) (*mcp.CallToolResult, error) {
	e, err := c.app.Flows.Enabled(a.Name)
	if err != nil {
		return nil, err
	}
	parameters := e.Parameters()
	e.Params = map[string]flow.Param{}
	for _, p := range parameters {
		if p.Sensitive {
			p.Default = nil
		}
		e.Params[p.Name] = p.Param
	}
	return c.json(struct {
		flow.Flow
		Suspected bool   `json:"suspected,omitempty"`
		Warning   string `json:"warning,omitempty"`
	}{e.Flow, e.Suspected, e.Warning()})
}

type flowSaveArgs struct {
	flow.Flow
	Previous    string `json:"previous"`
	FromHistory int    `json:"from_history"`
}

func flowSave(ctx context.Context, c *call, a flowSaveArgs) (*mcp.CallToolResult, error) {
	var recorded flow.Recording
	var err error
	switch {
	case a.FromHistory != 0 && len(a.Steps) > 0:
		err = verify.Errorf(verify.BadArgument, "give steps or from_history, not both")
	case a.FromHistory != 0:
		recorded, err = c.app.History.Fill(&a.Flow, c.client, a.FromHistory, c.app.Guard)
	}
	if err = cmp.Or(err, a.RefuseSecrets(c.app.Guard)); err != nil {
		return nil, err
	}
	// A model may quote in its notes a password that it has just typed.
	a.Task, a.Notes = c.app.Redact.Secrets(a.Task), c.app.Redact.Secrets(a.Notes)
	e, err := c.app.Flows.Save(ctx, a.Flow, a.Previous, "model")
	if err != nil {
		return nil, err
	}
	c.app.History.Saved(c.client, e, recorded)
	var lines []string
	if a.FromHistory != 0 {
		lines = e.Lines()
	}
	notes := recorded.Notes
	if !e.Enabled {
		notes = append(notes, draftHint(c.app.Flows, e))
	}
	return c.json(struct {
		Name     string   `json:"name"`
		Revision int      `json:"revision"`
		Status   string   `json:"status"`
		Steps    int      `json:"steps"`
		Recorded []string `json:"recorded,omitempty"`
		Params   []string `json:"params,omitempty"`
		Hint     string   `json:"hint,omitempty"`
	}{e.Name, e.Revision, e.Status(), len(e.Steps), lines, e.ParameterNames(), strings.Join(notes, ". ")})
}

// draftHint says how to try a draft, and how a person enables it with the drafts that it uses.
func draftHint(store *flow.Store, draft flow.Entry) string {
	if linked, err := store.Link(draft); err == nil {
		draft = linked
	}
	var names []string
	for _, e := range append(draft.Uses(), draft) {
		if !e.Enabled && !slices.Contains(names, e.Name) {
			names = append(names, e.Name)
		}
	}
	enable := "ask the person to read it and run: tabproof flow enable " + strings.Join(names, " ")
	if len(draft.Steps) == 0 || !draft.Draft {
		return enable
	}
	return fmt.Sprintf("flow_run %s tries it, which does the task again; %s", draft.ID, enable)
}

// runnable returns the enabled flow of that name, or the draft NAME@N if this client saved it and each draft that it uses.
func (c *call) runnable(name string) (flow.Entry, error) {
	e, notEnabled := c.app.Flows.Enabled(name)
	if notEnabled == nil {
		return e, nil
	}
	// A revision that a person has disabled is no draft, whoever saved it.
	draft, err := c.app.Flows.Get(name)
	switch {
	case err != nil || !draft.Draft || !c.app.History.HasSaved(c.client, draft):
		return e, notEnabled
	case !strings.Contains(name, "@"):
		return e, fmt.Errorf("%w (or try your draft as %s)", notEnabled, draft.ID)
	}
	if draft, err = c.app.Flows.Link(draft); err != nil {
		return e, err
	}
	for _, used := range draft.Uses() {
		if !used.Enabled && !c.app.History.HasSaved(c.client, used) {
			return e, verify.Errorf(flow.NotEnabled, "%s uses %s, a draft that you did not save; a person enables it with: tabproof flow enable %[2]s", draft.ID, used.ID)
		}
	}
	return draft, nil
}

func flowRun(ctx context.Context, c *call, a struct {
	Name      string            `json:"name"`
	Params    map[string]string `json:"params"`
	Tab       string            `json:"tab"`
	Resume    bool              `json:"resume"`
	TimeoutMS int               `json:"timeout_ms"`
}) (*mcp.CallToolResult, error) {
	e, err := c.runnable(a.Name)
	if err = cmp.Or(err, checkCallTimeout(a.TimeoutMS)); err != nil {
		return nil, err
	}
	result, err := c.app.Replay.Run(ctx, replay.Request{
		Flow: e, Trial: e.Draft, Params: a.Params, Client: c.client, Tab: a.Tab, Queue: c.hold, Resume: a.Resume, Until: budgetEnd(a.TimeoutMS),
		Uploads:  func(paths []string) ([]string, error) { return c.uploads(ctx, paths) },
		Progress: func(done, total int, line string) { c.progress(ctx, done, total, line) },
	})
	if err != nil {
		return nil, err
	}
	if result.Verdict == verify.Pass {
		c.app.History.Replayed(c.client, e)
	}
	return c.result(result)
}

// flowsHint names the enabled flows that fit a page that browser_open has opened.
func (c *call) flowsHint(url string) string {
	if url == "" {
		return ""
	}
	// A page with no origin, or a store that cannot be read, has no flows to mention.
	found, _ := c.app.Flows.Find(url, "")
	var names []string
	for _, e := range found[:min(len(found), maxMentionedFlows)] {
		names = append(names, e.Name)
	}
	if len(found) > len(names) {
		names = append(names, fmt.Sprintf("%d more", len(found)-len(names)))
	}
	if len(names) == 0 {
		return ""
	}
	return "flows for this page (flow_get, flow_run): " + strings.Join(names, ", ")
}
